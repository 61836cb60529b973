from itertools import permutations
from pathlib import Path

import pytest

from ltlkit.records.parse import decode_answer
from solvers.logic.blocking import extends
from solvers.logic.formula import Logic


@pytest.mark.parametrize("engine", ["classical", "model"])
@pytest.mark.parametrize("formula", ["(a xor b) & (c | d)", "G(a -> F b) & F a & F c"])
def test_answers_are_verified_and_none_only_adds_literals(ltlkit, engine, formula):
    result = ltlkit("solve", "-f", formula, "--solutions", 4, "--engine", engine, "--json")
    records = result.records
    assert result.code == 0 and result.err.endswith("4 verified answers\n1 sat\n")
    assert [(record["id"], record["solution"]) for record in records] == [
        (1, n) for n in (1, 2, 3, 4)
    ]
    answers = [decode_answer(record["answer"], Logic(record["logic"])) for record in records]
    assert not any(extends(*pair) for pair in permutations(answers, 2))
    Path("out.jsonl").write_text(result.out)
    assert ltlkit("verify", "out.jsonl", "--json").records[0]["correct"] == 4


def test_a_formula_with_fewer_answers_gets_them_all_and_keeps_its_verdict(ltlkit):
    Path("f.txt").write_text("a | b\na & !a\na ) b\na | !a\n")
    records = ltlkit("solve", "f.txt", "--solutions", 5, "--json").records
    assert sorted(str(record["answer"]) for record in records[:2]) == ["{'a': True}", "{'b': True}"]
    assert [(record["id"], record["status"]) for record in records[2:]] == [
        (2, "unsat"),
        (3, "error"),
        (4, "sat"),
    ]


def test_evaluate_counts_only_distinct_correct_answers(ltlkit):
    Path("few.txt").write_text("xorab\na1b0\n&ab\na1b1\n")
    (score,) = ltlkit("evaluate", "few.txt", "--model", "prop", "--solutions", 3, "--json").records
    # Two answers, and one: precision 1, 1, 2/3, and 1, 1/2, 1/3.
    assert score["solutions"]["navigation_distinct"] == 1.5
    assert score["solutions"]["navigation_map"] == pytest.approx((8 / 9 + 11 / 18) / 2)
