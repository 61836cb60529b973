"""Attention over many short sequences that lie end to end, as two Triton kernels.

The library kernels use tiles of 64 or 128 tokens, and a formula has about 20. Here one program
takes one head of one sequence, in tiles of 16. The method is FlashAttention's (arXiv 2205.14135).

In the kernels, `i` numbers a tile's queries and `j` its keys, from the start of their sequence.
Arguments in capitals are known when a kernel is compiled.
"""

# Triton reads the annotations of a kernel as its own types, and has none for a pointer.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-decorators

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from ltlkit.models.transformer.layers import PackedAttention

TILE = tl.constexpr(16)  # On an H100, a step with tiles of 32 took 11% longer.
_VARYING = ("sequences", "length")  # from batch to batch, which must not compile a kernel again


@triton.jit
def _bounds(starts, sequence):
    first = tl.load(starts + sequence)
    return first, tl.load(starts + sequence + 1) - first


@triton.jit
def _load(head, stride, rows, count, WIDTH: tl.constexpr, PADDED: tl.constexpr):
    columns = tl.arange(0, PADDED)
    inside = (rows[:, None] < count) & (columns[None, :] < WIDTH)
    return tl.load(head + rows[:, None] * stride + columns[None, :], inside, 0.0)


@triton.jit
def _store(head, stride, rows, count, tile, WIDTH: tl.constexpr, PADDED: tl.constexpr):
    columns = tl.arange(0, PADDED)
    inside = (rows[:, None] < count) & (columns[None, :] < WIDTH)
    tl.store(head + rows[:, None] * stride + columns[None, :], tile, inside)


@triton.jit
def _dot(left, right):
    return tl.dot(left, right, input_precision="ieee")  # or else fp32 would be rounded to tf32


@triton.jit
def _relations(relations, sequence, sequences, length, i, j):
    """Load a tile of relations. A filler sequence has none, and gets zeros."""
    count = tl.where(sequence < sequences, length, 0)
    inside = (i[:, None] < count) & (j[None, :] < count)
    rows = sequence.to(tl.int64) * length + i[:, None]
    return tl.load(relations + rows * length + j[None, :], inside, 0).to(tl.int32)


@triton.jit
def _scores(q, k, bias, i, j, key_count, scale, CAUSAL: tl.constexpr):
    seen = j[None, :] < key_count
    if CAUSAL:
        seen = seen & (j[None, :] <= i[:, None])
    return tl.where(seen, _dot(q, tl.trans(k)) * scale + bias, -float("inf"))


@triton.jit(do_not_specialize=_VARYING)
def forward_kernel(
    queries, keys, values, out, log_sums, query_starts, key_starts, relations, biases,
    query_stride, key_stride, value_stride, sequences, length, scale,
    HEADS: tl.constexpr, WIDTH: tl.constexpr, PADDED: tl.constexpr, CAUSAL: tl.constexpr,
    RELATIONS: tl.constexpr,
):  # fmt: skip
    sequence, head = tl.program_id(0) // HEADS, tl.program_id(0) % HEADS
    first_query, query_count = _bounds(query_starts, sequence)
    first_key, key_count = _bounds(key_starts, sequence)
    queries += first_query * query_stride + head * WIDTH
    keys += first_key * key_stride + head * WIDTH
    values += first_key * value_stride + head * WIDTH
    out += (first_query * HEADS + head) * WIDTH
    log_sums += first_query * HEADS + head
    for row in range(0, query_count, TILE):
        i = row + tl.arange(0, TILE)
        q = _load(queries, query_stride, i, query_count, WIDTH, PADDED)
        peak, total = tl.full([TILE], -1e30, tl.float32), tl.zeros([TILE], tl.float32)
        mixed = tl.zeros([TILE, PADDED], tl.float32)
        for column in range(0, tl.minimum(key_count, row + TILE) if CAUSAL else key_count, TILE):
            j = column + tl.arange(0, TILE)
            k = _load(keys, key_stride, j, key_count, WIDTH, PADDED)
            v = _load(values, value_stride, j, key_count, WIDTH, PADDED)
            bias = 0.0
            if RELATIONS:
                kinds = _relations(relations, sequence, sequences, length, i, j)
                bias = tl.load(biases + head * RELATIONS + kinds)
            scores = _scores(q, k, bias, i, j, key_count, scale, CAUSAL)
            new_peak = tl.maximum(peak, tl.max(scores, 1))
            weights, fade = tl.exp(scores - new_peak[:, None]), tl.exp(peak - new_peak)
            peak, total = new_peak, total * fade + tl.sum(weights, 1)
            mixed = mixed * fade[:, None] + _dot(weights.to(v.dtype), v)
        total = tl.maximum(total, 1e-30)  # a filler sequence may have no keys
        _store(out, HEADS * WIDTH, i, query_count, mixed / total[:, None], WIDTH, PADDED)
        tl.store(log_sums + i * HEADS, peak + tl.log(total), i < query_count)


