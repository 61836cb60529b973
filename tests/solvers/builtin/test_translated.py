"""Finite traces and past operators, against the textbook evaluator."""

from collections import Counter
from itertools import product
from random import Random

import pytest

from solvers import builtin
from solvers.builtin.explain import explain
from solvers.builtin.semantics import truth
from solvers.compiled import checking, results
from solvers.logic.answers import Trace
from solvers.logic.formula import Logic, all_of
from solvers.logic.operators import Op
from solvers.portfolio import Checker, Portfolio
from solvers.support.budget import Budget
from solvers.syntax import infix
from solvers.syntax.dialects import FINITE
from solvers.unsat_core import minimal_unsat_core
from tests.oracles import (
    FUTURE,
    has_model_of_length,
    holds,
    literals,
    random_formula,
    random_trace,
    refutes,
    valuations,
)
from tests.solvers.compiled.test_kernels import label, rows_of, rows_of_traces, thinner

LOGICS = [Logic.LTL, Logic.LTLF]


def conjunctions(seed, count, operators=tuple(Op)):
    rng = Random(seed)
    return [all_of([random_formula(rng, 6, operators, "ab") for _ in "12"]) for _ in range(count)]


def words_of(trace):
    """List the words that a trace allows, of those that repeat with its loop."""
    rows = valuations("ab")
    return list(product(*([row for row in rows if holds(step, [row])] for step in trace.steps)))


@pytest.mark.parametrize("logic", LOGICS)
def test_direct_evaluation_is_the_textbook_one(logic):
    rng, seen = Random(0), Counter()
    for formula in conjunctions(1, 1500):
        word = [rng.choice(valuations("ab")) for _ in range(rng.randint(1, 5))]
        start = len(word) if logic.is_finite else rng.randrange(len(word))
        assert truth(formula, word, start, Budget()) is holds(formula, word, start)
        seen[holds(formula, word, start)] += 1
    assert min(seen[True], seen[False]) > 200


@pytest.mark.parametrize("logic", LOGICS)
def test_answers_hold_and_unsatisfiable_formulas_have_no_short_model(logic):
    seen = Counter()
    with Portfolio(Checker.BUILTIN) as portfolio:
        for formula in conjunctions(2, 250):
            answer = portfolio.solve(formula, logic).answer
            if answer is None:
                assert not any(has_model_of_length(formula, n, logic.is_finite) for n in (1, 2, 3))
            else:
                assert answer.is_finite == logic.is_finite and set(answer.names) <= {"a", "b"}
                words = words_of(answer)[:50]
                assert words and all(holds(formula, word, len(answer.prefix)) for word in words)
            seen[answer is None] += 1
    assert min(seen[True], seen[False]) > 40


@pytest.mark.parametrize("logic", LOGICS)
def test_the_checker_accepts_a_trace_only_if_all_that_it_allows_holds(logic):
    rng, seen = Random(3), Counter()
    for formula in conjunctions(4, 500):
        trace = random_trace(rng, "ab", logic.is_finite)
        verdict, words = builtin.check(formula, trace, Budget()), words_of(trace)
        if verdict.correct:
            assert words and all(holds(formula, word, len(trace.prefix)) for word in words[:50])
        elif words:
            assert refutes(verdict.counterexample, formula, trace)
        seen[verdict.correct] += 1
    assert seen[True] > 20 and seen[False] > 200


def test_compiled_labels_are_shortest_and_have_no_needless_literal():
    formulas, lengths = conjunctions(5, 600, FUTURE), Counter()
    for formula, (status, trace) in zip(formulas, label(formulas, Logic.LTLF), strict=True):
        is_satisfiable = builtin.solve(formula, Logic.LTLF, Budget()) is not None
        assert status == (results.SOLVED if is_satisfiable else results.UNSATISFIABLE)
        if trace:
            assert builtin.check(formula, trace, Budget()).correct
            assert not any(
                has_model_of_length(formula, n, True) for n in range(1, len(trace.steps))
            )
            assert not any(builtin.check(formula, x, Budget()).correct for x in thinner(trace))
        lengths[trace and len(trace.steps)] += 1
    assert lengths[None] > 50 and lengths[2] > 30 and lengths[3] > 0


def test_the_compiled_checker_agrees_on_finite_traces():
    rng, formulas = Random(6), conjunctions(7, 600, FUTURE)
    traces = [random_trace(rng, "ab", is_finite=True) for _ in formulas]
    statuses = checking.check_traces(rows_of(formulas), rows_of_traces(traces))
    expected = [
        builtin.check(*pair, Budget()).correct for pair in zip(formulas, traces, strict=True)
    ]
    assert (statuses == results.CORRECT).tolist() == expected and sum(expected) > 20


def test_spot_agrees_on_finite_traces(needs_spot, ground_truth):
    rng = Random(8)
    for formula in conjunctions(9, 60, FUTURE):
        answer, trace = (
            ground_truth.solve(formula, Logic.LTLF).answer,
            random_trace(rng, "ab", True),
        )
        assert (answer is None) == (builtin.solve(formula, Logic.LTLF, Budget()) is None)
        assert answer is None or builtin.check(formula, answer, Budget()).correct
        ours = builtin.check(formula, trace, Budget())
        assert ground_truth.check(formula, trace).correct == ours.correct


def test_names_like_those_of_the_translation_stay_apart():
    formula = infix.parse_formula("G !aux_alive & G aux_1 & G !aux__alive & X Y a")
    answer = builtin.solve(formula, Logic.LTLF, Budget())
    assert set(answer.names) == set(formula.names)
    assert holds(
        formula, [{"a": False} | literals(step) for step in answer.steps], len(answer.steps)
    )


def test_an_explanation_follows_the_past():
    formula = infix.parse_formula("G(H !fault & Z ready)")
    trace = Trace.of_cubes([{"fault": False, "ready": x} for x in (True, False, True)], 3)
    assert explain(formula, trace, Budget()) == (infix.parse_formula("ready"), 1, False)


def test_a_clash_over_the_length_of_a_trace_keeps_the_formula_that_asks_for_a_second_step():
    texts = [*(f"F p{index}" for index in range(13)), "X a", "last"]
    formulas = [infix.parse_formula(text, FINITE) for text in texts]
    with Portfolio() as portfolio:
        assert minimal_unsat_core(formulas, Logic.LTLF, portfolio) == ([13, 14], True)
