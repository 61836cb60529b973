"""A run records the split rules of its data, and `evaluate` says what it may have seen."""

import json
import shutil
from pathlib import Path

import pytest

from data_gen.splits import NO_RULE
from ltlkit.runs.run_files import read_config
from tests.conftest import ROOT

STORED = ROOT / "tests/stored/1/splits"
OLD_RUN, OLD_DATA = STORED / "fresh-run", STORED / "hard"
QUICK = ("--limit", 10, "--renamings", 0, "--draws", 1, "--spread", 0, "--json")


def test_a_run_records_the_rules_of_its_data_and_of_the_model_it_starts_from(ltlkit, datasets):
    def rules(data, *flags):
        small = ("--steps", 1, "--width", 8, "--feed-forward", 8, "--validation-samples", 0)
        small += ("--architecture", "looped", "--revision", 1)
        assert ltlkit("train", data, "--out", "run", "--overwrite", *small, *flags).code == 0
        return read_config(Path("run")).metadata.split_rules

    Path("foreign").mkdir()
    shutil.copy(datasets / "prop/test.txt", "foreign/train.txt")
    assert read_config(OLD_RUN).metadata.split_rules == [1]
    assert rules(datasets / "prop") == [2]
    assert rules(OLD_DATA) == rules(OLD_DATA, "--mix", "1 --size 5..6") == [1]
    assert rules(datasets / "prop", "--init", OLD_RUN) == [1, 2]
    assert rules("foreign") == [NO_RULE]


@pytest.mark.parametrize(
    ("is_old_model", "data", "expected"),
    [
        (False, "new", None),
        (False, "grid", None),
        (False, "old", "may have seen the very formulas"),
        (True, "new", "may have seen the very formulas"),
        (True, "grid", "in another order or grouping"),
        (True, "old", "in another order or grouping"),
    ],
)
def test_evaluate_warns_unless_both_have_the_current_rule(
    ltlkit, datasets, models, caplog, is_old_model, data, expected
):
    data = {"new": datasets / "prop", "old": OLD_DATA, "grid": "grid"}[data]
    model = (OLD_RUN, "--loops", 8) if is_old_model else (models / "prop",)
    result = ltlkit("evaluate", data, "--model", *model, *QUICK)
    warnings = result.records[0]["warnings"]
    assert result.code == 0 and warnings == caplog.messages
    assert [expected in warning for warning in warnings] == [True] * bool(expected)


def test_predictions_are_matched_with_the_grid_of_their_rule(ltlkit):
    ltlkit("export", "grid", "--logic", "prop", "--limit", 10, "--out", "new.jsonl")
    for exported, warnings in ((STORED / "grid.jsonl", 1), (Path("new.jsonl"), 0)):
        records = map(json.loads, exported.read_text().splitlines())
        lines = (json.dumps(record | {"answer": record["reference"]}) for record in records)
        Path("answers.jsonl").write_text("\n".join(lines))
        result = ltlkit("evaluate", "grid", "--predictions", "answers.jsonl", *QUICK)
        (report,) = result.records
        assert (result.code, report["correct"], len(report["warnings"])) == (0, 10, warnings)


def test_the_report_of_an_old_experiment_has_the_warning(ltlkit):
    shutil.copytree(STORED / "experiment", "out")
    result = ltlkit("experiment", STORED / "experiment.yaml", "--out", "out", "--json")
    (warning,) = result.records[0]["warnings"]
    assert result.code == 0 and "old split rule" in warning
    assert "old split rule" in Path("out/reports/experiment/report.html").read_text()
