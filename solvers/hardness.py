"""Telling which satisfiable formulas are hard, that is, out of reach of a trivial guess."""

from solvers.logic.formula import Formula, Logic, Node
from solvers.logic.operators import TEMPORAL, Op
from solvers.portfolio import Portfolio

HARD_NAMES, HARD_ONE_IN = 4, 8


def is_hard(formula: Formula, logic: Logic, portfolio: Portfolio) -> bool:
    """Tell whether a satisfiable formula is hard.

    A temporal formula is hard if no constant trace satisfies it, or on finite traces none of one
    step. A propositional one is hard if it has at least `HARD_NAMES` propositions, and at most one
    assignment in `HARD_ONE_IN` is a model.
    """
    if logic.is_finite:
        one_step = Formula((Op.AND, Op.NOT, Op.NEXT, Op.TRUE, *formula.nodes))
        return not portfolio.is_satisfiable(one_step, logic)
    if logic.is_temporal:
        return not portfolio.is_satisfiable(_on_constant_trace(formula), Logic.PROP)
    most = 2 ** len(formula.names) // HARD_ONE_IN
    return len(formula.names) >= HARD_NAMES and portfolio.count_models(formula, most + 1) <= most


def _on_constant_trace(formula: Formula) -> Formula:
    """Reduce a future-time formula to what it says when every step is like the first.

    Then `a W b` is `a | b`, `a M b` is `a & b`, and any other temporal operator is its last
    operand.
    """

    def now(op: Op, *operands: tuple[Node, ...]) -> tuple[Node, ...]:
        op = {Op.WEAK_UNTIL: Op.OR, Op.STRONG_RELEASE: Op.AND}.get(op, op)
        return operands[-1] if op in TEMPORAL else sum(operands, (op,))

    return Formula(formula.fold(lambda name: (name,), now))
