"""The unrolling of a formula over a lasso into a circuit, with a node for each operator and step.

This is the encoding of bounded model checking (Biere, Cimatti, Clarke and Zhu, 1999), and it does
no reasoning of its own. `!` is a sign on an edge, `X` decides which step an edge leads to, and
nested conjunctions are one node. No constant is folded and no two subformulas are compared, so `a &
!a` and `0 & b` stay as they are.
"""

from typing import NamedTuple

import numpy as np

from solvers.compiled.rows import ARITIES, IS_TEMPORAL, NAME, Array, Arrays, Rows
from solvers.logic.operators import Op
from solvers.support.jit import helper, kernel

# Kinds of node. The root is a conjunction too, and the constant `1` is one without operands.
VARIABLE, AND, XOR, ROOT = range(4)
KINDS = 4

_GATES_PER_TOKEN_AND_STEP = 4  # `U` takes two, and goes round the loop twice
_ABSENT = -1


class Circuits(NamedTuple):
    """A batch of circuits, end to end. Each ends in its root, and a node follows its operands."""

    bounds: Array  # per circuit, into the nodes
    kinds: Array  # per node, like the next five fields
    levels: Array  # the longest path down to a node without operands
    names: Array  # of a variable: its token,
    steps: Array  # its step,
    places: Array  # and where its name first stands in the formula
    operand_bounds: Array
    operands: Array  # literals: twice the node, plus one if negated

    @property
    def roots(self) -> Array:
        return self.bounds[1:] - 1

    @property
    def owners(self) -> Array:
        """Return the index of the circuit that each node belongs to."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))


def unroll(formulas: Rows, prefixes: Array, loops: Array) -> Circuits:
    """Build a circuit for each formula, on a lasso of `prefixes[i]` + `loops[i]` steps.

    The circuit is true exactly if the formula holds on the lasso that its variables describe. A
    proposition has a variable at each step where it is read. With no loop, a trace is finite.
    """
    sizes = formulas.lengths * (prefixes + loops)
    room = _GATES_PER_TOKEN_AND_STEP * sizes + 2
    bounds = np.zeros(len(formulas) + 1, np.int64)
    nodes = np.empty((6, room.sum() + 1), np.int64)
    operands = np.empty(2 * room.sum(), np.int64)
    gates = np.empty((6, room.max(initial=0)), np.int64)
    stack = np.empty((formulas.lengths.max(initial=0) + 1, (prefixes + loops).max(initial=1)), int)
    first_gates = np.empty(max(NAME, int(formulas.values.max(initial=0)) + 1), np.int64)
    shapes = (prefixes.astype(np.int64), loops.astype(np.int64))
    tokens = (formulas.values.astype(np.int32), formulas.bounds)
    _unroll(tokens, shapes, (bounds, nodes, operands), (first_gates, stack, gates))
    count = bounds[-1]
    columns = (column[:count].copy() for column in nodes[:5])
    operand_bounds = nodes[5, : count + 1].copy()
    return Circuits(bounds, *columns, operand_bounds, operands[: operand_bounds[-1]].copy())  # type: ignore[call-arg]


def evaluate(circuits: Circuits, values: Array) -> Array:
    """Compute the truth value of each node from `values` at the variables."""
    truths = values.astype(np.bool_)
    _evaluate(circuits.kinds, circuits.operand_bounds, circuits.operands, truths)
    return truths


def next_depths(formulas: Rows) -> Array:
    """Return, for each formula, the most `X` operators above any of its leaves."""
    depths = np.empty(len(formulas), np.int64)
    stack = np.empty(formulas.lengths.max(initial=0) + 1, np.int64)
    _next_depths(formulas.values.astype(np.int32), formulas.bounds, stack, depths)
    return depths


# Rows of the table of one formula's gates. Entry 0 of _KIND is the number of gates.
_KIND, _LEFT, _RIGHT, _USES, _OWNER, _NODE = range(6)
# Rows of the table of nodes, in the order of `Circuits`.
_KINDS, _LEVELS, _NAMES, _STEPS, _PLACES, _OPERAND_BOUNDS = range(6)


@kernel
def _unroll(formulas: Arrays, shapes: Arrays, results: Arrays, scratch: Arrays) -> None:
    (tokens, token_bounds), (prefixes, loops) = formulas, shapes
    (bounds, nodes, operands), (first_gates, stack, gates) = results, scratch
    nodes[_OPERAND_BOUNDS, 0] = 0
    for row in range(len(prefixes)):
        formula = tokens[token_bounds[row] : token_bounds[row + 1]]
        steps = prefixes[row] + loops[row]
        gates[_KIND, 0] = 1
        _add_variables(formula, steps, first_gates, gates)
        _add_operators(formula, prefixes[row], steps, first_gates, stack, gates)
        _find_owners(gates)
        bounds[row + 1] = _number_nodes(gates, steps, bounds[row], nodes)
        _connect(gates, bounds[row], bounds[row + 1], nodes, operands)


@helper
def _gate(gates: Array, kind: int, left: int, right: int) -> int:
    index = gates[_KIND, 0]
    gates[_KIND, 0] += 1
    gates[_KIND, index], gates[_LEFT, index], gates[_RIGHT, index] = kind, left, right
    gates[_USES, index] = 0
    return int(2 * index)


@helper
def _either(gates: Array, left: int, right: int) -> int:
    return _gate(gates, AND, left ^ 1, right ^ 1) ^ 1


@helper
def _add_variables(formula: Array, steps: int, first_gates: Array, gates: Array) -> None:
    """Add a variable for each proposition and step.

    They come in the order of their names, so that nothing here puts a formula into a canonical
    form. In place of operands, a variable has its name and the position where that first appears.
    """
    end = NAME
    for token in formula:
        end = max(end, token + 1)
    for name in range(NAME, end):
        first_gates[name] = _ABSENT
    for place in range(len(formula) - 1, -1, -1):
        first_gates[formula[place]] = place
    for name in range(NAME, end):
        first_place = first_gates[name]
        if first_place != _ABSENT:
            first_gates[name] = gates[_KIND, 0]
            for _ in range(steps):
                _gate(gates, VARIABLE, name, first_place)


@helper
def _add_operators(
    formula: Array, prefix: int, steps: int, first_gates: Array, stack: Array, gates: Array
) -> None:
    """Add the operators' gates. A row of the stack holds a subformula's literal at each step."""
    top = -1
    for place in range(len(formula) - 1, -1, -1):
        token = formula[place]
        if ARITIES[min(token, NAME)] == 0:
            top += 1
            for step in range(steps):
                if token >= NAME:
                    stack[top, step] = 2 * (first_gates[token] + step)
                else:
                    stack[top, step] = _gate(gates, AND, _ABSENT, _ABSENT) ^ (token == Op.FALSE)
        elif token == Op.NOT:
            _negate(stack[top], steps)
        elif token == Op.NEXT:
            # After the last step of a finite trace, nothing holds.
            again = (
                stack[top, prefix] if prefix < steps else _gate(gates, AND, _ABSENT, _ABSENT) ^ 1
            )
            for step in range(steps - 1):
                stack[top, step] = stack[top, step + 1]
            stack[top, steps - 1] = again
        elif token == Op.EVENTUALLY or token == Op.ALWAYS:
            _eventually(gates, stack[top], prefix, steps, int(token == Op.ALWAYS))
        elif not IS_TEMPORAL[token]:
            top -= 1
            for step in range(steps):
                stack[top, step] = _boolean(gates, token, stack[top + 1, step], stack[top, step])
        else:
            top -= 1
            _until(gates, token, stack[top + 1], stack[top], prefix, steps)
    _gate(gates, ROOT, stack[0, 0], _ABSENT)


@helper
def _negate(literals: Array, steps: int) -> None:
    for step in range(steps):
        literals[step] ^= 1


@helper
def _boolean(gates: Array, token: int, left: int, right: int) -> int:
    if token == Op.AND:
        return _gate(gates, AND, left, right)
    if token == Op.OR or token == Op.IMPLIES:
        return _either(gates, left ^ (token == Op.IMPLIES), right)
    return _gate(gates, XOR, left, right) ^ (token == Op.EQUIV)


@helper
def _eventually(gates: Array, goal: Array, prefix: int, steps: int, dual: int) -> None:
    """Overwrite the operand's literals with those of `F`, or of its dual `G`."""
    later = goal[steps - 1] ^ dual
    for step in range(steps - 2, -1, -1):
        goal[step + 1] = later ^ dual
        later = _either(gates, goal[step] ^ dual, later)
    goal[0] = later ^ dual
    for step in range(prefix + 1, steps):
        goal[step] = goal[prefix]


