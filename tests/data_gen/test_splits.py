"""Problems that differ only in names, order and grouping share a split, in every generator."""

from collections import Counter
from itertools import permutations
from pathlib import Path
from random import Random

import numpy as np
import pytest

from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import encode_formulas, encode_lines
from data_gen.datasets.folder import Sample
from data_gen.families import CONSTRUCTIONS
from data_gen.formulas.families.build import build_family
from data_gen.pipeline.stream import HoldOut, draw_split
from data_gen.settings import DataSettings
from data_gen.splits import ORDERED_RULE, SPLITS
from data_gen.symbols import SYMBOLS
from data_gen.tasks import TASKS
from solvers.compiled.rows import NAME
from solvers.logic.formula import Formula
from solvers.logic.operators import ARITY, Op
from solvers.syntax import infix, polish
from tests.folders import read
from tests.oracles import random_formula

COMMUTATIVE = (Op.AND, Op.OR, Op.EQUIV, Op.XOR)


def tree_of(nodes):
    """Read prefix order into (label, operands), with each commutative chain as one node."""
    label = next(nodes)
    operands = [tree_of(nodes) for _ in range(ARITY.get(label, 0))]
    if label in COMMUTATIVE:
        operands = [x for tree in operands for x in (tree[1] if tree[0] == label else [tree])]
    return label, operands


def slow_shape(formula):
    """The least spelling of a formula, over all renamings and all orders of its operands."""

    def spell(tree, names):
        label, operands = tree
        parts = [spell(operand, names) for operand in operands]
        parts = sorted(parts) if label in COMMUTATIVE else parts
        return f"{names.get(label, label)}({','.join(parts)})"

    tree, orders = tree_of(iter(formula.nodes)), permutations(SYMBOLS[: len(formula.names)])
    return min(spell(tree, dict(zip(formula.names, order, strict=True))) for order in orders)


def scrambled(formula, rng):
    """Rename a formula, and reorder and regroup its commutative operands, all at random."""
    names = dict(zip(formula.names, rng.sample(SYMBOLS, len(formula.names)), strict=True))

    def write(tree):
        label, parts = tree[0], [write(operand) for operand in tree[1]]
        if label not in COMMUTATIVE:
            return [names.get(label, label), *(node for part in parts for node in part)]
        while len(parts) > 1:
            first, second = (parts.pop(rng.randrange(len(parts))) for _ in range(2))
            parts.append([label, *first, *second])
        return parts[0]

    return Formula(tuple(write(tree_of(iter(formula.nodes)))))


def shapes(formulas):
    return fingerprints(encode_formulas(formulas)).shapes.tolist()


def built(family, scale, count):
    wanted = np.bincount([scale] * count)
    return build_family(DataSettings(family=family, scale=scale), wanted, Random(0))[0]


def test_shapes_are_equal_exactly_where_the_slow_twin_says_so():
    rng = Random(0)
    formulas = [random_formula(rng, rng.randint(1, 9)) for _ in range(3000)]
    formulas += [scrambled(formula, rng) for formula in formulas[:500]]
    fast, slow = shapes(formulas), list(map(slow_shape, formulas))
    assert len(set(fast)) == len(set(slow)) == len(set(zip(fast, slow, strict=True))) > 1000


@pytest.mark.parametrize("operators", ["all", "& |", "<-> xor !", "& U"])
def test_no_renaming_reordering_or_regrouping_changes_a_shape(operators):
    settings, rng = DataSettings(operators=operators, aps="8", size="60"), Random(1)
    rows = TASKS["ltl"].draw(settings, range(9), np.array([0, *[5] * 60]), rng)
    formulas = [formula_of(rows[row]) for row in range(len(rows))]
    assert shapes(formulas) == shapes([scrambled(formula, rng) for formula in formulas])
    assert len(set(shapes(formulas))) > 0.7 * len(formulas) > 100


def formula_of(row):
    return Formula(tuple(SYMBOLS[x - NAME] if x >= NAME else Op(x) for x in row.tolist()))


@pytest.mark.parametrize("family", CONSTRUCTIONS)
def test_nor_that_of_a_problem_of_a_family(family):
    rows, rng = built(family, CONSTRUCTIONS[family].least + 1, 3), Random(2)
    formulas = [scrambled(formula_of(rows[row]), rng) for row in range(len(rows))]
    assert shapes(formulas) == fingerprints(rows).shapes.tolist()


def test_what_does_not_commute_or_associate_makes_another_shape():
    texts = ["a & (b U X c)", "a & (X c U b)", "(a & b) | c", "a & (b | c)", "(a & b) | a"]
    texts += ["(a & b) | (a & b)", "(a & b) | (a & c)", "(a & b) | (c & d)", "a & b", "a & b & b"]
    texts += ["a & (b -> (c -> d))", "a & ((b -> c) -> d)", "a xor (b <-> c)", "a xor b xor c"]
    assert len(set(shapes([infix.parse_formula(text) for text in texts]))) == len(texts)


def test_the_rules_stay_as_datasets_have_stored_them():
    rng = Random(3)
    rows = encode_formulas([random_formula(rng, 5 + size) for size in range(60)])
    old, new = (fingerprints(rows, rule).splits for rule in (ORDERED_RULE, 2))
    assert "".join(map(str, old)) == "000000000002100002000001000000001021000200002001000002000000"
    assert "".join(map(str, new)) == "020020001000020102000020000001000000000000010200000000010200"


