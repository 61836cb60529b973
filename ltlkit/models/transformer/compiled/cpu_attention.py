"""The compiled attention of `attention.py` as a torch operation, for packed tokens on a CPU."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ltlkit.models.compiled.simd import LANES
from ltlkit.models.transformer.compiled import attention
from ltlkit.models.transformer.compiled.attention import AttentionMask, Heads, weight_rows
from ltlkit.models.transformer.layers import PackedAttention
from ltlkit.runtime.openmp import in_parallel
from solvers.compiled.rows import Array
from solvers.support.jit import kernel

_attend, _attend_backward = kernel(attention.attend), kernel(attention.attend_backward)


def cpu_attention(queries: Tensor, keys: Tensor, values: Tensor, how: PackedAttention) -> Tensor:
    """Attend in fp32, whatever the inputs' precision. There must be no spare slots."""
    heads, width = queries.shape[1:]
    parts = [queries.float() * width**-0.5, keys.float(), values.float()]
    if spare := -width % LANES:
        parts = [functional.pad(part, (0, spare)) for part in parts]
    biases = how.bias.weight if how.bias else torch.empty(heads, 0)
    out: Tensor = _Function.apply(how, biases, *parts)  # type: ignore[no-untyped-call]
    return out[..., :width] if spare else out


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, how: PackedAttention, biases: Tensor, *parts: Tensor) -> Tensor:
        out = torch.empty(parts[0].shape)
        heads, count, width = Heads(*map(_matrix, (*parts, out))), *out.shape[1:]
        shares: list[Any] = [
            (mask, *_scratch(weight_rows(mask.query_bounds, mask.key_bounds, count), width))
            for mask in _masks(how, biases.detach().numpy())
        ]
        in_parallel(lambda share: _attend(heads, *shares[share]), len(shares))
        ctx.heads, ctx.shares, ctx.longest = heads, shares, how.keys.is_token.shape[1]
        ctx.shapes = [x.shape for x in (biases, *parts)]
        return out

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor | None, ...]:
        gradients = [torch.zeros(shape) for shape in ctx.shapes[1:]]
        grad = Heads(*map(_matrix, (*gradients, grad_out)))
        grad_biases = torch.zeros(len(ctx.shares), *ctx.shapes[0], LANES)

        def work(share: int) -> None:
            outputs = (*_scratch(ctx.longest), grad, grad_biases[share].numpy())
            _attend_backward(ctx.heads, *ctx.shares[share], *outputs)

        in_parallel(work, len(ctx.shares))
        return None, grad_biases.sum((0, -1)), *gradients


def _masks(how: PackedAttention, biases: Array) -> list[AttentionMask]:
    """Share the sequences out among the threads, and give the mask of each share."""
    count = len(how.queries.is_token)
    queries, keys = (packing.starts.numpy().astype(np.int64) for packing in (how.queries, how.keys))
    relations = (
        how.bias.relations.contiguous().numpy() if how.bias else np.empty((0, 0, 0), np.uint8)
    )
    shares = min(count, torch.get_num_threads())
    return [
        AttentionMask(queries[a : b + 1], keys[a : b + 1], how.causal, relations[a:b], biases)
        for a, b in pairwise(count * share // shares for share in range(shares + 1))
    ]


def aligned(shapes: Iterable[tuple[int, ...]]) -> list[Array]:
    """Allocate empty arrays through torch, which aligns them to cache lines."""
    return [torch.empty(shape).numpy() for shape in shapes]


def _scratch(*rows: int) -> list[Array]:
    return aligned((count, LANES) for count in rows)


def _matrix(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().flatten(1).numpy()
