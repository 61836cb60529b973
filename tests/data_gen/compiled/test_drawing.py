from collections import Counter
from random import Random

import numpy as np
import pytest

from data_gen.compiled import randltl
from data_gen.compiled.exact_size import construct
from data_gen.compiled.fingerprints import KeySet, fingerprints
from data_gen.compiled.simplify import simplify
from data_gen.compiled.text import decode, encode, encode_nodes, parse_problems, render
from data_gen.splits import ORDERED_RULE
from data_gen.symbols import SYMBOLS
from data_gen.tasks import TASKS
from solvers import builtin
from solvers.compiled.rows import NAME, Rows
from solvers.logic.formula import Formula, Logic
from solvers.logic.operators import ARITY, Op
from solvers.logic.simplify import build
from solvers.support.budget import Budget
from solvers.syntax import polish
from tests.folders import everything, manifest, up_to_renaming
from tests.oracles import FUTURE, holds, random_formula, valuations

ALL = dict.fromkeys(Logic.LTL.operators, 1.0)


def simplified(formula):
    return Formula(formula.fold(build, build)[0])


def formulas_in(folder, task):
    return [polish.parse_formula(sample.problem) for sample in everything(folder, task)]


@pytest.mark.parametrize("operators", [FUTURE, (Op.AND, Op.OR, Op.NOT, Op.NEXT)])
def test_the_compiled_identities_are_the_uncompiled_ones(operators):
    rng = Random(0)
    for _ in range(3000):
        formula = random_formula(rng, rng.randint(1, 30), operators, "abc")
        tree, expected = np.array([*encode_nodes(formula.nodes), -1]), simplified(formula)
        least, scratch = rng.randint(1, 12), np.zeros((3, 4 * len(tree) + 4), np.int64)
        found = tree[simplify(tree, formula.size, least, *scratch) : -1].tolist()
        assert found == encode_nodes(expected.nodes) or (not found and expected.size < least)


def test_formulas_of_a_size_are_as_randltl_gives_them(needs_spot, python):
    """Among formulas of sizes 6 to 9, each token is as common as in Spot's."""
    script = """
import spot
from solvers.syntax import infix, polish
for seed in range(20000):
    drawn = spot.randltl(list("abc"), seed=seed, tree_size=6 + seed % 7, simplify=0)
    print(polish.format_formula(infix.parse_formula(str(next(drawn)))))
"""
    theirs = [encode(line) for line in python(script).split()]
    theirs = Rows.of([tokens for tokens in theirs if 6 <= len(tokens) <= 9])
    ours = randltl.draw_trees(ALL, range(4), np.bincount(theirs.lengths), 12, seed=0)
    assert sorted(ours.lengths) == sorted(theirs.lengths)
    expected, found = np.bincount(theirs.values), np.bincount(ours.values)
    assert (abs(found - expected) <= 5 * (found + expected) ** 0.5).all()


def test_tokens_are_picked_by_their_weights():
    weights = {Op.NEXT: 1.0, Op.FALSE: 0.0001, Op.TRUE: 3.5}
    drawn = randltl.draw_trees(weights, range(3), np.array([0, 55_000]), 1, seed=1)
    counts = Counter(drawn.values.tolist())
    assert counts[Op.FALSE] < 10 and counts[Op.TRUE] == pytest.approx(35_000, rel=0.02)
    assert counts[NAME] == pytest.approx(10_000, rel=0.04)


@pytest.mark.parametrize(
    ("task", "names", "size"),
    [("ltl", 100, 200), ("prop", 100, 199), ("prop", 1, 200), ("ltl", 1, 200), ("ltl", 10, 19)],
)
def test_cells_that_chance_never_reaches_are_filled(task, names, size):
    weights = {op: 1.0 for op in ALL if op in TASKS[task].logic.operators}
    wanted = np.bincount([size] * 5)
    drawn = randltl.draw_formulas(weights, range(names, names + 1), wanted, size, Random(0))
    assert len(drawn) == 5
    for formula in (polish.parse_formula(decode(drawn[row])) for row in range(5)):
        assert (formula.size, set(formula.names)) == (size, set(SYMBOLS[:names]))
        assert simplified(formula) == formula


