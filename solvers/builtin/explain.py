"""Finding the subformula that a counterexample violates, and the step at which it does."""

from functools import cache
from typing import NamedTuple

from solvers.builtin.solver import literals_of, satisfying_cube
from solvers.builtin.three_valued import stated_steps, sure_steps
from solvers.logic.answers import Answer, Trace
from solvers.logic.circuit import Circuit
from solvers.logic.formula import Formula
from solvers.logic.operators import ARITY, Op
from solvers.support.budget import Budget


class Explanation(NamedTuple):
    """A subformula that has the wrong value at a step. `is_true` is that wrong value."""

    part: Formula
    step: int
    is_true: bool


def explain(formula: Formula, counterexample: Answer, budget: Budget) -> Explanation:
    """Descend from the root for as long as a single operand explains the wrong value."""
    if isinstance(counterexample, Trace):
        cube_of = cache(lambda step: literals_of(step) or satisfying_cube(step, budget) or {})
        cubes = list(map(cube_of, counterexample.steps))
        loop_start = len(counterexample.prefix)
    else:
        cubes, loop_start = [dict(counterexample.literals)], 0
    circuit, nodes = Circuit(), formula.nodes
    signals, ends = [0] * len(nodes), [0] * len(nodes)  # of the subformula at each node
    for index, op in reversed(list(enumerate(nodes))):
        operands, ends[index] = [], index + 1
        for _ in range(0 if isinstance(op, str) else ARITY[op]):
            operands.append(signals[ends[index]])
            ends[index] = ends[ends[index]]
        signal = circuit.operator(op, *operands) if isinstance(op, Op) else circuit.input(op)
        signals[index] = signal
    given = stated_steps(circuit, cubes)
    sure = sure_steps(circuit, max(signals), given, len(cubes), loop_start, budget)

    def first_wrong(node: int, step: int, is_true: bool, or_later: bool) -> int | None:
        """Return `step`, or the first later one, at which the subformula has this value."""
        steps = sure[signals[node] ^ (not is_true)]
        for start in (step, loop_start) if or_later else (step,):
            if rest := steps >> start & (-1 if or_later else 1):
                return start + (rest & -rest).bit_length() - 1
        return None

    node, step, is_true = 0, 0, False
    while isinstance(op := nodes[node], Op) and ARITY[op]:
        left, is_repeated = node + 1, op == (Op.EVENTUALLY if is_true else Op.ALWAYS)
        if op == Op.NOT:
            causes = [(left, step, not is_true)]
        elif op == Op.NEXT:
            causes = [(left, step + 1 if step + 1 < len(cubes) else loop_start, is_true)]
        elif is_repeated:
            causes = [(left, step, is_true)]
        elif op == (Op.OR if is_true else Op.AND):
            causes = [(left, step, is_true), (ends[left], step, is_true)]
        else:
            causes = []
        for operand, start, value in causes:
            if (found := first_wrong(operand, start, value, is_repeated)) is not None:
                node, step, is_true = operand, found, value
                break
        else:
            break
    return Explanation(Formula(nodes[node : ends[node]]), step, is_true)
