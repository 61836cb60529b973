"""Solving and checking with finite traces and past operators, by way of future-time LTL.

The search is left to any solver of LTL, on the formula of `solvers.logic.translation`. An answer is
confirmed by direct evaluation where that suffices, which it does if the answer leaves nothing open.
"""

from collections.abc import Callable
from contextlib import suppress

from solvers.builtin.semantics import truth
from solvers.builtin.solver import cubes_of
from solvers.logic.answers import Cube, Trace, Verdict, completed
from solvers.logic.formula import Formula, all_of, negation
from solvers.logic.operators import Op
from solvers.logic.translation import Translation
from solvers.support.budget import Budget, Undecided

_THINNING_WORK = 20_000  # literals times the size of the formula


def restored(formula: Formula, translation: Translation, model: Trace, budget: Budget) -> Trace:
    """Turn a model of the translation into an answer to `formula`, with few literals if cheap."""
    cubes, loop_start = _projected(formula.names, translation, model, budget)
    if sum(map(len, cubes)) * formula.size <= _THINNING_WORK:
        with suppress(Undecided):
            for step in reversed(range(len(cubes))):
                for name in reversed(list(cubes[step])):
                    fewer = {other: value for other, value in cubes[step].items() if other != name}
                    if truth(
                        formula, [*cubes[:step], fewer, *cubes[step + 1 :]], loop_start, budget
                    ):
                        cubes[step] = fewer
    while 0 < loop_start < len(cubes) and cubes[loop_start - 1] == cubes[-1]:
        cubes, loop_start = cubes[:-1], loop_start - 1
    return Trace.of_cubes(cubes, loop_start)


def verdict_by_evaluation(formula: Formula, trace: Trace, budget: Budget) -> Verdict | None:
    """Confirm a trace, or refute it with its open propositions false. None settles nothing."""
    if (allowed := cubes_of(trace, budget)) is None:
        return Verdict(False)
    start, names = len(trace.prefix), formula.names
    with suppress(Undecided):
        if truth(formula, cubes_of(trace, budget, only_stated=True) or [], start, budget):
            return Verdict(True)
        filled = [completed(cube, names) for cube in allowed]
        if truth(formula, filled, start, budget) is False:
            return Verdict(False, Trace.of_cubes(filled, start))
    return None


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
    cubes, loop_start = cubes_of(model, budget) or [], len(model.prefix)
    if translation.alive:
        loop_start = next(i for i, cube in enumerate(cubes) if not cube.get(translation.alive))
        cubes = cubes[:loop_start]
    return [{name: cube[name] for name in names if name in cube} for cube in cubes], loop_start
