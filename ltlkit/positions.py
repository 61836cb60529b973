"""Positions: a node's path in the formula's tree, and rotary positions (RoPE) in a sequence."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

PATH_STEPS = 31  # two bits each, to fit a 64-bit integer
_ROPE_BASE = 10_000


def tree_paths(arities: NDArray[np.integer]) -> NDArray[np.int64]:
    """Each node's path from the root, for rows of arities in prefix order.

    The lowest two bits are the last step: 01 to a left or only operand, 10 to a right one. A node
    deeper than `PATH_STEPS` keeps its last steps. Padding has arity 0, and gets some valid path.
    """
    count, length = arities.shape
    rows = np.arange(count)
    paths = np.zeros((count, length), np.int64)
    waiting = np.zeros((count, length + 2), np.int64)  # a stack of the operands still to come
    top = np.zeros(count, np.int64)
    for position in range(length):
        path = paths[:, position] = waiting[rows, top]
        below = (path & (1 << 2 * PATH_STEPS - 2) - 1) << 2
        arity = arities[:, position]
        waiting[rows, top] = below | np.where(arity == 2, 2, 1)
        waiting[rows, top + 1] = below | 1
        top = np.maximum(top + arity - 1, 0)
    return paths


def path_features(paths: Tensor) -> Tensor:
    """The one-hot steps of Shiv and Quirk's tree encoding: (...) -> (..., 2 * PATH_STEPS)."""
    return (paths.unsqueeze(-1) >> torch.arange(2 * PATH_STEPS, device=paths.device) & 1).float()


def rotations(start: int, length: int, head_width: int, device: torch.device) -> Tensor:
    """RoPE's unit complex numbers for `length` positions: (length, 1, head_width / 2)."""
    speeds = _ROPE_BASE ** -(torch.arange(0, head_width, 2, device=device) / head_width)
    angles = torch.arange(start, start + length, device=device)[:, None, None] * speeds
    return torch.polar(torch.ones_like(angles), angles)


def rotate(heads: Tensor, rotation: Tensor | None) -> Tensor:
    """Apply `rotations` to (batch, length, heads, head_width)."""
    if rotation is None:
        return heads
    pairs = torch.view_as_complex(heads.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * rotation).flatten(-2).to(heads.dtype)
