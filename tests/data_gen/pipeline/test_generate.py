from collections import Counter
from pathlib import Path

import pytest
import yaml

from data_gen.symbols import SYMBOLS
from data_gen.tasks import TASKS
from solvers.logic.operators import Op
from solvers.syntax import polish
from tests.folders import POLISH_TASKS, contents, everything, read, up_to_renaming


@pytest.mark.parametrize("task", POLISH_TASKS)
def test_splits_are_full_correct_and_disjoint_even_under_renaming(datasets, task):
    splits = read(datasets / task, task)
    counts = {split: len(samples) for split, samples in splits.items()}
    assert counts == {"train": 1200, "val": 150, "test": 150}
    manifest = yaml.safe_load((datasets / task / "dataset.yaml").read_text())
    assert (manifest["format_version"], manifest["counts"]) == (1, counts)

    samples = everything(datasets / task, task)
    assert len({sample.problem for sample in samples}) == 1500
    assert all(TASKS[task].is_correct(*sample) for sample in samples)
    shapes = [{up_to_renaming(sample.problem) for sample in split} for split in splits.values()]
    assert sum(map(len, shapes)) == len(set().union(*shapes))


def test_a_test_set_does_not_overlap_the_training_set_of_another_seed(ltlkit, datasets):
    ltlkit(
        "generate",
        "ltl",
        "--out",
        "d",
        "--count",
        600,
        "--size",
        "3..8",
        "--seed",
        9,
        "--workers",
        1,
    )
    trained = {up_to_renaming(s.problem) for s in read(datasets / "ltl", "ltl")["train"]}
    other = {
        name: {up_to_renaming(s.problem) for s in part} for name, part in read("d", "ltl").items()
    }
    assert trained & other["train"] and not trained & other["test"]


def test_sizes_are_even_apart_from_those_that_run_out(ltlkit):
    assert (
        ltlkit("generate", "ltl", "--out", "d", "--count", 1000, "--size", 20, "--workers", 1).code
        == 0
    )
    sizes = Counter(len(sample.problem) for sample in everything("d", "ltl"))
    assert sizes.total() == 1000 and sizes[1] <= 6 and sizes[2] <= 10
    large = [sizes[size] for size in range(6, 21)]
    assert max(large) - min(large) <= 3


def test_a_small_test_split_still_spans_the_sizes(ltlkit):
    ltlkit("generate", "copy", "--out", "d", "--count", 100, "--size", "6..35", "--workers", 1)
    sizes = [len(sample.problem) for sample in read("d", "copy")["test"]]
    assert min(sizes) <= 10 and max(sizes) >= 31


def test_the_bytes_depend_on_the_seed_but_not_on_the_workers(ltlkit):
    for out, workers, seed in (("one", 1, 5), ("two", 2, 5), ("other", 1, 6)):
        options = ("--count", 90_000, "--size", "4..20", "--workers", workers, "--seed", seed)
        ltlkit("generate", "ltl", "--out", out, *options)

    assert contents("one") == contents("two")
    assert contents("one")["train.txt"] != contents("other")["train.txt"]


@pytest.mark.parametrize("task", ["ltl", "prop"])
def test_ground_truth_labels_go_with_the_same_formulas(ltlkit, request, task):
    if task == "ltl":
        request.getfixturevalue("needs_spot")
    for labels in ("spot", "shortest"):
        options = ("--count", 40, "--size", "8..15", "--workers", 1, "--labels", labels)
        assert ltlkit("generate", task, "--out", labels, *options).code == 0
    theirs, ours = everything("spot", task), everything("shortest", task)
    assert [sample.problem for sample in theirs] == [sample.problem for sample in ours]
    assert theirs != ours and all(TASKS[task].is_correct(*sample) for sample in theirs)


def test_operators_and_propositions_follow_the_options(ltlkit):
    options = ("--operators", "G, F |:2 !", "--aps", "4..40", "--size", "9..16", "--count", 200)
    assert ltlkit("generate", "ltl", "--out", "d", "--workers", 1, *options).code == 0
    formulas = [polish.parse_formula(sample.problem) for sample in everything("d", "ltl")]
    nodes = {node for formula in formulas for node in formula.nodes}
    assert nodes == {Op.ALWAYS, Op.EVENTUALLY, Op.OR, Op.NOT, *SYMBOLS[:40]}
    assert min(len(formula.names) for formula in formulas) == 4


