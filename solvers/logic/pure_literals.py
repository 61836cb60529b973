"""Replacing names by constants where that cannot change a verdict.

Spot's translation grows with the number of names, and can take minutes on a formula with twenty.
Most of those occur once or twice, and can be settled beforehand.
"""

from collections.abc import Collection, Mapping

from solvers.logic.answers import Trace
from solvers.logic.formula import Formula, conjunction
from solvers.logic.operators import Op
from solvers.logic.simplify import build

_Signs = set[tuple[str, bool]]  # names, and whether making one true can help or harm


def reduced_for_solving(formula: Formula) -> Formula:
    """A formula that is satisfiable exactly if this one is."""
    return _without_one_sided_names(formula, helpful=True, kept=())


def reduced_for_checking(formula: Formula, trace: Trace) -> Formula:
    """A formula for which `trace` is correct exactly if it is for this one."""
    everywhere = set.intersection(*map(_literals, trace.steps))
    return _without_one_sided_names(_pinned(formula, dict(everywhere)), False, trace.names)


def _literals(step: Formula) -> _Signs:
    """Those of a step that is just a conjunction of literals; none of any other."""
    pairs = zip((None, *step.nodes), step.nodes, strict=False)
    literals = [(node, before != Op.NOT) for before, node in pairs if isinstance(node, str)]
    return set(literals) if conjunction(literals) == step else set()


def _without_one_sided_names(formula: Formula, helpful: bool, kept: Collection[str]) -> Formula:
    """A name that can only help, or only harm, may as well always do so, or never."""
    while True:
        signs = formula.fold(lambda name: {(name, True)}, _signs)
        values = {n: s == helpful for n, s in signs if (n, not s) not in signs and n not in kept}
        if not values:
            return formula
        formula = _pinned(formula, values)


def _signs(op: Op, *operands: _Signs) -> _Signs:
    signs = set[tuple[str, bool]]().union(*operands)
    if op in (Op.EQUIV, Op.XOR):
        return signs | {(name, not sign) for name, sign in signs}
    if op in (Op.NOT, Op.IMPLIES):
        return {(name, not sign) for name, sign in operands[0]}.union(*operands[1:])
    return signs


def _pinned(formula: Formula, values: Mapping[str, bool]) -> Formula:
    nodes, _ = formula.fold(lambda n: build(Op.constant(values[n]) if n in values else n), build)
    return Formula(nodes)
