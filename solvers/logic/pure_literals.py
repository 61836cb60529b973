"""Pure literal elimination: replacing propositions by constants where no verdict can change.

A proposition is *pure* if all its occurrences have the same polarity. Spot's translation grows with
the number of propositions, and can take minutes on a formula with twenty. Most of those occur once
or twice, and can be eliminated beforehand.
"""

from collections.abc import Collection, Mapping

from solvers.logic.answers import Trace
from solvers.logic.formula import Formula, conjunction
from solvers.logic.operators import ARITY, Op
from solvers.logic.simplify import build

_Literals = set[tuple[str, bool]]  # propositions, each with a polarity that it occurs in


def reduced_for_solving(formula: Formula) -> Formula:
    """Return a simpler formula that is satisfiable exactly if this one is."""
    return _without_pure_literals(formula, helpful=True, kept=())


def reduced_for_checking(formula: Formula, trace: Trace) -> Formula:
    """Return a simpler formula for which `trace` is correct exactly if it is for this one."""
    everywhere = set.intersection(*map(_literals, trace.steps))
    return _without_pure_literals(_substituted(formula, dict(everywhere)), False, trace.names)


def _literals(step: Formula) -> _Literals:
    """Return the literals of a step that is a conjunction of them, and none for any other step."""
    pairs = zip((None, *step.nodes), step.nodes, strict=False)
    literals = [(node, before != Op.NOT) for before, node in pairs if isinstance(node, str)]
    return set(literals) if conjunction(literals) == step else set()


def _without_pure_literals(formula: Formula, helpful: bool, kept: Collection[str]) -> Formula:
    """Give each pure proposition outside `kept` the value that helps the formula, or harms it."""
    while True:
        signs = polarities(formula)
        values = {n: s == helpful for n, s in signs if (n, not s) not in signs and n not in kept}
        if not values:
            return formula
        formula = _substituted(formula, values)


def polarities(formula: Formula) -> _Literals:
    """Return each proposition with each polarity that it occurs in."""
    found: _Literals = set()
    pending: list[tuple[bool, ...]] = [(True,)]
    for node in formula.nodes:
        signs = pending.pop()
        if isinstance(node, str):
            found.update((node, sign) for sign in signs)
        elif node in (Op.NOT, Op.IMPLIES):
            pending += [signs] * (node is Op.IMPLIES) + [tuple(not sign for sign in signs)]
        else:
            pending += [(True, False) if node in (Op.EQUIV, Op.XOR) else signs] * ARITY[node]
    return found


def _substituted(formula: Formula, values: Mapping[str, bool]) -> Formula:
    nodes, _ = formula.fold(lambda n: build(Op.constant(values[n]) if n in values else n), build)
    return Formula(nodes)
