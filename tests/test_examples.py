import re

import pytest

from data_gen import fresh
from ltlkit import lessons
from tests.conftest import ROOT

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize(("name", "satisfiable"), [("formula.txt", 5), ("propositional.txt", 2)])
def test_the_example_formulas_get_their_verdicts(ltlkit, name, satisfiable):
    records = ltlkit("solve", EXAMPLES / name, "--json").records
    assert [record["status"] for record in records] == ["sat"] * satisfiable + ["unsat"]


@pytest.mark.parametrize("config", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.name)
def test_the_example_configs_train(ltlkit, datasets, config, monkeypatch):
    # Large hard formulas are slow to label.
    monkeypatch.setattr(fresh, "_PREVIEW_SAMPLES", 50)
    monkeypatch.setattr(lessons, "_FRESH_EXERCISES", 50)
    data = datasets / ("prop" if "prop" in config.name else "ltl")
    brief = ("--steps", 1, "--batch-size", 4, "--validation-samples", 2)
    result = ltlkit("train", config, "--out", "run", "--data", data, *brief)
    assert result.code == 0 and "step 1 " in result.out


def test_the_python_example_of_the_docs_runs():
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/transformer.md").read_text(), re.DOTALL
    )
    names = {}
    exec(example, names)
    assert names["embedding"].learned.grad.any()
