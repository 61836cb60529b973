from dataclasses import replace

import pytest
import torch

from data_gen.datasets.folder import Sample
from ltlkit.config.settings import TrainSettings
from ltlkit.models.architectures import ARCHITECTURES
from ltlkit.training.trainer import Trainer
from solvers.support.options import SettingError

DEFAULTS = TrainSettings(architecture="drafting", **ARCHITECTURES["drafting"].defaults)
SMALL = replace(DEFAULTS, width=16, feed_forward=16, batch_size=4, steps=12, validation_samples=0)


@pytest.mark.parametrize(
    "sample",
    [
        Sample("1", "{1}"),  # no name
        Sample("a", "&az;{1}"),  # no temporal operator, and a label with another name
        Sample("Uab", "|&a!bb;b;{1}"),  # alternatives, as in Spot's labels
        Sample("X" * 20 + "a", "1;" * 20 + "a;{1}"),
        Sample("Ga", "{!a}"),  # a wrong label
    ],
)
def test_every_weight_gets_a_finite_gradient_from_an_odd_sample(datasets, tmp_path, sample):
    model = Trainer(replace(SMALL, data=datasets / "ltl"), tmp_path).model
    objective = model.objective([sample], None, torch.device("cpu"))
    objective.loss(0)
    objective.restore(objective.state())
    objective.loss(1)[0].backward()
    assert all(weight.grad.isfinite().all() for weight in model.network.parameters())


@pytest.mark.parametrize("task", ["ltlf", "copy"])
def test_other_tasks_are_refused(datasets, tmp_path, task):
    with pytest.raises(SettingError, match=f"drafting is for ltl and prop, not {task}"):
        Trainer(replace(SMALL, data=datasets / task), tmp_path)


def test_inspect_describes_and_compares_the_learned_embeddings(ltlkit, datasets):
    brief = (datasets / "prop", "--steps", 1, "--batch-size", 2, "--validation-samples", 0)
    ltlkit("train", *brief, "--out", "base")
    ltlkit("train", *brief, "--init", "base", "--learning-rate", 0, "--out", "same")
    (report,) = ltlkit("inspect", "base", "--json").records
    (drift,) = ltlkit("inspect", "base", "same", "--json").records
    assert report["unseen"]["rows"] == 0 and report["others"]["rows"] == drift["tokens"] >= 10
    assert drift["change"] == {"rows": 0, "layers": 0}


def test_a_short_run_beats_the_trivial_baselines_on_more_names(ltlkit, datasets):
    brief = ("--steps", 1500, "--batch-size", 12, "--validation-samples", 0)
    ltlkit("train", datasets / "prop", *brief, "--out", "run")
    wider = ("--aps", "6..8", "--size", "11..20", "--count", 1000, "--workers", 1)
    ltlkit("generate", "prop", *wider, "--out", "d")
    flags = ("--model", "run", "--loops", 8, "--renamings", 0, "--json")
    (score,) = ltlkit("evaluate", "d", *flags).records
    assert (
        score["total"] == 100
        and score["correct"] >= 85 > 100 * max(score["baselines"].values()) + 15
    )
