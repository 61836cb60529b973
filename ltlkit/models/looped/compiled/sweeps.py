"""The looped network's forward pass on a CPU. `network.py` says what it computes."""

from typing import NamedTuple

import numpy as np

from ltlkit.models.compiled import simd
from ltlkit.models.compiled.matmul import narrow_matmul
from ltlkit.models.compiled.simd import LANES, broadcast, load, store
from ltlkit.models.looped.compiled.unrolling import KINDS, VARIABLE
from ltlkit.models.looped.layout import BLOCK_ROWS, DOWN, UP, Layout
from ltlkit.models.looped.parameters import INPUTS, NORM_EPSILON, TIE_BREAKERS, Weights
from solvers.compiled.rows import Array
from solvers.support.jit import helper, inlined, kernel


class Activations(NamedTuple):
    """What the sweeps read and write. Sweep `s` uses entry `s % length` of the last five fields."""

    states: Array  # (node, width)
    values: Array  # of the variables, as -1 or 1, or 0 before the first choice
    positions: Array  # where each variable reads its tie-breakers at clock 0
    messages: Array  # (sweep, node, 2 * width), before the ReLU
    logits: Array  # (sweep, node)
    inputs: Array  # (sweep, node, 2 * width + INPUTS): what it received, its state, and the rest
    features: Array  # (sweep, node, hidden)
    scales: Array  # (sweep, node): the factor that normalised its state

    @classmethod
    def of(cls, weights: Weights, memory: Array, positions: Array, saved: int = 0) -> "Activations":
        """Start from `memory`, with room to save so many sweeps for the backward pass."""
        nodes, (width, hidden) = len(memory), weights.padded_sizes
        states = np.zeros((nodes, width), np.float32)
        states[:, : weights.width] = memory[:, : weights.width]
        kept = (saved, nodes) if saved else (1, BLOCK_ROWS)
        messages = np.zeros((saved + 1 if saved else 2, nodes, 2 * width), np.float32)
        shapes = (saved or 2, nodes), (*kept, 2 * width + LANES), (*kept, hidden), kept
        rest = (np.empty(shape, np.float32) for shape in shapes)
        made = cls(states, memory[:, -1].copy(), positions, messages, *rest)
        replies = memory[:, weights.width : -1].reshape(nodes, 2, -1)
        made.messages[-1].reshape(nodes, 2, -1)[:, :, : replies.shape[2]] = replies
        return made

    def remember(self, weights: Weights, memory: Array, sweeps: int) -> None:
        """Write the memory that is left after so many sweeps."""
        nodes, width = len(memory), weights.width
        memory[:, :width], memory[:, -1] = self.states[:, :width], self.values
        if memory.shape[1] > width + 1:
            last = self.messages[(sweeps - 1) % len(self.messages)].reshape(nodes, 2, -1)
            memory[:, width:-1] = last[:, :, :width].reshape(nodes, -1)


