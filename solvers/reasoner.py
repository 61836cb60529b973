"""One door to checking and classical solving, which picks the tool and holds the time limit."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from importlib.util import find_spec
from typing import Self, TypeVar

from solvers import builtin
from solvers.answers import Answer, Trace, Verdict
from solvers.budget import Budget, Undecided
from solvers.errors import ToolError
from solvers.formula import Formula, Logic
from solvers.shortest import shortest_answer
from solvers.worker import Worker

T = TypeVar("T")

DEFAULT_TIMEOUT = 10.0
QUICK_STEPS = 100_000  # a fraction of a second
# What `auto` gives the built-in search first. PySAT is nearly always the faster on a hard formula,
# but the tableau often finds a model at once where Spot's translation would never end.
_LTL_TIME_SHARE = 0.25

_TOOLS = {Logic.LTL: "spot", Logic.PROP: "pysat"}
_INSTALL = {
    "spot": "Spot is not installed (conda install -c conda-forge spot)",
    "pysat": "PySAT is not installed (pip install python-sat)",
}
_log = logging.getLogger("ltlkit")


class Checker(StrEnum):
    AUTO = "auto"  # the built-in search first, then Spot or PySAT if it is slow
    SPOT = "spot"  # only Spot, or PySAT for propositional logic
    BUILTIN = "builtin"


@dataclass(frozen=True)
class Solution:
    answer: Answer | None  # None: unsatisfiable
    solver: str


class Reasoner:
    """Checks and solves exactly, or raises `Undecided`. Use it in a `with` block."""

    def __init__(self, checker: Checker = Checker.AUTO, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.checker = checker
        self.timeout = timeout
        self._worker = Worker()
        self._broken: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the helper process. A later call starts another."""
        self._worker.close()

    def check(self, formula: Formula, answer: Answer) -> Verdict:
        logic = Logic.LTL if isinstance(answer, Trace) else Logic.PROP
        verdict, _ = self._run(
            logic, lambda budget: builtin.check(formula, answer, budget), "check", formula, answer
        )
        return verdict

    def solve(self, formula: Formula, logic: Logic) -> Solution:
        def search(budget: Budget) -> Answer | None:
            # Only so much for a short answer: any answer is better than none.
            with suppress(Undecided):
                return shortest_answer(formula, logic, Budget(QUICK_STEPS, budget.seconds_left))
            return builtin.solve(formula, logic, budget)

        return Solution(*self._run(logic, search, "solve", formula))

    def is_satisfiable(self, formula: Formula, logic: Logic) -> bool:
        """Quicker than `solve`, since no answer is built."""

        def search(budget: Budget) -> bool:
            return builtin.solve(formula, logic, budget) is not None

        return self._run(logic, search, "is_satisfiable", formula)[0]

    def count_models(self, formula: Formula, limit: int) -> int:
        """How many assignments to its names satisfy a propositional formula, up to `limit`."""

        def search(budget: Budget) -> int:
            return builtin.count_models(formula, limit, budget)

        return self._run(Logic.PROP, search, "count_models", formula, limit)[0]

    def _run(
        self, logic: Logic, search: Callable[[Budget], T], function: str, *arguments: object
    ) -> tuple[T, str]:
        """The result of `search` or of the outside tool's `function`, and who gave it."""
        budget = Budget(seconds=self.timeout)
        tool = _TOOLS[logic]
        if self.checker == Checker.AUTO:
            with suppress(Undecided):
                if logic == Logic.LTL:
                    return search(Budget(seconds=_LTL_TIME_SHARE * self.timeout)), "builtin"
                return search(Budget(QUICK_STEPS, self.timeout)), "builtin"
        if self.checker == Checker.SPOT:
            require_tool(logic)
        if self.checker != Checker.BUILTIN and tool not in self._broken and find_spec(tool):
            module = f"solvers.{tool}_backend"
            try:
                result = self._worker.call(
                    module, function, *arguments, seconds=budget.seconds_left
                )
                return result, tool
            except ToolError as error:
                if self.checker == Checker.SPOT:
                    raise
                self._broken.add(tool)
                _log.warning("%s; going on with the built-in solver", error)
            except Undecided:
                if self.checker == Checker.SPOT:
                    raise
        return search(budget), "builtin"


def tool_of(logic: Logic) -> str | None:
    """The name of the ground-truth tool of `logic`, if it is installed."""
    return _TOOLS[logic] if find_spec(_TOOLS[logic]) else None


def require_tool(logic: Logic) -> None:
    """Raise unless the ground-truth tool of `logic` is installed."""
    if tool_of(logic) is None:
        raise ToolError(_INSTALL[_TOOLS[logic]])
