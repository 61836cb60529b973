"""Ground truth for propositional logic, by PySAT. Import this only inside a `Worker`.

The clauses are built from the formula itself, not from the built-in solver's circuit, so that
neither can hide a mistake of the other.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import count, takewhile

from pysat.solvers import Glucose4

from solvers.backends.worker import limit_time
from solvers.logic.answers import Assignment, Verdict
from solvers.logic.formula import Formula
from solvers.logic.operators import Op


def solve(formula: Formula) -> Assignment | None:
    """Return a partial assignment that satisfies the formula, or None if it is unsatisfiable.

    As in DeepLTL's data, a full model is shrunk to an unsatisfiable core of the negation.
    """
    root, clauses, variables = _tseitin(formula, sorted(formula.names))
    with Glucose4(bootstrap_with=clauses) as solver:
        if not solver.solve(assumptions=[root]):
            return None
        model = _values(solver, variables)
        refuted = not solver.solve(assumptions=[-root, *_literals(model, variables)])
        assert refuted, "a full assignment fixes the formula's value"
        core = {abs(literal) for literal in solver.get_core() or []}
    return Assignment.of({name: value for name, value in model.items() if variables[name] in core})


def solve_clauses(literals: bytes, clauses: int, variables: int, seconds: float) -> bytes | None:
    """Solve a large DIMACS file, and return a byte for each variable, or None if there is no model.

    The `seconds` start once the solver has the clauses, since until then it only reads the file.
    """
    next_clause = partial(takewhile, bool, iter(memoryview(literals).cast("i")))
    with Glucose4() as solver:
        for _ in range(clauses):
            solver.add_clause(next_clause())
        limit_time(seconds)
        if not solver.solve():
            return None
        return bytes(literal > 0 for literal in solver.get_model()).ljust(variables, b"\0")


def is_satisfiable(formula: Formula) -> bool:
    return count_models(formula, 1) > 0


def count_models(formula: Formula, limit: int) -> int:
    """Count the formula's models up to `limit`, blocking each one as it is found."""
    root, clauses, variables = _tseitin(formula, formula.names)
    models = 0
    with Glucose4(bootstrap_with=clauses) as solver:
        while models < limit and solver.solve(assumptions=[root]):
            models += 1
            found = _literals(_values(solver, variables), variables)
            solver.add_clause([-root, *(-literal for literal in found)])
    return models


def unsat_core(formula: Formula, selectors: Sequence[str]) -> list[int]:
    """Tell which selectors a proof needs, if the formula is unsatisfiable when all are true."""
    root, clauses, variables = _tseitin(formula, dict.fromkeys([*selectors, *formula.names]))
    assumed = [variables[name] for name in selectors]
    with Glucose4(bootstrap_with=[*clauses, [root]]) as solver:
        core = set(assumed if solver.solve(assumptions=assumed) else solver.get_core() or ())
    return [index for index, variable in enumerate(assumed) if variable in core]


def check(formula: Formula, assignment: Assignment) -> Verdict:
    """Look for a completion of the assignment that violates the formula."""
    root, clauses, variables = _tseitin(formula, dict.fromkeys(formula.names + assignment.names))
    with Glucose4(bootstrap_with=clauses) as solver:
        if solver.solve(assumptions=[-root, *_literals(dict(assignment.literals), variables)]):
            return Verdict(False, Assignment.of(_values(solver, variables)))
    return Verdict(True)


def _literals(values: dict[str, bool], variables: dict[str, int]) -> list[int]:
    return [variables[name] if value else -variables[name] for name, value in values.items()]


def _values(solver: Glucose4, variables: dict[str, int]) -> dict[str, bool]:
    model = set(solver.get_model())  # It may leave out variables that no clause uses.
    return {name: variable in model for name, variable in variables.items()}


def _tseitin(formula: Formula, names: Iterable[str]) -> tuple[int, list[list[int]], dict[str, int]]:
    """Encode a formula by the Tseitin transformation (Tseitin, 1968).

    Return a literal, clauses that make it equal to the formula, and each proposition's variable.
    """
    fresh = count(1)
    variables = {name: next(fresh) for name in names}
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

    gates: dict[Op, Callable[..., int]] = {
        Op.TRUE: lambda: true,
        Op.FALSE: lambda: -true,
        Op.NOT: lambda a: -a,
        Op.AND: both,
        Op.OR: lambda a, b: -both(-a, -b),
        Op.IMPLIES: lambda a, b: -both(a, -b),
        Op.XOR: differ,
        Op.EQUIV: lambda a, b: -differ(a, b),
    }
    root = formula.fold(variables.__getitem__, lambda op, *operands: gates[op](*operands))
    return root, clauses, variables
