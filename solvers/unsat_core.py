"""Which of some formulas cannot hold together."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from solvers.logic.formula import Formula, Logic, all_of
from solvers.portfolio import Portfolio
from solvers.support.budget import Budget, Undecided


class UnsatCore(NamedTuple):
    members: list[int]  # their conjunction is unsatisfiable
    is_minimal: bool  # and shown to be satisfiable without any one of them


def minimal_unsat_core(
    formulas: Sequence[Formula],
    logic: Logic,
    portfolio: Portfolio,
    in_context: Callable[[Formula], Formula] = lambda formula: formula,
) -> UnsatCore:
    """Shrink formulas that are known to clash, by halving (QuickXplain), within one time limit.

    A formula is dropped only on a proof that the rest still clash.
    """
    budget, is_minimal = Budget(seconds=portfolio.timeout), True

    def clash(indices: list[int]) -> bool:
        nonlocal is_minimal
        try:
            budget.spend(0)
            conjunction = in_context(all_of([formulas[index] for index in sorted(indices)]))
            with portfolio.one_limit(budget.seconds_left / 2):  # one hard subset must not take all
                return not portfolio.is_satisfiable(conjunction, logic)
        except Undecided:
            is_minimal = False
            return False

    def needed(kept: list[int], candidates: list[int], has_grown: bool) -> list[int]:
        if has_grown and clash(kept):
            return []
        if len(candidates) == 1 or budget.seconds_left <= 0:
            return candidates
        first, second = candidates[: len(candidates) // 2], candidates[len(candidates) // 2 :]
        of_second = needed(kept + first, second, True)
        return needed(kept + of_second, first, bool(of_second)) + of_second

    members = needed([], list(range(len(formulas))), False)
    return UnsatCore(members, len(members) == 1 or (is_minimal and budget.seconds_left > 0))
