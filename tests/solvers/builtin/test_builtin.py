from collections import Counter
from random import Random

import pytest

from solvers import builtin
from solvers.builtin.shortest import shortest_answer
from solvers.logic.answers import Assignment, Trace, Verdict
from solvers.logic.formula import Formula, Logic
from solvers.logic.operators import OPERATORS, Op
from solvers.support.budget import Budget, Undecided
from solvers.syntax import infix
from solvers.syntax.rewriting import with_operators
from tests import oracles
from tests.oracles import FUTURE, PROPOSITIONAL, random_assignment, random_formula, random_trace


def is_correct(formula, answer):
    return builtin.check(formula, answer, Budget()).correct


def constrained_formula(rng, names="abc"):
    """A conjunction, which needs a long model or has none far more often than a plain draw."""
    parts = [random_formula(rng, rng.randint(2, 8), names=names).nodes for _ in range(3)]
    return Formula(sum(parts, (Op.AND, Op.AND)))


@pytest.mark.parametrize(
    ("formula", "trace", "correct"),
    [
        ("a U b", "a; b; cycle{1}", True),
        ("a U b", "1; b; cycle{1}", False),
        ("(a & b) | (a & !b)", "a; cycle{1}", True),  # three-valued evaluation cannot tell
        ("G(a <-> X a)", "cycle{1}", False),  # an open name may change on each pass
        ("GF a | GF b", "cycle{a | b}", True),
        ("G a | G b", "cycle{a | b}", False),
        ("a", "a & other; cycle{1}", True),
    ],
)
def test_every_allowed_sequence_must_satisfy_the_formula(formula, trace, correct):
    assert is_correct(infix.parse_formula(formula), infix.parse_trace(trace)) == correct


def test_a_trace_that_allows_nothing_is_wrong():
    empty = infix.parse_trace("1; cycle{a & !a}")
    assert builtin.check(infix.parse_formula("1"), empty, Budget()) == Verdict(False)


def test_propositional_answers_agree_with_brute_force_and_pysat(ground_truth):
    rng, seen = Random(0), Counter()
    for _ in range(600):
        formula = random_formula(rng, rng.randint(1, 16), PROPOSITIONAL)
        assignment = random_assignment(rng)
        expected = oracles.every_completion_satisfies(formula, assignment)
        for verdict in (
            builtin.check(formula, assignment, Budget()),
            ground_truth.check(formula, assignment),
        ):
            assert verdict.correct == expected
            if not expected:
                values = dict(verdict.counterexample.literals)
                assert not oracles.holds(formula, [values])
                assert all(values[name] == value for name, value in assignment.literals)

        satisfiable = oracles.has_model_of_length(formula, 1)
        for answer in (
            builtin.solve(formula, Logic.PROP, Budget()),
            shortest_answer(formula, Logic.PROP, Budget()),
            ground_truth.solve(formula, Logic.PROP).answer,
        ):
            assert (answer is not None) == satisfiable
            assert answer is None or oracles.every_completion_satisfies(formula, answer)
        seen[expected, satisfiable] += 1
    assert min(seen[True, True], seen[False, True], seen[False, False]) > 30


def test_ltl_checks_agree_with_brute_force():
    rng, seen = Random(1), Counter()
    for _ in range(800):
        formula, trace = random_formula(rng, rng.randint(1, 14)), random_trace(rng)
        verdict = builtin.check(formula, trace, Budget())
        rows = oracles.valuations("abc")
        allowed = [[row for row in rows if oracles.holds(step, [row])] for step in trace.steps]
        if verdict.correct:
            twice_round = allowed + allowed[len(trace.prefix) :]
            for _ in range(10):
                assert oracles.holds(formula, list(map(rng.choice, twice_round)), len(trace.prefix))
        elif verdict.counterexample:
            assert oracles.refutes(verdict.counterexample, formula, trace)
        else:
            assert not all(allowed)
        seen[verdict.correct, verdict.counterexample is None] += 1
    assert len(seen) == 3 and min(seen.values()) > 30