@triton.jit
def _tile_gradient(scores, log_sum, v, mixed, grad):
    """Return a tile's attention weights, and the gradient of its scores."""
    weights = tl.exp(scores - log_sum[:, None])
    mean = tl.sum(grad.to(tl.float32) * mixed.to(tl.float32), 1)
    return weights, weights * (_dot(grad, tl.trans(v)) - mean[:, None])


@triton.jit(do_not_specialize=_VARYING)
def backward_kernel(
    grad_out, grad_queries, grad_keys, grad_values, grad_biases,
    queries, keys, values, out, log_sums, query_starts, key_starts, relations, biases,
    query_stride, key_stride, value_stride, sequences, length, scale,
    HEADS: tl.constexpr, WIDTH: tl.constexpr, PADDED: tl.constexpr, CAUSAL: tl.constexpr,
    RELATIONS: tl.constexpr, PADDED_RELATIONS: tl.constexpr,
):  # fmt: skip
    sequence, head = tl.program_id(0) // HEADS, tl.program_id(0) % HEADS
    first_query, query_count = _bounds(query_starts, sequence)
    first_key, key_count = _bounds(key_starts, sequence)
    queries += first_query * query_stride + head * WIDTH
    keys += first_key * key_stride + head * WIDTH
    values += first_key * value_stride + head * WIDTH
    at_query, at_key = (first_query * HEADS + head) * WIDTH, (first_key * HEADS + head) * WIDTH
    log_sums += first_query * HEADS + head
    stride: tl.constexpr = HEADS * WIDTH
    if tl.program_id(1) == 0:  # the gradients of the queries and the biases
        every_kind = tl.arange(0, PADDED_RELATIONS)
        by_kind = tl.zeros([PADDED_RELATIONS], tl.float32)
        for row in range(0, query_count, TILE):
            i = row + tl.arange(0, TILE)
            q = _load(queries, query_stride, i, query_count, WIDTH, PADDED)
            grad = _load(grad_out + at_query, stride, i, query_count, WIDTH, PADDED)
            mixed = _load(out + at_query, stride, i, query_count, WIDTH, PADDED)
            log_sum = tl.load(log_sums + i * HEADS, i < query_count, float("inf"))
            grad_q = tl.zeros([TILE, PADDED], tl.float32)
            for column in range(
                0, tl.minimum(key_count, row + TILE) if CAUSAL else key_count, TILE
            ):
                j = column + tl.arange(0, TILE)
                k = _load(keys, key_stride, j, key_count, WIDTH, PADDED)
                v = _load(values, value_stride, j, key_count, WIDTH, PADDED)
                bias = 0.0
                if RELATIONS:
                    kinds = _relations(relations, sequence, sequences, length, i, j)
                    bias = tl.load(biases + head * RELATIONS + kinds)
                scores = _scores(q, k, bias, i, j, key_count, scale, CAUSAL)
                weights, grad_scores = _tile_gradient(scores, log_sum, v, mixed, grad)
                grad_q += _dot((grad_scores * scale).to(k.dtype), k)
                if RELATIONS:
                    for kind in range(RELATIONS):
                        share = tl.sum(tl.where(kinds == kind, grad_scores, 0.0))
                        by_kind += tl.where(every_kind == kind, share, 0.0)
            _store(grad_queries + at_query, stride, i, query_count, grad_q, WIDTH, PADDED)
        if RELATIONS:
            own = grad_biases + tl.program_id(0) * RELATIONS
            tl.store(own + every_kind, by_kind, every_kind < RELATIONS)
    else:  # of the keys and the values
        for column in range(0, key_count, TILE):
            j = column + tl.arange(0, TILE)
            k = _load(keys, key_stride, j, key_count, WIDTH, PADDED)
            v = _load(values, value_stride, j, key_count, WIDTH, PADDED)
            grad_k = tl.zeros([TILE, PADDED], tl.float32)
            grad_v = tl.zeros([TILE, PADDED], tl.float32)
            for row in range(column if CAUSAL else 0, query_count, TILE):
                i = row + tl.arange(0, TILE)
                q = _load(queries, query_stride, i, query_count, WIDTH, PADDED)
                grad = _load(grad_out + at_query, stride, i, query_count, WIDTH, PADDED)
                mixed = _load(out + at_query, stride, i, query_count, WIDTH, PADDED)
                log_sum = tl.load(log_sums + i * HEADS, i < query_count, float("inf"))
                bias = 0.0
                if RELATIONS:
                    kinds = _relations(relations, sequence, sequences, length, i, j)
                    bias = tl.load(biases + head * RELATIONS + kinds)
                scores = _scores(q, k, bias, i, j, key_count, scale, CAUSAL)
                weights, grad_scores = _tile_gradient(scores, log_sum, v, mixed, grad)
                grad_k += _dot(tl.trans((grad_scores * scale).to(q.dtype)), q)
                grad_v += _dot(tl.trans(weights.to(grad.dtype)), grad)
            _store(grad_keys + at_key, stride, j, key_count, grad_k, WIDTH, PADDED)
            _store(grad_values + at_key, stride, j, key_count, grad_v, WIDTH, PADDED)


