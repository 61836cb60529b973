"""Finding answers with the fewest steps and no needless literal.

The fewest steps come from bounded model checking (Biere, Cimatti, Clarke and Zhu, TACAS 1999): each
length is tried in turn, with the shortest loop first. Ties go by position in the formula, so a
renamed formula gets the renamed answer.
"""

from contextlib import suppress
from functools import partial
from itertools import count

from solvers.builtin.semantics import FullCircuit
from solvers.builtin.tableau import Cubes, find_cube, find_lasso
from solvers.logic.answers import Answer, Assignment, Trace
from solvers.logic.circuit import AND, FALSE, INPUT, NEXT, TRUE, Circuit
from solvers.logic.formula import Formula, Logic, conjunction
from solvers.logic.lassos import drop_needless_literals
from solvers.support.budget import Budget, Undecided

# Up to here truth tables are cheap, and give the fewest literals rather than merely no spare one.
MAX_TABLE_NAMES = 10


def shortest_answer(formula: Formula, logic: Logic, budget: Budget) -> Answer | None:
    """Return the shortest answer, or None if the formula is unsatisfiable.

    If the budget runs out once an answer is in hand, that answer is returned: correct, but longer.
    """
    circuit = FullCircuit()
    for name in formula.names:
        circuit.input(name)
    root = circuit.add(formula)
    if not logic.is_temporal and len(circuit.inputs) <= MAX_TABLE_NAMES:
        return _smallest_assignment(circuit, root)

    # Most formulas have a one-step model, which is cheaper to find than any other.
    lasso = _bounded_lasso(circuit, root, 1, 0, budget)
    if lasso is None and logic.is_temporal:
        lasso = find_lasso(circuit, root, budget)
    if lasso is None:
        return None
    with suppress(Undecided):
        shapes = ((n, start) for n in range(2, len(lasso[0]) + 1) for start in reversed(range(n)))
        for length, loop_start in shapes:
            if shorter := _bounded_lasso(circuit, root, length, loop_start, budget):
                lasso = shorter
                break
        drop_needless_literals(lasso[0], partial(_is_correct, circuit, root, lasso[1], budget))
    return Trace.of_cubes(*lasso) if logic.is_temporal else Assignment.of(lasso[0][0])


def _bounded_lasso(
    circuit: FullCircuit, root: int, length: int, loop_start: int, budget: Budget
) -> tuple[Cubes, int] | None:
    """Unroll the formula over a lasso of this length and loop, and solve the result."""
    unrolled = Circuit()
    labels = list(circuit.inputs)
    at = [[TRUE] * length, [FALSE] * length]  # per signal and step: its signal in `unrolled`
    for kind, left, right in circuit.gates[1:]:
        budget.spend(length)
        if kind == INPUT:
            values = [unrolled.input((step, labels[left])) for step in range(length)]
        elif kind == AND:
            values = list(map(unrolled.both, at[left], at[right]))
        elif kind == NEXT:
            values = [*at[left][1:], at[left][loop_start]]
        else:
            # Going round the loop once more lets its last steps see a goal in its first ones.
            values, later = [FALSE] * length, FALSE
            for step in reversed([*range(length), *range(loop_start, length - 1)]):
                later = unrolled.either(at[right][step], unrolled.both(at[left][step], later))
                values[step] = later
        at += (values, [value ^ 1 for value in values])

    model = find_cube(unrolled, at[root][0], budget)
    if model is None:
        return None
    cubes: Cubes = [{n: model[s, n] for n in labels if (s, n) in model} for s in range(length)]
    if not circuit.truth(root, cubes, loop_start, budget):
        # Unrolling assumed that an open proposition repeats with the loop, so give it a value.
        cubes = [{name: cube.get(name, False) for name in labels} for cube in cubes]
    return cubes, loop_start


def _is_correct(
    circuit: FullCircuit, root: int, loop_start: int, budget: Budget, cubes: Cubes
) -> bool:
    budget.spend(len(circuit.gates))
    if (holds := circuit.truth(root, cubes, loop_start, budget)) is not None:
        return holds
    steps = [circuit.add(conjunction(cube.items())) for cube in cubes]
    return find_lasso(circuit, root ^ 1, budget, steps, loop_start) is None


def _smallest_assignment(circuit: Circuit, root: int) -> Assignment | None:
    """Find a prime implicant with the fewest literals, using truth tables held in integers."""
    names = [str(label) for label in circuit.inputs]
    all_rows = (1 << (1 << len(names))) - 1
    # Row r gives proposition i the value true when bit i of r is 0, so that low rows prefer true.
    columns = [all_rows // ((1 << (1 << index)) + 1) for index in range(len(names))]
    tables = [all_rows, 0]
    for kind, left, right in circuit.gates[1:]:
        table = columns[left] if kind == INPUT else tables[left] & tables[right]
        tables += (table, all_rows ^ table)
    if not tables[root]:
        return None

    # Each entry has the freed propositions, and the rows that are models whatever their values.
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
