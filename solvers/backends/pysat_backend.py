"""Ground truth for propositional logic, by PySAT. Import this only inside a `Worker`.

The clauses are built from the formula itself, not from the built-in solver's circuit, so that
neither can hide a mistake of the other.
"""

from itertools import count

from pysat.solvers import Glucose4

from solvers.logic.answers import Assignment, Verdict
from solvers.logic.formula import Formula
from solvers.logic.operators import Op


def solve(formula: Formula) -> Assignment | None:
    """A model shrunk to an unsat core of the negation, as in DeepLTL's data."""
    variables = {name: index for index, name in enumerate(sorted(formula.names), start=1)}
    root, clauses = _tseitin(formula, variables)
    with Glucose4(bootstrap_with=clauses) as solver:
        if not solver.solve(assumptions=[root]):
            return None
        model = _values(solver, variables)
        refuted = not solver.solve(assumptions=[-root, *_literals(model, variables)])
        assert refuted, "a full assignment fixes the formula's value"
        core = {abs(literal) for literal in solver.get_core() or []}
    return Assignment.of({name: value for name, value in model.items() if variables[name] in core})


def is_satisfiable(formula: Formula) -> bool:
    return count_models(formula, 1) > 0


def count_models(formula: Formula, limit: int) -> int:
    variables = {name: index for index, name in enumerate(formula.names, start=1)}
    root, clauses = _tseitin(formula, variables)
    models = 0
    with Glucose4(bootstrap_with=clauses) as solver:
        while models < limit and solver.solve(assumptions=[root]):
            models += 1
            found = _literals(_values(solver, variables), variables)
            solver.add_clause([-root, *(-literal for literal in found)])
    return models


def check(formula: Formula, assignment: Assignment) -> Verdict:
    names = dict.fromkeys(formula.names + assignment.names)
    variables = {name: index for index, name in enumerate(names, start=1)}
    root, clauses = _tseitin(formula, variables)
    with Glucose4(bootstrap_with=clauses) as solver:
        if solver.solve(assumptions=[-root, *_literals(dict(assignment.literals), variables)]):
            return Verdict(False, Assignment.of(_values(solver, variables)))
    return Verdict(True)


def _literals(values: dict[str, bool], variables: dict[str, int]) -> list[int]:
    return [variables[name] if value else -variables[name] for name, value in values.items()]


def _values(solver: Glucose4, variables: dict[str, int]) -> dict[str, bool]:
    model = set(solver.get_model())  # it may leave out variables that no clause uses
    return {name: variable in model for name, variable in variables.items()}


def _tseitin(formula: Formula, variables: dict[str, int]) -> tuple[int, list[list[int]]]:
    """A literal, and clauses that make it equal to the formula."""
    fresh = count(len(variables) + 1)
    true = next(fresh)
    clauses = [[true]]

    def both(a: int, b: int) -> int:
        out = next(fresh)
        clauses.extend([[-out, a], [-out, b], [out, -a, -b]])
        return out

    def differ(a: int, b: int) -> int:
        out = next(fresh)
        clauses.extend([[-out, a, b], [-out, -a, -b], [out, -a, b], [out, a, -b]])
        return out

    def encode(op: Op, a: int = 0, b: int = 0) -> int:
        match op:
            case Op.TRUE | Op.FALSE:
                return true if op == Op.TRUE else -true
            case Op.NOT:
                return -a
            case Op.AND:
                return both(a, b)
            case Op.OR:
                return -both(-a, -b)
            case Op.IMPLIES:
                return -both(a, -b)
            case Op.XOR:
                return differ(a, b)
            case Op.EQUIV:
                return -differ(a, b)
        raise ValueError(f"{op.name} is not propositional")

    return formula.fold(variables.__getitem__, encode), clauses
