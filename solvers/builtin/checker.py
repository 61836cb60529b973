"""The checker: it tells exactly whether a trace or an assignment is a correct answer."""

from solvers.builtin.solver import literals_of, satisfying_cube
from solvers.builtin.tableau import Cubes, conjuncts_of, find_lasso
from solvers.builtin.three_valued import evaluate
from solvers.logic.answers import Answer, Assignment, Trace, Verdict, completed
from solvers.logic.circuit import Circuit
from solvers.logic.formula import Formula, conjunction
from solvers.support.budget import Budget

_LONG = 200  # steps of a trace, or literals of an assignment; the tableau is quick with fewer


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
        stated.append(_stated_literals(step) if literals is None else literals)
        allowed.append(cube)

    if evaluate(circuit, root, [stated[number] for number in order], loop_start, budget):
        return Verdict(True)
    names = formula.names
    if len(order if isinstance(answer, Trace) else answer.literals) > _LONG:
        for value in (False, True):
            filled = [dict.fromkeys(names, value) | cube for cube in allowed]
            cubes = [filled[number] for number in order]
            if not evaluate(circuit, root, cubes, loop_start, budget):
                return _refuted(answer, cubes, loop_start)
    signals = [circuit.add(step) for step in numbers]
    violation = find_lasso(circuit, root ^ 1, budget, [signals[n] for n in order], loop_start)
    if violation is None:
        return Verdict(True)
    return _refuted(answer, [completed(cube, names) for cube in violation[0]], violation[1])


def _refuted(answer: Answer, cubes: Cubes, loop_start: int) -> Verdict:
    """Give the verdict with a counterexample of the same kind as the answer."""
    if isinstance(answer, Assignment):
        return Verdict(False, Assignment.of(cubes[0]))
    return Verdict(False, Trace.of_cubes(cubes, loop_start))


def _stated_literals(step: Formula) -> dict[str, bool]:
    """Find the literals among the conjuncts of a step that has other conjuncts too."""
    circuit = Circuit()
    parts = set(conjuncts_of(circuit, circuit.add(step)))
    inputs = circuit.inputs.items()
    return {str(name): signal in parts for name, signal in inputs if parts & {signal, signal ^ 1}}
