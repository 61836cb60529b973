"""MAP@k, the score of a ranked list of answers in arXiv 2410.02284."""

from collections.abc import Sequence
from itertools import accumulate


def map_at(hits: Sequence[bool], k: int) -> float:
    """The mean of precision@1..k. A list that ends early misses from there on.

    >>> map_at([True, False], 2), map_at([False, True], 2), map_at([True], 2)
    (0.75, 0.25, 0.75)
    """
    counts = accumulate([*hits, *[False] * k][:k])
    return sum(count / rank for rank, count in enumerate(counts, start=1)) / k
