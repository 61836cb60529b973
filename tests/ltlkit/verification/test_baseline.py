"""`verify` ends on its score, beside that of a trivial guess."""

import json
from itertools import product
from pathlib import Path
from random import Random

import pytest

import ltlkit as api
from ltlkit.verification import baseline
from solvers.syntax import infix
from tests.oracles import FUTURE, PROPOSITIONAL, random_formula


@pytest.fixture
def verify(ltlkit):
    def run(records, *flags):
        Path("p.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        return ltlkit("verify", "p.jsonl", *flags)

    return run


def unanswered(formulas, **fields):
    return [{"formula": formula, "answer": None, **fields} for formula in formulas]


def test_the_headline_comes_last(verify):
    records = [
        {"id": 1, "formula": "a & !b", "answer": "a=1, b=0"},
        {"id": 1, "formula": "b & !a", "answer": "a=0, b=1", "renaming": {"a": "b", "b": "a"}},
        {"id": 1, "formula": "c & !b", "answer": "c=1, b=0", "renaming": {"a": "c"}},
        {"id": 2, "formula": "a | b", "answer": "a=1"},
        {"id": 3, "formula": "!a", "answer": "a=1"},
    ]
    *details, headline = verify(records).out.split("\n\n")
    assert headline.splitlines() == [
        "correct            66.7%  2 of 3 answers",
        "alpha-covariance  100.0%  over the variants of 1 formula",
        "trivial baseline   33.3%  everything true, on the same formulas",
    ]
    assert details[0].startswith("size") and any("line 5: incorrect" in x for x in details)
    assert "alpha-covariance" not in verify(records[3:]).out.split("\n\n")[-1]


@pytest.mark.parametrize(
    ("logic", "operators", "name", "guesses"),
    [
        ("prop", PROPOSITIONAL, "everything_true", ["a=1, b=1"]),
        ("ltl", FUTURE, "best_constant_trace", ["cycle{{{} & {}}}"]),
        ("ltlf", FUTURE, "best_constant_trace", ["{} & {}"]),
    ],
)
def test_the_baseline_is_what_its_guesses_would_score(verify, logic, operators, name, guesses):
    rng = Random(0)
    formulas = [infix.format_formula(random_formula(rng, 9, operators, "ab")) for _ in range(40)]
    answers = {x.format(*step) for x in guesses for step in product(("a", "!a"), ("b", "!b"))}
    records = [unanswered([formula] * len(answers), logic=logic) for formula in formulas]
    expected = sum(
        api.verify([r | {"answer": x} for r, x in zip(same, answers, strict=True)]).correct > 0
        for same in records
    )
    (report,) = verify(unanswered(formulas, logic=logic), "--json").records
    assert report["baseline"] == {"name": name, "total": 40, "correct": expected}
    assert 0 < expected < 40


@pytest.mark.parametrize(
    ("formula", "correct"),
    [("a & Y a", 0), ("a & !Y a & X Y a", 1), ("G(x > 3 & x < 2)", 0), ("x > 3 & x < 9", 1)],
)
def test_the_baseline_knows_the_past_and_comparisons(verify, formula, correct):
    (report,) = verify(unanswered([formula]), "--json").records
    assert report["baseline"]["correct"] == correct


def test_many_formulas_are_sampled_evenly(verify, monkeypatch):
    monkeypatch.setattr(baseline, "SAMPLE_SIZE", 30)
    last = verify(unanswered(["a | b"] * 30 + ["a & 0"] * 70)).out.splitlines()[-1]
    assert "30.0%  everything true, on an even sample of 10 of the same formulas" in last


@pytest.mark.parametrize("formula", ["a | " * 300 + "b", "x < y"], ids=["huge", "x < y"])
def test_a_huge_formula_or_arithmetic_has_no_baseline(verify, formula):
    assert verify(unanswered([formula]), "--json").records[0]["baseline"] is None
    assert verify(unanswered([formula])).out.splitlines()[-1].startswith("correct")