def test_impossible_sizes_give_way_to_the_others(ltlkit):
    options = ("--operators", "& U", "--size", "10..15", "--count", 300, "--workers", 1)
    assert ltlkit("generate", "ltl", "--out", "d", *options).code == 0
    assert Counter(f.size for f in formulas_in("d", "ltl")) == {11: 100, 13: 100, 15: 100}


def test_lines_are_written_and_read_as_the_uncompiled_code_does():
    rng = Random(2)
    formulas = [random_formula(rng, 9, names=["x", "o", "r", "p27"]) for _ in range(3000)]
    rows = Rows.of([encode_nodes(formula.nodes) for formula in formulas])
    lines = [polish.format_formula(formula) for formula in formulas]
    assert render(rows, rows, np.arange(3000)).values.tobytes().decode() == "".join(
        f"{t}\n{t}\n" for t in lines
    )
    assert any('"x"or' in line for line in lines)

    plain = [line for line in lines if '"' not in line]
    parsed = parse_problems(plain, TASKS["ltl"].tokens)
    assert [decode(parsed[row]) for row in range(len(parsed))] == plain
    for bad in ("&a", "ab", "", "& a b", "&&xor", "Xa", "\xfdab", "{a}", "a\na"):
        assert parse_problems(["a", bad], TASKS["prop"].tokens) is None


def test_fingerprints_tell_problems_apart_and_shapes_ignore_names():
    rng = Random(3)
    texts = [polish.format_formula(random_formula(rng, rng.randint(1, 6))) for _ in range(5000)]
    prints = fingerprints(Rows.of([encode(text) for text in texts]), ORDERED_RULE)
    for hashes, values in ((prints.keys, texts), (prints.shapes, list(map(up_to_renaming, texts)))):
        assert len(set(hashes)) == len(set(values)) == len(set(zip(hashes, values, strict=True)))
    assert prints.name_counts.tolist() == [len(polish.names_in(text)) for text in texts]


def test_the_split_rule_stays_as_datasets_have_stored_it():
    texts = ["X" * count + "Uab" for count in range(24)]
    splits = fingerprints(Rows.of([encode(text) for text in texts])).splits
    assert "".join(map(str, splits)) == "101000200100002001110000"


def test_a_key_is_admitted_once_and_only_while_there_is_room():
    seen, room, fresh = KeySet(4), np.array([1, 3]), np.array([0, 0])
    keys = np.array([5, 5, 6, 2**64 - 1, 2**64 - 2, 5], np.uint64)
    added = seen.admit(keys, np.array([0, 0, 0, 1, 1, 1]), room, fresh)
    assert added.tolist() == [True, False, False, True, True, False]
    assert (room.tolist(), fresh.tolist()) == ([0, 1], [2, 2])


def test_no_constant_trace_satisfies_a_hard_formula(ltlkit):
    assert (
        ltlkit("generate", "ltl", "--hard", "--out", "d", "--count", 260, "--workers", 1).code == 0
    )
    formulas = formulas_in("d", "ltl")
    assert Counter(formula.size for formula in formulas) == dict.fromkeys(range(10, 36), 10)
    assert not any(holds(f, [row]) for f in formulas for row in valuations(f.names))
    assert manifest("d")["rejected"]["easy"] > 260


def test_few_assignments_satisfy_a_hard_formula(ltlkit):
    ltlkit("generate", "prop", "--hard", "--out", "d", "--count", 260, "--workers", 1)
    formulas = formulas_in("d", "prop")
    shares = [np.mean([holds(f, [row]) for row in valuations(f.names)]) for f in formulas]
    assert len(formulas) == 260 and min(len(formula.names) for formula in formulas) == 4
    assert min(shares) > 0 and max(shares) == 1 / 8


