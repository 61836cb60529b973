"""One door to checking and classical solving, which picks the tool and holds the time limit."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from importlib.util import find_spec
from typing import Self, TypeVar

from solvers import builtin
from solvers.backends.race import Member, Race
from solvers.builtin.shortest import shortest_answer
from solvers.logic.answers import Answer, Trace, Verdict
from solvers.logic.formula import Formula, Logic
from solvers.support.budget import QUICK_STEPS, Budget, Undecided
from solvers.support.errors import ToolError

T = TypeVar("T")

DEFAULT_TIMEOUT = 10.0
# What `auto` gives the built-in search first: about as long as a helper takes to start. The
# seconds matter only in huge formulas, where a step is slow.
_FIRST_STEPS = 30_000
_FIRST_SECONDS = 1.0
_SMALL = 200  # past this size, that search is worth a try only for its shorter answers

# Who races after that, with which library, and how many seconds late. Spot is seldom the quicker.
_MEMBERS = {
    Logic.LTL: [("lasso", "pysat", 0.0), ("spot", "spot", 1.0)],
    Logic.PROP: [("pysat", "pysat", 0.0)],
}
_QUICKER = {("spot", "solve"): "solve_quickly"}  # in a race, any witness will do

_TOOLS = {Logic.LTL: "spot", Logic.PROP: "pysat"}
_INSTALL = {
    "spot": "Spot is not installed (conda install -c conda-forge spot)",
    "pysat": "PySAT is not installed (pip install python-sat)",
}


class Checker(StrEnum):
    AUTO = "auto"  # the built-in search first, then a race of PySAT and Spot if it is slow
    SPOT = "spot"  # only Spot, or PySAT for propositional logic
    BUILTIN = "builtin"


@dataclass(frozen=True)
class Solution:
    answer: Answer | None  # None: unsatisfiable
    solver: str


class Portfolio:
    """Checks and solves exactly, or raises `Undecided`. Use it in a `with` block."""

    def __init__(self, checker: Checker = Checker.AUTO, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.checker = checker
        self.timeout = timeout
        self._race = Race()
        self._shared_budget: Budget | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the helper processes. A later call starts others."""
        self._race.close()

    @contextmanager
    def one_limit(self, seconds: float | None = None) -> Iterator[None]:
        """The calls in this block share one time limit, instead of having one each."""
        outer = self._shared_budget
        self._shared_budget = Budget(seconds=self.timeout if seconds is None else seconds)
        try:
            yield
        finally:
            self._shared_budget = outer

    def check(self, formula: Formula, answer: Answer) -> Verdict:
        logic = Logic.LTL if isinstance(answer, Trace) else Logic.PROP
        search = partial(builtin.check, formula, answer)
        # Evaluation settles most checks, and no helper could do that part any quicker.
        return self._run(logic, search, "check", formula, answer, first_seconds=math.inf)[0]

    def solve(self, formula: Formula, logic: Logic, rivals: Sequence[Member] = ()) -> Solution:
        """`rivals` join the race, if it comes to one."""

        def search(budget: Budget) -> Answer | None:
            # Only so much for a short answer: any answer is better than none.
            with suppress(Undecided):
                steps = min(QUICK_STEPS, budget.steps_left)
                return shortest_answer(formula, logic, Budget(steps, budget.seconds_left))
            return builtin.solve(formula, logic, budget)

        return Solution(*self._run(logic, search, "solve", formula, rivals=rivals))

    def is_satisfiable(self, formula: Formula, logic: Logic) -> bool:
        """Quicker than `solve`, since no answer is built."""

        def search(budget: Budget) -> bool:
            return builtin.solve(formula, logic, budget) is not None

        seconds = _FIRST_SECONDS if formula.size <= _SMALL else 0
        return self._run(logic, search, "is_satisfiable", formula, first_seconds=seconds)[0]

    def count_models(self, formula: Formula, limit: int) -> int:
        """How many assignments to its names satisfy a propositional formula, up to `limit`."""

        def search(budget: Budget) -> int:
            return builtin.count_models(formula, limit, budget)

        return self._run(Logic.PROP, search, "count_models", formula, limit)[0]

    def _run(
        self,
        logic: Logic,
        search: Callable[[Budget], T],
        function: str,
        *arguments: object,
        rivals: Sequence[Member] = (),
        first_seconds: float = _FIRST_SECONDS,
    ) -> tuple[T, str]:
        """The result of `search` or of an outside tool's `function`, and who gave it."""
        budget, tool = self._shared_budget or Budget(seconds=self.timeout), _TOOLS[logic]
        if self.checker == Checker.SPOT:
            require_tool(logic)
            module, worker = f"solvers.backends.{tool}_backend", self._race.worker(tool)
            return worker.call(module, function, *arguments, seconds=budget.seconds_left), tool
        if self.checker == Checker.AUTO:
            with suppress(Undecided):
                seconds = min(first_seconds, budget.seconds_left / 2)
                return search(Budget(_FIRST_STEPS, seconds)), "builtin"
            latest = budget.seconds_left / 4
            members = [
                Member(
                    name,
                    f"solvers.backends.{name}_backend",
                    _QUICKER.get((name, function), function),
                    arguments,
                    min(delay, latest),
                )
                for name, library, delay in _MEMBERS[logic]
                if find_spec(library)
            ]
            if members:
                try:
                    return self._race.run([*members, *rivals], budget)
                except Undecided:
                    budget.spend(0)  # they gave up early, or else this raises
        return search(budget), "builtin"


def tool_of(logic: Logic) -> str | None:
    """The name of the ground-truth tool of `logic`, if it is installed."""
    return _TOOLS[logic] if find_spec(_TOOLS[logic]) else None


def require_tool(logic: Logic) -> None:
    """Raise unless the ground-truth tool of `logic` is installed."""
    if tool_of(logic) is None:
        raise ToolError(_INSTALL[_TOOLS[logic]])
