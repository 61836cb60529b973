"""The checker: it tells exactly whether a trace or an assignment is a correct answer.

Three-valued evaluation confirms most correct answers. Otherwise the tableau searches for a sequence
that the answer allows and that violates the formula. Where that search is slow, the answer is first
filled in and evaluated again, which refutes most wrong ones.
"""

from contextlib import suppress
from functools import cache

from solvers.builtin.semantics import FullCircuit, Timeline, sure_steps
from solvers.builtin.solver import step_literals
from solvers.builtin.tableau import find_lasso
from solvers.logic.answers import Answer, Trace, Verdict, completed
from solvers.logic.circuit import Circuit
from solvers.logic.formula import Formula
from solvers.logic.lassos import answer_like, loop_start_of, steps_of
from solvers.support.budget import Budget, Undecided

_LONG = 200  # steps of a trace, or literals of an assignment; the tableau is quick with fewer
_GROUPS = 16  # Open propositions are filled in one by one, or in groups if there are more.


def check(formula: Formula, answer: Answer, budget: Budget) -> Verdict:
    """Check an answer to a formula of future-time LTL or of propositional logic."""
    circuit = FullCircuit()
    root = circuit.add(formula)
    is_long = len(answer.steps if isinstance(answer, Trace) else answer.literals) > _LONG
    if verdict := _evaluated(circuit, root, formula, answer, budget, fills_in=is_long):
        return verdict
    guide = list(map(cache(circuit.add), steps_of(answer)))
    violation = find_lasso(circuit, root ^ 1, budget, guide, loop_start_of(answer))
    if violation is None:
        return Verdict(True)
    (cubes, loop_start), names = violation, formula.names
    return Verdict(False, answer_like(answer, [completed(x, names) for x in cubes], loop_start))


def verdict_by_evaluation(formula: Formula, trace: Trace, budget: Budget) -> Verdict | None:
    """Check without a search, also with past operators or a finite trace. None settles nothing."""
    circuit = FullCircuit(trace.is_finite)
    with suppress(Undecided):
        return _evaluated(circuit, circuit.add(formula), formula, trace, budget, fills_in=True)
    return None


def _evaluated(
    circuit: FullCircuit,
    root: int,
    formula: Formula,
    answer: Answer,
    budget: Budget,
    fills_in: bool,
) -> Verdict | None:
    if (literals := step_literals(answer, budget)) is None:
        return Verdict(False)
    (stated, allowed), loop_start = literals, loop_start_of(answer)
    given, timeline = circuit.laid_out(stated, loop_start)
    if sure_steps(circuit, root, given, timeline, budget)[root] & 1:
        return Verdict(True)
    if not fills_in:
        return None
    if allowed != stated:
        given, _ = circuit.laid_out(allowed, loop_start)
    if (filling := _filling(circuit, root, given, timeline, budget)) is None:
        return None
    filling = completed(filling, formula.names)
    return Verdict(False, answer_like(answer, [{**filling, **x} for x in allowed], loop_start))


def _filling(
    circuit: Circuit, root: int, given: dict[int, int], timeline: Timeline, budget: Budget
) -> dict[str, bool] | None:
    """Look for one value of each proposition that makes `root` false, if all open steps get it.

    The search is greedy: a group of propositions is false, unless that is sure to satisfy `root`.
    """
    unstated = {
        str(name): (signal, steps)
        for name, signal in circuit.inputs.items()
        if (steps := timeline.everywhere ^ (given.get(signal, 0) | given.get(signal ^ 1, 0)))
    }
    values, names = dict[str, bool](), list(unstated)
    for group in (names[start::_GROUPS] for start in range(_GROUPS)):
        for value in (False, True):
            trial = given.copy()
            for signal, steps in map(unstated.__getitem__, group):
                trial[signal ^ (not value)] = trial.get(signal ^ (not value), 0) | steps
            sure = sure_steps(circuit, root, trial, timeline, budget)
            if not sure[root] & 1:
                break
        given, values = trial, values | dict.fromkeys(group, value)
        if (sure[root] | sure[root ^ 1]) & 1:
            break
    return values if sure[root ^ 1] & 1 else None
