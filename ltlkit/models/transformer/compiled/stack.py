"""The forward and backward passes of a stack of `layers.Layer`s, on packed sequences.

A layer has two or three blocks: self-attention, cross-attention if it is a decoder's, and the
feed-forward network. Arrays are indexed first by layer, and then by block.
"""

from typing import NamedTuple

from ltlkit.models.compiled.matmul import matmul
from ltlkit.models.transformer.compiled.attention import (
    AttentionMask,
    Heads,
    attend,
    attend_backward,
)
from ltlkit.models.transformer.compiled.pointwise import (
    layer_norm,
    layer_norm_backward,
    rotate,
    zero_inactive,
)
from solvers.compiled.rows import Array
from solvers.support.jit import inlined, kernel


class StackWeights(NamedTuple):
    norms: Array  # (layers, blocks, 2, width)
    attention: Array  # (layers, blocks - 1, 4 * width, width): scaled query, key, value and out
    up: Array  # (layers, feed-forward, width)
    down: Array  # (layers, width, feed-forward)
    biases: Array  # (layers, heads, relations); their gradient has `LANES` of each


class Sequences(NamedTuple):
    x: Array  # (tokens, width)
    bounds: Array
    rope: Array  # as `rotate` takes them


class SavedActivations(NamedTuple):
    """Activations saved for the backward pass. Without one, all layers share a single slot."""

    standardized: Array
    normed: Array
    queries: Array
    keys_values: Array  # with rows for the tokens or the memory, whichever has more
    output: Array
    attention_weights: Array
    hidden: Array


class StackScratch(NamedTuple):
    """One thread's scratch space. The last five arrays are gradients of a block's activations."""

    panel: Array
    tile: Array
    grad_scores: Array
    normed: Array
    queries: Array
    keys_values: Array
    output: Array
    hidden: Array


@kernel
def forward(
    batch: Sequences,
    memory: Sequences,
    relations: Array,
    weights: StackWeights,
    saved: SavedActivations,
    scratch: StackScratch,
) -> None:
    """Run the layers, changing `batch.x` in place."""
    x, panel, width = batch.x, scratch.panel, batch.x.shape[1]
    layers, blocks = weights.norms.shape[:2]
    for layer in range(layers):
        slot = layer % len(saved.hidden)
        for block in range(blocks):
            normed = saved.normed[slot, block]
            layer_norm(x, weights.norms[layer, block], saved.standardized[slot, block], normed)
            if block == blocks - 1:
                feed_forward(x, normed, saved.hidden[slot], weights, layer, panel)
                continue
            context = memory if block else Sequences(normed, batch.bounds, batch.rope)
            matrix = weights.attention[layer, block]
            keys_values = saved.keys_values[slot, block, : len(context.x)]
            heads = _heads(saved.queries[slot, block], keys_values, saved.output[slot, block])
            matmul(heads.queries, normed, matrix[:width].T, False, panel)
            matmul(keys_values, context.x, matrix[width : 3 * width].T, False, panel)
            _rotate(heads, batch, context, 1.0)
            causal, biases = blocks == 3 and block == 0, weights.biases[layer]
            mask = AttentionMask(batch.bounds, context.bounds, causal, relations, biases)
            attend(heads, mask, saved.attention_weights[slot, block], scratch.tile)
            matmul(x, heads.output, matrix[3 * width :].T, True, panel)


@kernel
def backward(
    batch: Sequences,
    memory: Sequences,
    relations: Array,
    weights: StackWeights,
    saved: SavedActivations,
    scratch: StackScratch,
    grad_x: Array,
    grad_memory: Array,
    grad: StackWeights,
) -> None:
    """Turn `grad_x` from the gradient of the output into that of the input, in place.

    The gradients of the memory and the weights are added to `grad_memory` and `grad`.
    """
    tokens, width = grad_x.shape
    panel, tile, grad_scores = scratch.panel, scratch.tile, scratch.grad_scores
    grad_normed, grad_hidden = scratch.normed[:tokens], scratch.hidden[:tokens]
    grad_queries, grad_output = scratch.queries[:tokens], scratch.output[:tokens]
    layers, blocks = weights.norms.shape[:2]
    for layer in range(layers - 1, -1, -1):
        for block in range(blocks - 1, -1, -1):
            normed = saved.normed[layer, block]
            if block == blocks - 1:
                hidden = saved.hidden[layer]
                matmul(grad.down[layer], grad_x.T, hidden, True, panel)
                matmul(grad_hidden, grad_x, weights.down[layer], False, panel)
                zero_inactive(grad_hidden, hidden)
                matmul(grad.up[layer], grad_hidden.T, normed, True, panel)
                matmul(grad_normed, grad_hidden, weights.up[layer], False, panel)
            else:
                context = memory if block else Sequences(normed, batch.bounds, batch.rope)
                matrix, grad_matrix = weights.attention[layer, block], grad.attention[layer, block]
                keys_values = saved.keys_values[layer, block, : len(context.x)]
                grad_keys_values = scratch.keys_values[: len(context.x)]
                heads = _heads(saved.queries[layer, block], keys_values, saved.output[layer, block])
                grad_heads = _heads(grad_queries, grad_keys_values, grad_output)
                matmul(grad_matrix[3 * width :], grad_x.T, heads.output, True, panel)
                matmul(grad_heads.output, grad_x, matrix[3 * width :], False, panel)

                causal, biases = blocks == 3 and block == 0, weights.biases[layer]
                mask = AttentionMask(batch.bounds, context.bounds, causal, relations, biases)
                softmax, grad_biases = saved.attention_weights[layer, block], grad.biases[layer]
                attend_backward(heads, mask, softmax, tile, grad_scores, grad_heads, grad_biases)
                _rotate(grad_heads, batch, context, -1.0)

                matmul(grad_matrix[:width], grad_heads.queries.T, normed, True, panel)
                matmul(grad_matrix[width : 3 * width], grad_keys_values.T, context.x, True, panel)
                matmul(grad_normed, grad_heads.queries, matrix[:width], False, panel)
                grad_context = grad_memory if block else grad_normed
                matmul(grad_context, grad_keys_values, matrix[width : 3 * width], True, panel)
            norm, standardized = weights.norms[layer, block], saved.standardized[layer, block]
            layer_norm_backward(grad_normed, norm, standardized, grad_x, grad.norms[layer, block])


@inlined
def feed_forward(
    x: Array, normed: Array, hidden: Array, weights: StackWeights, layer: int, panel: Array
) -> None:
    """Add the feed-forward network's output to `x`, and leave its activations in `hidden`."""
    matmul(hidden, normed, weights.up[layer].T, False, panel)
    zero_inactive(hidden, hidden)
    matmul(x, hidden, weights.down[layer].T, True, panel)


@inlined
def _heads(queries: Array, keys_values: Array, output: Array) -> Heads:
    width = queries.shape[1]
    return Heads(queries, keys_values[:, :width], keys_values[:, width:], output)


@inlined
def _rotate(heads: Heads, batch: Sequences, context: Sequences, direction: float) -> None:
    if len(context.rope):  # with tree positions, the keys are not rotated and neither are queries
        rotate(heads.queries, batch.rope, direction)
        rotate(heads.keys, context.rope, direction)
