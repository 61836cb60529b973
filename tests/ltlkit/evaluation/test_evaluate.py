import csv
import json
import shutil
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import pytest
import torch

from data_gen.datasets.folder import Sample, read_samples
from data_gen.tasks import TASKS
from ltlkit.evaluation.scoring import score_samples
from ltlkit.models.base import Model
from ltlkit.models.transformer.adapter import TransformerModel
from ltlkit.reports.results import ModelScores
from ltlkit.runs import model_files
from ltlkit.verification.judgements import Outcome
from solvers.portfolio import Portfolio

QUICK = ("--renamings", 0, "--draws", 1)
COUNTS = ("total", "correct", "exact", "incorrect", "malformed", "unknown")


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.texts = Counter(), [], []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.sources += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def sheet(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("logic", ["ltl", "prop"])
def test_the_score_is_that_of_solve_and_verify(ltlkit, datasets, models, logic):
    data, model = datasets / logic, ("--model", models / logic, "--renamings", 4)
    ltlkit("solve", data, *model, "--out", "p.jsonl")
    (expected,) = ltlkit("verify", "p.jsonl", "--json").records
    result = ltlkit("evaluate", data, *model, "--draws", 1, "--renamed", 1000, "--json")
    (found,) = result.records
    assert result.code == 0 and 0 < found["correct"] < found["total"] == 150
    for ours, theirs in zip(
        (found, *found["by_propositions"].values()),
        (expected, *expected["by_propositions"].values()),
        strict=True,
    ):
        assert [ours[key] for key in COUNTS] == [theirs[key] for key in COUNTS]
        assert ours["alpha_covariance"] == pytest.approx(theirs["alpha_covariance"])
    assert found["budget"] == {"beam": 3} and found["renamed"] == expected["renamed"]
    assert len(found["failures"]) == found["total"] - found["correct"]
    (inspected,) = ltlkit("inspect", data, "--json").records
    assert (
        found["baselines"]["everything_true"] == inspected["baselines"]["test"]["everything_true"]
    )


def test_the_draw_of_median_validation_loss_is_scored(ltlkit, datasets, models):
    flags = ("--model", models / "prop", "--renamings", 0, "--draws", 5, "--json")
    (found,) = ltlkit("evaluate", datasets / "prop", *flags).records
    draws = found["draws"]
    assert len(set(draws["losses"])) == 5 and len(set(draws["correct"])) > 1
    assert draws["losses"][draws["chosen"]] == sorted(draws["losses"])[2]
    assert found["correct"] / found["total"] == pytest.approx(draws["correct"][draws["chosen"]])

    model = model_files.load_model(models / "prop", torch.device("cpu"))
    model.use_draw(3)
    validation = read_samples(datasets / "prop/val.txt", TASKS["prop"])
    assert model.loss_on(validation) == pytest.approx(draws["losses"][3])

    # Without validation data nothing is chosen, since the test data may not decide.
    shutil.copy(datasets / "prop/test.txt", "alone.txt")
    (alone,) = ltlkit("evaluate", "alone.txt", *flags, "--spread", 0).records
    assert alone["draws"]["losses"] == [] and alone["draws"]["chosen"] == 0
    assert "best_fixed_answer" not in alone["baselines"]


def test_the_grid_fills_its_cells_equally_and_knows_the_training_region(ltlkit):
    flags = ("--model", "prop-looped-small", "--limit", 800, "--loops", 8, "--json", *QUICK)
    (found,) = ltlkit("evaluate", "grid", *flags).records
    totals = ModelScores("", [found]).cells("total")
    assert found["total"] == 800 and max(totals) == (10, 50) and max(totals.values()) <= 3
    assert found["trained_on"] == {"propositions": 5, "size": 35} and found["draws"] is None
    assert found["budget"] == {"beam": 1, "iterations": 8}


def test_the_report_stands_alone_and_text_stays_text(ltlkit, datasets, models, monkeypatch):
    name = "=1+1 <img src=x> $\\oops$"
    shutil.copytree(models / "prop", name)
    for kind in (Model, TransformerModel):
        real = kind.top_answers
        spoiled = lambda *given, real=real: (dict(real(*given)) | {0: "->a<b>"}).items()  # noqa: E731
        monkeypatch.setattr(kind, "top_answers", spoiled)
    command = ("evaluate", datasets / "prop", "--model", name, "--model", "prop", "--out", "r")
    result = ltlkit(*command, "--limit", 30, *QUICK)
    assert result.code == 0 and "baseline: everything true" in result.out

    page = Page("r/report.html")
    assert page.tags["img"] == 2 and not page.tags["script"] and not page.tags["b"]
    assert all(source.startswith("data:image/png") for source in page.sources)
    assert name in page.texts and "->a<b>" in page.texts
    scores = json.loads(Path("r/report.json").read_text())["models"]
    assert [(row["model"], int(row["correct"])) for row in sheet("r/scores.csv")] == [
        (f"'{name}", scores[0]["correct"]),
        ("prop", 29),
    ]
    failures = sheet("r/failures.csv")
    assert "'->a<b>" in [row["answer"] for row in failures]
    assert all(row["counterexample"] for row in failures if row["outcome"] == "incorrect")

    assert "pass --overwrite" in ltlkit(*command).err


@pytest.mark.parametrize(
    ("data", "flags", "message"),
    [
        ("ltl", "--model prop", "is a model for prop, but"),
        ("ltl", "--model ltl --complete", "complete needs a model for propositional logic"),
        ("ltl", "--model ltl --draws 0", "draws must be at least 1"),
        ("nowhere", "--model ltl", "there is no such dataset folder or data file"),
        ("ltl/dataset.yaml", "--model ltl", "dataset.yaml"),
    ],
)
def test_bad_usage_is_named(ltlkit, datasets, data, flags, message):
    result = ltlkit("evaluate", datasets / data, *flags.split())
    assert result.code == 2 and message in result.err


def test_samples_without_a_reference_are_left_out_and_a_bad_line_is_placed(ltlkit):
    Path("d.txt").write_text("&a!a\n{0}\nXa\n1;{a}\n")
    (found,) = ltlkit("evaluate", "d.txt", "--model", "ltl", "--json", *QUICK).records
    assert (found["total"], found["correct"], found["skipped"]) == (1, 1, 1)
    Path("d.txt").write_text("Xa\n1;{a}\n&a\n{a}\n")
    assert "d.txt, line 3" in ltlkit("evaluate", "d.txt", "--model", "ltl").err


def test_a_copy_is_scored_by_its_edit_distance():
    sample = Sample('ab"p30"c', 'ab"p30"c')
    board = score_samples(
        TASKS["copy"], [sample] * 2, lambda _: [(1, "acc"), (0, sample.answer)], Portfolio()
    )
    assert board.outcomes == {(4, 4): {Outcome.EXACT: 1, Outcome.INCORRECT: 1}}
    assert board.edit_distances == [0, 2]