def test_perturbing_renames_the_training_split_only(ltlkit):
    options = ("--count", 200, "--size", "8..14", "--workers", 1)
    ltlkit("generate", "prop", "--out", "plain", *options)
    ltlkit("generate", "prop", "--out", "perturbed", "--perturbed", *options)
    plain, perturbed = read("plain", "prop"), read("perturbed", "prop")
    assert plain["test"] == perturbed["test"] and plain["train"] != perturbed["train"]
    for before, after in zip(plain["train"], perturbed["train"], strict=True):
        names = polish.names_in(after.answer)
        assert tuple(names) == SYMBOLS[: len(names)]
        assert up_to_renaming(before.problem) == up_to_renaming(after.problem)
        assert TASKS["prop"].is_correct(*after)


def test_own_formulas_are_labelled_and_a_bad_line_costs_only_itself(ltlkit):
    Path("own.txt").write_text("G(req -> F a) & req\nG a & F !a\na U)\nX q\nX q\n")
    result = ltlkit("generate", "ltl", "--from", "own.txt", "--out", "d", "--workers", 1)
    assert result.code == 2 and "own.txt, line 3, column 4" in result.err
    assert dict(everything("d", "ltl")) == {"&G->bFab": "{&ba}", "&GaF!a": "{0}", "Xq": "{q}"}


def test_too_few_distinct_problems_are_reported(ltlkit, caplog):
    result = ltlkit("generate", "copy", "--out", "d", "--aps", 2, "--size", 3, "--workers", 1)
    assert result.code == 0 and "ran out of distinct problems" in caplog.text
    assert len(everything("d", "copy")) == 2 + 4 + 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["horse"], "unknown task 'horse'"),
        (["ltl", "--size", "9..3"], "size must run upwards"),
        (["ltl", "--size", "9999"], "limit of 300"),
        (["ltl", "--aps", "many"], "aps must be a number or a range"),
        (["ltl", "--count", "0"], "count must be at least 1"),
        (["prop", "--operators", "& U"], "operators has 'U'"),
        (["ltl", "--aps", "9..9", "--size", "5"], "no problem of size 5"),
        (["ltl", "--count", "2000000000"], "past the limit of 1,000,000,000"),
        (["ltl", "--shard", "5/4"], "shard must be I/N"),
        (["ltl", "--shard", "0/0"], "shard must be I/N"),
        (["ltl", "--shard", "0/9", "--count", "3"], "leaves nothing for shard 0/9"),
        (["ltl", "--audit", "0"], "audit must be 'all' or a number from 1"),
        (["ltl", "--hard", "--from", "f.txt"], "hard shapes the draw"),
        (["ltl", "--patterns", "--grid"], "patterns cannot go with"),
        (["prop", "--patterns"], "need the ltl task"),
        (["prop", "--hard", "--aps", "3"], "aps must end between 4 and 10"),
        (["copy", "--hard"], "hard does not apply"),
        (["ltl", "--hard", "--size", "2", "--workers", "1"], "no problem of size 2"),
        (["ltl", "--from", "nothing.txt"], "nothing.txt: cannot read it"),
    ],
)
def test_bad_settings_are_named(ltlkit, arguments, message):
    result = ltlkit("generate", *arguments, "--out", "d")
    assert result.code == 2 and message in result.err


def test_a_dataset_is_not_replaced_unasked(ltlkit):
    command = ("generate", "copy", "--out", "d", "--count", 20, "--workers", 1)
    ltlkit(*command)
    before = Path("d/train.txt").read_text()
    again = ltlkit(*command)
    assert again.code == 0 and "left as it is" in again.err
    assert ltlkit(*command, "--seed", 1).code == 2
    assert Path("d/train.txt").read_text() == before
    assert ltlkit(*command, "--seed", 1, "--overwrite").code == 0
    assert Path("d/train.txt").read_text() != before
    Path("d/val.txt").write_text("")
    assert ltlkit(*command, "--seed", 1).code == 2
