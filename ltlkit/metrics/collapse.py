"""A measure of how far embedding rows have collapsed onto one direction (arXiv 2604.21632)."""

from torch import Tensor
from torch.nn import functional


def mean_cosine(rows: Tensor) -> float | None:
    """Return the mean cosine over all pairs of different rows, or None if there is no pair.

    >>> import torch
    >>> mean_cosine(torch.tensor([[2.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, -1.0]]))
    0.0
    """
    if (count := len(rows)) < 2:
        return None
    units = functional.normalize(rows.detach().cpu().double(), dim=1)
    return float(units.sum(dim=0).square().sum() - units.square().sum()) / (count * (count - 1))
