"""The ways to draw the random parts of interchangeable tokens.

A vector is Gaussian (normal), a vertex of the hypercube {-1, 1}^d (hypercube), or a point of {-1,
0, 1}^d other than the origin (neighbours). Those are the paper's three. Orthogonal vectors
are our addition: every draw of them has the same angles, so answers depend less on the draw.
"""

import math
import random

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
    require_capacity(method, width, count)
    if method == RandomMethod.ORTHOGONAL:
        return _orthogonal_vectors(count, width, seed)
    rng = random.Random(seed)
    rows: list[list[float]]
    if method == RandomMethod.NORMAL:
        rows = [[rng.gauss() for _ in range(width)] for _ in range(count)]
    else:
        # A point is a number with one digit per coordinate, so the set is never listed.
        digits = (-1.0, 1.0) if method == RandomMethod.HYPERCUBE else (0.0, -1.0, 1.0)
        base, first = len(digits), int(method == RandomMethod.NEIGHBOURS)  # 0 is the origin
        points: dict[int, None] = {}
        while len(points) < count:
            points[rng.randrange(first, base**width)] = None
        places = [base**axis for axis in range(width)]
        rows = [[digits[point // place % base] for place in places] for point in points]
    return torch.tensor(rows).reshape(count, width)


def _orthogonal_vectors(count: int, width: int, seed: int) -> Tensor:
    """Draw `width - 1` orthonormal vectors, and then ones that are far from all earlier ones.

    The entries of each sum to zero, so the mean that a layer norm subtracts is that of any draw.
    """
    generator = torch.Generator().manual_seed(seed % (1 << 64))
    columns = functional.pad(torch.randn(width, width - 1, generator=generator), (1, 0), value=1)
    orthonormal, triangle = torch.linalg.qr(columns)
    basis: Tensor = (orthonormal * triangle.diagonal().sign()).T[1:]
    rows = basis[:count]
    while len(rows) < count:
        mixtures = torch.randn(_CANDIDATES, width - 1, generator=generator)
        candidates = functional.normalize(mixtures) @ basis
        farthest = (candidates @ rows.T).abs().amax(1).argmin()
        rows = torch.cat([rows, candidates[farthest, None]])
    return rows
