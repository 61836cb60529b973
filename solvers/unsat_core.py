"""Finding a minimal unsatisfiable subset of some formulas, to show which requirements conflict.

The algorithm is QuickXplain, from Junker, "QUICKXPLAIN: Preferred Explanations and Relaxations for
Over-Constrained Problems" (AAAI 2004). It halves the candidates recursively.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from solvers.logic.formula import Formula, Logic, all_of
from solvers.portfolio import Portfolio
from solvers.support.budget import Budget, Undecided


class UnsatCore(NamedTuple):
    """The indices of formulas whose conjunction is unsatisfiable.

    `is_minimal` says that it was shown to be satisfiable without any one of them.
    """

    members: list[int]
    is_minimal: bool


def minimal_unsat_core(
    formulas: Sequence[Formula],
    logic: Logic,
    portfolio: Portfolio,
    in_context: Callable[[Formula], Formula] = lambda formula: formula,
) -> UnsatCore:
    """Shrink formulas whose conjunction is known to be unsatisfiable, within one time limit.

    A formula is dropped only on a proof that the rest are still unsatisfiable. `in_context` adds to
    a conjunction whatever must be assumed with it, such as the meaning of its comparisons.
    """
    budget, is_minimal = Budget(seconds=portfolio.timeout), True

    def is_unsatisfiable(indices: list[int]) -> bool:
        nonlocal is_minimal
        try:
            budget.spend(0)
            conjunction = in_context(all_of([formulas[index] for index in sorted(indices)]))
            with portfolio.shared_time_limit(budget.seconds_left / 2):  # Leave time for others.
                return not portfolio.is_satisfiable(conjunction, logic)
        except Undecided:
            is_minimal = False
            return False

    def quick_xplain(background: list[int], candidates: list[int], has_grown: bool) -> list[int]:
        """Return the candidates that are needed to make `background` unsatisfiable."""
        if has_grown and is_unsatisfiable(background):
            return []
        if len(candidates) == 1 or budget.seconds_left <= 0:
            return candidates
        first, second = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        of_second = quick_xplain(background + first, second, True)
        return quick_xplain(background + of_second, first, bool(of_second)) + of_second

    members = quick_xplain([], list(range(len(formulas))), False)
    return UnsatCore(members, len(members) == 1 or (is_minimal and budget.seconds_left > 0))
