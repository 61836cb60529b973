"""The built-in solvers and checkers, compiled and not, against Spot and PySAT, over all operators.

    python -m tests.campaigns.differential [--cases 1000000] [--seed 0]

A case is a formula with a random answer. All must agree on whether the formula is satisfiable and
whether the answer is correct, and Spot or PySAT must accept each answer that we find.

    python -m tests.campaigns.differential --extended [--cases 200000]

This takes finite traces and past operators in their place. The textbook evaluator judges there too,
since Spot has no past operators and gets our own translation of them.
"""

import argparse
import sys
from collections import Counter
from random import Random

from solvers import builtin
from solvers.backends import pysat_backend, spot_backend
from solvers.builtin import semantics
from solvers.builtin.translated import verdict_by_search
from solvers.compiled import checking, results
from solvers.logic.formula import Logic, all_of, negation
from solvers.logic.operators import Op
from solvers.logic.translation import Translation, translated
from solvers.support.budget import Budget
from solvers.syntax import infix
from tests.oracles import (
    FUTURE,
    holds,
    literals,
    random_assignment,
    random_formula,
    random_trace,
    refutes,
    valuations,
)
from tests.solvers.compiled.test_kernels import label, rows_of, rows_of_traces

AT_ONCE = 500
LOGICS = {
    Logic.LTL: (random_trace, spot_backend),
    Logic.PROP: (random_assignment, pysat_backend),
}
EXTENDED = [
    (Logic.LTLF, False),
    (Logic.LTL, True),
    (Logic.LTLF, True),
]  # with past operators or not


def disagreements(logic, rng, count, tally):
    random_answer, truth = LOGICS[logic]

    def conjunction():  # often unsatisfiable, as a single random formula seldom is
        sizes = [rng.randint(1, 7) for _ in range(rng.randint(1, 3))]
        return all_of([random_formula(rng, size, logic.operators, "abcd") for size in sizes])

    formulas = [conjunction() for _ in range(count)]
    answers = [random_answer(rng, "abcd") for _ in formulas]
    checked = [results.UNDECIDED] * count
    if logic.is_temporal:
        checked = checking.check_traces(rows_of(formulas), rows_of_traces(answers))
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


def extended_disagreements(logic, has_past, rng, count, tally):
    operators, is_finite = tuple(Op) if has_past else FUTURE, logic.is_finite
    sizes = ([rng.randint(1, 7) for _ in range(rng.randint(1, 3))] for _ in range(count))
    formulas = [all_of([random_formula(rng, size, operators) for size in x]) for x in sizes]
    traces = [random_trace(rng, is_finite=is_finite) for _ in formulas]
    labels = checks = [None] * count
    if not has_past:
        labels = label(formulas, logic)
        checks = checking.check_traces(rows_of(formulas), rows_of_traces(traces))
    for formula, trace, labelled, status in zip(formulas, traces, labels, checks, strict=True):
        found, verdict = (
            builtin.solve(formula, logic, Budget()),
            builtin.check(formula, trace, Budget()),
        )
        word = [rng.choice(valuations("abc")) for _ in trace.steps]
        on_word = holds(formula, word, len(trace.prefix))
        tally.update([(logic, "sat" if found else "unsat"), (logic, f"correct: {verdict.correct}")])
        agreements = [
            (found is not None) == (spot_model(formula, is_finite) is not None),
            found is not None or not on_word,
            found is None or (found.is_finite == is_finite and set(found.names) <= set("abc")),
            found is None or holds(formula, filled(found, rng), len(found.prefix)),
            semantics.truth(formula, word, len(trace.prefix), Budget()) == on_word,
            verdict.correct == spot_accepts(formula, trace),
            verdict.counterexample is None or refutes(verdict.counterexample, formula, trace),
        ]
        if labelled:
            agreements += [
                labelled[0] == (results.SOLVED if found else results.UNSATISFIABLE),
                not found
                or (
                    len(labelled[1].steps) <= len(found.steps)
                    and spot_accepts(formula, labelled[1])
                ),
                verdict.correct == (status == results.CORRECT),
            ]
        if not all(agreements):
            yield f"{infix.format_formula(formula)} in {logic} with {trace}: {agreements}"


def filled(trace, rng):
    return [rng.choice(valuations("abc")) | literals(step) for step in trace.steps]


def for_spot(formula, is_finite):
    if formula.has_past or not is_finite:
        return translated(formula, is_finite)
    return Translation(spot_backend.from_finite(formula, "alive"), "alive")


def spot_model(formula, is_finite):
    return spot_backend.solve_quickly(for_spot(formula, is_finite).formula)


def spot_accepts(formula, trace):
    violation = for_spot(negation(formula), trace.is_finite)
    return verdict_by_search(formula, trace, violation, spot_backend.check, Budget()).correct


if __name__ == "__main__":
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--cases", type=int, default=1_000_000)
    flags.add_argument("--seed", type=int, default=0)
    flags.add_argument("--extended", action="store_true")
    given, tally, wrong = flags.parse_args(), Counter(), 0
    for turn, start in enumerate(range(0, given.cases, AT_ONCE)):
        rng, count = Random(f"{given.seed}/{turn}"), min(AT_ONCE, given.cases - start)
        found = disagreements(list(LOGICS)[turn % 2], rng, count, tally)
        if given.extended:
            found = extended_disagreements(*EXTENDED[turn % 3], rng, count, tally)
        for message in found:
            wrong += 1
            print(message, flush=True)
    print(*(f"{logic} {what}: {n:,}" for (logic, what), n in sorted(tally.items())), sep="\n")
    print(f"{given.cases:,} cases, {wrong} disagreements")
    sys.exit(bool(wrong))
