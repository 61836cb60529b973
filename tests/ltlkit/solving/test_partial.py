from dataclasses import replace

import pytest

import ltlkit as api
from ltlkit.records.parse import parse_record
from ltlkit.solving.partial import without_needless_literals
from solvers.portfolio import Portfolio


def test_a_full_answer_loses_every_needless_literal_and_says_so(ltlkit):
    command = ("solve", "-f", "(a | b | c) & (d | e)", "--engine", "model")
    (full,), (thin,) = (ltlkit(*command, *x, "--json").records for x in ([], ["--partial"]))
    assert len(full["answer"]) == 5 and "partial" not in full
    assert len(thin["answer"]) == 2 and thin["answer"].items() <= full["answer"].items()
    assert thin["partial"] and thin["verified"] and api.verify(thin).correct == 1
    assert "made partial by the checker" in ltlkit(*command, "--partial").out


def test_a_trace_is_thinned_and_a_formula_without_an_answer_is_left_alone():
    thin, none = api.solve_each(["X(a | b)", "G a & F !a"], model="ltl", partial=True)
    assert sum(map(thin.answer.replace("cycle", "").count, "ab")) == 1 and thin.record["partial"]
    assert none.status == "unsat" and "partial" not in none.record


def test_a_record_says_when_time_ran_out():
    record = parse_record('{"formula": "a | b", "answer": "a=1, b=1"}')
    record = replace(record, verified=True)
    kept = without_needless_literals(record, Portfolio(timeout=-1))
    assert kept.answer == record.answer and "needless literals may remain" in kept.message


def test_the_function_has_the_options_of_the_command():
    several = api.solve("a | b | c", solutions=3, engine="classical", checker="builtin")
    assert len({str(answer) for answer in several.answers}) == 3 == api.verify(several).correct
    renamed = api.solve_each(["a & !b", "c"], renamings=3, loops=16, device="cpu")
    assert [len(result.more) for result in renamed] == [3, 3] and len(renamed[0].answers) == 1
    assert api.verify(renamed).alpha_covariance == 1
    with pytest.raises(api.LtlkitError, match="complete needs a model for propositional logic"):
        api.solve("F a", complete=True)
