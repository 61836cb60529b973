"""The checker: it tells exactly whether a trace or an assignment is a correct answer."""

from collections.abc import Iterable

from solvers.builtin.tableau import find_cube, find_lasso
from solvers.builtin.three_valued import evaluate
from solvers.logic.answers import Answer, Assignment, Cube, Trace, Verdict, completed
from solvers.logic.circuit import AND, INPUT, Circuit
from solvers.logic.formula import Formula, conjunction
from solvers.support.budget import Budget


def check(formula: Formula, answer: Answer, budget: Budget) -> Verdict:
    """Whether `answer` allows something, and everything that it allows satisfies `formula`."""
    trace = answer if isinstance(answer, Trace) else Trace((), (conjunction(answer.literals),))
    circuit = Circuit()
    root = circuit.add(formula)
    signals = {step: circuit.add(step) for step in dict.fromkeys(trace.steps)}
    if any(find_cube(circuit, signal, budget) is None for signal in signals.values()):
        return Verdict(False)

    steps, loop_start = [signals[step] for step in trace.steps], len(trace.prefix)
    stated = _stated_literals(circuit, signals.values())
    if evaluate(circuit, root, [stated[step] for step in steps], loop_start, budget):
        return Verdict(True)
    violation = find_lasso(circuit, root ^ 1, budget, steps, loop_start)
    if violation is None:
        return Verdict(True)
    cubes = [completed(cube, formula.names) for cube in violation[0]]
    if isinstance(answer, Assignment):
        return Verdict(False, Assignment.of(cubes[0]))
    return Verdict(False, Trace.of_cubes(cubes, violation[1]))


def _stated_literals(circuit: Circuit, steps: Iterable[int]) -> dict[int, Cube]:
    """For each step, the literals among its conjuncts."""
    names = {signal: str(name) for name, signal in circuit.inputs.items()}
    cubes: dict[int, Cube] = {}
    for step in steps:
        cube: dict[str, bool] = {}
        conjuncts = [step]
        while conjuncts:
            signal = conjuncts.pop()
            kind, left, right = circuit.gates[signal >> 1]
            if kind == INPUT:
                cube[names[signal & ~1]] = not signal & 1
            elif kind == AND and not signal & 1:
                conjuncts += (left, right)
        cubes[step] = cube
    return cubes
