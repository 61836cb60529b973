import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from ltlkit.experiments.plan import read_plans
from ltlkit.runs import model_files
from ltlkit.runs.run_files import read_config
from ltlkit.training.trainer import Trainer
from solvers.support.errors import InputError
from tests.conftest import ROOT

SMALL = """\
task: copy
seeds: 2
data: {count: 300, size: 2..6}
train: {steps: 4, width: 16, heads: 1, random_width: 8, encoder_layers: 1, decoder_layers: 1,
        validation_samples: 0, report_seconds: 0, precision: fp32}
tests:
  unseen: {count: 100, size: 2..6, aps: 9}
evaluate: {renamings: 0, draws: 2, spread: 0}
models:
  ours:
    redraw_every: [1, 0]
    published: {unseen: 99.5}
"""
EXAMPLES = sorted(p for p in (ROOT / "examples/experiments").glob("*.yaml") if p.stem != "quick")


def plan_of(text, scale="cpu"):
    Path("e.yaml").write_text(text)
    return read_plans([Path("e.yaml")], scale)[0]


def stamps(pattern):
    return {path: path.stat().st_mtime_ns for path in Path("out/experiments").glob(pattern)}


@pytest.fixture
def no_figures(monkeypatch):
    from ltlkit.reports import figures

    for name in ("heatmaps", "learning_curves"):
        monkeypatch.setattr(figures, name, lambda shown: b"image")


def test_an_experiment_runs_once_and_then_does_only_what_is_new(ltlkit, no_figures):
    Path("e.yaml").write_text(SMALL)
    first = ltlkit("experiment", "e.yaml")
    assert first.code == 0 and "ours, redraw_every 0" in first.out and "99.5" in first.out
    (test,) = json.loads(Path("out/experiments/reports/e/report.json").read_text())["tests"]
    assert [[score["seed"] for score in m["scores"]] for m in test["models"]] == [[0, 1]] * 2
    assert [m["scores"][0]["draws"] is None for m in test["models"]] == [False, True]
    done = stamps("runs/*/*") | stamps("scores/*") | stamps("data/*/*")

    again = ltlkit("experiment", "e.yaml")
    assert again.out == first.out and "4 of 4 runs are finished" in again.err

    # Another file shares the runs, whatever it calls them, and its other test needs no training.
    Path("f.yaml").write_text(SMALL.replace("ours", "theirs").replace("aps: 9", "aps: 8"))
    Path("e.yaml").write_text(SMALL.replace("[1, 0]", "[1, 0, 2]"))
    left = ltlkit("experiment", "e.yaml", "f.yaml", "--dry-run").out.splitlines()[1:]
    assert sorted(line.split()[0] for line in left) == ["score"] * 4 + ["train"] * 2
    assert ltlkit("experiment", "e.yaml", "--report-only").code == 3
    assert ltlkit("experiment", "e.yaml", "f.yaml").code == 0
    assert len(stamps("runs/*")) == 6
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in done.items())


def test_an_interrupted_experiment_ends_like_an_unbroken_one_in_workers(
    ltlkit, monkeypatch, no_figures
):
    Path("e.yaml").write_text(SMALL.replace("seeds: 2", "seeds: [7]").replace("[1, 0]", "[3, 0]"))
    command = [sys.executable, "-m", "ltlkit", "experiment", "e.yaml", "--out", "whole"]
    subprocess.run([*command, "--jobs", "2"], check=True, capture_output=True)
    real, steps = Trainer.take_step, []

    def step(trainer):
        steps.append(trainer.step)
        if len(steps) == 3:
            raise KeyboardInterrupt
        return real(trainer)

    monkeypatch.setattr(Trainer, "take_step", step)
    assert ltlkit("experiment", "e.yaml", "--out", "broken").code != 0
    assert ltlkit("experiment", "e.yaml", "--out", "broken").code == 0
    assert steps == [0, 1, 2, 2, 3, 0, 1, 2, 3]
    whole, broken = (
        [model_files.read_tensors(path)[0] for path in sorted(Path(out).glob("runs/*/model.*"))]
        for out in ("whole", "broken")
    )
    assert len(whole) == 2
    torch.testing.assert_close(broken, whole, rtol=0, atol=0)


def test_a_failed_run_is_named_and_the_others_are_reported(ltlkit, no_figures):
    Path("e.yaml").write_text(SMALL + "  wild: {learning_rate: 1e30}\n")
    result = ltlkit("experiment", "e.yaml", "--seeds", 1)
    assert result.code == 2 and "wild, seed 0: training diverged" in result.err
    page = Path("out/experiments/reports/e/report.html").read_text()
    assert "wild has no score on unseen" in page and "ours, redraw_every 1" in page


def test_a_scale_and_a_model_change_only_what_they_name(ltlkit):
    text = """
        Task: LTL
        data: &small {count: 50, Size: 3..9}
        train: {steps: 5, width: 32, heads: 2}
        tests: {hard: {<<: *small, hard: yes}}
        models:
          a: {data: {aps: [3, 4]}}
          b: {architecture: looped, seeds: [4]}
          c: {use: ltl-paper}
        scales:
          big: {seeds: 2, train: {Steps: 9}, models: {b: {width: 48}}}
    """
    plan = plan_of(text, "big")
    a3, a4, b, c = plan.models
    assert (plan.name, a4.name, c.runs[0].name) == ("e-big", "a, aps 4", "ltl-looped-small")
    assert (plan.tests["hard"].data.size, a3.runs[0].data.aps, a3.runs[0].data.count) == (
        "3..9",
        "3",
        50,
    )
    settings = [run.settings for run in a3.runs + b.runs]
    assert [(s.architecture, s.seed, s.steps, s.width, s.heads) for s in settings] == [
        ("transformer", 0, 9, 32, 2),
        ("transformer", 1, 9, 32, 2),
        ("looped", 4, 9, 48, 4),
    ]


