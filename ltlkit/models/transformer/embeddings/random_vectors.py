"""The paper's three ways to draw the random parts of interchangeable tokens.

A vector is Gaussian (normal), a vertex of the hypercube {-1, 1}^d (hypercube), or a point of {-1,
0, 1}^d other than the origin (neighbours).
"""

import math
import random

import torch
from torch import Tensor

from ltlkit.config.settings import RandomMethod
from solvers.support.errors import LtlkitError


class TooManySymbols(LtlkitError, ValueError):
    """There are more symbols than distinct random vectors."""


def capacity(method: RandomMethod, width: int) -> float:
    """Count the distinct vectors of this width that the method can draw."""
    sizes = {RandomMethod.HYPERCUBE: 1 << width, RandomMethod.NEIGHBOURS: 3**width - 1}
    return float(min(sizes[method], 1e300)) if method in sizes else math.inf


def require_capacity(method: RandomMethod, width: int, count: int) -> None:
    """Raise `TooManySymbols` unless the method has `count` distinct vectors of this width."""
    if count > capacity(method, width):
        needed = next(
            wider for wider in range(width, count + 1) if capacity(method, wider) >= count
        )
        raise TooManySymbols(
            f"{count} symbols need random_width (d_beta) {needed} or more; "
            f"{method} vectors of width {width} tell only {capacity(method, width):.0f} apart"
        )


def draw_vectors(method: RandomMethod, count: int, width: int, seed: int) -> Tensor:
    """Draw `count` distinct vectors. Asking for more, with the same seed, keeps the first ones."""
    require_capacity(method, width, count)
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
