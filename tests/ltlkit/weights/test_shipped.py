import json
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
import torch
import yaml

from ltlkit.config import shipped
from ltlkit.models.drafting.compiled import targets
from ltlkit.models.looped import inference
from ltlkit.models.looped.compiled import unrolling
from ltlkit.runs import model_files, run_files
from solvers.portfolio import Portfolio
from solvers.support.options import read_yaml
from tests.conftest import ROOT
from tests.trivial import best_baseline, lead


@pytest.mark.parametrize("name", [*shipped.LOOPED, *shipped.TRANSFORMERS])
def test_a_shipped_model_is_small_and_was_trained_by_its_config(name):
    run = shipped.FOLDER / name
    assert sum(path.stat().st_size for path in run.iterdir()) < 10_000_000
    stored = yaml.safe_load((run / run_files.CONFIG).read_text())["settings"]
    stored.setdefault("revision", 1)  # as for any stored run that names none
    # A run on a time budget is repeated by the steps that it reached.
    stored["steps"] = json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])["step"]
    assert stored.items() >= read_yaml(ROOT / "examples" / f"model-{name}.yaml")[0].items()


@pytest.mark.parametrize("name", shipped.PAPER)
def test_a_model_of_the_paper_is_in_half_precision_and_was_trained_by_its_recipe(name):
    run = shipped.FOLDER / name
    parameters = sum(map(torch.numel, model_files.load_model(run, "cpu").network.parameters()))
    assert (run / run_files.WEIGHTS).stat().st_size < 2.02 * parameters < 12_000_000
    stored = yaml.safe_load((run / run_files.CONFIG).read_text())["settings"]
    assert stored.items() >= read_yaml(ROOT / "examples" / f"{name}.yaml")[0].items()
    assert run_files.read_metrics(run)[-1]["step"] == stored["steps"]


def score_with_more_propositions(ltlkit, name, *flags):
    wider = ("--aps", "6..7", "--size", "20..35", "--workers", 1)
    ltlkit("generate", name.split("-")[1], *wider, *flags, "--out", "d")
    quick = ("--draws", 1, "--renamings", 0, "--json")
    return ltlkit("evaluate", "d", "--model", name, *quick).records[0]


@pytest.mark.parametrize("name", shipped.PAPER)
def test_a_model_of_the_paper_solves_formulas_with_more_propositions(ltlkit, name):
    score = score_with_more_propositions(ltlkit, name, "--count", 1000)
    assert score["total"] == 100 and score["correct"] >= 85
    if "best_constant_trace" in score["baselines"]:  # It satisfies nearly all but hard formulas.
        score = score_with_more_propositions(ltlkit, name, "--count", 500, "--hard", "--overwrite")
    assert lead(score) > 0.15


@pytest.mark.parametrize("name", shipped.LOOPED)
def test_a_shipped_model_solves_hard_formulas_alike_under_any_renaming(ltlkit, name):
    ltlkit("generate", name.split("-")[0], "--hard", "--count", 1000, "--workers", 1, "--out", "d")
    ltlkit("solve", "d", "--model", name, "--renamings", 4, "--loops", 256, "--out", "p.jsonl")
    report = json.loads(ltlkit("verify", "p.jsonl", "--json").out)
    assert report["total"] == 100 and report["correct"] >= 99 and report["alpha_covariance"] == 1
    assert best_baseline("d") < 0.5


@pytest.mark.parametrize("name", shipped.TRANSFORMERS)
def test_a_shipped_transformer_answers_alone_on_more_propositions(ltlkit, name, monkeypatch):
    wider = ("--aps", "7..10", "--size", "30..50", "--count", 500, "--workers", 1)
    wider += ("--hard",) * name.startswith("ltl")  # A constant trace satisfies nearly all others.
    ltlkit("generate", name.split("-")[0], *wider, "--out", "d")
    assert best_baseline("d") < 0.8
    monkeypatch.setattr(targets, "_find_targets", None)  # the evaluator of training
    monkeypatch.setattr(Portfolio, "solve", None)
    ltlkit("solve", "d", "--model", name, "--engine", "model", "--renamings", 3, "--out", "p.jsonl")
    report = json.loads(ltlkit("verify", "p.jsonl", "--json").out)
    assert report["total"] == 50 and report["correct"] >= 49 and report["alpha_covariance"] == 1


def test_without_a_model_the_logics_own_answers(ltlkit):
    for logic, formula in (("ltl", "G(a xor X a) & G F b & G !(a & b)"), ("prop", "!(a -> b)")):
        result = ltlkit("solve", "-f", formula, "--engine", "model", "--json")
        assert f"shipped model {logic}" in result.err
        assert result.records[0].items() >= {"engine": "model", "verified": True}.items()


