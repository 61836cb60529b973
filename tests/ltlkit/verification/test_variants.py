import json
from pathlib import Path

import pytest

import ltlkit as api

ORIGINAL = {"id": 1, "formula": "F(p | q)", "answer": "cycle{p}"}
PAIRS = ["ab", "ba", "cd", "dc"]


def variant(names, answer, **fields):
    p, q = names
    renamed = {"formula": f"F({p} | {q})", "renaming": {"p": p, "q": q}}
    return {"id": 1, "answer": answer, **renamed, **fields}


@pytest.mark.parametrize(
    "fields",
    [{"answer": None}, {"answer": "no idea"}, {"answer": ""}, {"answer": None, "status": "error"}],
    ids=str,
)
def test_a_missing_or_malformed_answer_agrees_with_no_other(fields):
    silent = [variant(names, **fields) for names in PAIRS]
    report = api.verify([ORIGINAL, *silent])
    assert (report.alpha_covariance, report.renamed, report.errors) == (0, 1, [])
    agreeing = [variant(names, f"cycle{{{names[0]}}}") for names in PAIRS[:2]]
    assert api.verify([ORIGINAL, *agreeing, *silent[2:]]).alpha_covariance == pytest.approx(1 / 3)


def test_claims_of_unsat_agree_with_each_other():
    claims = [variant(names, None, status="unsat") for names in PAIRS]
    assert api.verify(claims).alpha_covariance == 1


def test_the_original_counts_only_as_the_identity_renaming():
    others = [variant("ab", "cycle{b}"), variant("ba", "cycle{a}")]
    assert api.verify([ORIGINAL, *others]).alpha_covariance == 1
    assert api.verify([ORIGINAL, others[0]]).alpha_covariance is None
    assert api.verify([ORIGINAL, *others, variant("pq", "cycle{p}")]).alpha_covariance == 0.5


def test_a_variant_counts_once_however_its_renaming_is_written():
    again = variant("ab", "cycle{a}", renaming={"p": "a", "q": "b", "unused": "z"})
    records = [ORIGINAL, variant("ab", "cycle{a}"), again, variant("ba", "cycle{a}")]
    assert api.verify(records).alpha_covariance == 0


@pytest.mark.parametrize(
    "fields",
    [
        {"formula": "F(b | a)"},
        {"formula": "F(a & b)"},
        {"formula": "F(p | q)"},
        {"renaming": {"a": "p", "b": "q"}},
        {"renaming": {"p": "a"}},
        {"formula": "F(q | q)", "renaming": {"p": "q"}},
    ],
    ids=str,
)
@pytest.mark.parametrize("has_original", [True, False])
def test_a_renaming_that_does_not_give_the_variant_is_an_error(ltlkit, fields, has_original):
    good = [variant("cd", "cycle{c}"), variant("dc", "cycle{d}")]
    records = [variant("ab", "cycle{b}", **fields), *good, *[ORIGINAL] * has_original]
    Path("p.jsonl").write_text("\n".join(map(json.dumps, records)))
    result = ltlkit("verify", "p.jsonl", "--json")
    (error,) = result.records[0]["errors"]
    assert result.code == 2 and error.startswith("p.jsonl, line 1: ") and '"renaming"' in error
    assert result.records[0]["alpha_covariance"] == 1


def test_variants_are_held_to_an_original_that_was_checked_in_a_batch(monkeypatch):
    monkeypatch.setattr("ltlkit.verification.judge.COMPILED_FROM", 1)
    wrong = [variant(names, "cycle{1}", formula="G({} | {})".format(*names)) for names in PAIRS]
    report = api.verify([ORIGINAL, *wrong])
    assert (report.correct, len(report.errors), report.alpha_covariance) == (1, 4, None)


def test_joined_files_may_repeat_an_id():
    second = [
        {"id": 1, "formula": f"G {name}", "answer": None, "renaming": {"p": name}} for name in "ab"
    ]
    first = [ORIGINAL, variant("ab", "cycle{a}"), variant("ba", "cycle{b}")]
    report = api.verify([*first, {"id": 1, "formula": "G p", "answer": "cycle{p}"}, *second])
    assert (report.errors, report.renamed, report.alpha_covariance) == ([], 2, 0.5)
