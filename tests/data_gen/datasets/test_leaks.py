import shutil

import pytest

from data_gen.datasets.folder import read_samples
from data_gen.datasets.leaks import rule_of, warn_of_leaks
from data_gen.splits import NO_RULE
from data_gen.tasks import TASKS
from tests.conftest import ROOT

OLD = ROOT / "tests/stored/1/splits/uninterrupted"
VERY, REORDERED = "the very formulas of d", "formulas of d with their parts in another order"


def rule(file, split, task=TASKS["prop"]):
    return rule_of(file, task, read_samples(file, task), split)


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_file_shows_its_rule_with_or_without_a_manifest(datasets, tmp_path, split):
    for folder, expected in ((OLD, 1), (datasets / "prop", 2)):
        shutil.copy(folder / f"{split}.txt", tmp_path / "copy.txt")
        assert rule(folder / f"{split}.txt", split) == expected
        assert rule(tmp_path / "copy.txt", split) == expected
        assert rule(folder / "val.txt", split) == NO_RULE


def test_a_file_that_is_taken_whole_for_testing_has_no_rule(ltlkit, tmp_path):
    ltlkit("generate", "prop", "--from", OLD / "val.txt", "--all-test", "--out", "d")
    assert rule(tmp_path / "d/test.txt", "test") == NO_RULE


@pytest.mark.parametrize(
    ("task", "test", "trained", "expected"),
    [
        ("ltl", 2, {"new": [2]}, []),
        ("ltl", 2, {}, []),
        ("ltl", 2, {"new": [2], "old": [1]}, [f"of old may have seen {VERY}"]),
        ("ltl", 2, {"tuned": [1, 2], "foreign": [0]}, ["of tuned and of foreign may"]),
        ("ltl", 1, {"old": [1]}, [REORDERED]),
        ("ltl", 1, {}, [REORDERED]),
        ("ltl", 1, {"new": [2]}, [VERY]),
        ("ltl", 1, {"new": [2], "old": [1]}, [f"of new may have seen {VERY}", REORDERED]),
        ("ltl", NO_RULE, {"old": [1]}, []),
        ("horn", 2, {"old": [1]}, ["the very problems"]),
        ("copy", 2, {"old": [1]}, []),
    ],
)
def test_a_warning_says_what_may_have_been_seen(task, test, trained, expected):
    warnings = warn_of_leaks("d", TASKS[task], test, trained)
    assert all(part in text for part, text in zip(expected, warnings, strict=True))
