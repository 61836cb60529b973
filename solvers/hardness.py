"""Which satisfiable formulas count as hard, that is, out of reach of a trivial guess."""

from solvers.logic.formula import Formula, Logic, Node
from solvers.logic.operators import Op
from solvers.portfolio import Portfolio

# A hard propositional formula has this many names, and at most one model in this many assignments.
HARD_NAMES, HARD_ONE_IN = 4, 8


def is_hard(formula: Formula, logic: Logic, portfolio: Portfolio) -> bool:
    """An LTL formula is hard if no constant trace satisfies it."""
    if logic == Logic.LTL:
        return not portfolio.is_satisfiable(_on_constant_trace(formula), Logic.PROP)
    most = 2 ** len(formula.names) // HARD_ONE_IN
    return len(formula.names) >= HARD_NAMES and portfolio.count_models(formula, most + 1) <= most


def _on_constant_trace(formula: Formula) -> Formula:
    """What the formula says when every step is like the first."""

    def now(op: Op, *operands: tuple[Node, ...]) -> tuple[Node, ...]:
        if op in (Op.NEXT, Op.EVENTUALLY, Op.ALWAYS, Op.UNTIL, Op.RELEASE):
            return operands[-1]
        op = {Op.WEAK_UNTIL: Op.OR, Op.STRONG_RELEASE: Op.AND}.get(op, op)
        return sum(operands, (op,))

    return Formula(formula.fold(lambda name: (name,), now))
