"""The checker: it tells exactly whether a trace or an assignment is a correct answer."""

from solvers.builtin.tableau import conjuncts_of, find_cube, find_lasso
from solvers.builtin.three_valued import evaluate
from solvers.logic.answers import Answer, Assignment, Trace, Verdict, completed
from solvers.logic.circuit import Circuit
from solvers.logic.formula import Formula, conjunction
from solvers.support.budget import Budget


def check(formula: Formula, answer: Answer, budget: Budget) -> Verdict:
    """Tell whether `answer` allows something, and all that it allows satisfies `formula`.

    Three-valued evaluation confirms most correct answers. Otherwise the tableau searches for a
    sequence that the answer allows and that violates the formula.
    """
    trace = answer if isinstance(answer, Trace) else Trace((), (conjunction(answer.literals),))
    circuit = Circuit()
    root = circuit.add(formula)
    signals = {step: circuit.add(step) for step in dict.fromkeys(trace.steps)}
    if any(find_cube(circuit, signal, budget) is None for signal in signals.values()):
        return Verdict(False)

    steps, loop_start = [signals[step] for step in trace.steps], len(trace.prefix)
    inputs = circuit.inputs.items()
    literals = {signal ^ sign: (name, not sign) for name, signal in inputs for sign in (0, 1)}
    stated = {  # the literals among each step's conjuncts
        step: dict(literals[part] for part in conjuncts_of(circuit, step) if part in literals)
        for step in signals.values()
    }
    if evaluate(circuit, root, [stated[step] for step in steps], loop_start, budget):
        return Verdict(True)
    violation = find_lasso(circuit, root ^ 1, budget, steps, loop_start)
    if violation is None:
        return Verdict(True)
    cubes = [completed(cube, formula.names) for cube in violation[0]]
    if isinstance(answer, Assignment):
        return Verdict(False, Assignment.of(cubes[0]))
    return Verdict(False, Trace.of_cubes(cubes, violation[1]))
