"""Formulas are labelled by the compiled kernels, and by slower solvers where those give up."""

from contextlib import suppress

import numpy as np

from data_gen.compiled.text import decode, encode
from data_gen.settings import DataSettings
from solvers import builtin
from solvers.compiled import shortest
from solvers.compiled.dpll import solve_clauses
from solvers.compiled.results import EASY, LOOSE, UNDECIDED, UNSATISFIABLE, Labelled
from solvers.compiled.rows import NO_ANSWER, Rows
from solvers.hardness import is_hard
from solvers.logic.answers import Answer
from solvers.logic.formula import Formula, Logic
from solvers.portfolio import Checker, Portfolio
from solvers.support.budget import QUICK_STEPS, Budget, Undecided
from solvers.support.errors import ToolError
from solvers.syntax import polish


def label_formulas(formulas: Rows, logic: Logic, settings: DataSettings) -> Labelled:
    """Label each formula. One that times out stays UNDECIDED, with `NO_ANSWER` as its label."""
    if settings.cnf:
        return solve_clauses(formulas)
    statuses, answers = shortest.shortest_answers(
        formulas, logic, settings.hard, settings.effort or shortest.STEPS
    )
    undecided = np.flatnonzero(statuses == UNDECIDED).tolist()
    fallbacks = {row: [NO_ANSWER] for row in undecided}
    for row in () if settings.effort else undecided:
        formula = polish.parse_formula(decode(formulas[row]))
        with suppress(Undecided):
            statuses[row], fallbacks[row] = _label(formula, logic, settings)
    return Labelled(statuses, answers.updated(fallbacks))


def _label(formula: Formula, logic: Logic, settings: DataSettings) -> tuple[int, list[int]]:
    # Numbered names make Spot and PySAT, too, give a renamed formula the renamed answer.
    numbered = {name: f"n{index:04}" for index, name in enumerate(formula.names)}
    answer = _solve(formula.renamed(numbered), logic, settings.time_limit)
    if answer is None:
        return UNSATISFIABLE, []
    with Portfolio(Checker.AUTO, settings.time_limit) as portfolio:
        if settings.hard and not is_hard(formula, logic, portfolio):
            return EASY, []
    answer = answer.renamed({new: old for old, new in numbered.items()})
    return LOOSE, encode(polish.format_answer(answer))


def _solve(formula: Formula, logic: Logic, timeout: float) -> Answer | None:
    """Try the solvers in turn and never in a race, so only a time-out can differ between runs."""
    with suppress(Undecided):
        return builtin.solve(formula, logic, Budget(QUICK_STEPS))
    # Spot gets a new process, because its witness depends on what it has solved before.
    with suppress(ToolError), Portfolio(Checker.SPOT, timeout) as fresh:
        return fresh.solve(formula, logic).answer
    return builtin.solve(formula, logic, Budget(seconds=timeout))
