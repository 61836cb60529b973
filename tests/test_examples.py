import doctest
import re
import runpy
import shlex
from pathlib import Path

import pytest

import ltlkit as api
from data_gen.pipeline import stream
from ltlkit.data import streams
from ltlkit.models import rounds
from ltlkit.models.transformer import batches
from tests.conftest import ROOT
from tests.test_docs import PAGES

EXAMPLES = ROOT / "examples"
CONFIGS = sorted(set(EXAMPLES.glob("*.yaml")) - {EXAMPLES / "questions.yaml"})
CONFIGS += sorted(EXAMPLES.glob("curriculum/*-1.yaml"))
PAGES_WITH_OUTPUT = [page for page in PAGES if "```console" in page.read_text()]


@pytest.mark.parametrize(("name", "satisfiable"), [("formula.txt", 5), ("propositional.txt", 2)])
def test_the_example_formulas_get_their_verdicts(ltlkit, name, satisfiable):
    records = ltlkit("solve", EXAMPLES / name, "--json").records
    assert [record["status"] for record in records] == ["sat"] * satisfiable + ["unsat"]


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.name)
def test_the_example_configs_train(ltlkit, datasets, config, monkeypatch):
    # Large hard formulas are slow to label.
    monkeypatch.setattr(stream, "_PREVIEW_SAMPLES", 50)
    monkeypatch.setattr(rounds, "_FRESH_SAMPLES", 50)
    monkeypatch.setattr(batches, "_FRESH_SAMPLES", 300)
    data = datasets / ("prop" if "prop" in config.name or "demo" in config.name else "ltl")
    brief = ("--steps", 1, "--batch-size", 4, "--validation-samples", 2)
    if "init: runs/" in config.read_text():  # The shipped model stands in for an earlier stage.
        brief += ("--init", data.name + "-transformer" * ("transformer" in config.name))
    Path("examples").symlink_to(EXAMPLES)  # for the templates that a mix names
    result = ltlkit("train", config, "--out", "run", "--data", data, *brief)
    assert result.code == 0 and "step 1 " in result.out


@pytest.mark.parametrize("page", PAGES_WITH_OUTPUT, ids=lambda page: page.name)
def test_the_commands_of_the_docs_print_what_they_show(ltlkit, page):
    Path("examples").symlink_to(EXAMPLES)
    shown = re.findall(r"^\$ ltlkit (.*)\n((?:(?!\$|```).*\n)*)", page.read_text(), re.M)
    assert shown
    for command, output in shown:
        assert ltlkit(*shlex.split(command)).out == output


def test_the_example_answers_get_their_outcomes(ltlkit):
    files = (EXAMPLES / f"polish-{part}.txt" for part in ("formulas", "answers"))
    (report,) = ltlkit("verify", *files, "--json").records
    assert (report["correct"], report["incorrect"]) == (3, 1)


@pytest.mark.parametrize("page", ["python.md", "data-in-python.md"])
def test_the_python_pages_run(monkeypatch, tmp_path, page):
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(EXAMPLES)
    failed, attempted = doctest.testfile(str(ROOT / "docs/reference" / page), module_relative=False)
    assert attempted and not failed


def test_the_python_example_of_the_docs_runs():
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/transformer.md").read_text(), re.DOTALL
    )
    names = {}
    exec(example, names)
    assert names["embedding"].learned.grad.any()


def test_a_model_of_ones_own_is_trained_and_scored_beside_the_shipped_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "_FIRST_DRAW", 4000)
    source = (EXAMPLES / "own_model.py").read_text()
    assert len(source.splitlines()) < 80
    assert set(re.findall(r"ltlkit\.(\w+)", source)) <= set(api.__all__)
    data = api.generate("prop", tmp_path, count=600, aps=3, size="5..8", operators="! &")
    result = runpy.run_path(str(EXAMPLES / "own_model.py"))["main"](data.path, 300)
    assert list(result.scores) == ["mine", "prop-transformer", "prop"]
    assert result.total == 60 and result.correct > max(result.baselines.values()) + 0.15
