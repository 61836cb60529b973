"""Solving and checking with finite traces and past operators, by way of future-time LTL.

The search is left to any solver of LTL, on the formula of `solvers.logic.translation`.
"""

from collections.abc import Callable
from contextlib import suppress

from solvers.builtin.semantics import FullCircuit
from solvers.builtin.solver import cubes_of
from solvers.logic.answers import Cube, Trace, Verdict, completed
from solvers.logic.formula import Formula, all_of, negation
from solvers.logic.lassos import drop_needless_literals, rolled_up
from solvers.logic.operators import Op
from solvers.logic.translation import Translation
from solvers.support.budget import Budget, Undecided

_THINNING_WORK = 20_000  # literals times the size of the formula


def restored(formula: Formula, translation: Translation, model: Trace, budget: Budget) -> Trace:
    """Turn a model of the translation into an answer to `formula`, with few literals if cheap."""
    cubes, loop_start = _projected(formula.names, translation, model, budget)
    if sum(map(len, cubes)) * formula.size <= _THINNING_WORK:
        circuit = FullCircuit(is_finite=translation.alive is not None)
        root = circuit.add(formula)
        with suppress(Undecided):
            drop_needless_literals(cubes, lambda x: circuit.truth(root, x, loop_start, budget))
    return Trace.of_cubes(*rolled_up(cubes, loop_start))


def verdict_by_search(
    formula: Formula,
    trace: Trace,
    violation: Translation,
    check: Callable[[Formula, Trace], Verdict],
    budget: Budget,
) -> Verdict:
    """Have a checker of LTL look in `trace` for a model of the translated negation, `violation`."""
    if violation.alive:
        steps = tuple(all_of([Formula((violation.alive,)), step]) for step in trace.steps)
        trace = Trace(steps, (Formula((Op.NOT, violation.alive)),))
    verdict = check(negation(violation.formula), trace)
    if not isinstance(model := verdict.counterexample, Trace):
        return verdict
    names = tuple(name for name in formula.names + trace.names if name != violation.alive)
    cubes, loop_start = _projected(names, violation, model, budget)
    return Verdict(False, Trace.of_cubes([completed(x, formula.names) for x in cubes], loop_start))


def _projected(
    names: tuple[str, ...], translation: Translation, model: Trace, budget: Budget
) -> tuple[list[Cube], int]:
    """Keep only the literals of `names`, and end a finite trace where *alive* need not hold."""
    cubes, loop_start = cubes_of(model, budget), len(model.prefix)
    if translation.alive:
        loop_start = next(i for i, cube in enumerate(cubes) if not cube.get(translation.alive))
        cubes = cubes[:loop_start]
    return [{name: cube[name] for name in names if name in cube} for cube in cubes], loop_start
