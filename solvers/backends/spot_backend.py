"""Ground truth for LTL, by Spot's automata. Import this only inside a `Worker`."""

from typing import Any

import spot

from solvers.builtin.solver import satisfying_cube
from solvers.logic.answers import Trace, Verdict, completed
from solvers.logic.formula import Formula
from solvers.logic.operators import Op
from solvers.support.budget import Budget, Undecided
from solvers.syntax import infix

# Spot prunes an automaton's edges by simulation, for up to 512 classes of states by default. Past
# some 64 that can take minutes, which no measure of the automaton foretells, and it seldom changes
# the witness.
_LESS_PRUNING = "simul-trans-pruning=64"
# A small automaton has at most so many edges. Past this size, they grow with the size's square.
_MOST_EDGES, _STANDARD_SIZE = 1500, 35

_BUILDERS = {
    Op.FALSE: spot.formula.ff,
    Op.TRUE: spot.formula.tt,
    Op.NOT: spot.formula.Not,
    Op.NEXT: spot.formula.X,
    Op.EVENTUALLY: spot.formula.F,
    Op.ALWAYS: spot.formula.G,
    Op.AND: lambda left, right: spot.formula.And([left, right]),
    Op.OR: lambda left, right: spot.formula.Or([left, right]),
    Op.IMPLIES: spot.formula.Implies,
    Op.EQUIV: spot.formula.Equiv,
    Op.XOR: spot.formula.Xor,
    Op.UNTIL: spot.formula.U,
    Op.RELEASE: spot.formula.R,
    Op.WEAK_UNTIL: spot.formula.W,
    Op.STRONG_RELEASE: spot.formula.M,
}


def solve(formula: Formula, *translation: str, tuning: str | None = None) -> Trace | None:
    """Return Spot's witness, or None if the formula is unsatisfiable.

    Without `translation` options or `tuning`, the witness is found as DeepLTL's generator finds it.
    """
    plain = _plain_names(formula.names)
    automaton = _build(formula.renamed(plain)).translate(*translation, xargs=tuning)
    automaton.merge_edges()
    run = automaton.accepting_run()
    return None if run is None else _read_word(spot.twa_word(run), plain)


def solve_quickly(formula: Formula) -> Trace | None:
    """Return any witness, without spending time on making the automaton small."""
    return solve(formula, "low", "any")


def solve_with_less_pruning(formula: Formula) -> Trace | None:
    """Return Spot's witness, without pruning the edges of a large automaton by simulation."""
    return solve(formula, tuning=_LESS_PRUNING)


def solve_if_small(formula: Formula) -> Trace | None:
    """Do the same, but give up if a first, plain translation has too many edges.

    This limits work and not time, so it gives up on the same formulas on every machine.
    """
    edges = _MOST_EDGES * max(formula.size, _STANDARD_SIZE) ** 2 // _STANDARD_SIZE**2
    built = _build(formula.renamed(_plain_names(formula.names)))
    # An `output_aborter` would stop this sooner, but the Python binding refuses one.
    if spot.ltl_to_tgba_fm(built, spot.make_bdd_dict()).num_edges() > edges:
        raise Undecided(f"the automaton has over {edges:,} edges")
    return solve_with_less_pruning(formula)


def is_satisfiable(formula: Formula) -> bool:
    plain = formula.renamed(_plain_names(formula.names))
    return not _build(plain).translate("low", "any").is_empty()


def check(formula: Formula, trace: Trace) -> Verdict:
    """Intersect the words that the trace allows with the automaton of the formula's negation."""
    plain = _plain_names(formula.names + trace.names)
    allowed = spot.parse_word(infix.format_trace(trace.renamed(plain))).as_automaton()
    if allowed.is_empty():  # It would be disjoint from every formula's negation.
        return Verdict(False)
    violating = spot.formula.Not(_build(formula.renamed(plain))).translate("low", "any")
    word = allowed.intersecting_word(violating)
    if word is None:
        return Verdict(True)
    symbolic = _read_word(word, plain)
    models = (satisfying_cube(step, Budget()) for step in symbolic.steps)  # Each step has one.
    cubes = [completed(model or {}, formula.names) for model in models]
    return Verdict(False, Trace.of_cubes(cubes, len(symbolic.prefix)))


def from_finite(formula: Formula, alive: str) -> Formula:
    """Give Spot's translation into LTL of a formula on finite traces, which last while `alive`."""
    plain = _plain_names((*formula.names, alive))
    finite = _build(formula.renamed(plain), _BUILDERS | {Op.NEXT: spot.formula.strong_X})
    text = spot.from_ltlf(finite, plain[alive]).to_str("spot", True)
    return infix.parse_formula(text).renamed({new: old for old, new in plain.items()})


def _build(formula: Formula, builders: dict[Op, Any] = _BUILDERS) -> Any:
    return formula.fold(spot.formula.ap, lambda op, *operands: builders[op](*operands))


def _plain_names(names: tuple[str, ...]) -> dict[str, str]:
    """Give the propositions stand-ins that no parser can misread, keeping their order."""
    return {name: f"p{index:06}" for index, name in enumerate(sorted(set(names)))}


def _read_word(word: Any, plain: dict[str, str]) -> Trace:
    return infix.parse_trace(str(word)).renamed({new: old for old, new in plain.items()})