def gpu_attention(queries: Tensor, keys: Tensor, values: Tensor, how: PackedAttention) -> Tensor:
    starts, bias = (how.queries.starts, how.keys.starts), how.bias or (None, None)
    out: Tensor = _attention(queries, keys, values, *starts, *bias, how.causal)[0]
    return out


# As custom operations, the kernels are calls that `torch.compile` leaves as they are.
@torch.library.custom_op("ltlkit::attention", mutates_args=())
def _attention(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    query_starts: Tensor,
    key_starts: Tensor,
    relations: Tensor | None,
    biases: Tensor | None,
    causal: bool,
) -> tuple[Tensor, Tensor]:
    """Return the heads, and the logarithm of each softmax's sum for the backward pass."""
    out, log_sums = _empty_outputs(queries)
    inputs = (queries, keys, values, out, log_sums, query_starts, key_starts, relations, biases)
    with torch.cuda.device_of(queries):  # Triton launches on the current GPU
        forward_kernel[((len(query_starts) - 1) * queries.shape[1],)](**_arguments(*inputs, causal))
    return out, log_sums


@torch.library.custom_op("ltlkit::attention_gradients", mutates_args=())
def _gradients(
    grad_out: Tensor,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    out: Tensor,
    log_sums: Tensor,
    query_starts: Tensor,
    key_starts: Tensor,
    relations: Tensor | None,
    biases: Tensor | None,
    causal: bool,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return the gradients of queries, keys and values, and of the biases for each sequence."""
    inputs = (queries, keys, values, out, log_sums, query_starts, key_starts, relations, biases)
    gradients, arguments = _empty_gradients(grad_out, *inputs), _arguments(*inputs, causal)
    padded = triton.next_power_of_2(max(2, arguments["RELATIONS"]))
    launch = backward_kernel[((len(query_starts) - 1) * queries.shape[1], 2)]
    with torch.cuda.device_of(queries):
        launch(grad_out.contiguous(), *gradients, **arguments, PADDED_RELATIONS=padded)
    return gradients


def _arguments(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    out: Tensor,
    log_sums: Tensor,
    query_starts: Tensor,
    key_starts: Tensor,
    relations: Tensor | None,
    biases: Tensor | None,
    causal: bool,
) -> dict[str, Any]:
    """Give the arguments that both kernels take, and the options of their launch."""
    heads, width = queries.shape[1:]
    queries, keys, values = (
        x if x[0].is_contiguous() else x.contiguous() for x in (queries, keys, values)
    )
    padded = max(16, triton.next_power_of_2(width))
    return {
        "queries": queries,
        "keys": keys,
        "values": values,
        "out": out,
        "log_sums": log_sums,
        "query_starts": query_starts,
        "key_starts": key_starts,
        "relations": None if relations is None else relations.contiguous(),
        "biases": None if biases is None else biases.contiguous(),
        "query_stride": queries.stride(0),
        "key_stride": keys.stride(0),
        "value_stride": values.stride(0),
        "sequences": 0 if relations is None else relations.shape[0],
        "length": 0 if relations is None else relations.shape[1],
        "scale": width**-0.5,
        "HEADS": heads,
        "WIDTH": width,
        "PADDED": padded,
        "CAUSAL": causal,
        "RELATIONS": 0 if biases is None else biases.shape[1],
        "num_warps": max(1, padded // 32),
        "num_stages": 1,
    }


def _empty_outputs(queries: Tensor, *others: object) -> tuple[Tensor, Tensor]:
    return queries.new_empty(queries.shape), queries.new_empty(queries.shape[:2], dtype=torch.float)


def _empty_gradients(grad_out: Tensor, *inputs: Any) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    queries, keys, values, _, log_sums, starts, _, _, biases = inputs[:9]
    by_sequence = (starts.shape[0] - 1, *((0, 0) if biases is None else biases.shape))
    grad_queries, grad_keys, grad_values = (x.new_empty(x.shape) for x in (queries, keys, values))
    return grad_queries, grad_keys, grad_values, log_sums.new_empty(by_sequence)


def _save(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.save_for_backward(*inputs[:3], *output, *inputs[3:7])
    ctx.causal = inputs[7]


def _differentiate(ctx: Any, grad_out: Tensor, unused: Tensor) -> tuple[Tensor | None, ...]:
    *gradients, by_sequence = _gradients(grad_out, *ctx.saved_tensors, ctx.causal)
    grad_biases = by_sequence.sum(0) if by_sequence.numel() else None
    return *gradients, None, None, None, grad_biases, None


_attention.register_fake(_empty_outputs)
_gradients.register_fake(_empty_gradients)
_attention.register_autograd(_differentiate, setup_context=_save)
