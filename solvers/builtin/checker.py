"""The checker: it tells exactly whether a trace or an assignment is a correct answer."""

from solvers.builtin.solver import literals_of, satisfying_cube
from solvers.builtin.tableau import Cubes, conjuncts_of, find_lasso
from solvers.builtin.three_valued import stated_steps, sure_steps
from solvers.logic.answers import Answer, Assignment, Trace, Verdict, completed
from solvers.logic.circuit import Circuit
from solvers.logic.formula import Formula, conjunction
from solvers.support.budget import Budget

_LONG = 200  # steps of a trace, or literals of an assignment; the tableau is quick with fewer
_GROUPS = 16  # Open propositions are filled in one by one, or in groups if there are more.


def check(formula: Formula, answer: Answer, budget: Budget) -> Verdict:
    """Tell whether `answer` allows something, and all that it allows satisfies `formula`.

    Three-valued evaluation confirms most correct answers. Otherwise the tableau searches for a
    sequence that the answer allows and that violates the formula. A long answer is first filled in
    and evaluated again, which refutes most wrong ones without that search.
    """
    trace = answer if isinstance(answer, Trace) else Trace((), (conjunction(answer.literals),))
    circuit, loop_start = Circuit(), len(trace.prefix)
    root = circuit.add(formula)
    numbers: dict[Formula, int] = {}  # A long trace has few distinct steps.
    order = [numbers.setdefault(step, len(numbers)) for step in trace.steps]
    stated, allowed = [], []  # for each distinct step: literals that it implies, and that imply it
    for step in numbers:
        budget.spend(0)
        literals = literals_of(step)
        if (cube := satisfying_cube(step, budget) if literals is None else literals) is None:
            return Verdict(False)
        stated.append(stated_literals(step) if literals is None else literals)
        allowed.append(cube)

    given = stated_steps(circuit, [stated[number] for number in order])
    if sure_steps(circuit, root, given, len(order), loop_start, budget)[root] & 1:
        return Verdict(True)
    if len(order if isinstance(answer, Trace) else answer.literals) > _LONG:
        if allowed != stated:
            given = stated_steps(circuit, [allowed[number] for number in order])
        if (filling := _filling(circuit, root, given, len(order), loop_start, budget)) is not None:
            filling = completed(filling, formula.names)
            filled = [filling | cube for cube in allowed]
            return _refuted(answer, [filled[number] for number in order], loop_start)
    signals = [circuit.add(step) for step in numbers]
    violation = find_lasso(circuit, root ^ 1, budget, [signals[n] for n in order], loop_start)
    if violation is None:
        return Verdict(True)
    names = formula.names
    return _refuted(answer, [completed(cube, names) for cube in violation[0]], violation[1])


def _filling(
    circuit: Circuit, root: int, given: dict[int, int], length: int, loop_start: int, budget: Budget
) -> dict[str, bool] | None:
    """Look for one value of each proposition that makes `root` false, if all open steps get it.

    The search is greedy: a group of propositions is false, unless that is sure to satisfy `root`.
    """
    unstated = {
        str(name): (signal, steps)
        for name, signal in circuit.inputs.items()
        if (steps := (1 << length) - 1 ^ (given.get(signal, 0) | given.get(signal ^ 1, 0)))
    }
    values, names = dict[str, bool](), list(unstated)
    for group in (names[start::_GROUPS] for start in range(_GROUPS)):
        for value in (False, True):
            trial = given.copy()
            for signal, steps in map(unstated.__getitem__, group):
                trial[signal ^ (not value)] = trial.get(signal ^ (not value), 0) | steps
            sure = sure_steps(circuit, root, trial, length, loop_start, budget)
            if not sure[root] & 1:
                break
        given, values = trial, values | dict.fromkeys(group, value)
        if (sure[root] | sure[root ^ 1]) & 1:
            break
    return values if sure[root ^ 1] & 1 else None


def _refuted(answer: Answer, cubes: Cubes, loop_start: int) -> Verdict:
    """Give the verdict with a counterexample of the same kind as the answer."""
    if isinstance(answer, Assignment):
        return Verdict(False, Assignment.of(cubes[0]))
    return Verdict(False, Trace.of_cubes(cubes, loop_start))


def stated_literals(step: Formula) -> dict[str, bool]:
    """Find the literals among the conjuncts of a step that has other conjuncts too."""
    circuit = Circuit()
    parts = set(conjuncts_of(circuit, circuit.add(step)))
    inputs = circuit.inputs.items()
    return {str(name): signal in parts for name, signal in inputs if parts & {signal, signal ^ 1}}
