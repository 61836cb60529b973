"""Finding the subformula that a trace violates, and the step at which it does."""

from collections.abc import Sequence
from typing import NamedTuple

from solvers.builtin.semantics import Timeline, Value, on_cubes
from solvers.builtin.solver import cubes_of
from solvers.logic.answers import Answer, Cube, Trace
from solvers.logic.formula import Formula
from solvers.logic.operators import Op
from solvers.logic.subformulas import Subformulas
from solvers.support.budget import Budget

# For each wrong value, the operators that one step of their last operand can give that value.
_LOOKS_AHEAD = {True: (Op.EVENTUALLY,), False: (Op.ALWAYS, Op.RELEASE)}
_LOOKS_BACK = {True: (Op.ONCE,), False: (Op.HISTORICALLY, Op.TRIGGERED)}


class Explanation(NamedTuple):
    """A subformula that has the wrong value at a step. `is_true` is that wrong value."""

    part: Formula
    step: int
    is_true: bool


def explain(formula: Formula, counterexample: Answer, budget: Budget) -> Explanation:
    """Say why a formula is false on a counterexample."""
    cubes: Sequence[Cube]
    if isinstance(counterexample, Trace):
        cubes, loop_start = cubes_of(counterexample, budget) or [{}], len(counterexample.prefix)
    else:
        cubes, loop_start = [dict(counterexample.literals)], 0
    parts = Subformulas(formula)
    return descend(parts, *on_cubes(parts, cubes, loop_start, budget))


def descend(
    parts: Subformulas, values: Sequence[Value], timeline: Timeline, step: int = 0
) -> Explanation:
    """Go down from the root, which is false at `step`, while one operand explains the value."""

    def having(part: int, value: bool) -> int:
        return values[part].sure if value else timeline.everywhere ^ values[part].possible

    part, is_true = parts.root, False
    while operands := parts.rows[part][1]:
        op, here, wanted = parts.rows[part][0], 1 << step, is_true
        if op == Op.NOT:
            places, wanted = [here], not is_true
        elif op == (Op.OR if is_true else Op.AND):
            places = [here]
        elif op == Op.NEXT:
            is_last = step == timeline.length - 1 and timeline.loop_start is not None
            places = [1 << (timeline.loop_start or 0) if is_last else timeline.yesterday(here)]
        elif op in (Op.YESTERDAY, Op.WEAK_YESTERDAY):
            places = [timeline.next(here) & here - 1]
        elif op in _LOOKS_AHEAD[is_true]:
            places, operands = [-here, -1 << (timeline.loop_start or 0)], operands[-1:]
        elif op in _LOOKS_BACK[is_true]:
            latest = (having(operands[-1], is_true) & 2 * here - 1).bit_length()
            places, operands = [1 << latest >> 1], operands[-1:]
        else:
            break
        causes = ((x, having(x, wanted) & place) for x in operands for place in places)
        if (cause := next((cause for cause in causes if cause[1]), None)) is None:
            break
        part, step, is_true = cause[0], (cause[1] & -cause[1]).bit_length() - 1, wanted
    return Explanation(parts.formula(part), step, is_true)
