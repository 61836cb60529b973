"""The entry point to checking and classical solving: it picks the solver and limits the time.

By default the built-in search goes first, for `_FIRST_STEPS`: about as long as a worker takes to
start. (`_FIRST_SECONDS` matter only in huge formulas, where a step is slow.) If that does not
decide, a portfolio of solvers races in parallel, and the first answer counts. Finite traces and
past operators are first translated into future-time LTL, and arithmetic is tested afterwards.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from enum import StrEnum
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from solvers import builtin
from solvers.backends.race import Member, Race
from solvers.backends.worker import Worker
from solvers.builtin.checker import verdict_by_evaluation
from solvers.builtin.shortest import shortest_answer
from solvers.builtin.translated import restored, verdict_by_search
from solvers.logic.answers import Answer, Trace, Verdict
from solvers.logic.formula import Formula, Logic, negation
from solvers.logic.theory import ArithmeticFormula, with_lemmas
from solvers.logic.translation import Translation, needs_translation, translated, unused_stem
from solvers.refinement import Refinement, logic_of
from solvers.support.budget import QUICK_STEPS, Budget, Undecided
from solvers.support.errors import ToolError

if TYPE_CHECKING:
    from solvers.logic.clauses import Clauses

T = TypeVar("T")

DEFAULT_TIMEOUT = 10.0
_FIRST_STEPS = 30_000
_FIRST_SECONDS = 1.0
_SMALL = 200  # Past this size, that search is worth a try only for its shorter answers.

# Each member of the race has a name, a library and a delay in seconds. Spot is seldom the quicker.
_MEMBERS = {
    Logic.LTL: [("lasso", "pysat", 0.0), ("spot", "spot", 1.0)],
    Logic.PROP: [("pysat", "pysat", 0.0)],
}
BACKEND = "solvers.backends.{}_backend"
_QUICKER = {("spot", "solve"): "solve_quickly"}  # In a race, any witness will do.

_TOOLS = {Logic.LTL: "spot", Logic.LTLF: "spot", Logic.PROP: "pysat"}
_INSTALL = {
    "spot": "Spot is not installed (conda install -c conda-forge spot)",
    "pysat": "PySAT is not installed (pip install python-sat)",
}


class Checker(StrEnum):
    """The choice of solvers that check and solve."""

    AUTO = "auto"  # the built-in search first, then a race of PySAT and Spot if it is slow
    SPOT = "spot"  # only Spot, or PySAT for propositional logic
    BUILTIN = "builtin"


class Solution(NamedTuple):
    """An answer, or None for an unsatisfiable formula, and the name of the solver that gave it."""

    answer: Answer | None
    solver: str


class Portfolio:
    """Each method gives an exact result or raises `Undecided`. Use it in a `with` block."""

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
        """End the worker processes. A later call starts others."""
        self._race.close()

    @contextmanager
    def shared_time_limit(self, seconds: float | None = None) -> Iterator[None]:
        """Let the calls in this block share one time limit, instead of having one each."""
        outer = self._shared_budget
        self._shared_budget = Budget(seconds=self.timeout if seconds is None else seconds)
        try:
            yield
        finally:
            self._shared_budget = outer

    def check(self, formula: Formula, answer: Answer) -> Verdict:
        """Tell whether the answer is correct, with a counterexample if it is not."""
        if isinstance(formula, ArithmeticFormula):
            with self._refinement(formula, logic_of(answer)) as refinement:
                return refinement.check(answer)
        if isinstance(answer, Trace) and needs_translation(formula, answer.is_finite):
            return self._check_translated(formula, answer)
        logic = Logic.LTL if isinstance(answer, Trace) else Logic.PROP
        search = partial(builtin.check, formula, answer)
        # Evaluation settles most checks, and no worker could do that part any quicker.
        return self._run(logic, search, "check", formula, answer, first_seconds=math.inf)[0]

    def is_real(self, formula: Formula, answer: Answer) -> bool:
        """Tell whether the formula's arithmetic, if it has any, can be as the answer says."""
        if not isinstance(formula, ArithmeticFormula):
            return True
        with self._refinement(formula, logic_of(answer)) as refinement:
            return refinement.is_real(answer)

    def solve(self, formula: Formula, logic: Logic, rivals: Sequence[Member] = ()) -> Solution:
        """Find an answer, a short one if that is cheap. `rivals` join the race if there is one."""
        if isinstance(formula, ArithmeticFormula):
            solvers: list[str] = []

            def plain_solve(abstraction: Formula) -> Answer | None:
                answer, solver = self.solve(abstraction, logic)
                solvers.append(solver)
                return answer

            with self._refinement(formula, logic) as refinement:
                return Solution(refinement.solve(plain_solve), solvers[-1])
        if needs_translation(formula, logic.is_finite):
            translation = self._translated(formula, logic.is_finite)
            model, solver = self.solve(translation.formula, Logic.LTL)
            if isinstance(model, Trace):
                model = restored(formula, translation, model, Budget(seconds=self.timeout))
            return Solution(model, solver)

        def search(budget: Budget) -> Answer | None:
            # The search for a short answer is limited, since any answer is better than none.
            with suppress(Undecided):
                steps = min(QUICK_STEPS, budget.steps_left)
                return shortest_answer(formula, logic, Budget(steps, budget.seconds_left))
            return builtin.solve(formula, logic, budget)

        return Solution(*self._run(logic, search, "solve", formula, rivals=rivals))

    def is_satisfiable(self, formula: Formula, logic: Logic) -> bool:
        """Decide satisfiability. This is quicker than `solve`, since no answer is built."""
        if isinstance(formula, ArithmeticFormula):
            return self.solve(formula, logic).answer is not None
        if needs_translation(formula, logic.is_finite):
            formula, logic = self._translated(formula, logic.is_finite).formula, Logic.LTL

        def search(budget: Budget) -> bool:
            return builtin.solve(formula, logic, budget) is not None

        seconds = _FIRST_SECONDS if formula.size <= _SMALL else 0
        return self._run(logic, search, "is_satisfiable", formula, first_seconds=seconds)[0]

    def count_models(self, formula: Formula, limit: int) -> int:
        """Count the full assignments that satisfy a propositional formula, up to `limit`."""
        search = partial(builtin.count_models, formula, limit)
        return self._run(Logic.PROP, search, "count_models", formula, limit)[0]

    def unsat_core(self, formula: Formula, selectors: Sequence[str], logic: Logic) -> list[int]:
        """Return the indices of the `selectors` that a SAT-based proof of unsatisfiability needs.

        These are propositions, and the formula must be unsatisfiable if all of them always hold.
        """
        if self.checker != Checker.AUTO or not find_spec("pysat"):
            raise Undecided("the chosen solver gives no cores")
        formula = with_lemmas(formula, logic)
        if needs_translation(formula, logic.is_finite):
            formula = translated(formula, logic.is_finite).formula
        name = "lasso" if logic.is_temporal else "pysat"
        member = Member(name, BACKEND.format(name), "unsat_core", (formula, selectors))
        core: list[int] = self._race.run([member], self._budget)[0]
        return core

    def solve_clauses(self, clauses: "Clauses") -> Solution:
        """Solve a large DIMACS file. The time limit starts once PySAT has all the clauses."""
        if self.checker == Checker.BUILTIN:
            raise Undecided("the built-in solver does not take so many clauses")
        require_tool(Logic.PROP)
        sizes = (clauses.count, len(clauses.variables) - 1)
        with closing(Worker()) as worker:  # Its memory is free again before the answer needs some.
            request = ("solve_clauses", clauses.literals.tobytes(), *sizes, self.timeout)
            values = worker.call(BACKEND.format("pysat"), *request, seconds=math.inf)
        return Solution(None if values is None else clauses.assignment(values), "pysat")

    @property
    def _budget(self) -> Budget:
        return self._shared_budget or Budget(seconds=self.timeout)

    @contextmanager
    def _refinement(self, formula: ArithmeticFormula, logic: Logic) -> Iterator[Refinement]:
        """Give all the rounds of one refinement a single time limit."""
        with self.shared_time_limit(self._budget.seconds_left):
            yield Refinement(formula, logic, self.check, self._budget)

    def _translated(
        self, formula: Formula, is_finite: bool, taken: tuple[str, ...] = ()
    ) -> Translation:
        """Translate into future-time LTL. As the ground truth, Spot does what it can of that."""
        if self.checker != Checker.SPOT or formula.has_past:
            return translated(formula, is_finite, taken)
        alive = f"{unused_stem(formula.names + taken)}alive"
        request = (Logic.LTLF, "from_finite", formula, alive)
        return Translation(self._ask_tool(*request, seconds=self._budget.seconds_left), alive)

    def _ask_tool(self, logic: Logic, function: str, *arguments: object, seconds: float) -> Any:
        """Call a function of the ground-truth tool's backend."""
        require_tool(logic)
        module, worker = BACKEND.format(_TOOLS[logic]), self._race.worker(_TOOLS[logic])
        return worker.call(module, function, *arguments, seconds=seconds)

    def _check_translated(self, formula: Formula, trace: Trace) -> Verdict:
        budget = self._budget
        if self.checker != Checker.SPOT and (
            found := verdict_by_evaluation(formula, trace, budget)
        ):
            return found
        violation = self._translated(negation(formula), trace.is_finite, trace.names)
        return verdict_by_search(formula, trace, violation, self.check, budget)

    def _run(
        self,
        logic: Logic,
        search: Callable[[Budget], T],
        function: str,
        *arguments: object,
        rivals: Sequence[Member] = (),
        first_seconds: float = _FIRST_SECONDS,
    ) -> tuple[T, str]:
        """Return the result of `search` or of a backend's `function`, and which solver gave it."""
        budget, tool = self._budget, _TOOLS[logic]
        if self.checker == Checker.SPOT:
            return self._ask_tool(logic, function, *arguments, seconds=budget.seconds_left), tool
        if self.checker == Checker.AUTO:
            with suppress(Undecided):
                seconds = min(first_seconds, budget.seconds_left / 2)
                return search(Budget(_FIRST_STEPS, seconds)), "builtin"
            latest = budget.seconds_left / 4
            if members := [
                Member(name, BACKEND.format(name), call, arguments, min(delay, latest))
                for name, library, delay in _MEMBERS[logic]
                if find_spec(library)
                for call in [_QUICKER.get((name, function), function)]
            ]:
                try:
                    return self._race.run([*members, *rivals], budget)
                except Undecided:
                    budget.spend(0)  # This raises, unless the members gave up early.
        return search(budget), "builtin"


def installed_tool(logic: Logic) -> str | None:
    """Return the name of the ground-truth tool of `logic`, or None if it is not installed."""
    return _TOOLS[logic] if find_spec(_TOOLS[logic]) else None


def require_tool(logic: Logic) -> None:
    """Raise unless the ground-truth tool of `logic` is installed."""
    if installed_tool(logic) is None:
        raise ToolError(_INSTALL[_TOOLS[logic]])