@kernel
def iterate(layout: Layout, weights: Weights, work: Activations, iterations: int) -> None:
    """Run so many iterations from clock 0."""
    for number in range(2 * iterations):
        sweep(layout, weights, work, number, number // 2)


@helper
def sweep(layout: Layout, weights: Weights, work: Activations, number: int, clock: int) -> None:
    """Pass through all nodes: upwards if `number` is even, and else downwards to new values."""
    way, count, width = number % 2, len(layout.blocks) - 1, work.states.shape[1]
    slot, logits = number % len(work.inputs), work.logits[number % len(work.logits)]
    sent = work.messages[number % len(work.messages)]
    replies = work.messages[(number - 1) % len(work.messages)]
    for index in range(count):
        block = index if way == UP else count - 1 - index
        start, end = layout.blocks[block], layout.blocks[block + 1]
        is_variable = layout.kinds[start] == VARIABLE
        layer, first = 2 * way + (not is_variable), start * (len(work.inputs) > 1)
        rows = slice(first, first + end - start)
        inputs, features = work.inputs[slot, rows], work.features[slot, rows]

        read = read_columns(width, way, is_variable)
        if not read.start:
            _receive(layout, way, start, sent, replies, weights.reflections[layer:], inputs)
        _describe(layout, weights, work, start, clock, inputs)
        product(features, inputs[:, read], weights.first[layer, read], False)
        _activate(features, weights.readouts[layer:], logits[start:end])
        second = weights.second[layer]
        for sign in range(2):
            if layout.signs[way, block] >> sign & 1:
                own = sent[start:end, sign * width : (sign + 1) * width]
                product(own, features, second[:, (sign + 1) * width :], False)
        product(work.states[start:end], features, second, True)
        _normalize(work.states[start:end], weights.width, work.scales[slot, rows])
        if is_variable and way == DOWN:
            for node in range(start, end):
                work.values[node] = 1 if logits[node] > 0 else -1


@inlined
def read_columns(width: int, way: int, is_variable: bool) -> slice:
    """Give the inputs that can differ from zero: a variable has no operands, a gate no value."""
    return slice(
        width * (is_variable and way == UP), 2 * width + (INPUTS if is_variable else KINDS)
    )


@inlined
def product(out: Array, left: Array, right: Array, accumulate: bool) -> None:
    """Set `out` to the first columns of `left @ right`, or add them to it."""
    for column in range(0, out.shape[1], LANES):
        narrow_matmul(out[:, column:], left, right[:, column:], accumulate)


@inlined
def _receive(
    layout: Layout, way: int, start: int, sent: Array, replies: Array, reflection: Array, out: Array
) -> None:
    width, bounds, edges = sent.shape[1] // 2, layout.edge_bounds[way], layout.edges[way]
    zero = broadcast(0.0)
    for row in range(len(out)):
        node = start + row
        for column in range(0, width, LANES):
            total, factor = zero, load(reflection, 0, column)
            for edge in range(bounds[node], bounds[node + 1]):
                literal = np.int64(edges[np.uint64(edge)])
                at = (literal & 1) * width + column
                message = load(sent, literal >> 1, at)
                message = simd.multiply_add(factor, load(replies, node, at), message)
                total = simd.add(total, simd.maximum(message, zero))
            store(out, row, column, simd.add(total, broadcast(1.0)))
    for column in range(0, width, LANES):  # apart, since no branch then holds up the long series
        for row in range(len(out)):
            store(out, row, column, simd.log(load(out, row, column)))


@inlined
def _describe(
    layout: Layout, weights: Weights, work: Activations, start: int, clock: int, out: Array
) -> None:
    """Write each node's state, kind, value and tie-breakers."""
    width = work.states.shape[1]
    for row in range(len(out)):
        node, rest = start + row, out[row, 2 * width :]
        for column in range(0, width, LANES):
            store(out, row, width + column, load(work.states, node, column))
        store(out, row, 2 * width, broadcast(0.0))
        rest[layout.kinds[node]] = 1
        if layout.kinds[node] == VARIABLE:
            rest[KINDS] = 2 * work.values[node]
            ties = weights.ties[(work.positions[node] + clock) & (len(weights.ties) - 1)]
            for column in range(TIE_BREAKERS):
                rest[KINDS + 1 + column] = ties[column]


@inlined
def _activate(features: Array, readout: Array, logits: Array) -> None:
    for row in range(len(features)):
        total = zero = broadcast(0.0)
        for column in range(0, features.shape[1], LANES):
            active = simd.maximum(load(features, row, column), zero)
            store(features, row, column, active)
            total = simd.multiply_add(active, load(readout, 0, column), total)
        logits[row] = simd.total(total)


@inlined
def _normalize(states: Array, width: int, scales: Array) -> None:
    for row in range(len(states)):
        total = broadcast(0.0)
        for column in range(0, states.shape[1], LANES):
            part = load(states, row, column)
            total = simd.multiply_add(part, part, total)
        scales[row] = simd.total(total)
    for row in range(len(states)):
        scales[row] = 1 / np.sqrt(scales[row] / np.float32(width) + np.float32(NORM_EPSILON))
    for row in range(len(states)):
        for column in range(0, states.shape[1], LANES):
            part = simd.multiply(load(states, row, column), broadcast(scales[row]))
            store(states, row, column, part)
