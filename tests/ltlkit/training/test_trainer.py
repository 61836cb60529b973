"""What training says of itself, how long it takes, and what it leaves in the caller's process."""

import random
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
import torch

import ltlkit as library
from ltlkit.config.settings import TrainSettings
from ltlkit.models.drafting.adapter import DraftingModel
from ltlkit.runs.run_files import read_metrics
from ltlkit.runtime import memory
from ltlkit.training import trainer, validation

TINY = ("--width", 24, "--feed-forward", 8, "--batch-size", 2, "--validation-samples", 0)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    library.generate("prop", root / "prop", count=2000, size="5..12", workers=1)
    library.generate("copy", root / "copy", count=100, workers=1)
    return root


def test_the_first_line_explains_the_architecture(ltlkit, data):
    paper, ours = "--architecture transformer trains", "--architecture drafting trains"
    for task, flags, sentence in [
        ("prop", "--out a", f"drafting because it is the default for prop; {paper}"),
        ("prop", "--out a --resume", f"drafting because the resumed run has it; {paper}"),
        ("prop", "--out b --init a", f"drafting because the model to fine-tune has it; {paper}"),
        (
            "prop",
            "--out c --architecture transformer",
            f"transformer because you asked for it; {ours}",
        ),
        ("prop", "--out d --heads 2", f"transformer because you set 'heads'; {ours}"),
        ("prop", "--out f --stay 2", f"looped because you set 'stay'; {paper}"),
        ("copy", "--out e", "because it is the default for copy; --architecture decoder trains"),
    ]:
        result = ltlkit("train", data / task, "--steps", 1, *TINY, *flags.split())
        assert result.code == 0 and sentence in result.err.splitlines()[0]


def test_the_first_line_says_how_steps_are_taken(ltlkit, data):
    for architecture, path in [("transformer", "fp32, packed tokens, no"), ("looped", "fp32, no")]:
        flags = ("--architecture", architecture, "--steps", 1, "--device", "cpu", *TINY)
        result = ltlkit("train", data / "prop", *flags, "--out", architecture)
        assert f"cpu, {path} CUDA graph." in result.err.splitlines()[0]


@pytest.mark.parametrize(
    ("seconds_each", "samples", "clock"),
    [(0.001, 200, "0:06"), (0.02, 60, "0:07"), (0.5, 16, "0:14")],
)
def test_validation_is_bounded_and_on_the_clock(
    ltlkit, data, monkeypatch, seconds_each, samples, clock
):
    """On a clock that the test moves, a step takes 2 s and the model answers at a fixed rate."""
    time = SimpleNamespace(now=0.0, monotonic=lambda: time.now)

    def take_step(self):
        time.now, self.step = time.now + 2, self.step + 1
        return torch.ones(())

    def answers(self, problems):
        time.now += seconds_each * len(problems)
        return [""] * len(problems)

    for module in (trainer, validation):
        monkeypatch.setattr(module, "time", time)
    monkeypatch.setattr(trainer.Trainer, "take_step", take_step)
    monkeypatch.setattr(DraftingModel, "validation_answers", answers)
    result = ltlkit("train", data / "prop", "--minutes", 0.1, "--out", "run")
    (report,) = read_metrics(Path("run"))
    assert report["val_samples"] == pytest.approx(samples, abs=1)
    assert report["seconds"] == time.now and f"step 3 at {clock}," in result.out
    assert (f"of the {report['val_samples']} samples" in result.out) == (samples < 200)


@pytest.mark.parametrize(
    ("given", "seconds"),
    [
        ({}, 6),
        ({"minutes": 0.1}, 1.2),
        ({"steps": 2, "report_seconds": 0}, 6),
        ({"minutes": 60, "report_seconds": 300}, 60),
    ],
)
def test_validation_gets_a_fifth_of_the_time(given, seconds):
    assert validation.time_limit(TrainSettings(**given)) == pytest.approx(seconds)


def test_the_library_leaves_random_state_and_allocator_alone(ltlkit, data, monkeypatch):
    def states():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    monkeypatch.setattr(memory, "ctypes", ctypes := Mock())
    settings = {"steps": 2, "dropout": 0.1, "batch_size": 2, "validation_samples": 0}
    losses = []
    for seed in (1, 2):
        torch.manual_seed(seed)
        before = states()
        losses.append(library.train(data / "prop", f"run{seed}", **settings).loss)
        library.train(data / "prop", f"tuned{seed}", init=f"run{seed}", **settings)
        assert states() == before
    assert losses[0] == losses[1] and not ctypes.CDLL().mallopt.called
    ltlkit("train", data / "prop", "--steps", 1, *TINY, "--out", "command")
    assert ctypes.CDLL().mallopt.called
