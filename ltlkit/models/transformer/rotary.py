"""Rotary positions (RoPE), for sequences."""

import torch
from torch import Tensor


def rotations(
    start: int, length: int, head_width: int, device: torch.device, base: float = 10_000
) -> Tensor:
    """RoPE's unit complex numbers for `length` positions: (length, 1, head_width / 2)."""
    speeds = base ** -(torch.arange(0, head_width, 2, device=device) / head_width)
    angles = torch.arange(start, start + length, device=device)[:, None, None] * speeds
    return torch.polar(torch.ones_like(angles), angles)


def rotate(heads: Tensor, rotation: Tensor | None) -> Tensor:
    """Apply `rotations` to (batch, length, heads, head_width)."""
    if rotation is None:
        return heads
    pairs = torch.view_as_complex(heads.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * rotation).flatten(-2).to(heads.dtype)
