"""The distinct subformulas of a formula, and the windows of its bounded operators."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from solvers.logic.formula import Formula, Node
from solvers.logic.operators import SPELLING, WEAK_PAST, Op


class Window(NamedTuple):
    """The steps that a bounded operator looks at, as distances from the present one."""

    low: int
    high: int | None  # None if there is no upper bound
    is_weak: bool = False  # A step past either end of the trace counts as satisfying it.
    is_whole: bool = False  # As in MLTL, a step past the end of a log leaves it undecided.

    def spelled(self, op: Op) -> str:
        if op in ONE_STEP:
            letters = "W" * (self.is_weak and op is Op.NEXT) + SPELLING[op]
            return letters + f"[{self.low}]" * (self.low != 1)
        return f"{SPELLING[op]}[{self.low}..{'' if self.high is None else self.high}]"


# The operators that look at a single step, each with the window that it has without a bound.
ONE_STEP: dict[Node, Window] = {
    op: Window(1, 1, op in WEAK_PAST) for op in (Op.NEXT, Op.YESTERDAY, Op.WEAK_YESTERDAY)
}


@dataclass(frozen=True, slots=True)
class BoundedFormula(Formula):
    """A formula whose bounds are not expanded. Only the monitor of logs can evaluate one."""

    windows: Mapping[int, Window] = field(hash=False)  # by the position of their operators


class Subformulas:
    """`rows` has the operator or name of each subformula, and the numbers of its operands.

    Each follows its operands. `windows` has those of the bounded operators, by their numbers.
    """

    def __init__(self, formula: Formula) -> None:
        windows = formula.windows if isinstance(formula, BoundedFormula) else {}
        visited = map(windows.get, reversed(range(formula.size)))  # in the order of `fold`
        numbers: dict[tuple[Node, tuple[int, ...], Window | None], int] = {}

        def number(node: Node, *operands: int) -> int:
            return numbers.setdefault((node, operands, next(visited)), len(numbers))

        self.root = formula.fold(number, number)
        self.rows = [(node, operands) for node, operands, _ in numbers]
        self.windows = {index: window for (_, _, window), index in numbers.items() if window}

    def window(self, index: int) -> Window:
        """Return the steps that a temporal subformula looks at, whether or not it has a bound."""
        return self.windows.get(index) or ONE_STEP.get(self.rows[index][0], Window(0, None))

    def formula(self, index: int) -> Formula:
        """Write out the subformula that has this number."""
        nodes: list[Node] = []
        windows, pending = {}, [index]
        while pending:
            node, operands = self.rows[part := pending.pop()]
            if part in self.windows:
                windows[len(nodes)] = self.windows[part]
            nodes.append(node)
            pending += reversed(operands)
        return BoundedFormula(tuple(nodes), windows) if windows else Formula(tuple(nodes))
