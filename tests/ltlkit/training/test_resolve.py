"""Which architecture and defaults a new run gets."""

import pytest

from ltlkit.training.resolve import resolve_settings
from tests.conftest import ROOT


@pytest.fixture
def resolved(datasets, tmp_path):
    def resolve(task, source=None, **flags):
        flags["data"] = datasets / task
        return resolve_settings(source or flags["data"], flags, tmp_path, False, False)

    return resolve


@pytest.mark.parametrize(
    ("task", "flags", "architecture"),
    [
        ("ltl", {}, "drafting"),
        ("prop", {"width": 32, "batch_size": 8}, "drafting"),
        ("prop", {"drafts": 8}, "drafting"),
        ("prop", {"drafts": 8, "encoder_layers": 3}, "drafting"),
        ("prop", {"drafts": 8, "symbol_heads": True}, "transformer"),
        ("prop", {"drafts": "0"}, "transformer"),
        ("ltl", {"embedding": "dual-part"}, "transformer"),
        ("ltl", {"encoder_layers": 2}, "transformer"),
        ("ltl", {"random_width": 8}, "transformer"),
        ("ltl", {"precision": "fp32"}, "transformer"),
        ("ltl", {"teacher": "labels"}, "looped"),
        ("prop", {"revision": 1}, "looped"),
        ("ltlf", {}, "looped"),
        ("ltlf", {"drafts": 8}, "transformer"),
        ("copy", {}, "transformer"),
        ("horn", {}, "decoder"),
    ],
)
def test_the_task_and_the_flags_select_the_architecture(resolved, task, flags, architecture):
    assert resolved(task, **flags).architecture == architecture


@pytest.mark.parametrize(
    ("task", "flags", "expected"),
    [
        ("ltl", {"architecture": "looped"}, (2, 32, 16)),
        ("prop", {"stay": 4, "width": 24}, (2, 24, 16)),
        ("prop", {"revision": "1"}, (1, 64, 64)),
        ("ltlf", {}, (1, 64, 64)),
        ("ltlf", {"revision": 2}, (2, 32, 16)),
        ("prop", {"init": "prop-looped-small"}, (1, 32, 64)),
    ],
)
def test_a_looped_run_gets_the_defaults_of_its_revision(resolved, task, flags, expected):
    settings = resolved(task, **flags)
    assert (settings.revision, settings.width, settings.batch_size) == expected


@pytest.mark.parametrize("task", ["ltl", "prop"])
def test_the_recipes_of_the_small_looped_models_keep_their_revision(resolved, task):
    assert resolved(task, ROOT / f"examples/model-{task}-looped-small.yaml").revision == 1
