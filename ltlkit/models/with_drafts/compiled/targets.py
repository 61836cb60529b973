"""What a drafting encoder should say about each node. Only training uses this.

Formulas are evaluated in Kleene's three-valued logic, so an open proposition leaves open whatever
depends on it. A node's value is two sets of time steps, as bits: where it is true, and where false.

The target for the next draft is one step of reward-weighted expectation maximisation (Dayan and
Hinton, 1997): drafts are sampled from the encoder's own proposal, and the right ones are averaged,
with more weight on those that are short and close to the present draft.
"""

from typing import Generic, NamedTuple, TypeVar

import numpy as np

from data_gen.compiled.rng import random_bits, seeded
from solvers.compiled.rows import Array
from solvers.logic.operators import Op
from solvers.support.jit import helper, inlined, kernel

T = TypeVar("T")

PROPOSITION = -1  # in place of an operator
_SAMPLES = 64
_BLIND_VALUES, _MOST_BLIND = 0.8, 0.3  # a sample's values that ignore the proposal: count and share
# Factors in a sample's weight.
_PER_LITERAL = 0.5  # of the rolled-up answer
_PER_VALUE = 0.75  # that is set at any step
_PER_FLIP = 0.6  # from true to false or back, against the present draft
# The label stands beside the samples. It counts for little unless it is shorter than a right draft.
_LABEL, _SHORTER_LABEL = 0.003, 0.4


class Nodes(NamedTuple):
    """The skeletons of a batch, laid end to end. All but `bounds` have a row for each node."""

    bounds: Array
    operators: Array
    negated: Array
    delay: Array
    first: Array  # of a proposition: the row of its first occurrence; otherwise -1
    draft: Array  # (nodes, steps)
    label: Array  # (nodes, steps), in the form of a draft
    proposal: Array  # (nodes, steps, 3), as probabilities


class Targets(NamedTuple, Generic[T]):
    """The fields of an `Opinion`: `value` as classes, and the next two as probabilities."""

    value: T
    proposal: T  # in the rows of first occurrences
    next_value: T
    matters: T


class _Work(NamedTuple):
    right: Array  # the row of each node's right operand
    ends: Array  # the row after its subtree
    draft: Array  # (nodes, 2): the bits of true and of false, in the rows of first occurrences
    sample: Array  # like `draft`
    values: Array  # (nodes, 2)


def targets_for(nodes: Nodes, seed: int) -> Targets[Array]:
    count, steps = nodes.draft.shape
    value, matters = np.zeros((count, steps), np.int64), np.zeros((count, steps), np.float32)
    proposal, next_value = np.zeros((2, count, steps, 3), np.float32)
    targets: Targets[Array] = Targets(value, proposal, next_value, matters)
    work = _Work(*np.zeros((2, count), np.int64), *np.zeros((3, count, 2), np.int64))
    _fill(nodes, targets, work, seeded(seed))
    for weights in (targets.proposal, targets.next_value):
        weights /= np.maximum(weights @ np.ones((3, 1), np.float32), 1e-37)
    return targets


@kernel
def _fill(nodes: Nodes, targets: Targets[Array], work: _Work, rng: Array) -> None:
    steps = nodes.draft.shape[1]
    for row in range(len(nodes.bounds) - 1):
        start, end = nodes.bounds[row], nodes.bounds[row + 1]
        _link(nodes, work, start, end)
        _to_bits(nodes.draft, work.draft, start, end)
        _to_bits(nodes.label, work.sample, start, end)
        _evaluate(nodes, work, work.draft, start, end)
        for node in range(start, end):
            for step in range(steps):
                targets.value[node, step] = _class(work.values, node, step)
        _find_what_matters(nodes, targets, work, start, end)

        _evaluate(nodes, work, work.sample, start, end)
        are_right = targets.value[start, 0] & work.values[start, 0] & 1
        is_shorter = _literals(work.sample, start, end) < _literals(work.draft, start, end)
        _include(targets, work, start, end, _SHORTER_LABEL if are_right and is_shorter else _LABEL)
        slots = steps * max(1, _count_propositions(nodes, start, end))
        blind = min(_MOST_BLIND, _BLIND_VALUES / slots)
        for _ in range(_SAMPLES):
            weight = _sample(nodes, work.sample, start, end, blind, rng)
            _evaluate(nodes, work, work.sample, start, end)
            if work.values[start, 0] & 1:
                _include(targets, work, start, end, weight / _SAMPLES)


@helper
def _link(nodes: Nodes, work: _Work, start: int, end: int) -> None:
    for node in range(end - 1, start - 1, -1):
        operator = nodes.operators[node]
        work.right[node], work.ends[node] = node, node + 1
        if operator > Op.TRUE.value:
            work.right[node] = work.ends[node + 1] if operator > Op.ALWAYS.value else node + 1
            work.ends[node] = work.ends[work.right[node]]


@helper
def _count_propositions(nodes: Nodes, start: int, end: int) -> int:
    count = 0
    for node in range(start, end):
        count += nodes.first[node] == node
    return count


@helper
def _to_bits(draft: Array, bits: Array, start: int, end: int) -> None:
    for node in range(start, end):
        for step in range(draft.shape[1]):
            bits[node, 0] |= (draft[node, step] & 1) << step
            bits[node, 1] |= (draft[node, step] >> 1) << step


