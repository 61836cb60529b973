"""On finite traces, `;` between values separates steps, however the answer reaches the judge."""

from pathlib import Path

import pytest

import ltlkit as api

CASES = [
    ("X(x=2)", "x = 2; x = 2", True),
    ("X(x=2)", "x = 2; x = 1", False),
    ("x = 1 & y = 2", "x = 1; y = 2", False),
    ("x = 1 & X(y = 2)", "x = 1; y = 2", True),
    ("a & !b", "a=1; b=0", False),
    ("a & X !b", "a=1; b=0", True),
    ("a & X !a", "a=true; a=false", True),
    ("a & last", "a=1; a=1", False),
    ("a & !b & last", "a=1, b=0;", True),
    ("a & !b & X(b & last)", "a=1, b=0; a=1, b=1 # two steps", True),
    ('X(s = "a;b")', 's = "a;b"', False),
]
FORMULAS, ANSWERS, RIGHT = map(list, zip(*CASES, strict=True))
WRONG_LINES = [line for line, is_right in enumerate(RIGHT, start=1) if not is_right]


def test_check_reads_each_step():
    pairs = zip(FORMULAS, ANSWERS, strict=True)
    statuses = [api.check(*pair, logic="ltlf").status for pair in pairs]
    assert statuses == ["correct" if is_right else "incorrect" for is_right in RIGHT]


@pytest.mark.parametrize("extract", [False, True])
def test_a_large_batch_reads_each_step(extract):
    answers = [f"Answer: {answer}" if extract else answer for answer in ANSWERS]
    outcomes = api.check_all(FORMULAS * 20, answers * 20, logic="ltlf", extract=extract)
    assert [outcome.correct for outcome in outcomes] == RIGHT * 20


def test_records_are_read_step_by_step():
    records = [{"formula": f, "answer": a, "logic": "ltlf"} for f, a, _ in CASES]
    assert [failure["line"] for failure in api.verify(records).failures] == WRONG_LINES


@pytest.mark.parametrize("name", ["a.txt", "a.tsv"])
def test_answer_files_are_read_step_by_step(name, ltlkit):
    Path("f.txt").write_text("\n".join(FORMULAS))
    Path(name).write_text("\n".join(ANSWERS))
    (report,) = ltlkit("verify", "f.txt", name, "--logic", "ltlf", "--json").records
    assert [failure["line"] for failure in report["failures"]] == WRONG_LINES
    assert "because" in ltlkit("verify", "f.txt", name, "--logic", "ltlf").out


def test_evaluate_reads_a_table_by_the_logic_of_its_test_set(ltlkit):
    ltlkit("generate", "ltlf", "--count", "10", "--out", "data")
    Path("data/test.txt").write_text("&aX!b\na;!b\n")
    Path("p.csv").write_text("formula,answer\na & X !b,a=1; b=0\n")
    assert api.evaluate("data", "p.csv", renamings=0).correct == 1


def test_a_reference_is_read_step_by_step():
    record = {"formula": "a & X !b", "answer": "a; !b", "reference": "a=1; b=0", "logic": "ltlf"}
    assert api.verify([record]).exact == 1


@pytest.mark.parametrize("logic", [None, "prop"])
def test_a_semicolon_still_separates_the_pairs_of_an_assignment(logic):
    assert api.check("a & !b", "a=1; b=0", logic=logic).correct
