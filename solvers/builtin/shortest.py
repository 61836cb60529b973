"""Answers with the fewest steps and no needless literal.

Ties go by position in the formula, so a renamed formula gets the renamed answer.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from solvers.builtin.tableau import Cubes, find_cube, find_lasso
from solvers.builtin.three_valued import evaluate
from solvers.logic.answers import Answer, Assignment, Trace
from solvers.logic.circuit import AND, FALSE, INPUT, NEXT, TRUE, Circuit
from solvers.logic.formula import Formula, Logic
from solvers.support.budget import Budget, Undecided

# Up to here truth tables are cheap, and give the fewest literals rather than merely no spare one.
MAX_TABLE_NAMES = 10


def shortest_answer(formula: Formula, logic: Logic, budget: Budget) -> Answer | None:
    """The shortest answer, or None if the formula is unsatisfiable.

    If the budget runs out once an answer is in hand, that answer is returned: correct, but longer.
    """
    circuit = Circuit()
    for name in formula.names:
        circuit.input(name)
    root = circuit.add(formula)
    if logic == Logic.PROP and len(circuit.inputs) <= MAX_TABLE_NAMES:
        return _smallest_assignment(circuit, root)

    # Most formulas have a one-step model, which is cheaper to find than any other.
    lasso = _lasso_of_shape(circuit, root, 1, 0, budget)
    if lasso is None and logic == Logic.LTL:
        lasso = find_lasso(circuit, root, budget)
    if lasso is None:
        return None
    with suppress(Undecided):
        for length, loop_start in _shapes(up_to=len(lasso[0])):
            if shorter := _lasso_of_shape(circuit, root, length, loop_start, budget):
                lasso = shorter
                break
        _drop_needless_literals(circuit, root, *lasso, budget)
    return Trace.of_cubes(*lasso) if logic == Logic.LTL else Assignment.of(lasso[0][0])


def _shapes(up_to: int) -> Iterator[tuple[int, int]]:
    """Lengths from two upwards, and for each the shortest loop first."""
    for length in range(2, up_to + 1):
        for loop_start in reversed(range(length)):
            yield length, loop_start


def _lasso_of_shape(
    circuit: Circuit, root: int, length: int, loop_start: int, budget: Budget
) -> tuple[Cubes, int] | None:
    """Unroll the formula over one shape of lasso, and solve the propositional result."""
    flat = Circuit()
    labels = list(circuit.inputs)
    at = [[TRUE] * length, [FALSE] * length]  # per signal and step: its signal in `flat`
    for kind, left, right in circuit.gates[1:]:
        budget.spend(length)
        if kind == INPUT:
            values = [flat.input((step, labels[left])) for step in range(length)]
        elif kind == AND:
            values = list(map(flat.both, at[left], at[right]))
        elif kind == NEXT:
            values = [*at[left][1:], at[left][loop_start]]
        else:
            # Going round the loop once more lets its last steps see a goal in its first ones.
            values, later = [FALSE] * length, FALSE
            for step in reversed([*range(length), *range(loop_start, length - 1)]):
                later = flat.either(at[right][step], flat.both(at[left][step], later))
                values[step] = later
        at += (values, [value ^ 1 for value in values])

    model = find_cube(flat, at[root][0], budget)
    if model is None:
        return None
    cubes = [{n: model[s, n] for n in labels if (s, n) in model} for s in range(length)]
    if not evaluate(circuit, root, cubes, loop_start, budget):
        # Unrolling assumed that an open proposition repeats with the loop, so pin it down.
        cubes = [{name: cube.get(name, False) for name in labels} for cube in cubes]
    return cubes, loop_start


def _drop_needless_literals(
    circuit: Circuit, root: int, cubes: Cubes, loop_start: int, budget: Budget
) -> None:
    """Thin out `cubes` in place, last literal first. They are a correct answer at every moment."""
    for step in reversed(range(len(cubes))):
        for name in reversed(list(cubes[step])):
            budget.spend(len(circuit.gates))
            thinner = cubes.copy()
            thinner[step] = {other: value for other, value in cubes[step].items() if other != name}
            if _holds(circuit, root, thinner, loop_start, budget):
                cubes[step] = thinner[step]


def _holds(circuit: Circuit, root: int, cubes: Cubes, loop_start: int, budget: Budget) -> bool:
    value = evaluate(circuit, root, cubes, loop_start, budget)
    if value is not None:
        return value
    steps = []
    for cube in cubes:
        step = TRUE
        for name, is_true in cube.items():
            step = circuit.both(step, circuit.inputs[name] ^ (not is_true))
        steps.append(step)
    return find_lasso(circuit, root ^ 1, budget, steps, loop_start) is None


def _smallest_assignment(circuit: Circuit, root: int) -> Assignment | None:
    """Free as many propositions as possible, working on truth tables held in integers."""
    names = [str(label) for label in circuit.inputs]
    all_rows = (1 << (1 << len(names))) - 1
    # Row r gives name i the value true when bit i of r is 0, so that low rows prefer true.
    columns = [all_rows // ((1 << (1 << index)) + 1) for index in range(len(names))]
    tables = [all_rows, 0]
    for kind, left, right in circuit.gates[1:]:
        table = columns[left] if kind == INPUT else tables[left] & tables[right]
        tables += (table, all_rows ^ table)
    if not tables[root]:
        return None

    # Each entry: the freed names, and the rows that stay models whatever those are set to.
    level: list[tuple[tuple[int, ...], int]] = [((), tables[root])]
    while wider := [
        ((*freed, index), rows)
        for freed, table in level
        for index in reversed(range(freed[-1] if freed else len(names)))
        if (rows := table & table >> (1 << index) & columns[index])
    ]:
        level = wider
    freed, table = level[0]
    row = next(row for row in count() if table >> row & 1)
    return Assignment.of({n: not row >> i & 1 for i, n in enumerate(names) if i not in freed})
