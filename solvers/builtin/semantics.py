"""Evaluating a formula on a lasso or on finite traces, in Kleene's three-valued logic.

A value is unknown where it depends on a proposition that the trace leaves open. This settles most
checks without a search. A set of steps is an integer with a bit for each, so a gate of the
formula's circuit takes a few operations on such integers.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from solvers.logic.answers import Cube
from solvers.logic.circuit import AND, INPUT, NEXT, TRUE, UNTIL, Circuit
from solvers.logic.formula import Formula
from solvers.logic.operators import PAST_OPERATORS, WEAK_PAST, Op
from solvers.logic.subformulas import Subformulas
from solvers.support.budget import Budget, Undecided

YESTERDAY, SINCE = UNTIL + 1, UNTIL + 2  # two more kinds of gate

_MOST_STEPS = 1 << 20  # of a lasso, once it is unrolled for the past operators
_MOST_BITS = 1 << 32  # for all gates on that lasso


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
        """Spread `right` to later steps through those of `left`. These are the carries of a sum."""
        either = left & ~self.starts | right
        return (either + right ^ either ^ right) >> 1

    def until(self, left: int, right: int) -> int:
        """Spread `right` to earlier steps through those of `left`, in strides that double."""
        passable, stride, last = left & ~self.inner_ends, 1, self.length - 1
        while passable:
            right |= passable & right >> stride
            passable &= passable >> stride
            stride *= 2
        if self.loop_start is not None and right >> self.loop_start & 1 and (left & ~right) >> last:
            return self.until(left, right | 1 << last)
        return right


class FullCircuit(Circuit):
    """This circuit also takes past operators and finite traces, which the solvers' one does not."""

    def __init__(self, is_finite: bool = False) -> None:
        super().__init__()
        self.is_finite, self.has_past = is_finite, False

    def both(self, left: int, right: int) -> int:
        if self.is_finite and left == right ^ 1:  # Folding it would thin some labels differently.
            return self._gate(AND, left, right, True)
        return super().both(left, right)

    def next(self, operand: int) -> int:
        # At the last step, `X 1` is false, and `X !a` is not `!X a`.
        return self._gate(NEXT, operand, 0, True) if self.is_finite else super().next(operand)

    def operator(self, op: Op, a: int = 0, b: int = 0) -> int:
        if op not in PAST_OPERATORS:
            return super().operator(op, a, b)
        self.has_past, is_dual = True, op in WEAK_PAST
        if op in (Op.YESTERDAY, Op.WEAK_YESTERDAY):
            return self._gate(YESTERDAY, a ^ is_dual, 0, True) ^ is_dual
        if op in (Op.ONCE, Op.HISTORICALLY):
            return self._gate(SINCE, TRUE, a ^ is_dual, True) ^ is_dual
        return self._gate(SINCE, a ^ is_dual, b ^ is_dual, True) ^ is_dual

    def laid_out(self, cubes: Sequence[Cube], loop_start: int) -> tuple[dict[int, int], Timeline]:
        """Give the arguments of `sure_steps` for a trace. Its loop is unrolled to suit the past."""
        if self.has_past and (loop := cubes[loop_start:]):
            delay = self._settling_steps(len(loop))
            cubes = [*cubes, *(loop[step % len(loop)] for step in range(delay))]
            loop_start += delay
        # The bits are set in bytes, since each change to a long integer would copy all of it.
        stated: dict[int, bytearray] = defaultdict(lambda: bytearray(len(cubes) // 8 + 1))
        for step, cube in enumerate(cubes):
            for name, value in cube.items():
                if signal := self.inputs.get(name):
                    stated[signal ^ (not value)][step >> 3] |= 1 << (step & 7)
        given = {signal: int.from_bytes(steps, "little") for signal, steps in stated.items()}
        return given, Timeline(len(cubes), None if self.is_finite else loop_start)

    def truth(self, root: int, cubes: Sequence[Cube], start: int, budget: Budget) -> bool | None:
        """Evaluate a signal as the function `truth` does a formula."""
        sure = sure_steps(self, root, *self.laid_out(cubes, start), budget)
        return True if sure[root] & 1 else False if sure[root ^ 1] & 1 else None

    def _settling_steps(self, loop: int) -> int:
        """Count the steps after the start of a loop from which every gate repeats with it."""
        delays: list[int] = []
        for kind, left, right in self.gates:
            own = 1 if kind == YESTERDAY else loop if kind == SINCE else 0
            delays.append(own + max(delays[left >> 1], delays[right >> 1]) if kind >= AND else 0)
        if (delay := max(delays)) > _MOST_STEPS or delay * len(delays) > _MOST_BITS:
            raise Undecided("the past operators nest too deeply for so long a loop")
        return delay


def sure_steps(
    circuit: Circuit, root: int, given: Mapping[int, int], timeline: Timeline, budget: Budget
) -> list[int]:
    """Return, for each signal up to `root`, the steps at which it surely holds.

    `given` has those steps for the signals of the inputs.
    """
    everywhere = timeline.everywhere
    sure = [everywhere, 0]
    for kind, left, right in circuit.gates[1 : (root >> 1) + 1]:
        if kind == AND:
            sure += (sure[left] & sure[right], sure[left ^ 1] | sure[right ^ 1])
        elif kind == INPUT:
            sure += (given.get(len(sure), 0), given.get(len(sure) + 1, 0))
        elif kind in (NEXT, YESTERDAY):
            shift = timeline.next if kind == NEXT else timeline.yesterday
            sure += (shift(sure[left]), everywhere ^ shift(everywhere ^ sure[left ^ 1]))
        else:
            budget.spend(0)
            spread = timeline.until if kind == UNTIL else timeline.since
            least = sure[left], sure[right]
            most = everywhere ^ sure[left ^ 1], everywhere ^ sure[right ^ 1]
            holds = spread(*least)
            sure += (holds, everywhere ^ (holds if least == most else spread(*most)))
    return sure


def truth(formula: Formula, cubes: Sequence[Cube], loop_start: int, budget: Budget) -> bool | None:
    """Return True if the formula holds however the cubes are filled in, and False if it never does.

    The trace is finite if its loop starts past its end. None settles nothing: under `a`, the
    formula `(a & b) | (a & !b)` gets None, though it must hold.

    >>> from solvers.syntax.infix import parse_formula
    >>> [truth(parse_formula(f), [{"a": True}], 1, Budget()) for f in ("H a", "X a", "O b")]
    [True, False, None]
    """
    circuit = FullCircuit(loop_start == len(cubes))
    return circuit.truth(circuit.add(formula), cubes, loop_start, budget)


def values_of(
    parts: Subformulas, given: Mapping[str, Value], timeline: Timeline, budget: Budget
) -> list[Value]:
    """Evaluate each subformula. A proposition that is not `given` is open at every step."""
    circuit, everywhere = FullCircuit(timeline.loop_start is None), timeline.everywhere
    signals, stated = signals_of(parts, circuit), dict[int, int]()
    for name, (holds, may_hold) in given.items():
        stated |= {circuit.input(name): holds, circuit.input(name) ^ 1: everywhere ^ may_hold}
    sure = sure_steps(circuit, max(signals), stated, timeline, budget)
    bounds = ((sure[signal], everywhere ^ sure[signal ^ 1]) for signal in signals)
    return [Value(least, least if least == most else most) for least, most in bounds]


def signals_of(parts: Subformulas, circuit: Circuit) -> list[int]:
    """Add each subformula to a circuit, and list their signals."""
    signals: list[int] = []
    for node, operands in parts.rows:
        if isinstance(node, str):
            signals.append(circuit.input(node))
        else:
            signals.append(circuit.operator(node, *(signals[operand] for operand in operands)))
    return signals