@pytest.mark.parametrize("task", ["ltl", "prop"])
def test_every_cell_of_the_grid_is_equally_full(ltlkit, task):
    options = ("--grid", "--count", 4000, "--workers", 1, "--audit", 20)
    assert ltlkit("generate", task, "--out", "d", *options).code == 0
    formulas = formulas_in("d", task)
    assert all(set(f.names) == set(SYMBOLS[: len(f.names)]) for f in formulas)
    cells = Counter((len(formula.names), formula.size) for formula in formulas)
    large = [cells[n, size] for n in range(1, 11) for size in range(max(14, 2 * n - 1), 51)]
    assert cells.total() == 4000 and max(large) - min(large) <= 3 and cells[1, 1] == 1


@pytest.mark.parametrize("task", ["ltl", "prop"])
def test_wide_formulas_have_their_names_and_sizes(ltlkit, task):
    options = ("--wide", "--count", 220, "--workers", 1, "--audit", 4, "--timeout", 1)
    assert ltlkit("generate", task, "--out", "d", *options).code == 0
    formulas = formulas_in("d", task)
    assert {formula.size for formula in formulas} == set(range(90, 101))
    assert {len(formula.names) for formula in formulas} <= set(range(20, 27))
    assert all(TASKS[task].is_correct(*sample) for sample in everything("d", task))


def test_specifications_use_every_operator_and_can_need_long_loops(ltlkit):
    options = ("--patterns", "--hard", "--count", 300, "--workers", 1, "--audit", 30)
    assert ltlkit("generate", "ltl", "--out", "d", *options).code == 0
    samples = everything("d", "ltl")
    pairs = [(polish.parse_formula(p), polish.parse_trace(a)) for p, a in samples]
    assert all(builtin.check(*pair, Budget()).correct for pair in pairs)
    used = {node for formula, _ in pairs for node in formula.nodes}
    assert used == {*FUTURE, *"abcde"} - {Op.TRUE, Op.FALSE}
    assert max(len(trace.loop) for _, trace in pairs) >= 2
    assert not any("!!" in sample.problem for sample in samples)


def plain_tree(rng, size, weights, names):
    """The tree that `randltl` draws, constants and all."""
    arities = [0] if size == 1 else [1] if size == 2 else [1, 2]
    roots = {op: weight for op, weight in weights.items() if ARITY[op] in arities}
    roots |= dict.fromkeys(names if size == 1 else "", 1)
    (root,) = rng.choices(list(roots), list(roots.values()))
    left = size - 1 if size < 3 or ARITY[root] == 1 else rng.randint(1, size - 2)
    operands = (plain_tree(rng, part, weights, names) for part in (left, size - 1 - left) if part)
    return sum(operands, (root,))


def test_folding_constants_beforehand_gives_each_formula_its_chance():
    rng, weights = Random(4), {op: 1.0 + op % 3 for op in ALL}
    plain = (Formula(plain_tree(rng, rng.randint(1, 8), weights, "a")) for _ in range(60_000))
    expected = Counter(polish.format_formula(f) for f in map(simplified, plain) if f.size <= 4)
    wanted = np.bincount([len(encode(text)) for text in expected.elements()])
    drawn = randltl.draw_trees(weights, range(2), wanted, 8, seed=5)
    found = Counter(decode(drawn[row]) for row in range(len(drawn)))
    seen = [(found[text], expected[text]) for text in found + expected]
    terms = [(ours - theirs) ** 2 / (ours + theirs) for ours, theirs in seen if ours + theirs > 20]
    assert len(terms) > 100 and sum(terms) / len(terms) < 1.3  # chi-squared, per degree of freedom


def test_constructed_formulas_do_not_depend_on_what_memory_held(monkeypatch):
    def constructed(leftover):
        monkeypatch.setattr(np, "empty", lambda shape, dtype: np.full(shape, leftover, dtype))
        formulas = construct(ALL, range(3, 4), np.bincount([30] * 50), 0)
        monkeypatch.undo()
        return formulas.values.tolist()

    construct(ALL, range(3, 4), np.bincount([30]), 0)  # compiles while numpy is still whole
    assert constructed(Op.NOT) == constructed(Op.FALSE)
