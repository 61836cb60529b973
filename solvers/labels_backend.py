"""Spot or PySAT labels a batch of formulas for a dataset. Import this only inside a `Worker`."""

from collections.abc import Sequence
from typing import Any

from solvers.backends.forks import run_in_forks
from solvers.backends.worker import load
from solvers.logic.formula import Logic
from solvers.portfolio import BACKEND, Checker, Portfolio, installed_tool
from solvers.specs.deepltl import TIMED_OUT, UNSATISFIABLE
from solvers.support.errors import LtlkitError
from solvers.syntax import polish


class _InProcess(Portfolio):
    """This portfolio is inside a worker already, and calls the tool's `solver` directly."""

    def __init__(self, solver: str, timeout: float) -> None:
        super().__init__(Checker.SPOT, timeout)
        self._solver = solver

    def _ask_tool(self, logic: Logic, function: str, *arguments: object, seconds: float) -> Any:
        name = self._solver if function == "solve" else function
        return getattr(_backend(logic), name)(*arguments)


def label_all(problems: Sequence[str], logic: Logic, solver: str, seconds: float) -> list[str]:
    """Return the label or the mark of each formula, all in Polish notation.

    `solver` names the function of the tool's backend that finds an answer.
    """
    _backend(logic)  # The forks inherit the loaded library.
    requests = [(__name__, "label", (problem, logic, solver, seconds)) for problem in problems]
    results = run_in_forks(requests, seconds)
    for result in results:
        if isinstance(result, LtlkitError):
            raise result
    return [result if isinstance(result, str) else TIMED_OUT for result in results]


def label(problem: str, logic: Logic, solver: str, seconds: float) -> str:
    answer = _InProcess(solver, seconds).solve(polish.parse_formula(problem), logic).answer
    return UNSATISFIABLE if answer is None else polish.format_answer(answer)


def _backend(logic: Logic) -> Any:
    return load(BACKEND.format(installed_tool(logic)))
