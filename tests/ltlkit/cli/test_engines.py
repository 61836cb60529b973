import json
from pathlib import Path

import pytest

import ltlkit as api

RIGHT = {"formula": "a | b", "answer": {"a": True}}
MIXED = [
    RIGHT | {"engine": "model", "candidate": 1},
    RIGHT | {"engine": "model", "candidate": 2},
    RIGHT | {"engine": "classical"},
    {"formula": "a & !a", "answer": None, "status": "unsat", "engine": "classical"},
    RIGHT | {"engine": "model", "answer": {}},
]


def printed(ltlkit, records):
    Path("p.jsonl").write_text("\n".join(map(json.dumps, records)))
    return ltlkit("verify", "p.jsonl").out


@pytest.mark.parametrize("compiled_from", [1, 5000])
def test_verify_counts_by_engine(monkeypatch, compiled_from):
    monkeypatch.setattr("ltlkit.verification.judge.COMPILED_FROM", compiled_from)
    report = api.verify(MIXED)
    counts = {name: (tally["correct"], tally["total"]) for name, tally in report.by_engine.items()}
    assert counts == {"model": (2, 3), "classical": (2, 2)}
    assert (report.correct, report.model_alone) == (4, 1)
    unnamed = api.verify(RIGHT)
    assert (unnamed.by_engine, unnamed.model_alone) == ({}, None)


def test_verify_prints_the_total_and_then_the_models_own_share(ltlkit):
    out = printed(ltlkit, MIXED)
    totals = out.split("\n\n")[-3]  # Only the notes and the headline follow.
    assert [line.split()[:3] for line in totals.splitlines()[1:]] == [
        ["all", "5", "4"],
        ["by", "classical", "2"],
        ["by", "model", "3"],
    ]
    assert "The model alone got 1 of 5 right (20.0%)." in out and "picked 1 more" in out
    assert "run solve with --renamings" in out


def test_verify_says_whose_answers_it_scored(ltlkit):
    assert "no checker picked" in printed(ltlkit, [MIXED[0], MIXED[-1]])
    assert "alone got 1 of 2" in printed(ltlkit, MIXED[:2])
    assert "alone got 0 of 1" in printed(ltlkit, [RIGHT | {"engine": "model", "solution": 1}])
    assert "not a model's score" in printed(ltlkit, MIXED[2:4])


def test_a_single_failure_never_rounds_to_a_perfect_score(ltlkit):
    assert "99.96" in printed(ltlkit, [RIGHT] * 2499 + MIXED[-1:])


def test_solve_and_verify_tell_the_models_answers_from_the_solvers(ltlkit, monkeypatch):
    def proposals(self, formulas, decoding):
        return (["a1", "a0"] for _ in formulas)

    monkeypatch.setattr("ltlkit.models.looped.answering.LoopedProposer.proposals", proposals)
    Path("f.txt").write_text("a\n!a\nb\nx < 3 & x > 1\n")
    command = ("solve", "f.txt", "--model", "prop", "--out", "p.jsonl", "--overwrite")
    err = ltlkit(*command).err
    assert "model 2 (1 picked by the checker from later candidates), classical 2" in err
    assert "add --engine model" in err and err.endswith("4 sat\n")
    assert "The model alone got 1 of 4 right (25.0%)." in ltlkit("verify", "p.jsonl").out

    err = ltlkit(*command, "--renamings", 3).err
    assert "answers by engine: model 1, classical 0\n1 sat, 3 unknown" in err
    checked = ltlkit("verify", "p.jsonl")
    assert checked.code == 1 and "over the variants of 4 formulas" in checked.out
