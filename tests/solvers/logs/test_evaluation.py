"""Bounds, formulas of the past, and the marks on verdicts that mean little."""

import json
from itertools import product
from random import Random

import pytest

from solvers.syntax import infix
from solvers.syntax.dialects import FINITE
from tests.oracles import holds, valuations
from tests.solvers.logs.test_monitor import as_checked


def bounded_text(rng, depth):
    if not depth:
        return rng.choice(["a", "b", "a", "b", "!a", "last"])
    low = rng.randint(0, 3)
    bound = f"[{low}..{rng.choice(['', low, low + 1, low + 4])}{rng.choice(['', '', '!'])}]"
    left, right = bounded_text(rng, rng.randrange(depth)), bounded_text(rng, depth - 1)
    unary = [f"{x}{bound}" for x in "FGOH"] + [f"{x}[{low}]" for x in "XYZ"] + ["WX", "!", "G", "F"]
    binary = [f"{x}{bound}" for x in "URST"] + ["&", "|", "->"]
    op = rng.choice(unary + binary)
    return f"{op} ({right})" if op in unary else f"({left}) {op} ({right})"


def log_of(*words):
    rows = (f"c{n},{x['a']:d},{x['b']:d}" for n, word in enumerate(words) for x in word)
    return "\n".join(["case,a,b", *rows])


def random_word(rng, most):
    return [rng.choice(valuations("ab")) for _ in range(rng.randint(1, most))]


def test_bounds_mean_what_their_expansions_do_in_each_case(check):
    rng = Random(0)
    for _ in range(12):
        words = [random_word(rng, 7) for _ in range(3)]
        texts = [bounded_text(rng, rng.randint(1, 3)) for _ in range(40)]
        for text, found in zip(texts, check(texts, log_of(*words)), strict=True):
            formula = infix.parse_formula(f"G({text})" if found.at_every_row else text, FINITE)
            failed = sum(not holds(formula, word, len(word)) for word in words)
            assert (found.failed_cases or 0, bool(found)) == (failed, not failed), text


def test_a_violation_that_more_rows_would_mend_is_always_marked(check):
    rng, marked = Random(1), 0
    endings = [list(x) for length in (1, 2) for x in product(valuations("ab"), repeat=length)]
    for _ in range(8):
        word, texts = random_word(rng, 3), [bounded_text(rng, rng.randint(1, 2)) for _ in range(40)]
        for text, found in zip(texts, check(texts, log_of(word)), strict=True):
            marked += found.mark == "cut_short"
            if not (found or found.mark or found.at_every_row):
                formula = as_checked(infix.parse_formula(text, FINITE))
                assert not any(holds(formula, word + x, len(word + x)) for x in endings), text
    assert marked > 20


def test_bounds_cost_nothing_by_their_size(check):
    huge = 10**25
    texts = [f"G(a -> F[0,{huge}] b)", f"G[0,{huge}] !b", f"X[{huge}] a", f"H[2,{huge}] !a"]
    found = check("\n".join(texts), "a,b\n1,0\n0,0\n0,1\n", named="spec.ltl")
    assert [(x.verdict, x.reason, x.row) for x in found] == [
        ("satisfied", None, None),
        ("violated", "b is true", 3),
        ("violated", f"X[{huge}] a is false", 1),
        ("violated", "a is true", 1),
    ]


def test_a_formula_of_the_past_is_checked_at_every_row(check, caplog):
    texts = ["O sent -> O paid", "H !paid", "n >= preInt(0, n)", "!sent", "H !sent & F sent"]
    found = check(texts, "sent,paid,n\n0,0,1\n1,0,2\n0,0,1\n")
    assert [(x.row, x.at_every_row) for x in found] == [
        (2, True),
        (None, True),
        (3, True),
        (None, False),
        (None, False),
    ]
    assert "line 5: a formula that also looks ahead is checked at the first row" in caplog.text


