"""A long answer is checked, and refuted, in a number of search steps that does not grow with it."""

from random import Random

import pytest

from solvers import builtin
from solvers.builtin import checker
from solvers.builtin.explain import explain
from solvers.logic.answers import Assignment, Trace
from solvers.logic.formula import Formula, conjunction
from solvers.logic.operators import Op
from solvers.support.budget import Budget
from solvers.syntax.infix import parse_formula, parse_trace
from tests.oracles import random_formula, random_trace


@pytest.mark.parametrize(
    ("formula", "length", "odd_step", "is_correct"),
    [
        ("G(a -> F b)", 100_000, "a", True),
        ("G(a -> b)", 100_000, "a & !b", False),
        ("G(a -> b)", 5000, "!b", False),
        ("G(a <-> b)", 5000, "1", False),
        ("G((c <-> d) & e -> b) & G(c | !c)", 5000, "a", False),
        ("G(b | (c <-> X c))", 5000, "a", False),  # No one value of `c` refutes it.
        ("G(a <-> b)", 5000, "a <-> b", True),
    ],
)
def test_one_odd_step_among_many_decides(formula, length, odd_step, is_correct):
    steps = [parse_formula("a & b")] * length
    steps[length - 7] = parse_formula(odd_step)
    formula = parse_formula(formula)
    verdict = builtin.check(formula, Trace(tuple(steps[:-1]), (steps[-1],)), Budget(100))
    assert verdict.correct == is_correct
    if not is_correct:
        assert explain(formula, verdict.counterexample, Budget(100)).step == length - 7


def test_steps_that_all_differ_need_no_search():
    steps = "; ".join(f"a & b{index}" for index in range(500))
    verdict = builtin.check(parse_formula("G a"), parse_trace(f"{steps}; cycle{{1}}"), Budget(0))
    assert not verdict.correct


def test_a_long_assignment_needs_no_search():
    values = [(f"x{index}", index != 5) for index in range(5000)]
    assert builtin.check(conjunction(values), Assignment(tuple(values)), Budget(0)).correct
    verdict = builtin.check(conjunction(values), Assignment(tuple(values[1:])), Budget(0))
    assert dict(verdict.counterexample.literals) == dict(values) | {"x0": False}


def test_filling_in_gives_the_verdicts_of_the_tableau_and_true_counterexamples(monkeypatch):
    rng, refuted = Random(0), 0
    for _ in range(300):
        formula = random_formula(rng, rng.randint(1, 10))
        trace = random_trace(rng, formula.names or ["a"])
        expected = builtin.check(formula, trace, Budget())
        with monkeypatch.context() as patch:
            patch.setattr(checker, "_LONG", 0)
            verdict = builtin.check(formula, trace, Budget())
        assert verdict.correct == expected.correct
        if (example := verdict.counterexample) and len(example.steps) == len(trace.steps):
            assert builtin.check(Formula((Op.NOT, *formula.nodes)), example, Budget()).correct
            for step, allowed in zip(example.steps, trace.steps, strict=True):
                implication = Formula((Op.IMPLIES, *step.nodes, *allowed.nodes))
                assert builtin.check(implication, Assignment(()), Budget()).correct
            refuted += 1
    assert refuted > 50
