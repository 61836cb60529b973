"""Finding the subformula that a trace violates, and the step at which it does."""

from collections.abc import Callable
from typing import NamedTuple

from solvers.builtin.semantics import FullCircuit, signals_of, sure_steps
from solvers.builtin.solver import cubes_of
from solvers.logic.answers import Answer
from solvers.logic.formula import Formula
from solvers.logic.lassos import loop_start_of
from solvers.logic.operators import PAST_OPERATORS, UNIVERSAL, Op
from solvers.logic.subformulas import ONE_STEP, Subformulas
from solvers.support.budget import Budget


class Explanation(NamedTuple):
    """A subformula that has the wrong value at a step. `is_true` is that wrong value."""

    part: Formula
    step: int
    is_true: bool


def explain(formula: Formula, counterexample: Answer, budget: Budget) -> Explanation:
    """Say why a formula is false on a counterexample."""
    cubes, loop_start = cubes_of(counterexample, budget) or [{}], loop_start_of(counterexample)
    parts, circuit = Subformulas(formula), FullCircuit(loop_start == len(cubes))
    signals = signals_of(parts, circuit)
    given, timeline = circuit.laid_out(cubes, loop_start)
    sure = sure_steps(circuit, max(signals), given, timeline, budget)

    def having(part: int, value: bool) -> int:
        return sure[signals[part] ^ (not value)]

    def looked_at(part: int, here: int) -> list[int]:
        op, loop = parts.rows[part][0], 1 << (timeline.loop_start or 0)
        if op == Op.NEXT:
            return [timeline.yesterday(here) or (0 if timeline.loop_start is None else loop)]
        if op in ONE_STEP:
            return [here >> 1]
        return [2 * here - 1] if op in PAST_OPERATORS else [-here, -loop]

    return descend(parts, 0, having, looked_at)


def descend(
    parts: Subformulas,
    step: int,
    having: Callable[[int, bool], int],
    looked_at: Callable[[int, int], list[int]],
) -> Explanation:
    """Go down from the root, which fails at `step`, while one operand explains the failure.

    `having` gives the steps at which a subformula has a value. `looked_at` gives those that a
    temporal one reads from a step, as sets in the order in which they are to be searched.
    """
    part, is_true = parts.root, False
    while operands := parts.rows[part][1]:
        op, places, wanted = parts.rows[part][0], [1 << step], is_true
        if op == Op.NOT:
            wanted = not is_true
        elif op in ONE_STEP or op in ((Op.EVENTUALLY, Op.ONCE) if is_true else UNIVERSAL):
            places, operands = looked_at(part, 1 << step), operands[-1:]
        elif op != (Op.OR if is_true else Op.AND):
            break
        causes = ((x, having(x, wanted) & place) for x in operands for place in places)
        if (cause := next((cause for cause in causes if cause[1]), None)) is None:
            break
        (part, steps), is_true = cause, wanted
        step = (steps if op in PAST_OPERATORS else steps & -steps).bit_length() - 1  # the nearest
    return Explanation(parts.formula(part), step, is_true)
