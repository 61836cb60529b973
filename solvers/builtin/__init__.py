"""The built-in checker and solver. Both are exact, and need neither Spot nor PySAT.

They raise `Undecided` when their budget runs out; they never guess.
"""

from functools import partial

from solvers.builtin import checker, solver
from solvers.builtin.solver import count_models
from solvers.builtin.translated import restored, verdict_by_search
from solvers.logic.answers import Answer, Trace, Verdict
from solvers.logic.formula import Formula, Logic, negation
from solvers.logic.translation import needs_translation, translated
from solvers.support.budget import Budget

__all__ = ["check", "count_models", "solve"]


def check(formula: Formula, answer: Answer, budget: Budget) -> Verdict:
    """Tell whether `answer` allows something, and all that it allows satisfies `formula`."""
    if not (isinstance(answer, Trace) and needs_translation(formula, answer.is_finite)):
        return checker.check(formula, answer, budget)
    if verdict := checker.verdict_by_evaluation(formula, answer, budget):
        return verdict
    violation = translated(negation(formula), answer.is_finite, answer.names)
    search = partial(checker.check, budget=budget)
    return verdict_by_search(formula, answer, violation, search, budget)


def solve(formula: Formula, logic: Logic, budget: Budget) -> Answer | None:
    """Return some correct answer, or None if the formula is unsatisfiable."""
    if not needs_translation(formula, logic.is_finite):
        return solver.solve(formula, logic, budget)
    translation = translated(formula, logic.is_finite)
    model = solver.solve(translation.formula, Logic.LTL, budget)
    return restored(formula, translation, model, budget) if isinstance(model, Trace) else None