def test_a_model_is_trained_as_planned_and_gets_a_newer_design_only_by_name(ltlkit, no_figures):
    text = """
        task: prop
        data: {count: 40, size: 5..9}
        train: {steps: 1, batch_size: 2, validation_samples: 0}
        evaluate: {renamings: 0, loops: 2, draws: 1}
        models:
          unnamed:
          looped: {architecture: looped, stay: 3}
          second: {revision: 2}
          drafting: {architecture: drafting}
    """
    planned = [model.runs[0].settings for model in plan_of(text).models]
    assert [(s.architecture, s.revision, s.width) for s in planned] == [
        ("looped", 1, 64),
        ("looped", 1, 64),
        ("looped", 2, 64),
        ("drafting", 1, 48),
    ]
    assert ltlkit("experiment", "e.yaml").code == 0
    trained = [read_config(run).settings for run in Path("out/experiments/runs").iterdir()]
    assert {replace(settings, data=None) for settings in trained} == set(planned)
    (model,) = plan_of("task: prop\nmodels: {old: {drafts: 4}}").models
    assert model.runs[0].settings.architecture == "transformer"


def test_fine_tuning_starts_from_the_stored_settings(ltlkit, datasets):
    ltlkit(
        "train", datasets / "prop", "--out", "base", "--steps", 1, "--dropout", 0.5, "--heads", 2
    )
    text = """
        task: prop
        train: {init: base, steps: 3, redraw_every: [1, 2]}
        models:
          same:
          reset: {dropout: 0}
          shipped: {init: prop-paper, minutes: 2}
          new: {init: null}
    """
    plan = plan_of(text)
    settings = {model.name: model.runs[0].settings for model in plan.models}
    assert [(s.dropout, s.heads) for n, s in settings.items() if n.endswith("1")] == [
        (0.5, 2),
        (0, 2),
        (0, 4),
    ]
    assert (settings["shipped"].steps, settings["shipped"].architecture) == (None, "looped")
    assert ltlkit("experiment", "e.yaml", "--dry-run").out.count("train ") == len(settings) == 7
    with pytest.raises(InputError, match="line 6: heads is 2 in the stored model"):
        plan_of(text.replace("dropout: 0", "heads: 4"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds: 2", "seed: 2", "line 2: unknown key 'seed'; did you mean 'seeds'?"),
        ("seeds: 2", "seeds: [1, 1]", "line 2: seeds must be a count"),
        ("task: copy", "task: cpy", "line 1: unknown task 'cpy'"),
        ("task: copy", "format_version: 9", "format version 9 is newer"),
        ("redraw_every", "redraw_evry", "line 11: unknown key 'redraw_evry'; did you mean"),
        ("[1, 0]", "[1, often]", "line 11: redraw_every must be a whole number, not 'often'"),
        ("[1, 0]", "[]", "line 10: its lists of values must give 1 to"),
        ("  ours:", "  ours, redraw_every 1: {}\n  ours:", "line 11: two models are named"),
        ("redraw_every: [1, 0]", "init: ltl", "line 11: ltl is not a model for copy"),
        ("aps: 9", "aps: 9..3", "line 7: aps must run upwards"),
        ("{unseen: 99.5}", "{seen: 99.5}", "line 12: there is no test 'seen'"),
        ("redraw_every: [1, 0]", "teacher: labels", "line 11: teacher is not a setting of the"),
        ("redraw_every: [1, 0]", "use: nowhere", "line 11: nowhere is neither a run"),
        ("evaluate: {", "evaluate: {{", "not valid YAML"),
        ("seeds: 2", "seeds: &loop [*loop]", "nests too deeply"),
    ],
)
def test_a_mistake_is_placed_before_any_work_is_done(ltlkit, old, new, message):
    Path("e.yaml").write_text(SMALL.replace(old, new))
    result = ltlkit("experiment", "e.yaml")
    assert result.code == 2 and "e.yaml" in result.err and message in result.err
    assert not Path("out").exists()


def test_the_example_of_the_docs_is_the_file_and_has_six_runs(ltlkit):
    path = ROOT / "examples/experiments/quick.yaml"
    assert path.read_text() in (ROOT / "docs/reference/evaluation.md").read_text()
    assert ltlkit("experiment", path, "--dry-run").out.count("train ") == 6


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_has_a_scale_for_a_gpu(ltlkit, path):
    Path("out").mkdir()
    Path("out/corpus.txt").write_text("some text")
    name = "paper" if "  paper:" in path.read_text() else "large"
    (small,), (large,) = (read_plans([path], scale) for scale in ("cpu", name))
    first, second = (plan.models[0].runs[0].settings for plan in (small, large))
    assert first.steps * first.batch_size < second.steps * second.batch_size
    assert f"choose from cpu, {name}" in ltlkit("experiment", path, "--scale", "huge").err
