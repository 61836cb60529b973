"""Every way of asking gives arithmetic its meaning, and `verify` agrees with what was written."""

from pathlib import Path

import pytest

import ltlkit as api
from ltlkit.solving import session

FORMULAS = ("-f", "G(x < y & y < x)", "-f", "F(x + 1 < x)", "-f", "G(x < y | y < x) & F(x >= y)")


def outcomes(ltlkit, path):
    (report,) = ltlkit("verify", path, "--json").records
    return report["correct"], report["incorrect"], report["unknown"]


@pytest.mark.parametrize(
    "flags", [(), ("--engine", "classical"), ("--checker", "builtin"), ("--partial",)]
)
def test_solve_decides_arithmetic_and_verify_agrees(ltlkit, flags):
    records = ltlkit("solve", *FORMULAS, *flags, "--json", "--out", "p.jsonl").records
    assert [record["status"] for record in records] == ["unsat", "unsat", "sat"]
    assert records[1]["stated"] == 'F "x + 1 < x"' and "opaque" not in records[1]
    assert outcomes(ltlkit, "p.jsonl") == (3, 0, 0)


def test_a_models_answer_needs_values_too(ltlkit):
    result = ltlkit("solve", *FORMULAS[:4], "--engine", "model", "--json", "--out", "p.jsonl")
    assert result.code == 3 and {record["message"] for record in result.records} == {"wrong answer"}
    assert outcomes(ltlkit, "p.jsonl") == (0, 2, 0)


def test_what_cannot_be_settled_is_unknown(ltlkit):
    for engine in ("auto", "model"):
        flags = ("--engine", engine, "--json", "--out", f"{engine}.jsonl")
        result = ltlkit("solve", "-f", "G(sin(x) > 0.5)", *flags)
        assert result.code == 3 and "sin(x) > 0.5" in result.records[0]["message"]
        assert outcomes(ltlkit, f"{engine}.jsonl") == (0, 0, 1)


def test_only_possible_solutions_are_listed(ltlkit):
    formulas = ("-f", "x < y & (y < x | y < z | x + 1 < x)", "-f", "x < y & y < x")
    records = ltlkit("solve", *formulas, "--solutions", 9, "--json", "--out", "p.jsonl").records
    true = [{name for name, value in r["answer"].items() if value} for r in records[:-1]]
    assert true == [{"x < y", "y < z"}] and records[-1]["status"] == "unsat"
    assert outcomes(ltlkit, "p.jsonl") == (2, 0, 0)


def test_validity_and_equivalence(ltlkit):
    assert api.solve("G(x < y & y < z -> x < z)", valid=True).verdict == "valid"
    assert api.solve("G(x <= y -> x < y)", valid=True).verdict == "invalid"
    grades = api.equivalent(["G(y > x)", "G(x + 1 <= y)", "G(x <= y)"], "G(x < y)")
    assert [grade.verdict for grade in grades] == ["equivalent", "equivalent", "different"]
    (record,) = ltlkit("equivalent", "G(y > x)", "G(x < y)", "--json").records
    assert record["verdict"] == "equivalent" and api.verify([record]).correct == 1


@pytest.mark.parametrize("others", [1, 14])
def test_a_clash_may_rest_on_arithmetic(others):
    formulas = ["G(x < y)", *(f"G F(u{n} < z)" for n in range(others)), "G(y < z)", "F(z < x)"]
    result = api.solve(formulas)
    assert [member["line"] for member in result.clash] == [1, others + 2, others + 3]
    assert result.record["minimal"]


def test_an_interrupted_run_goes_on_after_a_record_with_lemmas(ltlkit, monkeypatch):
    def interrupted(record):
        if record.id == 3:
            raise KeyboardInterrupt
        return with_proof(record)

    with_proof = session.with_proof
    with monkeypatch.context() as patch:
        patch.setattr(session, "with_proof", interrupted)
        ltlkit("solve", *FORMULAS, "--out", "p.jsonl")
    assert Path("p.jsonl.unfinished").exists()
    assert "going on after 2 formulas" in ltlkit("solve", *FORMULAS, "--out", "p.jsonl").err
    assert outcomes(ltlkit, "p.jsonl") == (3, 0, 0)


def test_a_bare_verdict_is_judged_with_the_arithmetic():
    statuses = [api.check(formula, "unsat").status for formula in FORMULAS[1::2]]
    assert statuses == ["correct", "correct", "incorrect"]
    assert api.check(FORMULAS[1], "sat").status == "incorrect"
