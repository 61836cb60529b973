"""Which architecture and defaults a new run gets."""

import pytest

from ltlkit.training.resolve import resolve_settings
from solvers.support.options import SettingError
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
        ("ltl", {"architecture": None}, "drafting"),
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


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"revision": 3}, "revision must be 1 or 2"),
        ({"urgency_decay": 1.5}, "urgency_decay must be at most 1"),
        ({"architecture": "drafting", "embedding": "plain"}, "embedding must be dual-part"),
        ({"architecture": "drafting", "drafts": 0}, "drafts must be at least 1"),
        ({"dropout": 1}, "dropout must be less than 1"),
        ({"normalize_rows": False}, "normalize_rows can be off only with the cross-entropy"),
        ({"random_width": 64}, "random_width must be less than width"),
        ({"embedding": "plain", "symbol_heads": True}, "symbol_heads needs the dual-part"),
        ({"draw_per_sample": True, "redraw_every": 0}, "redraw_every cannot be 0 if each"),
        ({"stray_decay": 0.1}, "stray_decay needs drafts"),
        ({"stray_decay": 0.1, "drafts": 2}, "stray_decay needs drafts, symbol_heads"),
        ({"drafts": 2, "mask_special_tokens": True}, "mask_special_tokens cannot go with drafts"),
    ],
)
def test_each_design_refuses_what_it_cannot_honour(resolved, flags, message):
    with pytest.raises(SettingError, match=message):
        resolved("prop", **flags)


@pytest.mark.parametrize("task", ["ltl", "prop"])
def test_the_recipes_of_the_small_looped_models_keep_their_revision(resolved, task):
    assert resolved(task, ROOT / f"examples/model-{task}-looped-small.yaml").revision == 1
