"""Causal attention as a compiled operation. On a processor, torch's takes a third of a step."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ltlkit.models.transformer.compiled import attention
from ltlkit.models.transformer.compiled.attention import Heads, Sight, share_rows
from ltlkit.models.transformer.compiled.simd import LANES
from ltlkit.models.transformer.compiled.weights import aligned
from solvers.compiled.rows import Array
from solvers.support.jit import kernel

_attend, _attend_backwards = kernel(attention.attend), kernel(attention.attend_backwards)
_MOST_SHARES = 1 << 26  # which are kept for the gradient; torch works them out again


def can_attend(queries: Tensor) -> bool:
    fits = queries.shape[:3].numel() * queries.shape[2] <= _MOST_SHARES
    return fits and queries.is_cpu and torch.get_default_dtype() == torch.float32


def causal_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """As `scaled_dot_product_attention`, on (batch, heads, length, head width)."""
    width = queries.shape[3]
    parts = [part.transpose(1, 2) for part in (queries * width**-0.5, keys, values)]
    if width % LANES:
        parts = [functional.pad(part, (0, -width % LANES)) for part in parts]
    out: Tensor = _Function.apply(*parts)  # type: ignore[no-untyped-call]
    return out[..., :width].transpose(1, 2)


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *parts: Tensor) -> Tensor:
        batch, length, heads, width = parts[0].shape
        bounds, out = length * np.arange(batch + 1), torch.empty(parts[0].shape)
        no_biases = np.empty((0, 0, 0), np.uint8), np.empty((heads, 0), np.float32)
        rows = (share_rows(bounds, bounds, heads), width)
        context.arguments = (
            Heads(*map(_matrix, (*parts, out))),
            Sight(bounds, bounds, True, *no_biases),
            *aligned((count, LANES) for count in rows),
        )
        _attend(*context.arguments)
        return out

    @staticmethod
    def backward(context: Any, by_out: Tensor) -> tuple[Tensor, ...]:
        gradients = tuple(torch.empty(by_out.shape) for _ in range(3))
        slopes, by = torch.empty(by_out.shape[1], LANES), Heads(*map(_matrix, (*gradients, by_out)))
        known: tuple[Heads, Sight, Array, Array] = context.arguments
        _attend_backwards(*known, slopes.numpy(), by, np.empty((0, 0, 0), np.float32))
        return gradients


def _matrix(tensor: Tensor) -> Array:
    return tensor.detach().float().contiguous().flatten(0, 1).flatten(1).numpy()