def test_the_model_answers_without_evaluating_or_solving(ltlkit, monkeypatch):
    monkeypatch.setattr(unrolling, "_evaluate", None)
    monkeypatch.setattr(Portfolio, "solve", None)
    formulas = ("-f", "!a & X a & X X !a", "-f", "G a & F !a")
    right, wrong = ltlkit("solve", *formulas, "--engine", "model", "--loops", 32, "--json").records
    assert right["answer"] == "!a; a; !a; cycle{1}" and right["status"] == "sat"
    assert wrong["answer"] and wrong["status"] == "unknown" and not wrong["verified"]


def test_more_loops_solve_more_clauses(ltlkit):
    ltlkit("generate", "prop", "--cnf", "--size", "900..1000", "--count", 200, "--out", "d")
    few, many = (
        ltlkit("solve", "d", "--engine", "model", "--loops", loops, "--json").records
        for loops in (3, 300)
    )
    assert sum(r["verified"] for r in few) < 18 <= sum(r["verified"] for r in many)


@pytest.mark.parametrize(
    "formula",
    [
        " & ".join(f"v{i}" for i in range(33_000)),
        "!" * 20_000 + "a",
        "a & (b | (" * 600 + "c" + "))" * 600,
    ],
    ids=["names", "size", "depth"],
)
def test_a_formula_of_any_size_reaches_the_model(ltlkit, formula):
    (record,) = ltlkit("solve", "-f", formula, "--engine", "model", "--json").records
    assert record["status"] == "sat" and record["engine"] == "model"


@pytest.mark.parametrize(
    ("logic", "family", "scale"),
    [("prop", "colouring", 50), ("prop", "scheduling", 12), ("ltl", "state-machine", 8)],
)
def test_a_shipped_model_solves_structured_problems(ltlkit, logic, family, scale):
    flags = ("--family", family, "--scale", scale, "--count", 100, "--audit", 1, "--workers", 1)
    ltlkit("generate", logic, *flags, "--out", "d")
    records = ltlkit("solve", "d", "--engine", "model", "--loops", 1000, "--json").records
    assert len(records) == 10 and sum(record["verified"] for record in records) >= 9
    assert best_baseline("d") < 0.5


def test_a_timeout_bounds_the_network_and_solving_needs_no_torch():
    script = "import sys, ltlkit; print(ltlkit.solve('G a & F !a', engine='model', loops=10**12, "
    script += "timeout=0.2).status, 'torch' in sys.modules)"
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT
    )
    assert result.stdout == "unknown False\n", result.stderr


def test_an_interrupt_keeps_the_answers_that_the_network_has_finished(ltlkit, monkeypatch):
    calls, advance = count(), inference.advance

    def interrupted(*arguments):
        if next(calls) == 6:
            raise KeyboardInterrupt
        return advance(*arguments)

    monkeypatch.setattr(inference, "advance", interrupted)
    formulas = ("-f", "F a", "-f", "a & X !a", "-f", "G a & F !a")
    assert "interrupted" in ltlkit("solve", *formulas, "--engine", "model", "--out", "p.jsonl").err
    lines = Path("p.jsonl").read_text().splitlines()
    assert [json.loads(line)["status"] for line in lines] == ["sat", "sat"]


@pytest.mark.parametrize("name", ["prop", "prop-transformer", "paper-prop"])
def test_init_takes_a_shipped_model_by_name(ltlkit, datasets, name):
    tune = ("--init", name, "--steps", 1, "--learning-rate", 0)
    assert ltlkit("train", datasets / "prop", "--out", "run", *tune).code == 0
    stored = (
        model_files.read_tensors(run / run_files.WEIGHTS)[0]
        for run in (Path("run"), shipped.FOLDER / name)
    )
    tuned, base = stored
    for weights in (tuned, base):
        weights.pop("loss.scale", None)  # AdaCos adapts it at any rate
    torch.testing.assert_close(tuned, {key: x.float() for key, x in base.items()})


def test_a_users_run_wins_over_the_shipped_model_of_its_name(ltlkit, models):
    Path("ltl").mkdir()
    assert "shipped model ltl" in ltlkit("solve", "-f", "F a", "--model", "ltl").err
    shutil.copytree(models / "ltl", "ltl", dirs_exist_ok=True)
    result = ltlkit("solve", "-f", "F a", "--model", "ltl")
    assert result.code == 0 and "shipped" not in result.err
