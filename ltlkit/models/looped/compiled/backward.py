"""Backpropagation through the saved sweeps of `sweeps.iterate`."""

from typing import NamedTuple

import numpy as np

from ltlkit.models.compiled import simd
from ltlkit.models.compiled.matmul import clear
from ltlkit.models.compiled.simd import LANES, broadcast, load, store
from ltlkit.models.looped.compiled.sweeps import Activations, product, read_columns
from ltlkit.models.looped.compiled.unrolling import VARIABLE
from ltlkit.models.looped.layout import BLOCK_ROWS, UP, Layout
from ltlkit.models.looped.parameters import Weights
from solvers.compiled.rows import Array
from solvers.support.jit import inlined, kernel


class _Gradients(NamedTuple):
    """Gradients of the loss with respect to the activations of these names."""

    logits: Array
    states: Array
    messages: Array  # of this sweep and the one before it
    features: Array  # of a block, like the next
    received: Array


def weight_gradients(layout: Layout, weights: Weights, work: Activations, logits: Array) -> Weights:
    """Turn the gradients of all logits, (sweep, node), into those of the weights."""
    nodes, (width, hidden) = len(work.states), weights.padded_sizes
    shapes = (nodes, width), (2, nodes, 2 * width), (BLOCK_ROWS, hidden), (BLOCK_ROWS, width)
    gradients = _Gradients(logits, *(np.zeros(shape, np.float32) for shape in shapes))
    first, second = (each.swapaxes(1, 2).copy() for each in (weights.first, weights.second))
    result = weights.with_learned(map(np.zeros_like, weights.learned))
    _backpropagate(layout, weights._replace(first=first, second=second), work, gradients, result)
    return result


@kernel
def _backpropagate(
    layout: Layout, transposed: Weights, work: Activations, grad: _Gradients, result: Weights
) -> None:
    count, width, hidden = len(layout.blocks) - 1, work.states.shape[1], work.features.shape[2]
    for number in range(len(work.inputs) - 1, -1, -1):
        way = number % 2
        for index in range(count):
            block = count - 1 - index if way == UP else index
            start, end = layout.blocks[block], layout.blocks[block + 1]
            is_variable = layout.kinds[start] == VARIABLE
            layer, rows = 2 * way + (not is_variable), slice(start, end)
            inputs, features = work.inputs[number, rows], work.features[number, rows]
            grad_states, grad_features = grad.states[rows], grad.features[: end - start]
            first, second = transposed.first[layer, :hidden], transposed.second[layer]

            if number + 1 < len(work.inputs):
                states = work.inputs[number + 1, rows, width:]
                _through_norm(grad_states, states, work.scales[number, rows], transposed.width)
            product(grad_features, grad_states, second, False)
            product(result.second[layer, :, :width], features.T, grad_states, True)
            for sign in range(2):
                if layout.signs[way, block] >> sign & 1:
                    grad_sent = grad.messages[way, rows, sign * width : (sign + 1) * width]
                    columns = slice((sign + 1) * width, (sign + 2) * width)
                    product(grad_features, grad_sent, second[columns], True)
                    product(result.second[layer, :, columns], features.T, grad_sent, True)
                    clear(grad_sent)
            readouts = transposed.readouts[layer:], result.readouts[layer:]
            _through_activation(grad_features, features, grad.logits[number, rows], *readouts)

            read = read_columns(width, way, is_variable)
            product(result.first[layer, read, :hidden], inputs[:, read].T, grad_features, True)
            product(grad_states, grad_features, first[:, width:], True)
            if not read.start:
                product(grad.received[: end - start], grad_features, first, False)
                reflections = transposed.reflections[layer:], result.reflections[layer:]
                _through_edges(layout, work, grad, number, start, end, *reflections)


@inlined
def _through_norm(grad: Array, states: Array, scales: Array, width: int) -> None:
    for row in range(len(grad)):
        total = broadcast(0.0)
        for column in range(0, grad.shape[1], LANES):
            total = simd.multiply_add(load(grad, row, column), load(states, row, column), total)
        total = broadcast(-simd.total(total) / np.float32(width))
        for column in range(0, grad.shape[1], LANES):
            part = simd.multiply_add(total, load(states, row, column), load(grad, row, column))
            store(grad, row, column, simd.multiply(part, broadcast(scales[row])))


@inlined
def _through_activation(
    grad: Array, features: Array, grad_logits: Array, readout: Array, grad_readout: Array
) -> None:
    for column in range(0, grad.shape[1], LANES):
        weights, total = load(readout, 0, column), load(grad_readout, 0, column)
        for row in range(len(grad)):
            active, factor = load(features, row, column), broadcast(grad_logits[row])
            total = simd.multiply_add(active, factor, total)
            part = simd.multiply_add(weights, factor, load(grad, row, column))
            store(grad, row, column, simd.where_positive(active, part))
        store(grad_readout, 0, column, total)


@inlined
def _through_edges(
    layout: Layout,
    work: Activations,
    grad: _Gradients,
    number: int,
    start: int,
    end: int,
    reflection: Array,
    grad_reflection: Array,
) -> None:
    way, width, inputs = number % 2, work.states.shape[1], work.inputs[number]
    bounds, edges = layout.edge_bounds[way], layout.edges[way]
    sent, replies = work.messages[number], work.messages[number - 1]
    grad_sent, grad_replies = grad.messages[way], grad.messages[1 - way]
    for column in range(0, width, LANES):
        factor, total = load(reflection, 0, column), load(grad_reflection, 0, column)
        for node in range(start, end):
            slope = simd.exp(simd.subtract(broadcast(0.0), load(inputs, node, column)))
            grad_sum = simd.multiply(load(grad.received, node - start, column), slope)
            for edge in range(bounds[node], bounds[node + 1]):
                literal = np.int64(edges[np.uint64(edge)])
                sender, at = literal >> 1, (literal & 1) * width + column
                reply = load(replies, node, at)
                message = simd.multiply_add(factor, reply, load(sent, sender, at))
                part = simd.where_positive(message, grad_sum)
                store(grad_sent, sender, at, simd.add(load(grad_sent, sender, at), part))
                earlier = load(grad_replies, node, at)
                store(grad_replies, node, at, simd.multiply_add(factor, part, earlier))
                total = simd.multiply_add(reply, part, total)
        store(grad_reflection, 0, column, total)
