"""Attention among sequences that lie end to end, and its gradient.

A block is `LANES` queries of one sequence and head. Its shares are stored a key to a row and a
query to a lane, so that the softmax never adds across lanes.
"""

from typing import NamedTuple

import numpy as np

from ltlkit.models.transformer.compiled.matmul import clear, narrow_product, transpose
from ltlkit.models.transformer.compiled.simd import (
    LANES,
    add,
    divide,
    exp,
    larger,
    load,
    multiply,
    multiply_add,
    spread,
    store,
    subtract,
)
from solvers.compiled.rows import Array
from solvers.support.jit import helper, inlined


class Heads(NamedTuple):
    """Each is (tokens, heads * head width), with a head width that is a multiple of `LANES`."""

    queries: Array
    keys: Array
    values: Array
    mixed: Array  # the result


class Sight(NamedTuple):
    """Each sequence of queries sees only its own sequence of keys."""

    query_bounds: Array
    key_bounds: Array
    causal: bool
    relations: Array  # (sequences, queries, keys), which pick among the biases; or empty
    biases: Array  # (heads, kinds of relation)


def share_rows(query_bounds: Array, key_bounds: Array, heads: int) -> int:
    """How many rows of `LANES` the shares need."""
    return heads * int(-(-np.diff(query_bounds) // LANES) @ np.diff(key_bounds))


@helper
def attend(heads: Heads, sight: Sight, shares: Array, tile: Array) -> None:
    """`tile` is scratch, of (head width, LANES). Scores are not scaled."""
    width, at = len(tile), 0
    for sequence in range(len(sight.query_bounds) - 1):
        for head in range(len(sight.biases)):
            start, columns = sight.query_bounds[sequence], head * width
            for first in range(0, sight.query_bounds[sequence + 1] - start, LANES):
                asking, seen = _block(sight, sequence, first)
                keys = heads.keys[seen, columns : columns + width]
                block, count = shares[at : at + len(keys)], asking.stop - asking.start
                clear(block)
                if len(sight.relations):
                    for lane in range(count):
                        for key in range(len(keys)):
                            kind = sight.relations[_u(sequence), _u(first + lane), _u(key)]
                            block[_u(key), _u(lane)] = sight.biases[_u(head), kind]
                if sight.causal:
                    for key in range(first + 1, len(keys)):
                        for lane in range(key - first):
                            block[_u(key), _u(lane)] = -np.inf
                _turn_to_lanes(tile, heads.queries[asking, columns:])
                narrow_product(block, keys, tile, True)
                _softmax(block)
                for part in range(columns, columns + width, LANES):
                    values = heads.values[seen, part:]
                    narrow_product(heads.mixed[asking, part:], block.T, values, False)
                at += len(keys)


@helper
def attend_backwards(
    heads: Heads,
    sight: Sight,
    shares: Array,
    tile: Array,
    slopes: Array,
    by: Heads,
    by_biases: Array,
) -> None:
    """From `by.mixed` to the rest of `by`. `slopes` is scratch, of (most keys, LANES).

    It adds to `by_biases`, which is (heads, kinds of relation, LANES), to be summed over the lanes.
    """
    width, at = len(tile), 0
    clear(by.keys)
    clear(by.values)
    for sequence in range(len(sight.query_bounds) - 1):
        for head in range(len(sight.biases)):
            start, columns = sight.query_bounds[sequence], head * width
            for first in range(0, sight.query_bounds[sequence + 1] - start, LANES):
                asking, seen = _block(sight, sequence, first)
                values = heads.values[seen, columns : columns + width]
                block, count = shares[at : at + len(values)], asking.stop - asking.start
                own = slopes[: len(values)]
                _turn_to_lanes(tile, by.mixed[asking, columns:])
                narrow_product(own, values, tile, False)
                _softmax_backwards(block, own)
                if len(sight.relations):
                    for key in range(len(values)):
                        for lane in range(count):
                            kind = sight.relations[_u(sequence), _u(first + lane), _u(key)]
                            by_biases[_u(head), kind, _u(lane)] += own[_u(key), _u(lane)]
                for part in range(columns, columns + width, LANES):
                    keys, queries = heads.keys[seen, part:], heads.queries[asking, part:]
                    narrow_product(by.queries[asking, part:], own.T, keys, False)
                    narrow_product(by.keys[seen, part:], own[:, :count], queries, True)
                    by_mixed = by.mixed[asking, part:]
                    narrow_product(by.values[seen, part:], block[:, :count], by_mixed, True)
                at += len(values)


@inlined
def _block(sight: Sight, sequence: int, first: int) -> tuple[slice, slice]:
    """The rows of its queries, and of the keys that they see."""
    start, keys = sight.query_bounds[sequence] + first, sight.key_bounds[sequence]
    end = min(start + LANES, sight.query_bounds[sequence + 1])
    last = keys + first + end - start if sight.causal else sight.key_bounds[sequence + 1]
    return slice(start, end), slice(keys, last)


@inlined
def _u(index: int) -> np.uint64:
    """An unsigned index is not tested for counting from the end."""
    return np.uint64(index)


@inlined
def _turn_to_lanes(tile: Array, rows: Array) -> None:
    for part in range(0, len(tile), LANES):
        transpose(tile[part:], rows[:, part:])


@inlined
def _softmax(block: Array) -> None:
    peak, total = load(block, 0, 0), spread(0.0)
    for row in range(len(block)):
        peak = larger(peak, load(block, row, 0))
    for row in range(len(block)):
        share = exp(subtract(load(block, row, 0), peak))
        store(block, row, 0, share)
        total = add(total, share)
    factor = divide(spread(1.0), total)
    for row in range(len(block)):
        store(block, row, 0, multiply(load(block, row, 0), factor))


@inlined
def _softmax_backwards(block: Array, slopes: Array) -> None:
    mean = spread(0.0)
    for row in range(len(block)):
        mean = multiply_add(load(block, row, 0), load(slopes, row, 0), mean)
    for row in range(len(block)):
        store(slopes, row, 0, multiply(load(block, row, 0), subtract(load(slopes, row, 0), mean)))
