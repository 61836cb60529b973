from random import Random

from solvers import builtin
from solvers.answers import Trace
from solvers.budget import Budget
from solvers.formula import Logic
from solvers.pinning import pinned_for_checking, pinned_for_solving
from tests.oracles import random_assignment, random_formula, random_trace


def is_satisfiable(formula):
    return builtin.solve(formula, Logic.LTL, Budget()) is not None


def test_pinning_names_changes_no_verdict():
    rng, shrunk = Random(0), 0
    for _ in range(1500):
        formula = random_formula(rng, rng.randint(3, 16), names="abcde")
        assert is_satisfiable(pinned_for_solving(formula)) == is_satisfiable(formula)

        cubes = [dict(random_assignment(rng).literals) for _ in range(rng.randint(1, 2))]
        trace = rng.choice([Trace.of_cubes(cubes, rng.randrange(len(cubes))), random_trace(rng)])
        pinned = pinned_for_checking(formula, trace)
        verdicts = (builtin.check(each, trace, Budget()).correct for each in (formula, pinned))
        assert len(set(verdicts)) == 1
        shrunk += len(pinned.names) < len(formula.names)
    assert shrunk > 700
