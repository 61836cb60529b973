"""Evaluating a formula on a log without expanding its bounds, and explaining a violation.

As in `solvers.builtin.semantics`, a set of steps is an integer with a bit for each, and the logic
is Kleene's. Every bounded operator is an until, a since, or the dual of one. It costs a few dozen
shifts of such an integer, whatever the bounds are.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.builtin.explain import Explanation, descend
from solvers.builtin.semantics import Timeline, Value, values_of
from solvers.logic.formula import Formula
from solvers.logic.operators import ARITY, PAST_OPERATORS, UNIVERSAL, Op
from solvers.logic.subformulas import ONE_STEP, Subformulas, Window
from solvers.support.budget import Budget


def bits_of(truths: NDArray[Any]) -> int:
    return int.from_bytes(np.packbits(truths, bitorder="little").tobytes(), "little")


def first_of(steps: int) -> int:
    return (steps & -steps).bit_length() - 1


@dataclass(frozen=True)
class Steps(Timeline):
    """The steps of a log's cases, which stand end to end.

    If they `are_open`, the last step of each case is no row. It stands for all the rows that might
    still come, as in the weak semantics of Eisner et al., "Reasoning with Temporal Logic on
    Truncated Paths" (CAV 2003).
    """

    are_open: bool = False

    @cached_property
    def ends(self) -> int:
        return self.inner_ends | 1 << self.length - 1

    def reach(self, left: int, goals: int, low: int, high: int | None, is_past: bool) -> int:
        """Return the steps that have a goal in their window, and `left` all the way to it."""
        passable = left & ~(self.starts if is_past else self.ends)
        found = goals
        if high != low:
            found = self.since(left, goals) if is_past else self.until(left, goals)
        if high is not None:  # The nearest goal is in the same case, if any that is reached is.
            found &= self._spread(goals, high - low, is_past)
        if not low:
            return found
        blocked = self._spread(self.everywhere ^ passable, low - 1, is_past)
        return self._shifted(found, low, is_past) & ~blocked

    def _shifted(self, steps: int, distance: int, is_past: bool) -> int:
        distance = min(distance, self.length)
        return steps << distance & self.everywhere if is_past else steps >> distance

    def _spread(self, steps: int, distance: int, is_past: bool) -> int:
        """Return the steps that have one of `steps` within a distance, by doubling."""
        covered, distance = 0, min(distance, self.length)
        while covered < distance:
            shift = min(covered + 1, distance - covered)
            steps, covered = steps | self._shifted(steps, shift, is_past), covered + shift
        return steps

    def opened(self) -> "Steps":
        length = self.length + self.ends.bit_count()
        return Steps(length, None, self.with_open_steps(0, True) ^ 1 << length - 1, True)

    def with_open_steps(self, steps: int, value: bool) -> int:
        """Renumber steps for `opened`, and give the new ones this value."""
        return bits_of(
            np.insert(self._truths(steps), np.flatnonzero(self._truths(self.ends)) + 1, value)
        )

    def _truths(self, steps: int) -> NDArray[np.uint8]:
        packed = np.frombuffer(steps.to_bytes(self.length // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=self.length, bitorder="little")


def evaluate(parts: Subformulas, given: Mapping[str, Value], steps: Steps) -> list[Value]:
    """Evaluate each subformula."""
    values: list[Value] = []
    for part, (node, operands) in enumerate(parts.rows):
        inputs = [values[operand] for operand in operands]
        if isinstance(node, str):
            values.append(given[node])
        elif part in parts.windows or node in ONE_STEP:
            values.append(_bounded(node, parts.window(part), inputs, steps))
        else:
            named = dict(zip("ab", inputs, strict=False))
            values.append(values_of(_alone(node), named, steps, Budget())[-1])
    return values


@cache
def _alone(op: Op) -> Subformulas:
    return Subformulas(Formula((op, *"ab"[: ARITY[op]])))


def _bounded(op: Op, window: Window, operands: list[Value], steps: Steps) -> Value:
    everywhere, is_past = steps.everywhere, op in PAST_OPERATORS
    low, high, is_weak, is_whole = window

    def negated(value: Value) -> Value:
        return Value(everywhere ^ value.possible, everywhere ^ value.sure)

    if is_dual := op in UNIVERSAL:
        operands, is_weak = list(map(negated, operands)), not is_weak
    left, goal = [Value(everywhere, everywhere), *operands][-2:]
    edges = steps.starts if is_past else steps.ends

    def overflowing(left: int, edges: int, distance: int) -> int:
        """Return the steps from which `left` holds up to an edge that is nearer than that."""
        return steps.reach(left, left & edges, 0, distance - 1, is_past) if distance else 0

    sure = possible = steps.reach(left.sure, goal.sure, low, high, is_past)
    if left.sure != left.possible or goal.sure != goal.possible:
        possible = steps.reach(left.possible, goal.possible, low, high, is_past)
    is_ahead_open = steps.are_open and not is_past
    if is_weak or (is_whole and not steps.are_open):
        possible |= overflowing(left.possible, edges, high or low)
    if is_weak and not is_whole and not is_ahead_open:
        sure |= overflowing(left.sure, edges, high or low)
    if is_ahead_open:
        possible |= overflowing(left.possible, edges & goal.possible, low)
    elif steps.are_open:  # The rows to come differ in what lies behind them.
        sure, possible = sure & ~steps.ends, possible | steps.ends
    value = Value(sure, sure if sure == possible else possible)
    return negated(value) if is_dual else value


def looked_at(parts: Subformulas, part: int, origins: int, passable: int, steps: Steps) -> int:
    """Return the steps that a temporal subformula reads from `origins`, through `passable` ones."""
    low, high, *_ = parts.window(part)
    is_past = parts.rows[part][0] in PAST_OPERATORS
    entered = steps.next(passable) if is_past else steps.yesterday(passable)
    return steps.reach(entered, origins, low, high, not is_past)


def blame(parts: Subformulas, values: list[Value], steps: Steps, step: int) -> Explanation:
    """Say why a formula fails at a step."""

    def having(part: int, value: bool) -> int:
        return values[part].possible if value else steps.everywhere ^ values[part].sure

    def places(part: int, here: int) -> list[int]:
        return [looked_at(parts, part, here, steps.everywhere, steps)]

    return descend(parts, step, having, places)
