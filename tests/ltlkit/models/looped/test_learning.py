import json
from pathlib import Path

import numpy as np
import pytest

from data_gen.datasets.folder import Sample
from ltlkit.config.settings import Supervision, TrainSettings
from ltlkit.models.looped.batches import new_batch
from ltlkit.models.looped.compiled.unrolling import evaluate
from ltlkit.runs import model_files, run_files
from ltlkit.training.trainer import Trainer
from solvers.logic.formula import Logic
from tests.trivial import lead

SMALL = {"architecture": "looped", "width": 16, "feed_forward": 48, "batch_size": 16}


def weights(run):
    return model_files.read_tensors(Path(run) / run_files.WEIGHTS)[0]


@pytest.mark.parametrize(
    ("logic", "teacher", "revision"),
    [("ltl", "own-answers", 1), ("prop", "labels", 1), ("prop", "own-answers-or-solver", 2)],
)
def test_the_looped_model_learns_and_then_takes_any_names(
    ltlkit, datasets, logic, teacher, revision
):
    flags = ("--steps", 120, "--width", 16, "--feed-forward", 48, "--learning-rate", 0.02)
    flags += ("--batch-size", 4) if revision == 2 else ("--revision", 1)
    result = ltlkit("train", datasets / logic, "--out", "run", "--teacher", teacher, *flags)
    assert "looped model" in result.err
    assert run_files.read_config(Path("run")).settings.revision == revision
    assert json.loads(Path("run/metrics.jsonl").read_text().splitlines()[-1])["val_correct"] > 0.9
    # A constant trace satisfies nearly all of those small formulas, and none of these.
    ltlkit("generate", logic, "--hard", "--count", 500, "--audit", 1, "--workers", 1, "--out", "d")
    quick = ("--loops", 64, "--renamings", 0, "--json")
    assert lead(*ltlkit("evaluate", "d", "--model", "run", *quick).records) > 0.3
    formula = " & ".join(f"{'!' * (number % 2)}signal_{number}" for number in range(8))
    assert ltlkit("solve", "-f", formula, "--model", "run", "--engine", "model").code == 0


def test_each_teacher_teaches_something_else(tmp_path):
    (tmp_path / "train.txt").write_text("&c^ab\na1b0c1\n")
    learned = set()
    for teacher in Supervision:
        settings = TrainSettings(data=tmp_path, teacher=teacher, steps=2, **SMALL)
        Trainer(settings, tmp_path / teacher).train()
        learned.add(weights(tmp_path / teacher)["down.verdict"].numpy().tobytes())
    assert len(learned) == len(Supervision)


def test_a_label_still_holds_on_a_stretched_lasso():
    samples = [
        Sample("&aG<->aX!a", "{a;!a}"),
        Sample("&&!bXX!bFGb", "!b;1;!b;{b}"),
        Sample("G|a&bc", "{|&bca}"),  # a step with alternatives, as Spot gives them
    ]
    settings = TrainSettings(teacher="labels", **SMALL)
    exercises = new_batch(samples * 30, Logic.LTL, settings, np.random.default_rng(0))
    circuits = exercises.circuits()
    labels = exercises.labels_at(circuits)
    assert len(set(zip(exercises.prefixes, exercises.loops, strict=True))) > 10
    assert all(evaluate(circuits, v)[circuits.roots].all() for v in (labels > 0, labels >= 0))
    assert not evaluate(circuits, np.zeros(len(labels)))[circuits.roots].any()


@pytest.mark.parametrize(
    ("task", "flags", "message"),
    [
        (
            "ltl",
            ["--architecture", "looped", "--heads", 2],
            "heads is not a setting of the looped",
        ),
        (
            "ltl",
            ["--embedding", "plain", "--teacher", "labels"],
            "teacher is not a setting of the transformer",
        ),
        ("copy", ["--architecture", "looped"], "looped needs formulas; copy has none"),
        ("ltl", ["--init", "ltl", "--architecture", "transformer"], "is looped in the stored"),
        ("ltl", ["--mix", "1; 2 --cnf"], "mix does not fit ltl: cnf is propositional"),
        ("ltl", ["--hold-out", "absent.txt"], "absent.txt: cannot read it"),
    ],
)
def test_settings_that_do_not_fit_are_named(ltlkit, datasets, task, flags, message):
    result = ltlkit("train", datasets / task, "--out", "run", "--steps", 1, *flags)
    assert result.code == 2 and message in result.err and not Path("run").exists()


def test_a_task_without_formulas_gets_the_transformer(ltlkit, datasets):
    result = ltlkit("train", datasets / "copy", "--out", "run", "--steps", 1)
    assert result.code == 0 and "dual-part model" in result.err


def test_held_out_formulas_never_reach_the_pool(tmp_path):
    (tmp_path / "train.txt").write_text("Uab\n{b}\nUdc\n{c}\nUaa\n{a}\n")
    (tmp_path / "specs.txt").write_text("# renamed\nbusy U done\n")
    settings = TrainSettings(data=tmp_path, hold_out=tmp_path / "specs.txt", steps=3, **SMALL)
    trainer = Trainer(settings, tmp_path / "run")
    trainer.train()
    assert trainer.reports[-1].samples == 3  # a round of the file at each step
