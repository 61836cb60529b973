"""The ways to draw the random parts of interchangeable tokens.

A vector is Gaussian (normal), a vertex of the hypercube {-1, 1}^d (hypercube), or a point of {-1,
0, 1}^d other than the origin (neighbours). Those are the paper's three. Orthogonal vectors
are our addition: every draw of them has the same angles, so answers depend less on the draw.
"""

import math
import random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ltlkit.config.settings import RandomMethod
from solvers.support.errors import LtlkitError

_CANDIDATES = 2000  # for each vector past those that can be orthogonal


class TooManySymbols(LtlkitError, ValueError):
    """There are more symbols than distinct random vectors."""


def capacity(method: RandomMethod, width: int) -> float:
    """Count the distinct vectors of this width that the method can draw."""
    sizes = {RandomMethod.HYPERCUBE: 1 << width, RandomMethod.NEIGHBOURS: 3**width - 1}
    if method == RandomMethod.ORTHOGONAL and width < 3:
        return width - 1
    return float(min(sizes[method], 1e300)) if method in sizes else math.inf


def require_capacity(method: RandomMethod, width: int, count: int) -> None:
    """Raise `TooManySymbols` unless the method has `count` distinct vectors of this width."""
    if count > capacity(method, width):
        needed = next(
            wider for wider in range(width, count + 3) if capacity(method, wider) >= count
        )
        raise TooManySymbols(
            f"{count} symbols need random_width (d_beta) {needed} or more; "
            f"{method} vectors of width {width} tell only {capacity(method, width):.0f} apart"
        )


def draw_vectors(method: RandomMethod, count: int, width: int, seed: int) -> Tensor:
    """Draw `count` distinct vectors. Asking for more, with the same seed, keeps the first ones."""
    return draw_many(method, 1, count, width, seed)[0]


def draw_many(method: RandomMethod, draws: int, count: int, width: int, seed: int) -> Tensor:
    """Make several independent draws of `count` distinct vectors, as (draws, count, width)."""
    require_capacity(method, width, count)
    if method == RandomMethod.ORTHOGONAL:
        return _orthogonal_vectors(draws, count, width, seed)
    rng = random.Random(seed)
    if method == RandomMethod.NORMAL:
        entries = np.array([rng.gauss() for _ in range(draws * count * width)])
    else:
        # A point is a number with one digit per coordinate, so the set is never listed.
        digits = np.array((-1, 1) if method == RandomMethod.HYPERCUBE else (0, -1, 1))
        base, first = len(digits), int(method == RandomMethod.NEIGHBOURS)  # 0 is the origin
        points = [_distinct_numbers(rng, count, first, base**width) for _ in range(draws)]
        kind = np.int64 if base**width < 1 << 63 else object
        places = np.array([base**axis for axis in range(width)], kind)
        entries = digits[(np.array(points, kind)[..., None] // places % base).astype(int)]
    return torch.tensor(entries, dtype=torch.get_default_dtype()).view(draws, count, width)


def _distinct_numbers(rng: random.Random, count: int, start: int, stop: int) -> list[int]:
    numbers: dict[int, None] = {}
    while len(numbers) < count:
        numbers[rng.randrange(start, stop)] = None
    return list(numbers)


def _orthogonal_vectors(draws: int, count: int, width: int, seed: int) -> Tensor:
    """Draw `width - 1` orthonormal vectors, and then ones that are far from all earlier ones.

    The entries of each sum to zero, so the mean that a layer norm subtracts is that of any draw.
    """
    generator = torch.Generator().manual_seed(seed % (1 << 64))
    columns = torch.randn(draws, width, width - 1, generator=generator)
    orthonormal, triangle = torch.linalg.qr(functional.pad(columns, (1, 0), value=1))
    basis: Tensor = (orthonormal * triangle.diagonal(0, 1, 2).sign()[:, None]).mT[:, 1:]
    rows = basis[:, :count]
    while rows.shape[1] < count:
        mixtures = torch.randn(_CANDIDATES, width - 1, generator=generator)
        candidates = functional.normalize(mixtures) @ basis
        farthest = (candidates @ rows.mT).abs().amax(2).argmin(1)
        rows = torch.cat([rows, candidates.take_along_dim(farthest[:, None, None], 1)], 1)
    return rows
