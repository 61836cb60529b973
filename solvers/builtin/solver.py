"""The built-in solver: it finds some answer, or counts the models of a formula."""

from itertools import product

from solvers.builtin.tableau import find_cube, find_lasso
from solvers.builtin.three_valued import evaluate
from solvers.logic.answers import Answer, Assignment, Cube, Trace
from solvers.logic.circuit import Circuit
from solvers.logic.formula import Formula, Logic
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


def cubes_of(trace: Trace, budget: Budget, only_stated: bool = False) -> list[Cube] | None:
    """List, for each step, literals that make it true, or give None if some step has none.

    With `only_stated`, a step that is more than a conjunction of literals gets no literals.
    """
    cubes: dict[Formula, Cube] = {}
    for step in dict.fromkeys(trace.steps):  # A long trace has few distinct steps.
        if (cube := literals_of(step)) is None:
            cube = {} if only_stated else satisfying_cube(step, budget)
        if cube is None:
            return None
        cubes[step] = cube
    return [cubes[step] for step in trace.steps]


def count_models(formula: Formula, limit: int, budget: Budget) -> int:
    """Count the full assignments that satisfy a propositional formula, up to `limit`."""
    circuit, names = Circuit(), formula.names
    root = circuit.add(formula)
    models = 0
    for row in product((True, False), repeat=len(names)):
        budget.spend()
        models += bool(evaluate(circuit, root, [dict(zip(names, row, strict=True))], 0, budget))
        if models == limit:
            break
    return models
