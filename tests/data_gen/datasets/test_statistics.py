from collections import Counter
from pathlib import Path
from random import Random

import pytest

from data_gen.compiled.text import encode_nodes
from data_gen.datasets.baselines import has_constant_trace
from data_gen.tasks import TASKS
from solvers.compiled.rows import Rows
from solvers.logic.formula import Logic
from solvers.syntax import infix, polish
from tests import oracles
from tests.folders import read
from tests.oracles import holds, valuations

FILES = {
    "train": "Uab\n{b}\n&aX!a\n{a;!a}\n&!aXa\n!a;{a}\nUab\n{b}\n&a!a\n{0}\n",
    "val": "Uba\n{a}\n!a\n{!a}\n",
    "test": "Uab\n{b}\nXXc\n-\n",
}


def write(transform=lambda text: text):
    Path("d").mkdir(exist_ok=True)
    for split, text in FILES.items():
        Path(f"d/{split}.txt").write_bytes(transform(text).encode())


def test_the_report_on_a_small_folder(ltlkit):
    write()
    (report,) = ltlkit("inspect", "d", "--json").records
    assert report["splits"]["train"] == {
        "samples": 5,
        "distinct": 4,
        "unsatisfiable": 1,
        "timed_out": 0,
        "sizes": {"3": 2, "4": 1, "5": 2},
        "propositions": {"1": 3, "2": 2},
        "operators": {"!": 3, "X": 2, "&": 3, "U": 2, "proposition": 10},
        "answer_tokens": {"3": 2, "6": 2},
        "answer_steps": {"1": 2, "2": 2},
        "loop_steps": {"1": 3, "2": 1},
    }
    overlaps = [(p["of"], p["in"], p["identical"], p["up_to_renaming"]) for p in report["overlap"]]
    assert overlaps == [("val", "train", 0, 1), ("test", "train", 1, 1), ("test", "val", 0, 1)]
    expected = {"everything_true": 0.5, "best_fixed_answer": 0.75, "best_constant_trace": 0.5}
    assert report["baselines"]["train"].items() >= expected.items()
    assert "best constant trace" in ltlkit("inspect", "d").out


def test_a_folder_gives_the_same_report_however_it_was_saved(ltlkit):
    write()
    clean = ltlkit("inspect", "d", "--json")
    write(lambda text: "\ufeff# saved elsewhere\r\n" + text.replace("\n", " \r\n\r\n"))
    assert ltlkit("inspect", "d", "--json") == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [("a\n{a}\n&a\n{a}\n", "line 3: the Polish formula lacks"), ("a\n{a\n", "line 2: a trace")],
)
def test_a_bad_line_is_named(ltlkit, text, message):
    write()
    Path("d/val.txt").write_text(text)
    result = ltlkit("inspect", "d")
    assert result.code == 2 and f"val.txt, {message}" in result.err


@pytest.mark.parametrize("task", ["ltl", "prop"])
def test_baselines_are_what_the_textbook_semantics_give(ltlkit, datasets, task):
    (report,) = ltlkit("inspect", datasets / task, "--json").records
    formulas = [polish.parse_formula(s.problem) for s in read(datasets / task, task)["test"]]
    scores = report["baselines"]["test"]
    by_row = [[holds(formula, [row]) for formula in formulas] for row in valuations("abcde")]
    assert scores["everything_true"] == sum(by_row[0]) / 150
    assert scores["random_values"] == pytest.approx(sum(map(sum, by_row)) / 32 / 150, abs=0.12)
    fixed = report["fixed_answer"]["answer"]
    if task == "ltl":
        assert scores["best_constant_trace"] == sum(map(any, zip(*by_row, strict=True))) / 150
    answer = polish.format_answer(
        infix.parse_trace(fixed if task == "ltl" else f"cycle{{{fixed}}}")
    )
    correct = [TASKS["ltl"].is_correct(polish.format_formula(f), answer) for f in formulas]
    assert scores["best_fixed_answer"] == sum(correct) / 150


def test_one_file_and_the_copy_task_can_be_inspected(ltlkit, datasets):
    (report,) = ltlkit("inspect", datasets / "copy" / "val.txt", "--json").records
    sizes = Counter(str(len(s.problem)) for s in read(datasets / "copy", "copy")["val"])
    assert report["splits"]["val"]["sizes"] == sizes and "baselines" not in report


def test_constant_traces_are_found_for_every_operator():
    rng = Random(0)
    formulas = [oracles.random_formula(rng, rng.randint(1, 12)) for _ in range(300)]
    found = has_constant_trace(
        Rows.of([encode_nodes(formula.nodes) for formula in formulas]), Logic.LTL
    )
    assert found.tolist() == [oracles.has_model_of_length(formula, 1) for formula in formulas]
    assert 10 < found.sum() < 290
