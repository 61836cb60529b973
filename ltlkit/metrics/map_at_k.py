"""Mean average precision (MAP@k) of a ranked list of answers, as in arXiv 2410.02284."""

from collections.abc import Sequence
from itertools import accumulate


def map_at(hits: Sequence[bool], k: int) -> float:
    """Return the mean of the precisions at ranks 1 to k. A rank past the list's end is a miss.

    >>> map_at([True, False], 2), map_at([False, True], 2), map_at([True], 2)
    (0.75, 0.25, 0.75)
    """
    counts = accumulate([*hits, *[False] * k][:k])
    return sum(count / rank for rank, count in enumerate(counts, start=1)) / k
