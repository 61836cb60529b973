"""The SAT solver's cores narrow a long list of formulas down to the few that clash."""

from random import Random

import pytest

from solvers import builtin
from solvers.backends import lasso_backend, pysat_backend
from solvers.backends.lasso import transitions
from solvers.logic.formula import Logic, all_of
from solvers.logic.translation import translated
from solvers.portfolio import Portfolio
from solvers.support.budget import Budget
from solvers.syntax.infix import parse_formula
from solvers.unsat_core import _guarded, minimal_unsat_core
from tests.oracles import PROPOSITIONAL, random_formula

GRANTS = "G(req{0} -> F grant{0}) & G(grant{0} -> !grant{1}) & G F req{0}"


@pytest.mark.parametrize(
    ("logic", "pattern", "last"),
    [(Logic.LTL, GRANTS, "F G !grant500"), (Logic.PROP, "a{0} -> a{1} | b", "a500 & !a501 & !b")],
)
def test_a_clash_of_two_among_a_thousand_needs_no_large_search(monkeypatch, logic, pattern, last):
    formulas = [parse_formula(pattern.format(i, i + 1)) for i in range(1000)]
    sizes, decide = [], Portfolio.is_satisfiable
    monkeypatch.setattr(
        Portfolio, "is_satisfiable", lambda *given: sizes.append(given[1].size) or decide(*given)
    )
    with Portfolio(timeout=120) as portfolio:
        core = minimal_unsat_core([*formulas, parse_formula(last)], logic, portfolio)
    assert core == ([500, 1000], True) and max(sizes) < 100


def test_many_eventualities_are_fulfilled_in_a_few_steps():
    formula = all_of([parse_formula(GRANTS.format(i, i + 1)) for i in range(200)])
    search = lasso_backend.fair_cycle.search(lasso_backend.TransitionSystem(formula))
    has_ended, (steps, _) = lasso_backend._advance(search, 200)
    assert has_ended and len(steps) < 30


@pytest.mark.parametrize("logic", list(Logic))
def test_the_formulas_of_a_core_are_unsatisfiable(monkeypatch, logic):
    monkeypatch.setattr(transitions, "_MANY_EVENTUALITIES", 0)
    rng, selectors, sizes = Random(0), list("012345"), []
    backend, operators = (
        (lasso_backend, ()) if logic.is_temporal else (pysat_backend, [PROPOSITIONAL])
    )

    def as_ltl(formula):
        return translated(formula, logic.is_finite).formula

    for _ in range(200):
        formulas = [random_formula(rng, rng.randint(3, 7), *operators) for _ in selectors]
        if builtin.solve(all_of(formulas), logic, Budget()) is None:
            guarded = all_of(
                [_guarded(logic, *pair) for pair in zip(formulas, selectors, strict=True)]
            )
            core = backend.unsat_core(as_ltl(guarded), selectors)
            assert builtin.solve(all_of([formulas[i] for i in core]), logic, Budget()) is None
            sizes.append(len(core))
        else:
            assert backend.is_satisfiable(as_ltl(all_of(formulas)))
    assert len(sizes) > 30 and sum(sizes) < 3 * len(sizes)
