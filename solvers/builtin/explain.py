"""Which part of a formula a counterexample violates, and at which step."""

from typing import NamedTuple

from solvers import builtin
from solvers.builtin.three_valued import sure_steps
from solvers.logic.answers import Answer, Assignment, Cube, Trace
from solvers.logic.circuit import Circuit
from solvers.logic.formula import Formula, Logic
from solvers.logic.operators import ARITY, Op
from solvers.support.budget import Budget


class Explanation(NamedTuple):
    part: Formula
    step: int
    is_true: bool  # and ought to be false


def explain(formula: Formula, counterexample: Answer, budget: Budget) -> Explanation:
    """Go down from the top for as long as a single operand explains the wrong value."""
    cubes, loop_start = _steps(counterexample, budget)
    circuit, nodes = Circuit(), formula.nodes
    signals: list[int] = []  # of the subformula at each node, last node first
    ends: list[int] = []

    def noted(signal: int, *operand_ends: int) -> tuple[int, int]:
        signals.append(signal)
        ends.append(max(operand_ends, default=len(nodes) - len(ends)))
        return signal, ends[-1]

    formula.fold(
        lambda name: noted(circuit.input(name)),
        lambda op, *parts: noted(
            circuit.operator(op, *(p[0] for p in parts)), *(p[1] for p in parts)
        ),
    )
    signals.reverse()
    ends.reverse()
    sure = sure_steps(circuit, max(signals), cubes, loop_start, budget)

    def is_wrong(node: int, step: int, is_true: bool) -> bool:
        return bool(sure[signals[node] ^ (not is_true)] >> step & 1)

    node, step, is_true = 0, 0, False
    while isinstance(op := nodes[node], Op) and ARITY[op]:
        left, later = node + 1, [*range(step, len(cubes)), *range(loop_start, step)]
        if op == Op.NOT:
            ways = [(left, step, not is_true)]
        elif op == Op.NEXT:
            ways = [(left, step + 1 if step + 1 < len(cubes) else loop_start, is_true)]
        elif op == (Op.EVENTUALLY if is_true else Op.ALWAYS):
            ways = [(left, other, is_true) for other in later]
        elif op == (Op.OR if is_true else Op.AND):
            ways = [(left, step, is_true), (ends[left], step, is_true)]
        else:
            ways = []
        if (way := next((way for way in ways if is_wrong(*way)), None)) is None:
            break
        node, step, is_true = way
    return Explanation(Formula(nodes[node : ends[node]]), step, is_true)


def _steps(answer: Answer, budget: Budget) -> tuple[list[Cube], int]:
    if not isinstance(answer, Trace):
        return [dict(answer.literals)], 0
    models = (builtin.solve(step, Logic.PROP, budget) for step in answer.steps)
    return [dict(m.literals) if isinstance(m, Assignment) else {} for m in models], len(
        answer.prefix
    )