MARKS = {
    "G(a -> F[0..1] b)": ("violated", None),
    "G(c -> F[0..3] d)": ("violated", "cut_short"),
    "G(a -> F[0..1] b) & G(c -> X d)": ("violated", None),
    "!d U (b & c)": ("violated", "cut_short"),
    "a U d": ("violated", None),
    "F H a & F H !a": ("violated", None),
    "G(next(n) > n)": ("violated", "cut_short"),
    "G(b -> O a)": ("satisfied", None),
    "G(c -> WX d)": ("satisfied", None),
    "G !d": ("satisfied", None),
    "G(a -> (!d | !b))": ("satisfied", None),
    "G(d -> b) & G(b -> !a)": ("satisfied", None),
    "G(d -> b) & F c": ("satisfied", None),
    "G(d -> F[0..1] b)": ("satisfied", "never_triggered"),
    "G(!d | X b)": ("satisfied", "never_triggered"),
    "G(b -> G(a -> d))": ("satisfied", "never_triggered"),
    "G[0..1](b -> d)": ("satisfied", "never_triggered"),
    "b R (c -> d)": ("satisfied", "never_triggered"),
    "d -> O b": ("satisfied", "never_triggered"),
}
PENDING = "a,b,c,d,n\n1,0,0,0,1\n0,0,0,0,2\n0,1,0,0,3\n0,0,1,0,4\n"


def test_verdicts_that_mean_little_are_marked(check):
    assert {x.formula: (x.verdict, x.mark) for x in check(list(MARKS), PENDING)} == MARKS


@pytest.mark.parametrize(
    "template",
    [
        *(f"{kind} {x}" for kind in ("", "Chain", "Alternate") for x in ("Response", "Precedence")),
        *("Chain Succession", "Co-Existence", "Responded Existence", "Not Co-Existence"),
    ],
)
def test_a_constraint_of_declare_that_is_never_activated_is_marked(check, template):
    log = "activity\na\nb\n" if "Not" not in template else "activity\na\n"
    idle, active = check([f"{template}[x, y]", f"{template}[a, b]"], log)
    assert idle and active and (idle.mark, active.mark) == ("never_triggered", None)


def test_marks_are_in_the_table_and_in_json(ltlkit, tmp_path):
    (tmp_path / "spec.ltl").write_text("G(c -> F d)\nG(d -> b)\nb -> O a")
    (tmp_path / "run.csv").write_text(PENDING)
    result = ltlkit("verify", "spec.ltl", "run.csv")
    words = ("cut short", "never triggered", "at every row")
    assert all(x in row for x, row in zip(words, result.out.splitlines()[1:], strict=True))
    assert "2 satisfied (1 never triggered), 1 violated (1 cut short)" in result.err
    report = json.loads(ltlkit("verify", "spec.ltl", "run.csv", "--json").out)
    assert (report["never_triggered"], report["cut_short"]) == (1, 1)
    assert [(x["mark"], x["trigger"], x["at_every_row"]) for x in report["findings"]] == [
        ("cut_short", None, False),
        ("never_triggered", "d", False),
        (None, None, True),
    ]


def test_mltl_needs_its_whole_window_and_the_left_operand_only_inside_it(check):
    texts = {
        "G[0,5] c": "cut_short",
        "!G[0,5] c": "cut_short",
        "!F[0,5] !c": "cut_short",
        "G[0,3] c": "satisfied",
        "F[0,9] b": "satisfied",
        "a U[2,3] b": "satisfied",
        "a U[1,3] b": "violated",
        "c R[1,2] a": "violated",
    }
    found = check("\n".join(texts), "# a,b,c\n0,0,1\n0,0,1\n1,0,1\n0,1,1\n", named="spec.mltl")
    assert [x.mark or x.verdict for x in found] == list(texts.values())


def test_a_bound_of_stl_is_refused_unless_a_row_is_a_unit_of_time(check):
    text = "always[0:1] (x < 3)\nalways (x < 3)"
    assert [x.row for x in check(text, "time,x\n0,1\n1,2\n2,5\n", named="s.stl")] == [None, 3]
    quick = "time,x\n0,1\n0.5,2\n1,5\n"
    bounded, unbounded = check(text, quick, named="s.stl")
    assert "does not advance by 1" in bounded.reason and unbounded.row == 3
    assert check(text, quick, named="s.stl", time_column="none")[0]
