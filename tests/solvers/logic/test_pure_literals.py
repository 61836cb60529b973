from random import Random

from solvers import builtin
from solvers.logic.answers import Trace
from solvers.logic.formula import Logic
from solvers.logic.pure_literals import reduced_for_checking, reduced_for_solving
from solvers.support.budget import Budget
from tests.oracles import random_assignment, random_formula, random_trace


def is_satisfiable(formula):
    return builtin.solve(formula, Logic.LTL, Budget()) is not None


def test_pinning_names_changes_no_verdict():
    rng, shrunk = Random(0), 0
    for _ in range(1500):
        formula = random_formula(rng, rng.randint(3, 16), names="abcde")
        assert is_satisfiable(reduced_for_solving(formula)) == is_satisfiable(formula)

        cubes = [dict(random_assignment(rng).literals) for _ in range(rng.randint(1, 2))]
        trace = rng.choice([Trace.of_cubes(cubes, rng.randrange(len(cubes))), random_trace(rng)])
        pinned = reduced_for_checking(formula, trace)
        verdicts = (builtin.check(each, trace, Budget()).correct for each in (formula, pinned))
        assert len(set(verdicts)) == 1
        shrunk += len(pinned.names) < len(formula.names)
    assert shrunk > 700
