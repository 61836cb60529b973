"""A stack of `layers.Layer`s and its gradient, for sequences that lie end to end.

A layer has two or three blocks: its own attention, attention to the memory if there is one, and the
feed-forward. Arrays are indexed first by layer, and then by block.
"""

from typing import NamedTuple

from ltlkit.models.transformer.compiled.attention import Heads, Sight, attend, attend_backwards
from ltlkit.models.transformer.compiled.matmul import product
from ltlkit.models.transformer.compiled.pointwise import (
    gate,
    normalize,
    normalize_backwards,
    rotate,
)
from solvers.compiled.rows import Array
from solvers.support.jit import inlined, kernel


class Weights(NamedTuple):
    norms: Array  # (layers, blocks, 2, width)
    attention: Array  # (layers, blocks - 1, 4 * width, width): scaled query, key, value and out
    up: Array  # (layers, feed-forward, width)
    down: Array  # (layers, width, feed-forward)
    biases: Array  # (layers, heads, kinds of relation); their gradient has `LANES` of each


class Sequences(NamedTuple):
    x: Array  # (tokens, width)
    bounds: Array
    turns: Array  # as `rotate` takes them


class Notes(NamedTuple):
    """What the way forward leaves for the way back. Without one, all layers share a page."""

    standard: Array
    normed: Array
    queries: Array
    keys_values: Array  # with rows for the tokens or the memory, whichever has more
    mixed: Array
    shares: Array
    hidden: Array


class Scratch(NamedTuple):
    """The last five are gradients of one block's notes."""

    panel: Array
    tile: Array
    slopes: Array
    normed: Array
    queries: Array
    keys_values: Array
    mixed: Array
    hidden: Array


@kernel
def forwards(
    own: Sequences,
    memory: Sequences,
    relations: Array,
    weights: Weights,
    notes: Notes,
    scratch: Scratch,
) -> None:
    """It changes `own.x` in place."""
    x, panel, width = own.x, scratch.panel, own.x.shape[1]
    layers, blocks = weights.norms.shape[:2]
    for layer in range(layers):
        page = layer % len(notes.hidden)
        for block in range(blocks):
            normed = notes.normed[page, block]
            normalize(x, weights.norms[layer, block], notes.standard[page, block], normed)
            if block == blocks - 1:
                feed_forward(x, normed, notes.hidden[page], weights, layer, panel)
                continue
            seen = memory if block else Sequences(normed, own.bounds, own.turns)
            matrix = weights.attention[layer, block]
            keys_values = notes.keys_values[page, block, : len(seen.x)]
            heads = _heads(notes.queries[page, block], keys_values, notes.mixed[page, block])
            product(heads.queries, normed, matrix[:width].T, False, panel)
            product(keys_values, seen.x, matrix[width : 3 * width].T, False, panel)
            _rotate(heads, own, seen, 1.0)
            causal = blocks == 3 and block == 0
            sight = Sight(own.bounds, seen.bounds, causal, relations, weights.biases[layer])
            attend(heads, sight, notes.shares[page, block], scratch.tile)
            product(x, heads.mixed, matrix[3 * width :].T, True, panel)


@kernel
def backwards(
    own: Sequences,
    memory: Sequences,
    relations: Array,
    weights: Weights,
    notes: Notes,
    scratch: Scratch,
    by_x: Array,
    by_memory: Array,
    by: Weights,
) -> None:
    """It takes `by_x` from the result's gradient to the input's, and adds to the last two."""
    panel, by_normed, width = scratch.panel, scratch.normed[: len(by_x)], by_x.shape[1]
    layers, blocks = weights.norms.shape[:2]
    for layer in range(layers - 1, -1, -1):
        for block in range(blocks - 1, -1, -1):
            normed = notes.normed[layer, block]
            if block == blocks - 1:
                hidden, by_hidden = notes.hidden[layer], scratch.hidden[: len(by_x)]
                product(by.down[layer], by_x.T, hidden, True, panel)
                product(by_hidden, by_x, weights.down[layer], False, panel)
                gate(by_hidden, hidden)
                product(by.up[layer], by_hidden.T, normed, True, panel)
                product(by_normed, by_hidden, weights.up[layer], False, panel)
            else:
                seen = memory if block else Sequences(normed, own.bounds, own.turns)
                matrix, by_matrix = weights.attention[layer, block], by.attention[layer, block]
                keys_values = notes.keys_values[layer, block, : len(seen.x)]
                by_keys_values = scratch.keys_values[: len(seen.x)]
                heads = _heads(notes.queries[layer, block], keys_values, notes.mixed[layer, block])
                by_heads = _heads(
                    scratch.queries[: len(by_x)], by_keys_values, scratch.mixed[: len(by_x)]
                )
                product(by_matrix[3 * width :], by_x.T, heads.mixed, True, panel)
                product(by_heads.mixed, by_x, matrix[3 * width :], False, panel)

                causal = blocks == 3 and block == 0
                sight = Sight(own.bounds, seen.bounds, causal, relations, weights.biases[layer])
                shares, tile, slopes = notes.shares[layer, block], scratch.tile, scratch.slopes
                attend_backwards(heads, sight, shares, tile, slopes, by_heads, by.biases[layer])
                _rotate(by_heads, own, seen, -1.0)

                product(by_matrix[:width], by_heads.queries.T, normed, True, panel)
                product(by_matrix[width : 3 * width], by_keys_values.T, seen.x, True, panel)
                product(by_normed, by_heads.queries, matrix[:width], False, panel)
                by_seen = by_memory if block else by_normed
                product(by_seen, by_keys_values, matrix[width : 3 * width], True, panel)
            norm, standard = weights.norms[layer, block], notes.standard[layer, block]
            normalize_backwards(by_normed, norm, standard, by_x, by.norms[layer, block])


@inlined
def feed_forward(
    x: Array, normed: Array, hidden: Array, weights: Weights, layer: int, panel: Array
) -> None:
    """It sets `hidden`, and adds to `x`."""
    product(hidden, normed, weights.up[layer].T, False, panel)
    gate(hidden, hidden)
    product(x, hidden, weights.down[layer].T, True, panel)


@inlined
def _heads(queries: Array, keys_values: Array, mixed: Array) -> Heads:
    width = queries.shape[1]
    return Heads(queries, keys_values[:, :width], keys_values[:, width:], mixed)


@inlined
def _rotate(heads: Heads, own: Sequences, seen: Sequences, direction: float) -> None:
    if len(seen.turns):  # a tree has no positions to set a query's against
        rotate(heads.queries, own.turns, direction)
        rotate(heads.keys, seen.turns, direction)
