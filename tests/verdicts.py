"""Verdicts on the text of a file, from the plain solver, without a command or a kernel."""

from ltlkit.solving.queries import QueryBuilder
from solvers import builtin
from solvers.logic.formula import Formula, Logic
from solvers.logic.operators import Op
from solvers.logic.theory import ArithmeticFormula
from solvers.specs.read import read_formulas
from solvers.support.budget import Budget
from solvers.syntax.infix import format_formula


def read(text, name="f.txt", **options):
    return read_formulas(text.split("\n"), str(name), **options)


def printed(file):
    """Each formula as we print it, or its error."""
    formulas = (problem.formula for problem in file.problems)
    return [format_formula(f) if isinstance(f, Formula) else str(f) for f in formulas]


def is_satisfiable(formula):
    return builtin.solve(formula, Logic.LTL, Budget()) is not None


def are_equivalent(one, other):
    return one == other or not is_satisfiable(Formula((Op.XOR, *one.nodes, *other.nodes)))


def verdicts(file):
    """`valid`, `sat` or `unsat` for each formula, or `opaque`, or its error."""
    queries = QueryBuilder(Logic.LTL)

    def verdict(holds, fails):
        if holds.message or holds.opaque or isinstance(holds.formula, ArithmeticFormula):
            return holds.message or "opaque"
        if not is_satisfiable(holds.formula):
            return "unsat"
        return "sat" if is_satisfiable(fails.formula) else "valid"

    return list(map(verdict, queries.each(file, False), queries.each(file, True)))


def hold_together(file):
    (record,) = QueryBuilder(Logic.LTL).together(file, False)
    return is_satisfiable(record.formula)
