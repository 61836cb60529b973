"""The checks that `test_steps.py` runs in a process of their own, on the pretend device."""

import logging
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest
import torch

from benchmarks import gpu_smoke
from ltlkit.config.settings import TrainSettings
from ltlkit.models.transformer import batches
from ltlkit.models.transformer.losses import AdaCos
from ltlkit.studies.lexinvariant import LexinvariantEmbedding
from ltlkit.training import steps, trainer
from ltlkit.training.resolve import resolve_settings
from tests import pretend_device
from tests.pretend_device import Graph, rules

STEPS = 5
BASE = gpu_smoke.TRANSFORMER | {"device": "pretend", "steps": STEPS, "report_seconds": 0}
BASE |= {"validation_samples": 0}


def trained(settings, run, is_captured=True, resume=False, **options):
    """Train, and give the trainer, the number of replays and what was logged."""
    with (
        patch.object(Graph, "replay", autospec=True, side_effect=Graph.replay) as replay,
        patch.object(trainer, "has_graphs", lambda device: is_captured),
        patch.object(logging.getLogger("ltlkit"), "warning") as warning,
    ):
        own = trainer.Trainer(settings, run, resume)
        own.train(**options)
    return own, replay.call_count, [call[0][0] % call[0][1:] for call in warning.call_args_list]


def assert_same(found, expected, tolerance=1e-3):
    def outcome(own):
        weights = {name: x.cpu() for name, x in own.model.network.state_dict().items()}
        return weights, [(report.samples, report.loss) for report in own.reports]

    torch.testing.assert_close(outcome(found), outcome(expected), rtol=tolerance, atol=tolerance)


def check_that_replays_train_as_uncaptured_steps_do(data, run):
    for name, more in gpu_smoke.VARIANTS.items():
        # Dropout draws for the spare slots too, so its masks differ. It is checked on resuming.
        settings = TrainSettings(data=data, **BASE | more | {"dropout": 0})
        captured, replays, warnings = trained(settings, run)
        assert (replays, warnings) == (1 + STEPS, []), (name, replays, warnings)
        assert captured.path == "packed tokens, each step one CUDA graph"
        assert_same(captured, trained(settings, run, is_captured=False)[0])


def check_that_a_step_never_waits(data):
    for more in gpu_smoke.VARIANTS.values():
        gpu_smoke.check_steps(data, "pretend", BASE | more, lambda: rules(may_wait=False))


def check_that_a_users_task_is_replayed(data, run):
    settings = resolve_settings(data, BASE, run, resume=False, overwrite=True)
    captured, replays, warnings = trained(settings, run)
    assert settings.neighbour_heads and (replays, warnings) == (1 + STEPS, [])
    assert_same(captured, trained(settings, run, is_captured=False)[0])


def check_that_a_run_with_dropout_and_validation_resumes_exactly(data, run):
    def stop(report):
        if report.step == 2:
            raise KeyboardInterrupt

    settings = TrainSettings(data=data, **BASE | gpu_smoke.VARIANTS["paper"])
    whole, replays, _ = trained(settings, run)
    assert replays == 1 + STEPS
    with pytest.raises(KeyboardInterrupt):
        trained(replace(settings, validation_samples=1), run, on_report=stop)
    resumed, replays, _ = trained(settings, run, resume=True)
    assert replays == 1 + STEPS - 2
    assert_same(resumed, whole, tolerance=0)


def check_that_no_sample_is_dropped(data, run):
    """With no spare slots for the mean batch, about half of the batches overflow."""
    settings = TrainSettings(data=data, **BASE | {"batch_size": 24, "steps": 8})
    settings = replace(settings, report_seconds=3600)  # so that all losses are read at the end
    with patch.multiple(batches, _DEVIATIONS=0, _SLOT_MULTIPLE=1):
        captured, replays, _ = trained(settings, run)
    assert 1 < replays < 1 + 8 and captured.reports[-1].samples == 8 * 24
    assert_same(captured, trained(settings, run, is_captured=False)[0])


def check_that_fresh_samples_are_replayed(data, run):
    settings = TrainSettings(data=data, fresh=True, **BASE)
    with patch.object(batches, "_FRESH_SAMPLES", 24):
        captured, replays, _ = trained(settings, run)
        assert replays > STEPS - 1
        assert_same(captured, trained(settings, run, is_captured=False)[0])


def check_that_a_faulty_capture_is_reported_and_leaves_no_trace(data, run):
    adapt, descend = AdaCos._adapt, steps.Steps.descend

    def waiting(self, cosines, targets):
        float(cosines.max())
        adapt(self, cosines, targets)

    def baking_in_the_rate(self, loss, rate):
        return descend(self, loss, float(getattr(rate, "on_host", rate)))

    settings = TrainSettings(data=data, **BASE | {"dropout": 0.1})
    expected = trained(settings, run, is_captured=False)[0]
    for fault, cause in [
        (patch.object(AdaCos, "_adapt", waiting), "waits for the device"),
        (patch.object(steps.Steps, "descend", baking_in_the_rate), "a replayed step is 100% off"),
    ]:
        with fault:
            found, replays, (warning,) = trained(settings, run)
        assert cause in warning and warning.endswith("going on uncaptured") and replays <= 1
        assert_same(found, expected, tolerance=0)


if __name__ == "__main__":
    pretend_device.register()
    # The device has no generators of its own, and draws from the one that each step seeds.
    LexinvariantEmbedding._random = lambda self, stream: {"device": self.centre.device}
    data, run = gpu_smoke.make_data(out := Path(sys.argv[1])), out / "run"
    check_that_replays_train_as_uncaptured_steps_do(data, run)
    check_that_a_step_never_waits(data)
    check_that_a_users_task_is_replayed(gpu_smoke.make_pairs(out), run)
    check_that_a_run_with_dropout_and_validation_resumes_exactly(data, run)
    check_that_no_sample_is_dropped(data, run)
    check_that_fresh_samples_are_replayed(data, run)
    check_that_a_faulty_capture_is_reported_and_leaves_no_trace(data, run)
    print("all checks have passed")