def test_ltl_checks_and_verdicts_agree_with_spot(needs_spot, ground_truth):
    rng, seen = Random(2), Counter()
    for _ in range(700):
        formula = rng.choice([constrained_formula(rng), random_formula(rng, rng.randint(1, 20))])
        trace = random_trace(rng)
        verdict = ground_truth.check(formula, trace)
        assert is_correct(formula, trace) == verdict.correct
        assert not verdict.counterexample or oracles.refutes(verdict.counterexample, formula, trace)

        theirs = ground_truth.solve(formula, Logic.LTL).answer
        assert theirs is None or is_correct(formula, theirs)
        for solve in (builtin.solve, shortest_answer):
            ours = solve(formula, Logic.LTL, Budget())
            assert (ours is None) == (theirs is None)
            assert ours is None or ground_truth.check(formula, ours).correct
        seen[verdict.correct, theirs is None] += 1
    assert len(seen) == 3 and min(seen.values()) > 30


def test_shortest_traces_have_the_fewest_steps_and_no_spare_literal():
    rng, lengths = Random(3), Counter()
    for _ in range(500):
        formula = constrained_formula(rng, "ab")
        trace = shortest_answer(formula, Logic.LTL, Budget())
        length = len(trace.steps) if trace else 3
        assert not any(oracles.has_model_of_length(formula, n) for n in range(1, length))
        if trace:
            lengths[length] += 1
            assert is_correct(formula, trace)
            cubes = [oracles.literals(step) for step in trace.steps]
            for cube in cubes:
                for name in list(cube):
                    value = cube.pop(name)
                    assert not is_correct(formula, Trace.of_cubes(cubes, len(trace.prefix)))
                    cube[name] = value
    assert lengths[2] > 10 and lengths[3]


@pytest.mark.parametrize("names", ["abcde", "abcdefghijklmnop"])
def test_shortest_assignments_have_no_spare_literal(names):
    rng = Random(4)
    for _ in range(60):
        formula = random_formula(rng, 4 * len(names), PROPOSITIONAL, names)
        if answer := shortest_answer(formula, Logic.PROP, Budget()):
            assert is_correct(formula, answer)
            for spare in answer.literals:
                rest = Assignment(tuple(each for each in answer.literals if each != spare))
                assert not is_correct(formula, rest)


@pytest.mark.parametrize(("logic", "operators"), [(Logic.LTL, FUTURE), (Logic.PROP, PROPOSITIONAL)])
def test_a_renamed_formula_gets_the_renamed_answer(logic, operators):
    rng, renaming = Random(5), {"a": "c", "b": "zebra", "c": "a"}
    for _ in range(200):
        formula = random_formula(rng, 15, operators)
        if answer := shortest_answer(formula, logic, Budget()):
            renamed = shortest_answer(formula.renamed(renaming), logic, Budget())
            assert renamed == answer.renamed(renaming)


def test_deep_formulas_are_solved_and_checked():
    formula = infix.parse_formula("X" * 3000 + "a & !a")
    trace = builtin.solve(formula, Logic.LTL, Budget())
    assert is_correct(formula, trace)
    assert not is_correct(formula, infix.parse_trace("!a; cycle{1}"))


def test_a_spent_budget_gives_no_verdict():
    with pytest.raises(Undecided):
        builtin.solve(infix.parse_formula("GF(a & b) & FG !a"), Logic.LTL, Budget(steps=3))


@pytest.mark.parametrize("spellings", ["! X U &", "! | X R F", "! & | <-> X U G"])
def test_rewriting_keeps_the_meaning_and_uses_only_the_given_operators(spellings):
    rng, operators = Random(6), {OPERATORS[text] for text in spellings.split()}
    for _ in range(200):
        formula = random_formula(rng, rng.randint(2, 9))
        rewritten = with_operators(formula, operators, 1000)
        word = rng.choices(oracles.valuations("abc"), k=3)
        assert oracles.holds(rewritten, word, 1) == oracles.holds(formula, word, 1)
        if Op.UNTIL in operators:
            assert set(rewritten.nodes) <= {*operators, Op.TRUE, Op.FALSE, *"abc"}
    assert (
        with_operators(infix.parse_formula(" W ".join("a" * 40)), {Op.NOT, Op.AND, Op.UNTIL}, 1000)
        is None
    )
