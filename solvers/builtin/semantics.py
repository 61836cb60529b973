"""The direct meaning of every operator, past ones too, on a lasso or on finite traces.

A set of steps is an integer with a bit for each, so a subformula takes a few operations on such
integers, each linear in the length. Where a trace leaves a proposition open, the logic is Kleene's.
`three_valued` does the same on the solvers' circuits, for future-time LTL alone.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from solvers.builtin.three_valued import literal_steps
from solvers.logic.answers import Cube
from solvers.logic.formula import Formula
from solvers.logic.operators import PAST_OPERATORS, Op
from solvers.logic.subformulas import Subformulas
from solvers.support.budget import Budget, Undecided

_MOST_STEPS = 1 << 20  # of a lasso, once it is unrolled for the past operators
_MOST_BITS = 1 << 32  # for all subformulas on that lasso


class Value(NamedTuple):
    """The steps at which a formula surely holds, and those at which it may."""

    sure: int
    possible: int


@dataclass(frozen=True)
class Timeline:
    """The steps of a lasso, or those of finite traces that stand end to end."""

    length: int
    loop_start: int | None = None
    inner_ends: int = 0  # the last step of each finite trace that another follows

    @cached_property
    def everywhere(self) -> int:
        return (1 << self.length) - 1

    @cached_property
    def starts(self) -> int:
        return self.inner_ends << 1 | 1

    def next(self, steps: int) -> int:
        if self.loop_start is None:
            return steps >> 1 & ~self.inner_ends
        return steps >> 1 | (steps >> self.loop_start & 1) << self.length - 1

    def yesterday(self, steps: int) -> int:
        return steps << 1 & self.everywhere & ~self.starts

    def since(self, left: int, right: int) -> int:
        return _carried(left & ~self.starts, right)

    def until(self, left: int, right: int) -> int:
        passable, goals = self._mirrored(left & ~self.inner_ends), self._mirrored(right)
        reached = _carried(passable, goals)
        if self.loop_start is not None and reached >> self.length - 1 - self.loop_start & 1:
            reached = _carried(passable, goals | passable & 1)
        return self._mirrored(reached)

    def _mirrored(self, steps: int) -> int:
        return int(f"{steps:0{self.length}b}"[::-1], 2)


def _carried(passable: int, goals: int) -> int:
    """Spread `goals` to higher bits through `passable` ones. These are the carries of a sum."""
    either = passable | goals
    return (either + goals ^ either ^ goals) >> 1


def values_of(
    parts: Subformulas, given: Mapping[str, Value], timeline: Timeline, budget: Budget
) -> list[Value]:
    """Evaluate each subformula. A proposition that is not `given` is open at every step."""
    everywhere = timeline.everywhere
    true, false, unknown = Value(everywhere, everywhere), Value(0, 0), Value(0, everywhere)

    def monotone(function: Callable[..., int]) -> Callable[..., Value]:
        def apply(*operands: Value) -> Value:
            sure, possible = zip(*operands, strict=True)
            least = function(*sure)
            return Value(least, least if sure == possible else function(*possible))

        return apply

    def negated(a: Value) -> Value:
        sure = everywhere ^ a.possible
        return Value(sure, sure if a.sure == a.possible else everywhere ^ a.sure)

    def dual(function: Callable[..., Value]) -> Callable[..., Value]:
        return lambda *operands: negated(function(*map(negated, operands)))

    both, either = monotone(int.__and__), monotone(int.__or__)
    until, since = monotone(timeline.until), monotone(timeline.since)
    meanings: dict[Op, Callable[..., Value]] = {
        Op.TRUE: lambda: true,
        Op.FALSE: lambda: false,
        Op.NOT: negated,
        Op.AND: both,
        Op.OR: either,
        Op.IMPLIES: lambda a, b: either(negated(a), b),
        Op.EQUIV: lambda a, b: either(both(a, b), negated(either(a, b))),
        Op.XOR: lambda a, b: both(either(a, b), negated(both(a, b))),
        Op.NEXT: monotone(timeline.next),
        Op.EVENTUALLY: lambda a: until(true, a),
        Op.ALWAYS: lambda a: dual(until)(false, a),
        Op.UNTIL: until,
        Op.RELEASE: dual(until),
        Op.WEAK_UNTIL: lambda a, b: dual(until)(b, either(a, b)),
        Op.STRONG_RELEASE: lambda a, b: until(b, both(a, b)),
        Op.YESTERDAY: monotone(timeline.yesterday),
        Op.WEAK_YESTERDAY: dual(monotone(timeline.yesterday)),
        Op.ONCE: lambda a: since(true, a),
        Op.HISTORICALLY: lambda a: dual(since)(false, a),
        Op.SINCE: since,
        Op.TRIGGERED: dual(since),
    }
    values: list[Value] = []
    for node, operands in parts.rows:
        budget.spend(0)
        if isinstance(node, str):
            values.append(given.get(node, unknown))
        else:
            values.append(meanings[node](*(values[operand] for operand in operands)))
    return values


def on_cubes(
    parts: Subformulas, cubes: Sequence[Cube], loop_start: int, budget: Budget
) -> tuple[list[Value], Timeline]:
    """Evaluate each subformula on a trace, which is finite if its loop starts past its end."""
    timeline = Timeline(len(cubes))
    if loop := cubes[loop_start:]:
        delay = _settling_steps(parts, len(loop))
        if delay > _MOST_STEPS or delay * len(parts.rows) > _MOST_BITS:
            raise Undecided("the past operators nest too deeply for so long a loop")
        cubes = [*cubes, *(loop[step % len(loop)] for step in range(delay))]
        timeline = Timeline(len(cubes), loop_start + delay)
    stated = literal_steps(cubes)
    given = {
        name: Value(stated.get((name, True), 0), timeline.everywhere ^ stated.get((name, False), 0))
        for name, _ in stated
    }
    return values_of(parts, given, timeline, budget), timeline


def truth(formula: Formula, cubes: Sequence[Cube], loop_start: int, budget: Budget) -> bool | None:
    """Return True if the formula holds however the cubes are filled in, and False if it never does.

    >>> from solvers.syntax.infix import parse_formula
    >>> [truth(parse_formula(f), [{"a": True}], 1, Budget()) for f in ("H a", "X a", "O b")]
    [True, False, None]
    """
    parts = Subformulas(formula)
    sure, possible = on_cubes(parts, cubes, loop_start, budget)[0][parts.root]
    return True if sure & 1 else None if possible & 1 else False


def _settling_steps(parts: Subformulas, loop: int) -> int:
    """Count the steps after the start of a loop from which every subformula repeats with it."""
    delays: list[int] = []
    for node, operands in parts.rows:
        is_one_step = node in (Op.YESTERDAY, Op.WEAK_YESTERDAY)
        own = 1 if is_one_step else loop if node in PAST_OPERATORS else 0
        delays.append(own + max((delays[operand] for operand in operands), default=0))
    return delays[parts.root]
