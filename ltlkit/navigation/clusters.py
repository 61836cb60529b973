"""This module clusters a model's output embeddings by spherical k-means."""

import torch
from torch import Tensor
from torch.nn import functional

ROWS_PER_CLUSTER = 50  # This is the average, unless a number of clusters is given.
_ITERATIONS = 8
_BATCH_SIZE = 1 << 13


def cluster(rows: Tensor, count: int | None = None) -> list[int]:
    """Return the cluster of each row. The mean, which all rows share, is subtracted first."""
    rows = rows.detach().float()
    units = functional.normalize(rows - rows.mean(dim=0), dim=1)
    count = min(len(rows), count or max(2, len(rows) // ROWS_PER_CLUSTER))
    order = torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))
    centres = units[order[:count].to(units.device)]
    for _ in range(_ITERATIONS):
        nearest = torch.cat([(part @ centres.T).argmax(dim=1) for part in units.split(_BATCH_SIZE)])
        # A small share of the old centre keeps an empty cluster from vanishing.
        centres = functional.normalize((1e-3 * centres).index_add(0, nearest, units), dim=1)
    clusters: list[int] = nearest.tolist()
    return clusters
