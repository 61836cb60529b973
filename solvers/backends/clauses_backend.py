"""Solving a large DIMACS file with PySAT. Import this only inside a `Worker`."""

from functools import partial
from itertools import takewhile

from pysat.solvers import Glucose4

from solvers.backends.worker import limit_time


def solve(literals: bytes, clauses: int, variables: int, seconds: float) -> bytes | None:
    """Return a byte with the value of each variable, or None if the clauses are unsatisfiable.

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
