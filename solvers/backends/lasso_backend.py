"""LTL by SAT-based lasso search. Import this only inside a `Worker`."""

from functools import cache
from time import process_time

from solvers import builtin
from solvers.backends.lasso import bmc, fair_cycle
from solvers.backends.lasso.encoding import Lasso, System
from solvers.logic.answers import Trace, Verdict, completed
from solvers.logic.formula import Formula, Logic, Node, all_of, conjunction
from solvers.logic.operators import Op
from solvers.support.budget import Budget

_EVEN_SECONDS = 0.5  # then the walk gets ever more of the time, since only it is complete
_SHORTENING_SECONDS = 0.2
_WALK_TURNS = 20  # between two looks at the clock


def solve(formula: Formula) -> Trace | None:
    system = System(formula)
    if (lasso := _search(system, _SHORTENING_SECONDS)) is None:
        return None

    @cache
    def step(literals: tuple[bool, ...]) -> Formula:
        return conjunction(zip(system.names, literals, strict=True))

    steps = tuple(step(tuple(literal > 0 for literal in literals)) for literals in lasso[0])
    return Trace(steps[: lasso[1]], steps[lasso[1] :])


def is_satisfiable(formula: Formula) -> bool:
    return _search(System(formula)) is not None


def check(formula: Formula, trace: Trace) -> Verdict:
    """Look for a model of the negation that `trace` allows, with a fresh name to mark each step."""
    if any(builtin.solve(step, Logic.PROP, Budget()) is None for step in set(trace.steps)):
        return Verdict(False)
    names = dict.fromkeys(formula.names + trace.names)
    stem = "@" * (1 + max(map(len, names), default=0))
    marks = [f"{stem}{index}" for index in range(len(trace.steps))]
    parts = [Formula((Op.NOT, *formula.nodes)), Formula((marks[0],))]
    for mark, step, after in zip(
        marks, trace.steps, [*marks[1:], marks[len(trace.prefix)]], strict=True
    ):
        nodes: tuple[Node, ...] = (Op.ALWAYS, Op.IMPLIES, mark, Op.AND, Op.NEXT, after)
        parts.append(Formula(nodes + step.nodes))
    system = System(all_of(parts))
    if (lasso := _search(system)) is None:
        return Verdict(True)
    cubes = [
        completed({n: v > 0 for n, v in zip(system.names, step, strict=True) if n in names}, names)
        for step in lasso[0]
    ]
    return Verdict(False, Trace.of_cubes(cubes, lasso[1]))


def _search(system: System, shortening_seconds: float = 0) -> Lasso | None:
    """The two searches take turns. The walk's lasso can be far longer than the other's."""
    walking, unrolling = fair_cycle.search(system), bmc.search(system)
    started, unrolled, can_unroll = process_time(), 0.0, True
    while True:
        now = process_time()
        walked = now - started - unrolled
        if can_unroll and unrolled <= min(walked, _EVEN_SECONDS + walked / 4):
            try:
                next(unrolling)
            except StopIteration as stop:
                if stop.value is not None:
                    return stop.value  # type: ignore[no-any-return]
                can_unroll = False
            unrolled += process_time() - now
            continue
        try:
            for _ in range(_WALK_TURNS):
                next(walking)
        except StopIteration as stop:
            lasso: Lasso | None = stop.value
            break
    deadline = process_time() + shortening_seconds
    try:
        while lasso and len(lasso[0]) > 1 and process_time() < deadline:
            next(unrolling)
    except StopIteration as stop:
        if lasso and stop.value and len(stop.value[0]) < len(lasso[0]):
            lasso = stop.value
    return lasso
