"""Every dataset is divided 80/10/10 into a training, a validation and a test split.

A problem's split is a hash of its shape, which is the problem with its symbols numbered in order of
appearance. It depends on no seed or setting. So a problem and all its renamings have the same split
in every dataset, and no test set overlaps any training set.
"""

SPLITS = ("train", "val", "test")
TRAIN = SPLITS.index("train")
SPLIT_RULE = 1  # stored with a dataset; the version of `Fingerprints.splits`

# A hash modulo ten indexes this pattern. Its order lets even three samples fill every split.
SPLIT_PATTERN = (0, 1, 2, *[0] * 7)


def split_counts(count: int) -> list[int]:
    """Divide `count` samples among the splits."""
    whole, rest = divmod(count, len(SPLIT_PATTERN))
    return [
        whole * SPLIT_PATTERN.count(split) + SPLIT_PATTERN[:rest].count(split)
        for split in range(len(SPLITS))
    ]
