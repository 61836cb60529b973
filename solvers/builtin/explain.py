"""Finding the subformula that a trace violates, and the step at which it does."""

from typing import NamedTuple

from solvers.builtin.semantics import FullCircuit, signals_of, sure_steps
from solvers.builtin.solver import cubes_of
from solvers.logic.answers import Answer
from solvers.logic.formula import Formula
from solvers.logic.lassos import loop_start_of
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
    """Say why a formula is false on a counterexample.

    The search goes down from the root for as long as one operand explains the value.
    """
    cubes, loop_start = cubes_of(counterexample, budget) or [{}], loop_start_of(counterexample)
    parts, circuit = Subformulas(formula), FullCircuit(loop_start == len(cubes))
    signals = signals_of(parts, circuit)
    given, timeline = circuit.laid_out(cubes, loop_start)
    sure = sure_steps(circuit, max(signals), given, timeline, budget)

    def having(part: int, value: bool) -> int:
        return sure[signals[part] ^ (not value)]

    part, step, is_true = parts.root, 0, False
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
