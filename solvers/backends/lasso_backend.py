"""LTL by SAT-based lasso search (see the package `lasso`). Import this only inside a `Worker`."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from time import process_time

from solvers.backends.lasso import bmc, fair_cycle
from solvers.backends.lasso.encoding import LassoLiterals, TransitionSystem
from solvers.backends.lasso.transitions import TransitionSolver
from solvers.builtin.solver import cubes_of
from solvers.logic.answers import Trace, Verdict
from solvers.logic.formula import Formula, Node, all_of, conjunction, negation
from solvers.logic.operators import Op
from solvers.logic.translation import unused_stem
from solvers.support.budget import Budget

_EVEN_SECONDS = 0.5  # After this, the complete search gets ever more of the time.
_SHORTENING_SECONDS = 0.2
_CYCLE_TURNS = 20  # between two looks at the clock


def solve(formula: Formula) -> Trace | None:
    """Return a trace that satisfies the formula, or None if it is unsatisfiable."""
    system = TransitionSystem(formula)
    lasso = _search(system, _SHORTENING_SECONDS)
    return lasso and _trace(system, lasso, system.names)


def is_satisfiable(formula: Formula) -> bool:
    return _search(TransitionSystem(formula)) is not None


def unsat_core(formula: Formula, selectors: Sequence[str]) -> list[int]:
    """Tell which selectors a proof needs, if the formula is unsatisfiable when all always hold."""
    system = TransitionSystem(formula, selectors)
    solver = TransitionSolver(system)
    deque(fair_cycle.search(system, solver), maxlen=0)
    dead_ends = (dead for dead in solver.dead_ends if dead & system.initial == dead)
    core = min(dead_ends, key=int.bit_count, default=system.initial)
    return [index for index, obligation in enumerate(system.selectors) if core & obligation]


def check(formula: Formula, trace: Trace) -> Verdict:
    """Look for a model of the negation that `trace` allows. Fresh propositions mark the steps."""
    if not cubes_of(trace, Budget()):
        return Verdict(False)
    names = dict.fromkeys(formula.names + trace.names)
    stem = unused_stem(tuple(names))
    marks = [f"{stem}{index}" for index in range(len(trace.steps))]
    parts = [negation(formula), Formula((marks[0],))]
    successors = [*marks[1:], marks[len(trace.prefix)]]
    for mark, step, after in zip(marks, trace.steps, successors, strict=True):
        nodes: tuple[Node, ...] = (Op.ALWAYS, Op.IMPLIES, mark, Op.AND, Op.NEXT, after)
        parts.append(Formula(nodes + step.nodes))
    system = TransitionSystem(all_of(parts))
    lasso = _search(system)
    return Verdict(lasso is None, lasso and _trace(system, lasso, names))


def _trace(system: TransitionSystem, lasso: LassoLiterals, names: Collection[str]) -> Trace:
    """Write a lasso over `names`. One that the system does not have is false."""
    places = {name: place for place, name in enumerate(system.names)}

    @cache
    def step(values: tuple[bool, ...]) -> Formula:
        return conjunction((name, name in places and values[places[name]]) for name in names)

    steps = tuple(step(tuple(literal > 0 for literal in literals)) for literals in lasso[0])
    return Trace(steps[: lasso[1]], steps[lasso[1] :])


def _search(system: TransitionSystem, shortening_seconds: float = 0) -> LassoLiterals | None:
    """Let the fair-cycle search and bounded model checking take turns until one decides.

    A fair cycle can be needlessly long, so bounded model checking then has `shortening_seconds` to
    find a shorter lasso.
    """
    cycle_search, bounded_search = fair_cycle.search(system), bmc.search(system)
    started, bounded_seconds, has_ended, is_decided = process_time(), 0.0, False, False
    while not is_decided:
        now = process_time()
        cycle_seconds = now - started - bounded_seconds
        if has_ended or bounded_seconds > min(cycle_seconds, _EVEN_SECONDS + cycle_seconds / 4):
            is_decided, lasso = _advance(cycle_search, _CYCLE_TURNS)
        else:
            has_ended, lasso = _advance(bounded_search)
            is_decided, bounded_seconds = bool(lasso), bounded_seconds + process_time() - now
    deadline = process_time() + shortening_seconds
    while lasso and len(lasso[0]) > 1 and not has_ended and process_time() < deadline:
        has_ended, other = _advance(bounded_search)
        lasso = other if other and len(other[0]) < len(lasso[0]) else lasso
    return lasso


def _advance(search: Iterator[None], turns: int = 1) -> tuple[bool, LassoLiterals | None]:
    """Give a search some turns. Return whether it has ended, and its lasso if it found one."""
    try:
        for _ in range(turns):
            next(search)
    except StopIteration as stop:
        return True, stop.value
    return False, None
