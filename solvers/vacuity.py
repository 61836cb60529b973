"""Finding the requirements of a satisfiable specification that mean nothing in it.

One kind never triggers, as `G(alarm -> F stop)` beside `G !alarm`. This is *antecedent failure*
(Beatty and Bryant, "Formally Verifying a Microprocessor Using a Simulation Methodology", DAC 1994).
The other kind follows from the rest, so that the specification says the same without it.
"""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import NamedTuple

from solvers.logic.formula import Formula, Logic, Node, all_of, negation
from solvers.logic.operators import ARITY, Op
from solvers.portfolio import Portfolio
from solvers.support.budget import Budget, Undecided
from solvers.support.errors import InputError

_MAX_DEPTH = 50  # at which a trigger is looked for
# What an operator demands of all its steps is triggered if it is so at one of them.
_AT_SOME_STEP = {Op.ALWAYS: Op.EVENTUALLY, Op.HISTORICALLY: Op.ONCE, Op.NEXT: Op.NEXT}


class Reason(StrEnum):
    NEVER_TRIGGERED = "never_triggered"
    IMPLIED = "implied"


class Vacuity(NamedTuple):
    """The reason for each vacuous formula, by its index, and the indices that were not settled."""

    reasons: dict[int, Reason]
    unchecked: list[int]


def vacuous_formulas(
    formulas: Sequence[Formula],
    logic: Logic,
    portfolio: Portfolio,
    seconds: float,
    in_context: Callable[[Formula], Formula] = lambda formula: formula,
) -> Vacuity:
    """Examine formulas whose conjunction is satisfiable, for at most so many seconds.

    A formula is marked only on a proof. `in_context` adds to a conjunction whatever must be assumed
    with it, such as the meaning of its comparisons.
    """
    budget, reasons, unchecked = Budget(seconds=seconds), dict[int, Reason](), set[int]()

    def question(reason: Reason, index: int) -> list[Formula]:
        """List the formulas that clash if the reason holds, or none if it cannot."""
        if reason == Reason.IMPLIED:
            return [*formulas[:index], negation(formulas[index]), *formulas[index + 1 :]]
        return [*formulas, fires] if (fires := trigger(formulas[index])) else []

    for reason in Reason:
        for index in (index for index in range(len(formulas)) if index not in reasons):
            try:
                budget.spend(0)
                if parts := question(reason, index):
                    conjunction = in_context(all_of(parts))
                    with portfolio.shared_time_limit(budget.seconds_left / 2):  # Leave some.
                        if not portfolio.is_satisfiable(conjunction, logic):
                            reasons[index] = reason
            except (Undecided, InputError):
                unchecked.add(index)
    return Vacuity(dict(sorted(reasons.items())), sorted(unchecked - reasons.keys()))


def trigger(formula: Formula, is_response: bool = False, depth: int = 0) -> Formula | None:
    """Give a formula that holds where this one demands anything, or None if it always does.

    >>> from solvers.syntax.infix import format_formula, parse_formula
    >>> format_formula(trigger(parse_formula("G(on -> G(alarm -> F stop))")))
    'F(on & F alarm)'
    """
    op = formula.nodes[0]
    if isinstance(op, str) or not ARITY[op] or depth > _MAX_DEPTH:
        return None
    first, last = _operands(formula)

    def guarded(guard: Formula, response: Formula) -> Formula:
        inner = trigger(response, True, depth + 1)
        return all_of([guard, inner]) if inner else guard

    if op is Op.IMPLIES:
        return guarded(first, last)
    if op is Op.OR and not is_response:  # FRET writes `a -> b` as `!a | b`.
        for one, other in ((first, last), (last, first)):
            if one.nodes[0] is Op.NOT and one.nodes[1] not in (Op.NEXT, Op.YESTERDAY):
                return guarded(Formula(one.nodes[1:]), other)
    if op is Op.WEAK_UNTIL and not depth and first.nodes[0] is Op.NOT:  # `b` only after `a`
        return Formula((Op.EVENTUALLY, *first.nodes[1:]))
    if op is Op.AND and (left := trigger(first, is_response, depth + 1)):
        right = trigger(last, is_response, depth + 1)
        return right and Formula((Op.OR, *left.nodes, *right.nodes))
    if op in _AT_SOME_STEP or op is Op.RELEASE:
        inner = trigger(last, is_response and op is Op.NEXT, depth + 1)
        before: tuple[Node, ...] = (
            (Op.UNTIL, Op.NOT, *first.nodes) if op is Op.RELEASE else (_AT_SOME_STEP[op],)
        )
        return inner and Formula(before + inner.nodes)
    return None


def _operands(formula: Formula) -> tuple[Formula, Formula]:
    """Give the first and the last operand of a formula's outermost operator."""
    nodes, end, missing = formula.nodes, 1, 1
    while missing:
        missing += -1 if isinstance(node := nodes[end], str) else ARITY[node] - 1
        end += 1
    return Formula(nodes[1:end]), Formula(nodes[end:] or nodes[1:])
