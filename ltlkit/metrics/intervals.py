"""The 95% confidence intervals that reports show beside their scores."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean, variance

Interval = tuple[float, float]

_Z = NormalDist().inv_cdf(0.975)
# Student's t by degrees of freedom. Between two entries, the wider interval is taken.
_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447, 8: 2.306, 10: 2.228}
_T |= {15: 2.131, 20: 2.086, 30: 2.042, 60: 2.0, 120: 1.98}


def of_share(hits: float, total: int) -> Interval:
    """Return the Wilson score interval of a proportion, which is not empty at 0 or at 100%.

    >>> [round(end, 3) for end in of_share(100, 100)]
    [0.963, 1.0]
    """
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return max(0.0, centre - margin), min(1.0, centre + margin)


def of_mean(shares: Sequence[float]) -> Interval | None:
    """Return Student's t interval for the mean of two or more values between 0 and 1."""
    if len(shares) < 2:
        return None
    if min(shares) == max(shares):  # equal values do not prove that there is no spread
        return of_share(shares[0] * len(shares), len(shares))
    return max(0.0, fmean(shares) - _margin(shares)), min(1.0, fmean(shares) + _margin(shares))


def of_gain(gains: Sequence[float]) -> Interval | None:
    """Return Student's t interval for the mean of paired differences, unless all are equal."""
    if min(gains) == max(gains):
        return None
    return fmean(gains) - _margin(gains), fmean(gains) + _margin(gains)


def of_difference(first: Sequence[float], second: Sequence[float]) -> Interval | None:
    """Return Welch's interval for the mean of `first` minus the mean of `second`."""
    if min(len(first), len(second)) < 2:
        return None
    errors = [(variance(values) / len(values), len(values) - 1) for values in (first, second)]
    if not (total := sum(error for error, _ in errors)):
        return None  # seeds that tie say nothing of the spread
    freedom = total**2 / sum(error**2 / count for error, count in errors)
    difference, margin = fmean(first) - fmean(second), _t_quantile(freedom) * math.sqrt(total)
    return difference - margin, difference + margin


def _margin(values: Sequence[float]) -> float:
    return _t_quantile(len(values) - 1) * math.sqrt(variance(values) / len(values))


def _t_quantile(freedom: float) -> float:
    return _T[max(key for key in _T if key <= max(1, freedom + 1e-9))]
