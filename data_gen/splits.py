"""Every dataset is divided 80/10/10 into a training, a validation and a test split.

A problem's split is a hash of its *shape*, which is what is left of it without its names, and
without the order and grouping of commutative operands. It depends on no seed or setting. So
problems of one shape have the same split in every dataset, and no test set overlaps a training set.

A dataset stores the number of the rule that split it, and whatever is drawn for it keeps to that.
"""

SPLITS = ("train", "val", "test")
TRAIN = SPLITS.index("train")

ORDERED_RULE = 1  # Here the order and grouping of operands are still part of a shape.
SPLIT_RULE = 2  # for new datasets
SPLIT_RULES = (SPLIT_RULE, ORDERED_RULE)
NO_RULE = 0  # for data that was split elsewhere, or not at all

# A hash modulo ten indexes this pattern. Its order lets even three samples fill every split.
SPLIT_PATTERN = (0, 1, 2, *[0] * 7)


def split_counts(count: int) -> list[int]:
    """Divide `count` samples among the splits."""
    whole, rest = divmod(count, len(SPLIT_PATTERN))
    return [
        whole * SPLIT_PATTERN.count(split) + SPLIT_PATTERN[:rest].count(split)
        for split in range(len(SPLITS))
    ]
