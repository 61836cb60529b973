"""The reader of large DIMACS files reads every text as the reader of small ones does."""

from itertools import product
from random import Random

import pytest

from solvers.logic.answers import Assignment
from solvers.logic.formula import Formula, all_of
from solvers.logic.operators import Op
from solvers.support.errors import InputError
from solvers.support.files import split_lines
from solvers.syntax import dimacs, dimacs_blocks
from tests.oracles import holds

COMMENTS = ["c", "c 1 2 0", "C note", "  c--- p cnf 1 1", "# 3 0", "", " \t", "c café", "c named"]
NAMES = ['c name 1 "a b"', 'c name 2 "x3"', 'c name 3 "#"', 'c \x1b[0mname 4 "d"', "c name 5 e"]
MISTAKES = ["1-2", "-", "--1", "+", "1.0", "1" * 19, "0" * 19, "x", "e", "c", "p cnf 1 1", "%", "9"]


def some_text(rng, mistakes=0):
    """A random file, with the habits of the tools and people that write DIMACS."""
    numbers = rng.choice([[1, 2, 3], [1, 2, 3, 4, 5], [2, 7], [1, 3 << 30, 10**17]])
    count, words = rng.randint(0, 12), []
    for _ in range(count):
        signs = rng.choices(["", "", "-", "-", "+", "0"], k=rng.choice([0, 1, 2, 3, 3, 3, 6]))
        words += [*(f"{sign}{rng.choice(numbers)}" for sign in signs), "0"]
    words = words[:-1] if rng.random() < 0.1 else words
    for _ in range(mistakes):
        words.insert(rng.randint(0, len(words)), rng.choice(MISTAKES))
    gaps = rng.choice([[" "], [" ", "\n"], [" ", " ", "  \t", " \n", "\n ", " # 1 0\n", "\n?\n"]])
    text = "".join(word + rng.choice(gaps) for word in words)
    text += rng.choice(["", "", "\n", "\n%\n0\n", "\n0\n", "\n%\nanything"])
    declared = count + rng.choice([0] * 8 + [-1, 1])
    header = rng.choice(["p cnf {} {}\n", " P  CNF {}\t{} \n", "p cnf {} {} # note\n", ""])
    text = "?\n" * rng.randint(0, 3) + header.format(max(numbers), declared) + text
    text = "".join(rng.choice(COMMENTS + NAMES) if c == "?" else c for c in text)
    return rng.choice(["", "", "\ufeff"]) + text.replace("\n", rng.choice(["\n", "\r\n", "\r"]))


def as_formula(clauses):
    names, parts, nodes, size = [None, *clauses.names], [], [], 0
    for literal in clauses.literals.tolist():
        if literal:
            nodes, size = [*nodes, *[Op.NOT] * (literal < 0), names[abs(literal)]], size + 1
        else:
            parts.append(Formula((*[Op.OR] * (size - 1), *nodes) if size else (Op.FALSE,)))
            nodes, size = [], 0
    assert not nodes and len(parts) == clauses.count and all_of(parts).size == clauses.size
    assert sorted(all_of(parts).names) == sorted(clauses.names)
    return all_of(parts)


def outcome(read):
    try:
        return read()
    except InputError as error:
        return str(error)


def assert_readers_agree(data, block_sizes):
    expected = outcome(lambda: dimacs.parse_formula(split_lines(data)))
    for size in block_sizes:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(dimacs_blocks, "_BLOCK_BYTES", size)
            found = outcome(lambda: as_formula(dimacs_blocks.parse_clauses(data)))
        is_past_limit = isinstance(expected, str) and "than the limit of 25," in str(found)
        assert found == expected or is_past_limit, (data, size, found, expected)
    return expected


def test_both_readers_give_the_same_formula_or_the_same_error():
    rng = Random(0)
    texts = [some_text(rng, rng.choice([0, 0, 1])) for _ in range(700)]
    outcomes = [assert_readers_agree(text.encode(), (1, 5, 16, 1000)) for text in texts]
    assert 200 < sum(isinstance(found, Formula) for found in outcomes) < 600


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\r", " ", "\nc a comment\n", " # a comment\n"])
def test_only_the_first_block_of_an_ordinary_file_is_read_line_by_line(monkeypatch, gap):
    slow = []
    monkeypatch.setattr(dimacs_blocks, "split_lines", lambda b: slow.append(b) or split_lines(b))
    data = ("\ufeffp cnf 3 50000\n" + f"1 -2 +3 0{gap}" * 50_000).encode()
    assert dimacs_blocks.parse_clauses(data).literals.tolist() == [1, -2, 3, 0] * 50_000
    assert len(slow) == 1 and len(slow[0]) < len(data) / 10


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"c\np cnf 1 25000001\n", "line 2: has more than the limit of 25,000,000 clauses"),
        (b"1 0\nc " + b"x" * 10_000_000, "line 2: a line is longer than 10,000,000"),
    ],
    ids=["header", "line"],
)
def test_input_past_a_limit_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        dimacs_blocks.parse_clauses(data)


@pytest.mark.parametrize("limit", ["CLAUSES", "LITERALS"])
def test_a_file_without_a_header_is_held_to_the_limits(monkeypatch, limit):
    monkeypatch.setattr(dimacs_blocks, f"MAX_{limit}", 10)
    assert dimacs_blocks.parse_clauses(b"1 0\n" * 10).count == 10
    with pytest.raises(InputError, match=f"limit of 10 {limit.lower()}"):
        dimacs_blocks.parse_clauses(b"1 0\n" * 11)


def test_too_many_clauses_are_refused_after_one_block_but_comments_do_not_count(monkeypatch):
    monkeypatch.setattr(dimacs_blocks, "MAX_CLAUSES", 20_000)
    with pytest.raises(InputError, match="limit of 20,000 clauses"):
        dimacs_blocks.parse_clauses(b"1 0\r\n" * 15_000 + b"oops\n" + b"1 0\n" * 5001)
    data = b"1 0\nc 1 0\nC 0\n# 0\n" * 20_000 + b"%\n" + b"1 0\n" * 30_000
    assert dimacs_blocks.parse_clauses(data).count == 20_000


def test_an_assignment_violates_no_clause_exactly_if_every_completion_is_a_model():
    rng, verdicts = Random(1), []
    for _ in range(400):
        rows = [rng.choices([-9, -4, -1, 1, 4, 9], k=rng.randint(0, 5)) for _ in "ab"]
        data = "".join(" ".join(map(str, [*row, "0\n"])) for row in rows).encode()
        clauses, names = dimacs_blocks.parse_clauses(data), ["x1", "x4", "x9"]
        values = {name: rng.random() < 0.5 for name in rng.sample(names, rng.randint(0, 3))}
        full = (dict(zip(names, r, strict=True)) | values for r in product([True, False], repeat=3))
        verdicts.append(all(holds(as_formula(clauses), [cube]) for cube in full))
        found = clauses.violated(Assignment.of(dict(sorted(values.items()))))
        assert (found is None) == verdicts[-1] and (not found or found[1] == rows[found[0] - 1])
    assert 50 < sum(verdicts) < 350
