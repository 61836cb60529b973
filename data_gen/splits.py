"""The three splits.

A problem's split is a hash of its shape, and depends on no seed or setting. So a problem and all
its renamings have the same split in every dataset, and no test set overlaps any training set.
"""

SPLITS = ("train", "val", "test")
TRAIN = SPLITS.index("train")
SPLIT_RULE = 1  # stored with a dataset; the version of `Fingerprints.splits`

# The split of each of ten hash values, and of sample i % 10: even ten samples fill all three.
SPLIT_PATTERN = (0, 1, 2, *[0] * 7)


def split_counts(count: int) -> list[int]:
    whole, rest = divmod(count, len(SPLIT_PATTERN))
    return [
        whole * SPLIT_PATTERN.count(split) + SPLIT_PATTERN[:rest].count(split)
        for split in range(len(SPLITS))
    ]
