"""Clusters of output rows, by spherical k-means."""

import torch
from torch import Tensor
from torch.nn import functional

ROWS_PER_CLUSTER = 50  # on average, unless a number of clusters is given
_ROUNDS = 8
_AT_ONCE = 1 << 13


def cluster(rows: Tensor, count: int | None = None) -> list[int]:
    """The cluster of each row. The rows' mean, which all of them share, is taken away first."""
    rows = rows.detach().float()
    units = functional.normalize(rows - rows.mean(dim=0), dim=1)
    count = min(len(rows), count or max(2, len(rows) // ROWS_PER_CLUSTER))
    order = torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))
    centres = units[order[:count].to(units.device)]
    for _ in range(_ROUNDS):
        nearest = torch.cat([(part @ centres.T).argmax(dim=1) for part in units.split(_AT_ONCE)])
        # A trace of its old centre keeps an empty cluster in the running.
        centres = functional.normalize((1e-3 * centres).index_add(0, nearest, units), dim=1)
    clusters: list[int] = nearest.tolist()
    return clusters
