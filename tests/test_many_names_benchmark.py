import shutil
from importlib import import_module

import pytest

from solvers.logic.formula import Logic
from solvers.syntax.infix import parse_formula
from tests.conftest import ROOT


@pytest.fixture
def sets(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return import_module("many_names")


@pytest.mark.parametrize(
    ("name", "fewest", "most"),
    [
        ("prop-literals", 11, 100),
        ("prop-woven-5", 5, 5),
        ("prop-woven-50", 50, 50),
        ("prop-random-100", 100, 100),
        ("ltl-woven-10", 10, 10),
        ("ltl-dwyer", 1, 8),
        ("ltl-turns", 2, 5),
        ("ltl-requests", 20, 50),
        ("ltl-patrols", 5, 9),
    ],
)
def test_a_set_is_seeded_and_satisfiable_and_has_the_stated_names(sets, name, fewest, most):
    if name == "ltl-dwyer" and not shutil.which("genltl"):
        pytest.skip("needs Spot's genltl")
    formulas = sets.formulas(name, seed=1, most=3)
    assert len(set(formulas)) == 3
    assert formulas == sets.formulas(name, seed=1, most=3) != sets.formulas(name, seed=2, most=3)
    for formula in formulas:
        assert fewest <= len(formula.names) <= most
        assert sets.is_satisfiable(formula, Logic(name.partition("-")[0]))


@pytest.mark.parametrize(
    ("text", "needed"), [("a | b & c", 1), ("!(a | b) & c", 3), ("a <-> (b -> c)", 2), ("a U b", 1)]
)
def test_the_names_that_an_answer_needs_are_counted(sets, text, needed):
    assert sets.names_needed(parse_formula(text)) == needed
