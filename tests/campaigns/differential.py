"""The built-in solvers and checkers, compiled and not, against Spot and PySAT, over all operators.

    python -m tests.campaigns.differential [--cases 1000000] [--seed 0]

A case is a formula with a random answer. All must agree on whether the formula is satisfiable and
whether the answer is correct, and Spot or PySAT must accept each answer that we find.
"""

import argparse
import sys
from collections import Counter
from random import Random

from solvers import builtin
from solvers.backends import pysat_backend, spot_backend
from solvers.compiled import checking, results
from solvers.logic.formula import Logic, all_of
from solvers.support.budget import Budget
from solvers.syntax import infix
from tests.oracles import random_assignment, random_formula, random_trace
from tests.solvers.compiled.test_kernels import label, rows_of, rows_of_traces

AT_ONCE = 500
LOGICS = {
    Logic.LTL: (random_trace, spot_backend),
    Logic.PROP: (random_assignment, pysat_backend),
}


def disagreements(logic, rng, count, tally):
    random_answer, truth = LOGICS[logic]

    def conjunction():  # often unsatisfiable, as a single random formula seldom is
        sizes = [rng.randint(1, 7) for _ in range(rng.randint(1, 3))]
        return all_of([random_formula(rng, size, logic.operators, "abcd") for size in sizes])

    formulas = [conjunction() for _ in range(count)]
    answers = [random_answer(rng, "abcd") for _ in formulas]
    checked = [results.UNDECIDED] * count
    if logic.is_temporal:
        checked = checking.check_traces(rows_of(formulas), rows_of_traces(answers)).statuses
    cases = zip(formulas, answers, label(formulas, logic), checked, strict=True)
    for formula, answer, (status, compiled), check in cases:
        found = builtin.solve(formula, logic, Budget())
        is_sat = truth.is_satisfiable(formula) if found is None else True
        is_correct = truth.check(formula, answer).correct
        tally.update([(logic, "sat" if is_sat else "unsat"), (logic, f"correct: {is_correct}")])
        agreements = [
            is_sat == (found is not None),
            status == (results.SOLVED if is_sat else results.UNSATISFIABLE),
            all(truth.check(formula, x).correct for x in {found, compiled} if x is not None),
            is_correct == builtin.check(formula, answer, Budget()).correct,
            check == results.UNDECIDED or is_correct == (check == results.CORRECT),
        ]
        if not all(agreements):
            yield f"{infix.format_formula(formula)} with {answer}: {agreements}"


if __name__ == "__main__":
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--cases", type=int, default=1_000_000)
    flags.add_argument("--seed", type=int, default=0)
    given, tally, wrong = flags.parse_args(), Counter(), 0
    for turn, start in enumerate(range(0, given.cases, AT_ONCE)):
        rng, count = Random(f"{given.seed}/{turn}"), min(AT_ONCE, given.cases - start)
        for message in disagreements(list(LOGICS)[turn % 2], rng, count, tally):
            wrong += 1
            print(message, flush=True)
    print(*(f"{logic} {what}: {n:,}" for (logic, what), n in sorted(tally.items())), sep="\n")
    print(f"{given.cases:,} cases, {wrong} disagreements")
    sys.exit(bool(wrong))