def reordered_horn(problem, rng):
    *rules, query = problem.split(". ")
    parts = [rule.rpartition(" -> ") for rule in rng.sample(rules, len(rules))]
    rules = [" & ".join(body.split(" & ")[::-1]) + arrow + head for body, arrow, head in parts]
    return ". ".join([*rules, query])


def reordered_examples(problem, rng):
    *examples, question = problem.strip('"').split()
    return f'"{" ".join([*rng.sample(examples, len(examples)), question])}"'


@pytest.mark.parametrize(
    ("name", "reordered"), [("horn", reordered_horn), ("permutation", reordered_examples)]
)
def test_the_order_of_rules_and_of_examples_does_not_change_a_split(datasets, name, reordered):
    task, rng = TASKS[name], Random(4)
    symbols = task.tokenizer.symbols
    renaming = dict(zip(symbols, rng.sample(symbols, len(symbols)), strict=True))
    for index, samples in enumerate(read(datasets / name, name).values()):
        problems = [task.tokenizer.rename(reordered(x.problem, rng), renaming) for x in samples]
        hashes = fingerprints(encode_lines(task, problems), task=task)
        assert set(hashes.splits) == {index} and len(set(hashes.shapes)) > len(samples) / 2


@pytest.mark.parametrize(
    "flags",
    [
        "ltl --size 3..9",
        "prop --size 3..9",
        "ltlf --size 3..9",
        "prop --hard --size 7..9",
        "prop --unsat 0.3 --size 6..9",
        "ltl --patterns --size 10..14",
        "ltl --templates own.ltl --size 10..18",
        "ltl --from many.txt",
    ],
)
def test_no_two_splits_share_a_shape(ltlkit, flags):
    Path("own.ltl").write_text("G($request -> F $grant)\n!$use W $start\nG F $tick\n")
    orders = permutations(["G a", "F b", "X c", "!b", "X a"], 3)
    lines = [sign.join(order) for order in orders for sign in (" & ", " | ", " <-> ", " xor ")]
    Path("many.txt").write_text("\n".join(lines))
    task, *rest = flags.split()
    options = ("--aps", 4, "--count", 300, "--audit", 1, "--workers", 1, "--out", "d")
    assert ltlkit("generate", task, *rest, *options).code == 0
    splits = read("d", task).values()
    found = [{slow_shape(polish.parse_formula(x.problem)) for x in split} for split in splits]
    assert all(found) and sum(map(len, found)) == len(set().union(*found))
    assert "--from" in flags or list(map(len, splits)) == [240, 30, 30]


def test_a_small_family_fills_its_splits_without_sharing_a_shape(ltlkit):
    flags = ("--family", "philosophers", "--scale", "4..5", "--count", 40, "--audit", 1)
    ltlkit("generate", "ltl", *flags, "--workers", 1, "--out", "d")
    splits = read("d", "ltl").values()
    assert list(map(len, splits)) == [32, 4, 4]
    (report,) = ltlkit("inspect", "d", "--json").records
    assert [pair["up_to_renaming"] for pair in report["overlap"]] == [0, 0, 0]
    assert all(len(split["propositions"]) == 2 for split in report["splits"].values())


@pytest.mark.parametrize(
    ("family", "scale", "splits"),
    [
        ("philosophers", 3, {0, 2}),  # It has only two shapes.
        *(("philosophers", scale, {0, 1, 2}) for scale in range(4, 9)),
        *(
            (family, CONSTRUCTIONS[family].least, {0, 1, 2})
            for family in ("queue", "colouring", "clique", "scheduling", "latin-square")
        ),
    ],
)
def test_the_smallest_scales_reach_every_split_that_they_can(family, scale, splits):
    assert set(fingerprints(built(family, scale, 100)).splits) == splits


@pytest.mark.parametrize(("task", "least"), [("ltl", 4), ("prop", 3)])
def test_the_smallest_sizes_reach_every_split(datasets, task, least):
    for samples in read(datasets / task, task).values():
        sizes = {polish.parse_formula(sample.problem).size for sample in samples}
        assert sizes >= set(range(least, 9))


def test_the_smallest_horn_problems_are_as_often_true_in_every_split():
    settings = DataSettings(aps="20", depth="1", size="1", audit="1")
    for split in SPLITS:
        samples = draw_split(TASKS["horn"], settings, split, 300)
        verdicts = Counter(sample.answer.split()[-1] for sample in samples)
        assert verdicts.total() == 300 and 120 < verdicts["true"] < 180


def test_inspect_counts_reordered_formulas(ltlkit):
    Path("d").mkdir()
    Path("d/train.txt").write_text("&&aXbFc\n{&&abc}\nUaXb\n{b}\n")
    Path("d/test.txt").write_text("&Fa&Xcb\n{&&abc}\nUXba\n{a}\n&&aXbFa\n{&ab}\n")
    (report,) = ltlkit("inspect", "d", "--json").records
    assert report["overlap"] == [{"of": "test", "in": "train", "identical": 0, "up_to_renaming": 1}]


def test_a_hold_out_covers_reordered_formulas(tmp_path):
    (tmp_path / "specs.txt").write_text("(req & X ack) & F done\n")
    samples = [Sample(problem, "") for problem in ("&Fa&Xcb", "&&aXbFa")]
    assert list(HoldOut(tmp_path / "specs.txt", TASKS["ltl"]).others(samples)) == samples[1:]
