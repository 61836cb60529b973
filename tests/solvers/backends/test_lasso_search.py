from random import Random

import pytest

from solvers import builtin
from solvers.backends import lasso_backend
from solvers.backends.lasso import bmc, fair_cycle, transitions
from solvers.backends.lasso.encoding import TransitionSystem
from solvers.logic.answers import Trace
from solvers.logic.formula import Logic, all_of
from solvers.logic.translation import translated
from solvers.support.budget import Budget
from solvers.syntax.infix import parse_formula
from tests.oracles import holds, random_formula, random_trace, refutes

SHAPES = ["p", "p", "G p", "G p", "G F p", "F G p", "F p", "X p", "G(p -> X F q)", "F G p | G F q"]


def specification(rng):
    """Several requirements at once: about half of these clash, and many need a real loop."""
    parts = []
    for _ in range(rng.randint(2, 4)):
        operands = {name: random_formula(rng, rng.randint(1, 5)).nodes for name in "pq"}
        shape = parse_formula(rng.choice(SHAPES))
        parts.append(type(shape)(tuple(n for s in shape.nodes for n in operands.get(s, [s]))))
    return all_of(parts)


def finished(search, turns=100_000):
    for _ in range(turns):
        try:
            next(search)
        except StopIteration as stop:
            return stop.value
    raise AssertionError("the search did not end")


def is_model(formula, system, lasso):
    word = [{n: v > 0 for n, v in zip(system.names, step, strict=True)} for step in lasso[0]]
    return holds(formula, word, lasso[1])


def counter(bits):
    """Its only model counts through all values."""
    rules = [f"!b{i}" for i in range(bits)]
    for i in range(bits):
        carry = " & ".join(["1", *(f"b{j}" for j in range(i))])
        rules.append(f"G(X b{i} <-> (b{i} xor ({carry})))")
    return " & ".join(rules)


@pytest.mark.parametrize("spent_variables", [500, 1])
def test_both_searches_agree_with_the_tableau(monkeypatch, spent_variables):
    monkeypatch.setattr(transitions, "_SPENT_VARIABLES", spent_variables)
    rng, satisfiable = Random(spent_variables), 0
    for _ in range(600):
        formula = specification(rng)
        system = TransitionSystem(formula)
        cycle = finished(fair_cycle.search(system))
        assert (cycle is None) == (builtin.solve(formula, Logic.LTL, Budget()) is None)
        if cycle:
            satisfiable += 1
            assert is_model(formula, system, cycle)
            assert is_model(formula, system, finished(bmc.search(system)))
    assert 150 < satisfiable < 450


def test_the_bounded_search_gives_up_without_a_verdict(monkeypatch):
    monkeypatch.setattr(bmc, "_MAX_CLAUSES", 200)
    assert finished(bmc.search(TransitionSystem(parse_formula("G F a & F G !a")))) is None
    assert len(lasso_backend.solve(parse_formula(counter(5))).loop) == 32


def test_a_distant_eventuality_is_fulfilled_or_shown_impossible():
    top = "b0 & b1 & b2 & b3 & b4"
    formula = parse_formula(f"{counter(5)} & G F({top})")
    system = TransitionSystem(formula)
    assert is_model(formula, system, finished(fair_cycle.search(system)))
    assert not lasso_backend.is_satisfiable(parse_formula(f"{counter(5)} & F({top} & X b3)"))


def test_formulas_whose_automata_are_huge_are_decided():
    arbiter = [f"G(r{i} -> F g{i}) & G F r{i}" for i in range(30)]
    arbiter += [f"G !(g{i} & g{j})" for i in range(30) for j in range(i)]
    formula = parse_formula(" & ".join(arbiter))
    trace = lasso_backend.solve(formula)
    assert len(trace.loop) >= 30 and builtin.check(formula, trace, Budget()).correct
    assert lasso_backend.solve(all_of([formula, parse_formula("G(g3 -> X G !g7)")])) is None


def test_its_check_agrees_with_the_built_in_one():
    rng, wrong = Random(2), 0
    for _ in range(400):
        formula, trace = random_formula(rng, rng.randint(1, 9)), random_trace(rng)
        verdict = lasso_backend.check(formula, trace)
        assert verdict.correct == builtin.check(formula, trace, Budget()).correct
        if isinstance(verdict.counterexample, Trace):
            wrong += 1
            assert refutes(verdict.counterexample, formula, trace)
    assert 50 < wrong < 350


def test_a_chain_on_a_finite_trace_is_followed_without_needless_obligations():
    rules = ["t0", *(f"G(t{i} -> X(!t{i} U t{i + 1}))" for i in range(40))]
    rules += [f"G !(t{i} & t{j})" for i in range(41) for j in range(i)]
    formula = translated(parse_formula(" & ".join(rules)), is_finite=True).formula
    system = TransitionSystem(formula)
    lasso = finished(fair_cycle.search(system))
    assert len(lasso[0]) <= 2 * 41 + 2 and is_model(formula, system, lasso)
