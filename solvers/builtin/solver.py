"""The built-in solver: it finds some answer, counts models, or reads the literals of an answer."""

from itertools import product
from typing import NamedTuple

from solvers.builtin.semantics import FullCircuit
from solvers.builtin.tableau import conjuncts_of, find_cube, find_lasso
from solvers.logic.answers import Answer, Assignment, Cube, Trace
from solvers.logic.circuit import Circuit
from solvers.logic.formula import Formula, Logic
from solvers.logic.lassos import steps_of
from solvers.logic.operators import Op
from solvers.support.budget import Budget


def solve(formula: Formula, logic: Logic, budget: Budget) -> Answer | None:
    """Return some correct answer, or None if the formula is unsatisfiable."""
    if not logic.is_temporal:
        cube = satisfying_cube(formula, budget)
        return None if cube is None else Assignment.of(cube)
    circuit = Circuit()
    lasso = find_lasso(circuit, circuit.add(formula), budget)
    return None if lasso is None else Trace.of_cubes(*lasso)


def satisfying_cube(formula: Formula, budget: Budget) -> dict[str, bool] | None:
    """Return literals that make a propositional formula true, or None if none do."""
    circuit = Circuit()
    return find_cube(circuit, circuit.add(formula), budget)


class StepLiterals(NamedTuple):
    """The literals of each step of an answer. The two lists differ where a step has a choice."""

    stated: list[Cube]  # those among its conjuncts
    sufficient: list[Cube]  # some that make it true


def step_literals(answer: Answer, budget: Budget) -> StepLiterals | None:
    """Read the literals of an answer's steps, or give None if some step cannot be true."""
    found, known = StepLiterals([], []), dict[Formula, tuple[Cube, Cube]]()
    for step in steps_of(answer):
        if (cubes := known.get(step)) is None:  # A long trace has few distinct steps.
            budget.spend(0)
            if (cubes := _cubes_of_step(step, budget)) is None:
                return None
            known[step] = cubes
        found.stated.append(cubes[0])
        found.sufficient.append(cubes[1])
    return found


def cubes_of(answer: Answer, budget: Budget) -> list[Cube]:
    """List literals that make each step true. The list is empty if the answer allows nothing."""
    literals = step_literals(answer, budget)
    return literals.sufficient if literals else []


def _cubes_of_step(step: Formula, budget: Budget) -> tuple[Cube, Cube] | None:
    if (literals := literals_of(step)) is not None:
        return literals, literals
    circuit = Circuit()
    if (cube := find_cube(circuit, root := circuit.add(step), budget)) is None:
        return None
    parts = set(conjuncts_of(circuit, root))
    return {str(n): x in parts for n, x in circuit.inputs.items() if parts & {x, x ^ 1}}, cube


def literals_of(formula: Formula) -> dict[str, bool] | None:
    """Return the literals of a formula that only conjoins consistent literals, or else None."""
    literals, value = dict[str, bool](), True
    for node in formula.nodes:
        if node is Op.NOT:
            value = not value
        elif isinstance(node, str) and literals.setdefault(node, value) == value:
            value = True
        elif not (value and (node is Op.AND or node is Op.TRUE)):
            return None
    return literals


def count_models(formula: Formula, limit: int, budget: Budget) -> int:
    """Count the full assignments that satisfy a propositional formula, up to `limit`."""
    circuit, names = FullCircuit(), formula.names
    root = circuit.add(formula)
    models = 0
    for row in product((True, False), repeat=len(names)):
        budget.spend()
        models += bool(circuit.truth(root, [dict(zip(names, row, strict=True))], 0, budget))
        if models == limit:
            break
    return models
