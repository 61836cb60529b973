from itertools import count

import pytest

import ltlkit as api
from ltlkit.solving import queries, session
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided
from solvers.vacuity import Vacuity

ALARM = ("-f", "stops: G(alarm -> F stop)", "-f", "G !alarm", "-f", "G F tick", "-f", "F tick")


@pytest.mark.parametrize(
    ("formulas", "logic", "marks"),
    [
        (["G(req -> F ack)", "G !fault"], "ltl", {}),
        (["G(req -> F ack)", "G !ack"], "ltl", {1: "never_triggered"}),
        (["G(!req | X ack)", "G !req"], "ltlf", {1: "never_triggered"}),
        (["G(on -> G(req -> ack))", "G(on -> G !req)"], "ltl", {1: "never_triggered"}),
        (["G(a -> b) & G(c -> d)", "G !a"], "ltl", {}),
        (["a -> X b", "!a & F a"], "ltl", {1: "never_triggered"}),
        (["!b W a", "G !b"], "ltl", {1: "never_triggered"}),
        (["G(x > 9 -> F stop)", "G(x < 5)"], "ltl", {1: "never_triggered"}),
        (["G(x > y -> F stop)", "G(x + 1 < y)"], "ltl", {1: "never_triggered"}),
        (["G(a -> b)", "G(b -> c)", "G(a -> c)"], "ltl", {3: "implied"}),
        (["a -> b", "!a", "c | !c"], "prop", {1: "never_triggered", 3: "implied"}),
        (["F a", "F a"], "ltl", {1: "implied", 2: "implied"}),
    ],
)
def test_requirements_that_mean_nothing_are_marked(formulas, logic, marks):
    result = api.solve(formulas, logic=logic)
    assert result.status == "sat"
    assert {member["line"]: member["reason"] for member in result.vacuous} == marks


def test_the_marks_are_in_the_table_and_in_json(ltlkit):
    result = ltlkit("solve", *ALARM, "--all", "--expect", "sat")
    lines = [" ".join(line.split()) for line in result.out.splitlines()]
    assert result.code == 0 and lines[1].endswith("1 never triggered, 1 implied by the others")
    assert "1 stops G(alarm -> F stop) never triggered" in lines
    (record,) = ltlkit("solve", *ALARM, "--all", "--json").records
    implied = {"line": 4, "name": None, "formula": "F tick", "reason": "implied"}
    assert record["vacuous"][1] == implied and "vacuity_unchecked" not in record


def test_nothing_is_marked_without_a_proof(ltlkit, monkeypatch):
    def gives_up(*_):
        raise Undecided("the time limit ran out")

    monkeypatch.setattr(Portfolio, "is_satisfiable", gives_up)
    (record,) = ltlkit("solve", *ALARM, "--all", "--json").records
    assert record["status"] == "sat" and "vacuous" not in record
    assert record["vacuity_unchecked"] == [1, 2, 3, 4]
    assert "Not settled in time" in ltlkit("solve", *ALARM, "--all").out


@pytest.mark.parametrize(("taken", "most"), [(0.01, 1), (3, 3), (8, 2)])
def test_the_search_gets_no_more_than_the_verdict_took_or_a_second(monkeypatch, taken, most):
    given = []

    def search(formulas, logic, portfolio, seconds, in_context):
        given.append(seconds)
        return Vacuity({}, [])

    monkeypatch.setattr(session, "monotonic", count(0, taken).__next__)
    monkeypatch.setattr(queries, "vacuous_formulas", search)
    api.solve(["F a", "F b"], timeout=10)
    assert most * 0.8 < given[0] <= most
