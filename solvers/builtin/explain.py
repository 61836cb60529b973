"""Finding the subformula that a counterexample violates, and the step at which it does."""

from typing import NamedTuple

from solvers.builtin.solver import satisfying_cube
from solvers.builtin.three_valued import sure_steps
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
        cubes = [satisfying_cube(step, budget) or {} for step in counterexample.steps]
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
    sure = sure_steps(circuit, max(signals), cubes, loop_start, budget)

    def is_wrong(node: int, step: int, is_true: bool) -> bool:
        return bool(sure[signals[node] ^ (not is_true)] >> step & 1)

    node, step, is_true = 0, 0, False
    while isinstance(op := nodes[node], Op) and ARITY[op]:
        left, later = node + 1, [*range(step, len(cubes)), *range(loop_start, step)]
        if op == Op.NOT:
            causes = [(left, step, not is_true)]
        elif op == Op.NEXT:
            causes = [(left, step + 1 if step + 1 < len(cubes) else loop_start, is_true)]
        elif op == (Op.EVENTUALLY if is_true else Op.ALWAYS):
            causes = [(left, other, is_true) for other in later]
        elif op == (Op.OR if is_true else Op.AND):
            causes = [(left, step, is_true), (ends[left], step, is_true)]
        else:
            causes = []
        if (cause := next((cause for cause in causes if is_wrong(*cause)), None)) is None:
            break
        node, step, is_true = cause
    return Explanation(Formula(nodes[node : ends[node]]), step, is_true)
