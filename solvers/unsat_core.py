"""Finding a minimal unsatisfiable subset of some formulas, to show which requirements conflict.

The algorithm is QuickXplain, from Junker, "QUICKXPLAIN: Preferred Explanations and Relaxations for
Over-Constrained Problems" (AAAI 2004). It halves the candidates recursively. That takes many
proofs of satisfiability, which are slow for hundreds of formulas. So a long list is first cut down
to the formulas that one SAT-based proof of unsatisfiability uses.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from solvers.logic.formula import Formula, Logic, Node, all_of
from solvers.logic.operators import ARITY, Op
from solvers.portfolio import Portfolio
from solvers.support.budget import Budget, Undecided
from solvers.support.errors import InputError

_FEW = 12  # So few formulas are searched in less time than a SAT solver takes to start.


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

    members = list(range(len(formulas)))
    if len(members) > _FEW:
        stem = "@" * (1 + max(map(len, all_of(formulas).names), default=0))
        selectors = [f"{stem}{index}" for index in members]
        with suppress(Undecided, InputError), portfolio.shared_time_limit(portfolio.timeout * 0.75):
            guarded = in_context(all_of(list(map(partial(_guarded, logic), formulas, selectors))))
            members = portfolio.unsat_core(guarded, selectors, logic) or members[:1]
    members = quick_xplain([], members, False)
    return UnsatCore(members, len(members) == 1 or (is_minimal and budget.seconds_left > 0))


def _guarded(logic: Logic, formula: Formula, selector: str) -> Formula:
    """Return a formula that is this one if `selector` always holds, and true if it never does.

    The selector goes below `&`, `G`, `F` and `X`, so that the solver still sees the invariants.
    On finite traces it stays above `X`, since `X 1` can be false there.
    """
    passed = (Op.AND, Op.ALWAYS, Op.EVENTUALLY, *[Op.NEXT] * (not logic.is_finite))
    nodes: list[Node] = []
    missing = 0  # the operands that the guarded subformula still lacks
    for node in formula.nodes:
        if not missing and node not in passed:
            nodes += (Op.IMPLIES, selector)
            missing = 1
        if missing:
            missing += -1 if isinstance(node, str) else ARITY[node] - 1
        nodes.append(node)
    return Formula(tuple(nodes))
