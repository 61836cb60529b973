"""Attention among sequences that lie end to end, and its gradient.

A block is `LANES` queries of one sequence and head. Its attention weights are stored with a row for
each key and a SIMD lane for each query, so that the softmax never sums across lanes.
"""

from typing import NamedTuple

import numpy as np

from ltlkit.models.compiled.matmul import clear, narrow_matmul, transpose
from ltlkit.models.compiled.simd import (
    LANES,
    add,
    broadcast,
    divide,
    exp,
    load,
    maximum,
    multiply,
    multiply_add,
    store,
    subtract,
)
from solvers.compiled.rows import Array
from solvers.support.jit import helper, inlined


class Heads(NamedTuple):
    """Each array is (tokens, heads * head width), and `LANES` divides the head width."""

    queries: Array
    keys: Array
    values: Array
    output: Array


class AttentionMask(NamedTuple):
    """Which keys a query sees, and with what bias. It sees only those of its own sequence."""

    query_bounds: Array
    key_bounds: Array
    causal: bool
    relations: Array  # (sequences, queries, keys), which pick among the biases; or empty
    biases: Array  # (heads, relations)


def weight_rows(query_bounds: Array, key_bounds: Array, heads: int) -> int:
    """Count the rows of `LANES` floats that the attention weights need."""
    return heads * int(-(-np.diff(query_bounds) // LANES) @ np.diff(key_bounds))


@helper
def attend(heads: Heads, mask: AttentionMask, weights: Array, tile: Array) -> None:
    """Fill `heads.output` and the attention `weights`. The queries must be scaled already.

    `tile` is scratch space of shape (head width, LANES).
    """
    width, at = len(tile), 0
    for sequence in range(len(mask.query_bounds) - 1):
        for head in range(len(mask.biases)):
            start, columns = mask.query_bounds[sequence], head * width
            for first in range(0, mask.query_bounds[sequence + 1] - start, LANES):
                query_rows, key_rows = _block(mask, sequence, first)
                keys = heads.keys[key_rows, columns : columns + width]
                block, count = weights[at : at + len(keys)], query_rows.stop - query_rows.start
                clear(block)
                if len(mask.relations):
                    for lane in range(count):
                        for key in range(len(keys)):
                            kind = mask.relations[_u(sequence), _u(first + lane), _u(key)]
                            block[_u(key), _u(lane)] = mask.biases[_u(head), kind]
                if mask.causal:
                    for key in range(first + 1, len(keys)):
                        for lane in range(key - first):
                            block[_u(key), _u(lane)] = -np.inf
                _transpose_to_lanes(tile, heads.queries[query_rows, columns:])
                narrow_matmul(block, keys, tile, True)
                _softmax(block)
                for part in range(columns, columns + width, LANES):
                    values = heads.values[key_rows, part:]
                    narrow_matmul(heads.output[query_rows, part:], block.T, values, False)
                at += len(keys)


@helper
def attend_backward(
    heads: Heads,
    mask: AttentionMask,
    weights: Array,
    tile: Array,
    grad_scores: Array,
    grad: Heads,
    grad_biases: Array,
) -> None:
    """Fill `grad.queries`, and add to `grad.keys` and `grad.values`, given `grad.output`.

    `grad_scores` is scratch space of shape (most keys, LANES). The gradient of the biases is added
    to `grad_biases`, which is (heads, relations, LANES) and must then be summed over the lanes.
    """
    width, at = len(tile), 0
    for sequence in range(len(mask.query_bounds) - 1):
        for head in range(len(mask.biases)):
            start, columns = mask.query_bounds[sequence], head * width
            for first in range(0, mask.query_bounds[sequence + 1] - start, LANES):
                query_rows, key_rows = _block(mask, sequence, first)
                values = heads.values[key_rows, columns : columns + width]
                block, count = weights[at : at + len(values)], query_rows.stop - query_rows.start
                grad_block = grad_scores[: len(values)]
                _transpose_to_lanes(tile, grad.output[query_rows, columns:])
                narrow_matmul(grad_block, values, tile, False)
                _softmax_backward(block, grad_block)
                if len(mask.relations):
                    for key in range(len(values)):
                        for lane in range(count):
                            kind = mask.relations[_u(sequence), _u(first + lane), _u(key)]
                            grad_biases[_u(head), kind, _u(lane)] += grad_block[_u(key), _u(lane)]
                for part in range(columns, columns + width, LANES):
                    keys, queries = heads.keys[key_rows, part:], heads.queries[query_rows, part:]
                    narrow_matmul(grad.queries[query_rows, part:], grad_block.T, keys, False)
                    narrow_matmul(grad.keys[key_rows, part:], grad_block[:, :count], queries, True)
                    grad_output = grad.output[query_rows, part:]
                    narrow_matmul(grad.values[key_rows, part:], block[:, :count], grad_output, True)
                at += len(values)


@inlined
def _block(mask: AttentionMask, sequence: int, first: int) -> tuple[slice, slice]:
    """Return the rows of a block's queries, and those of the keys that they see."""
    start, keys = mask.query_bounds[sequence] + first, mask.key_bounds[sequence]
    end = min(start + LANES, mask.query_bounds[sequence + 1])
    last = keys + first + end - start if mask.causal else mask.key_bounds[sequence + 1]
    return slice(start, end), slice(keys, last)


@inlined
def _u(index: int) -> np.uint64:
    """Make an index unsigned, so that numba does not test whether it counts from the end."""
    return np.uint64(index)


@inlined
def _transpose_to_lanes(tile: Array, rows: Array) -> None:
    for part in range(0, len(tile), LANES):
        transpose(tile[part:], rows[:, part:])


@inlined
def _softmax(block: Array) -> None:
    peak, total = load(block, 0, 0), broadcast(0.0)
    for row in range(len(block)):
        peak = maximum(peak, load(block, row, 0))
    for row in range(len(block)):
        weight = exp(subtract(load(block, row, 0), peak))
        store(block, row, 0, weight)
        total = add(total, weight)
    factor = divide(broadcast(1.0), total)
    for row in range(len(block)):
        store(block, row, 0, multiply(load(block, row, 0), factor))


@inlined
def _softmax_backward(block: Array, grad_scores: Array) -> None:
    mean = broadcast(0.0)
    for row in range(len(block)):
        mean = multiply_add(load(block, row, 0), load(grad_scores, row, 0), mean)
    for row in range(len(block)):
        store(
            grad_scores,
            row,
            0,
            multiply(load(block, row, 0), subtract(load(grad_scores, row, 0), mean)),
        )