@helper
def _until(gates: Array, token: int, hold: Array, goal: Array, prefix: int, steps: int) -> None:
    """Overwrite the right operand's literals with those of `U`, `W` or a dual, `R` or `M`."""
    is_dual = token == Op.RELEASE or token == Op.STRONG_RELEASE
    if is_dual:
        _negate(hold, steps)
        _negate(goal, steps)
    # One pass through the loop settles its first step, from which all the others follow.
    later = goal[steps - 1]
    if token == Op.WEAK_UNTIL or token == Op.STRONG_RELEASE:
        later = _either(gates, later, hold[steps - 1])
    for step in range(steps - 2, prefix - 1, -1):
        later = _either(gates, goal[step], _gate(gates, AND, hold[step], later))
    at_loop_start = later
    for step in range(steps - 1, -1, -1):
        if step == prefix:
            later = at_loop_start
        else:
            later = _either(gates, goal[step], _gate(gates, AND, hold[step], later))
        goal[step] = later
    if is_dual:
        _negate(goal, steps)


@helper
def _find_owners(gates: Array) -> None:
    """Count the uses of each gate that the root reads, and decide which gates are merged.

    A conjunction whose one use is as a positive operand of another is owned by that one. Any other
    gate owns itself, and becomes a node.
    """
    root = gates[_KIND, 0] - 1
    gates[_USES, root], gates[_OWNER, root] = 1, root
    for index in range(root, 0, -1):
        kind = gates[_KIND, index]
        if kind != AND or gates[_USES, index] > 1 or gates[_LEFT, index] == _ABSENT:
            gates[_OWNER, index] = index
        if kind == VARIABLE or not gates[_USES, index]:
            continue
        for side in (_LEFT, _RIGHT):
            literal = gates[side, index]
            if literal != _ABSENT:
                merges = kind != XOR and not literal & 1
                gates[_USES, literal >> 1] += 1
                gates[_OWNER, literal >> 1] = gates[_OWNER, index] if merges else literal >> 1


