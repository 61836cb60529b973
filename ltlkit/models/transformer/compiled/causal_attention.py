"""Causal attention as a compiled operation. On a CPU, torch's takes a third of a training step."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ltlkit.models.compiled.simd import LANES
from ltlkit.models.transformer.compiled import attention
from ltlkit.models.transformer.compiled.attention import AttentionMask, Heads, weight_rows
from ltlkit.models.transformer.compiled.weights import aligned
from ltlkit.runtime.attention import fused_attention
from solvers.compiled.rows import Array
from solvers.support.jit import kernel

_attend, _attend_backward = kernel(attention.attend), kernel(attention.attend_backward)
_MOST_WEIGHTS = 1 << 26  # attention weights saved for the gradient, which torch would recompute


def causal_attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Compute causal `scaled_dot_product_attention` on (batch, heads, length, head width)."""
    fits = queries.shape[:3].numel() * queries.shape[2] <= _MOST_WEIGHTS
    if not (fits and queries.is_cpu and torch.get_default_dtype() == torch.float32):
        return fused_attention(queries, keys, values, is_causal=True)
    width = queries.shape[3]
    parts = [part.transpose(1, 2) for part in (queries * width**-0.5, keys, values)]
    if width % LANES:
        parts = [functional.pad(part, (0, -width % LANES)) for part in parts]
    out: Tensor = _Function.apply(*parts)  # type: ignore[no-untyped-call]
    return out[..., :width].transpose(1, 2)


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *parts: Tensor) -> Tensor:
        batch, length, heads, width = parts[0].shape
        bounds, out = length * np.arange(batch + 1), torch.empty(parts[0].shape)
        no_biases = np.empty((0, 0, 0), np.uint8), np.empty((heads, 0), np.float32)
        rows = (weight_rows(bounds, bounds, heads), width)
        ctx.arguments = (
            Heads(*map(_matrix, (*parts, out))),
            AttentionMask(bounds, bounds, True, *no_biases),
            *aligned((count, LANES) for count in rows),
        )
        _attend(*ctx.arguments)
        return out

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor, ...]:
        gradients = tuple(torch.empty(grad_out.shape) for _ in range(3))
        grad_scores = torch.empty(grad_out.shape[1], LANES)
        grad = Heads(*map(_matrix, (*gradients, grad_out)))
        saved: tuple[Heads, AttentionMask, Array, Array] = ctx.arguments
        _attend_backward(*saved, grad_scores.numpy(), grad, np.empty((0, 0, 0), np.float32))
        return gradients


def _matrix(tensor: Tensor) -> Array:
    return tensor.detach().float().contiguous().flatten(0, 1).flatten(1).numpy()
