"""Finite traces and past operators, through each command and the Python functions."""

import json

import pytest

import ltlkit as api
from tests.trivial import lead

FINITE = ("--logic", "ltlf")


@pytest.mark.parametrize(
    ("formula", "flags", "answer"),
    [
        ("a & X !a", FINITE, "a; !a"),
        ("G X a", FINITE, None),
        ("G X a", (*FINITE, "--syntax", "spot"), "1"),
        ("G F a & G F !a", FINITE, None),
        ('!"last" & X(last & "last")', FINITE, "!last; last"),
        ("unsat", FINITE, "unsat;"),
        ("F(b & Y a) & G !(a & b) & G(b -> last)", FINITE, "!b & a; b & !a"),
        ("G(grant -> O request) & F grant & G !request", (), None),
        ("G Y a", (), None),
        ("G Z a", (), "cycle{a}"),
    ],
)
def test_solve_gives_records_that_verify_accepts(ltlkit, formula, flags, answer):
    [record] = ltlkit("solve", "-f", formula, *flags, "--json", "--out", "p.jsonl").records
    assert (record["answer"], record["status"]) == (answer, "sat" if answer else "unsat")
    assert json.loads(ltlkit("verify", "p.jsonl", "--strict", "--json").out)["correct"] == 1


def test_verify_explains_a_wrong_finite_trace(ltlkit, tmp_path):
    records = [{"formula": "G(a -> WX b)", "answer": x} for x in ("a; b", "b; a; !b", "cycle{b}")]
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, records * 70)))
    report = json.loads(ltlkit("verify", "p.jsonl", *FINITE, "--json").out)
    assert (report["correct"], report["incorrect"], report["malformed"]) == (70, 70, 70)
    printed = ltlkit("verify", "p.jsonl", *FINITE).out
    assert "a -> WX b is false at step 1" in printed and "the trace ends with step 2" in printed


def test_several_answers_differ(ltlkit):
    records = ltlkit("solve", "-f", "a U b", *FINITE, "--solutions", 3, "--json").records
    assert [record["answer"] for record in records] == ["b", "a; b", "a; a; b"]


@pytest.mark.parametrize(
    ("first", "second", "flags", "code"),
    [
        ("X a", "WX a", (), 0),
        ("X a", "WX a", FINITE, 1),
        ("G F a", "F(a & last)", FINITE, 0),
        ("G(b -> O a)", "!b W a", (), 0),
        ("G(b -> Y O a)", "!b W a", (), 1),
        ("G(a -> F b) & WX 1", "Response[a, b]", (), 0),
    ],
)
def test_equivalent(ltlkit, first, second, flags, code):
    assert ltlkit("equivalent", first, second, *flags).code == code


@pytest.mark.parametrize(
    "target", ["spot", "spin", "nusmv", "black", "aalta", "lbt", "polish", "csv"]
)
def test_a_converted_file_keeps_its_verdicts(ltlkit, tmp_path, target):
    def statuses(path, *flags):
        return [x["status"] for x in ltlkit("solve", path, *flags, "--json").records]

    (tmp_path / "past.txt").write_text("F(b & Y a)\nF(b & O a) & G !a")
    assert ltlkit("convert", "past.txt", "--to", target, "--out", "past.out").code == 0
    assert statuses("past.out", "--syntax", target) == ["sat", "unsat"]
    (tmp_path / "finite.txt").write_text("G WX a & X 1\nG X a")
    result = ltlkit("convert", "finite.txt", *FINITE, "--to", target, "--out", "finite.out")
    flags = () if "encoded by new propositions" in result.err else FINITE
    assert statuses("finite.out", "--syntax", target, *flags) == ["sat", "unsat"]


def test_no_model_is_asked_about_what_it_cannot_know(ltlkit):
    [record] = ltlkit("solve", "-f", "F Y a", "--engine", "model", "--json").records
    assert record["status"] == "error" and "past operators" in record["message"]
    assert ltlkit("solve", "-f", "F Y a", "--model", "ltl", "--json").records[0]["verified"]
    result = ltlkit("solve", "-f", "F a", *FINITE, "--engine", "model")
    assert result.code == 2 and "no model for ltlf" in result.err


@pytest.mark.parametrize(
    "flags",
    [
        "--architecture looped --steps 60 --learning-rate 0.02",
        "--architecture transformer --steps 500 --learning-rate 0.01 --heads 2 --feed-forward 64"
        " --encoder-layers 2 --decoder-layers 1 --random-width 8",
    ],
    ids=["looped", "transformer"],
)
def test_both_architectures_learn_finite_traces(ltlkit, datasets, flags):
    data, small = datasets / "ltlf", ("--width", 32, "--batch-size", 32)
    assert ltlkit("train", data, *flags.split(), *small, "--out", "run").code == 0
    score = json.loads(ltlkit("evaluate", data, "--model", "run", "--renamings", 0, "--json").out)
    assert score["correct"] > 0.5 * score["total"] and lead(score) > 0.1
    [record] = ltlkit(
        "solve", "-f", "a U b", "--model", "run", "--engine", "model", "--json"
    ).records
    assert record["logic"] == "ltlf" and "cycle" not in record["answer"]


def test_exported_labels_score_in_full(ltlkit, datasets, tmp_path):
    assert ltlkit("export", datasets / "ltlf", "--out", "test.jsonl").code == 0
    records = map(json.loads, (tmp_path / "test.jsonl").read_text().splitlines())
    answered = [json.dumps(record | {"answer": record["reference"]}) for record in records]
    (tmp_path / "p.jsonl").write_text("\n".join(answered))
    result = ltlkit("evaluate", datasets / "ltlf", "--predictions", "labels=p.jsonl", "--json")
    assert json.loads(result.out)["exact"] == len(answered) == 150
    assert json.loads(ltlkit("verify", datasets / "ltlf/test.txt", "--json").out)["correct"] == 150


def test_the_python_functions_take_the_logic():
    assert api.solve("a & X b", logic="ltlf").answer == "a; b"
    outcomes = api.check_all(["X a"] * 3, ["1; a", "a", "cycle{a}"], logic="ltlf")
    assert [outcome.status for outcome in outcomes] == ["correct", "incorrect", "malformed"]
    assert api.check("G(b -> Y a)", "!b & a; cycle{a & b}") and not api.check("Y a", "cycle{a}")
    assert api.equivalent("X a", "WX a", logic="ltlf").counterexample == "1"
    assert api.verify({"formula": "G WX a", "answer": "1; a"}, logic="ltlf").correct == 1
    assert api.parse("WX a", logic="ltlf") == api.parse("!X !a")
