"""Mean average precision (MAP@k) of a ranked list of answers, as in arXiv 2410.02284."""

from collections.abc import Sequence
from itertools import accumulate


def mean_average_precision(hits: Sequence[bool], k: int) -> float:
    """Return the mean of the precisions at ranks 1 to k. A rank past the list's end is a miss.

    >>> [mean_average_precision(hits, 2) for hits in ([True, False], [False, True], [True])]
    [0.75, 0.25, 0.75]
    """
    counts = accumulate([*hits, *[False] * k][:k])
    return sum(count / rank for rank, count in enumerate(counts, start=1)) / k
