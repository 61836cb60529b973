"""What earlier releases stored is read in today's form, and their names of models are refused."""

import shutil
from pathlib import Path

import pytest

from data_gen.splits import ORDERED_RULE
from ltlkit.config import shipped
from ltlkit.runs.run_files import read_config
from tests.test_stored import STORED

NEW_NAME = "prop-looped-small"


@pytest.fixture
def stored(ltlkit):
    """Work that was done under the name `prop-paper`, and a dataset."""
    shutil.copytree(STORED / "former-names", ".", dirs_exist_ok=True)
    shutil.copytree(STORED / "data/prop", "data/prop")


@pytest.mark.parametrize(
    "command",
    [
        "solve -f a --model prop-paper",
        "evaluate data/prop --model Prop-Paper",
        "train data/prop --init prop-paper --out run",
        "train data/prop --init prop-paper --out tuned --resume",
        "inspect prop-paper",
    ],
)
def test_a_former_name_is_refused_with_its_replacement(ltlkit, stored, command):
    result = ltlkit(*command.split())
    assert result.code == 2 and f"is now called {NEW_NAME}; " in result.err


def test_a_users_run_may_have_a_former_name(ltlkit, stored):
    shutil.copytree("tuned", "prop-paper")
    assert shipped.locate("prop-paper") == Path("prop-paper")
    assert read_config(Path("tuned")).settings.init == "prop-paper"


def test_a_run_that_was_tuned_from_a_former_name_resumes_under_the_new_one(ltlkit, stored):
    config = Path("tuned/config.yaml")
    assert "init: prop-paper" in config.read_text()
    result = ltlkit("train", "data/prop", "--out", "tuned", "--resume", "--steps", 2)
    assert "resuming at step 1" in result.err and f"init: {NEW_NAME}" in config.read_text()


def test_an_experiment_with_a_former_name_finds_its_scores(ltlkit, stored):
    result = ltlkit("experiment", "experiment.yaml", "--out", "experiment", "--dry-run")
    assert [line.split()[0] for line in result.out.splitlines()[1:]] == ["nothing"] * 2


def test_a_solve_that_began_under_a_former_name_goes_on_under_the_new_one(ltlkit, stored):
    command = ("solve", "formulas.txt", "--out", "answers.jsonl", "--model", NEW_NAME)
    assert "another command" in ltlkit(*command, "--beam", 2).err
    result = ltlkit(*command)
    assert result.code == 0 and "going on after 2 formulas" in result.err
    assert len(Path("answers.jsonl").read_text().splitlines()) == 3


def test_a_run_that_recorded_no_split_rules_had_the_first():
    assert read_config(STORED / "runs/transformer").metadata.split_rules == [ORDERED_RULE]


@pytest.mark.parametrize("line", ["", "  architecture: null\n"])
def test_a_run_that_names_no_architecture_opens_as_a_transformer(ltlkit, datasets, line):
    ltlkit("train", datasets / "ltl", "--out", "run", "--steps", 1, "--heads", 2)
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("  architecture: transformer\n", line))
    assert "transformer" not in config.read_text()
    result = ltlkit("train", datasets / "ltl", "--out", "run", "--resume", "--steps", 2)
    assert result.code == 0 and "dual-part model" in result.err