@helper
def _number_nodes(gates: Array, steps: int, count: int, nodes: Array) -> int:
    for index in range(1, gates[_KIND, 0]):
        if gates[_USES, index] and gates[_OWNER, index] == index:
            gates[_NODE, index] = count
            is_variable = gates[_KIND, index] == VARIABLE
            nodes[_KINDS, count], nodes[_LEVELS, count] = gates[_KIND, index], 0
            nodes[_NAMES, count] = gates[_LEFT, index] * is_variable
            nodes[_STEPS, count] = (index - 1) % steps * is_variable
            nodes[_PLACES, count] = gates[_RIGHT, index] * is_variable
            count += 1
            nodes[_OPERAND_BOUNDS, count] = 0
    return count


@helper
def _connect(gates: Array, first: int, end: int, nodes: Array, operands: Array) -> None:
    """Count each node's operands, turn the counts into starts, and then fill them in."""
    for is_filling in (False, True):
        for index in range(1, gates[_KIND, 0]):
            if gates[_KIND, index] == VARIABLE or not gates[_USES, index]:
                continue
            node = gates[_NODE, gates[_OWNER, index]]
            for side in (_LEFT, _RIGHT):
                literal = gates[side, index]
                if literal == _ABSENT or gates[_OWNER, literal >> 1] != literal >> 1:
                    continue
                if is_filling:
                    operand = gates[_NODE, literal >> 1]
                    operands[nodes[_OPERAND_BOUNDS, node + 1]] = 2 * operand + (literal & 1)
                    nodes[_LEVELS, node] = max(nodes[_LEVELS, node], nodes[_LEVELS, operand] + 1)
                nodes[_OPERAND_BOUNDS, node + 1] += 1
        if not is_filling:
            start = nodes[_OPERAND_BOUNDS, first]
            for node in range(first, end):
                count = nodes[_OPERAND_BOUNDS, node + 1]
                nodes[_OPERAND_BOUNDS, node + 1] = start
                start += count


@kernel
def _evaluate(kinds: Array, operand_bounds: Array, operands: Array, truths: Array) -> None:
    for node in range(len(kinds)):
        if kinds[node] != VARIABLE:
            false_operands = 0
            for literal in operands[operand_bounds[node] : operand_bounds[node + 1]]:
                false_operands += truths[literal >> 1] == literal & 1
            truths[node] = false_operands == (kinds[node] == XOR)


@kernel
def _next_depths(tokens: Array, bounds: Array, stack: Array, depths: Array) -> None:
    for row in range(len(depths)):
        top = -1
        for place in range(bounds[row + 1] - 1, bounds[row] - 1, -1):
            token = tokens[place]
            if ARITIES[min(token, NAME)] == 0:
                top += 1
                stack[top] = 0
            elif ARITIES[min(token, NAME)] == 1:
                stack[top] += token == Op.NEXT
            else:
                top -= 1
                stack[top] = max(stack[top], stack[top + 1])
        depths[row] = stack[0]