@inlined
def _sample(nodes: Nodes, bits: Array, start: int, end: int, blind: float, rng: Array) -> float:
    """Draw from the proposal with a `blind` share of noise, and return the importance weight."""
    weight, chances = 1.0, nodes.proposal
    for node in range(start, end):
        if nodes.first[node] == node:
            true = false = 0
            for step in range(chances.shape[1]):
                left = (random_bits(rng) >> 10) * 2.0**-53
                left -= (1 - blind) * chances[node, step, 0] + blind / 3
                value = (left > 0) + int(left > (1 - blind) * chances[node, step, 1] + blind / 3)
                chance = chances[node, step, value]
                weight *= chance / ((1 - blind) * chance + blind / 3)
                true, false = true | (value & 1) << step, false | (value >> 1) << step
            bits[node, 0], bits[node, 1] = true, false
    return weight


@inlined
def _include(targets: Targets[Array], work: _Work, start: int, end: int, weight: float) -> None:
    """Add the evaluated sample to the targets, weighted by its length and its distance."""
    bits, values, flips = work.sample, 0, 0
    for node in range(start, end):
        values += _ones(bits[node, 0] | bits[node, 1])
        flips += (bits[node, 0] & work.draft[node, 1] | bits[node, 1] & work.draft[node, 0]) > 0
    weight *= _PER_LITERAL ** _literals(bits, start, end) * _PER_VALUE**values * _PER_FLIP**flips
    for node in range(start, end):
        for step in range(targets.value.shape[1]):
            targets.next_value[node, step, _class(work.values, node, step)] += weight
            targets.proposal[node, step, _class(bits, node, step)] += weight


@inlined
def _literals(bits: Array, start: int, end: int) -> int:
    """Count the literals of a draft once it is rolled up."""
    loop = count = 0
    for node in range(start, end):
        while bits[node, 0] >> loop and bits[node, 1] >> loop:
            loop += 1
    for node in range(start, end):
        known = bits[node, 0] | bits[node, 1]
        count += _ones(known & (1 << loop) - 1) + (known >> loop > 0)
    return count


@inlined
def _evaluate(nodes: Nodes, work: _Work, bits: Array, start: int, end: int) -> None:
    """Work out the values of the rows before `end`, from the propositions' `bits`."""
    values, last = work.values, nodes.draft.shape[1] - 1
    every = (2 << last) - 1
    for node in range(end - 1, start - 1, -1):
        operator, flip = nodes.operators[node], nodes.negated[node]
        if operator == PROPOSITION:
            first, delay = nodes.first[node], nodes.delay[node]
            true, false = _later(bits[first, 0], delay, last), _later(bits[first, 1], delay, last)
        elif operator <= Op.TRUE.value:
            true, false = every * operator, every * (1 - operator)
        else:
            # An operand's value includes the negations above this node, which are undone here.
            left = values[node + 1, flip], values[node + 1, 1 - flip]
            right = values[work.right[node], flip], values[work.right[node], 1 - flip]
            true, false = _apply(operator, left, right, every)
        values[node, flip], values[node, 1 - flip] = true, false


@helper
def _apply(
    operator: int, left: tuple[int, int], right: tuple[int, int], every: int
) -> tuple[int, int]:
    (a, not_a), (b, not_b) = left, right
    if operator == Op.AND.value:
        return a & b, not_a | not_b
    if operator == Op.OR.value:
        return a | b, not_a & not_b
    if operator == Op.IMPLIES.value:
        return not_a | b, a & not_b
    if operator == Op.EQUIV.value:
        return a & b | not_a & not_b, a & not_b | not_a & b
    if operator == Op.XOR.value:
        return a & not_b | not_a & b, a & b | not_a & not_b
    if operator == Op.UNTIL.value:
        return _until(a, not_a, b, not_b, every)
    if operator == Op.EVENTUALLY.value:
        return _until(every, 0, a, not_a, every)
    if operator == Op.STRONG_RELEASE.value:
        return _until(b, not_b, a & b, not_a | not_b, every)
    # The rest are the negations of those three.
    if operator == Op.RELEASE.value:
        false, true = _until(not_a, a, not_b, b, every)
    elif operator == Op.ALWAYS.value:
        false, true = _until(every, 0, not_a, a, every)
    else:
        false, true = _until(not_b, b, not_a & not_b, a | b, every)
    return true, false


@helper
def _until(a: int, not_a: int, b: int, not_b: int, every: int) -> tuple[int, int]:
    surely, possibly, steps = b, every ^ not_b, every
    while steps > 1:
        steps >>= 1
        surely |= a & surely >> 1
        possibly |= ~not_a & possibly >> 1
    return surely, every ^ possibly


@inlined
def _find_what_matters(
    nodes: Nodes, targets: Targets[Array], work: _Work, start: int, end: int
) -> None:
    """Leave each known value open in turn. Earlier rows are evaluated anew, so go forwards."""
    values, root = work.values, targets.value[start, 0]
    for node in range(start, end):
        true, false = values[node, 0], values[node, 1]
        for step in range(targets.matters.shape[1] if root else 0):
            if (true | false) >> step & 1:
                values[node, 0], values[node, 1] = true & ~(1 << step), false & ~(1 << step)
                _evaluate(nodes, work, work.draft, start, node)
                targets.matters[node, step] = _class(values, start, 0) != root


@helper
def _later(steps: int, delay: int, last: int) -> int:
    """Shift a set of steps by `delay`, given that the last step repeats for ever."""
    return (steps | -(steps >> last) << last) >> delay & (2 << last) - 1


@inlined
def _class(bits: Array, node: int, step: int) -> int:
    return int((bits[node, 0] >> step & 1) + 2 * (bits[node, 1] >> step & 1))


@helper
def _ones(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & bits - 1, count + 1
    return count
