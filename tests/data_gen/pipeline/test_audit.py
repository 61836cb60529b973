from pathlib import Path

import numpy as np
import pytest

from data_gen.compiled.text import encode
from data_gen.formulas import labelling
from data_gen.pipeline import audit
from data_gen.tasks import TASKS
from solvers.compiled import results, shortest
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided
from solvers.syntax import polish
from tests.folders import contents, everything, manifest

SMALL = ("--count", 150, "--size", "10..20", "--workers", 1)


@pytest.mark.parametrize(("task", "tool"), [("ltl", "spot"), ("prop", "pysat")])
def test_the_audit_is_recorded_and_changes_no_sample(ltlkit, request, task, tool):
    if tool == "spot":
        request.getfixturevalue("needs_spot")
    ltlkit("generate", task, "--out", "some", "--audit", 5, *SMALL)
    assert manifest("some")["audit"] == {"by": tool, "labels": 5, "rejections": 5, "timed_out": 0}
    ltlkit("generate", task, "--out", "all", "--audit", "all", *SMALL)
    rejected = manifest("all")["rejected"]["unsatisfiable"]
    assert manifest("all")["audit"].items() >= {"labels": 150, "rejections": rejected}.items()
    assert contents("some")["train.txt"] == contents("all")["train.txt"]


@pytest.mark.parametrize("tool", ["installed", None])
@pytest.mark.parametrize(
    ("task", "flags", "wrong_status", "claim"),
    [
        ("ltl", [], results.SOLVED, "has the answer"),
        ("prop", [], results.SOLVED, "has the answer"),
        ("ltl", [], results.UNSATISFIABLE, "is unsatisfiable"),
        ("prop", [], results.UNSATISFIABLE, "is unsatisfiable"),
        ("ltl", ["--hard"], results.EASY, "is not hard"),
        ("prop", ["--hard"], results.EASY, "is not hard"),
    ],
)
def test_a_faulty_labeller_stops_the_run(
    ltlkit, monkeypatch, tool, task, flags, wrong_status, claim
):
    honest = shortest.shortest_answers

    def faulty(*arguments):
        statuses, answers = honest(*arguments)
        spoilt = np.flatnonzero(statuses == results.SOLVED)[::10]
        statuses[spoilt] = wrong_status
        anything = encode("{1}" if task == "ltl" else "")
        return statuses, answers.updated(dict.fromkeys(spoilt.tolist(), anything))

    monkeypatch.setattr(shortest, "shortest_answers", faulty)
    if tool is None:
        monkeypatch.setattr(audit, "installed_tool", lambda logic: None)
    result = ltlkit("generate", task, "--out", "d", "--audit", "all", *SMALL, *flags)
    assert result.code == 2 and "the audit failed" in result.err and claim in result.err
    assert not list(Path("d").iterdir())


def test_an_audit_that_times_out_is_not_counted_as_confirmed(ltlkit, monkeypatch):
    def too_slow(*arguments):
        raise Undecided("the time limit ran out")

    monkeypatch.setattr(Portfolio, "check", too_slow)
    result = ltlkit("generate", "prop", "--out", "d", "--audit", 3, *SMALL)
    assert manifest("d")["audit"].items() >= {"labels": 0, "timed_out": 3}.items()
    assert "3 checks timed out" in result.err


@pytest.mark.parametrize("flags", [[], ["--hard"]])
def test_a_formula_past_the_budget_is_labelled_and_not_dropped(ltlkit, monkeypatch, flags):
    ltlkit("generate", "ltl", "--out", "ample", *SMALL, *flags)
    monkeypatch.setattr(shortest, "STEPS", 60)
    if flags:
        monkeypatch.setattr(
            labelling, "Portfolio", lambda _, timeout: Portfolio("builtin", timeout)
        )
    assert ltlkit("generate", "ltl", "--out", "tight", *SMALL, *flags).code == 0
    ample, tight = everything("ample", "ltl"), everything("tight", "ltl")
    assert [sample.problem for sample in ample] == [sample.problem for sample in tight]
    assert manifest("tight")["past_budget"] > 5 > manifest("ample")["past_budget"]
    assert all(TASKS["ltl"].is_correct(*sample) for sample in tight)


def test_the_last_resort_gives_a_renamed_formula_the_renamed_label(ltlkit, monkeypatch, needs_spot):
    monkeypatch.setattr(shortest, "STEPS", 1)
    monkeypatch.setattr(labelling, "QUICK_STEPS", 0)
    Path("f.txt").write_text("(a | b) U X(c | !a)\n(c | b) U X(a | !c)\n")
    ltlkit("generate", "ltl", "--from", "f.txt", "--out", "d", "--workers", 1)
    found = dict(everything("d", "ltl"))
    assert polish.rename(found["U|abX|c!a"], {"a": "c", "c": "a"}) == found["U|cbX|a!c"]
    assert manifest("d")["past_budget"] == 2


def test_a_formula_that_nothing_decides_is_kept_and_marked(ltlkit, monkeypatch):
    def too_slow(*arguments):
        raise Undecided("the time limit ran out")

    monkeypatch.setattr(shortest, "STEPS", 60)
    monkeypatch.setattr(labelling, "_solve", too_slow)
    assert ltlkit("generate", "ltl", "--out", "d", *SMALL).code == 3
    answers = [sample.answer for sample in everything("d", "ltl")]
    assert len(answers) == 150 and answers.count("-") == manifest("d")["timed_out"] > 0
