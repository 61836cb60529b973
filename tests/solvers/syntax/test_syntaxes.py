import json
import pickle
from random import Random

import pytest

from solvers.logic.answers import Assignment
from solvers.logic.formula import MAX_SIZE, Formula
from solvers.logic.operators import Op
from solvers.support.errors import InputError
from solvers.syntax import infix, polish
from tests.oracles import random_assignment, random_formula, random_trace

AWKWARD_NAMES = [
    *["a", "x", "o", "r", "Grant", "X1", "U", "V", "xor", "TRUE", "door.open", "Fa", "cycle"],
    *['say "hi"', "back\\slash", "a;b", "}", "#1", "é", "x[3]", "1", "p26", "axorb", "first_match"],
]


def test_printing_then_parsing_gives_the_same_formula_and_answers():
    rng = Random(0)
    for _ in range(1500):
        names = rng.choice([AWKWARD_NAMES, "xor"])
        formula = random_formula(rng, rng.randint(1, 20), names=names)
        trace, assignment = random_trace(rng, names), random_assignment(rng, names)
        assert infix.parse_formula(infix.format_formula(formula)) == formula
        assert polish.parse_formula(polish.format_formula(formula)) == formula
        assert infix.parse_trace(infix.format_trace(trace)) == trace
        assert polish.parse_trace(polish.format_answer(trace)) == trace
        assert polish.parse_assignment(polish.format_answer(assignment)) == assignment


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a U b U c", "UaUbc"),
        ("a -> b <-> c", "->a<->bc"),
        ("a | b xor c & d", "|axorb&cd"),
        ("a & b & c", "&&abc"),
        ("!a U X b & c", "&U!aXbc"),
        ("GFa", "GFa"),
        ("FG!a", "FG!a"),
        ("Xp1", 'X"p1"'),
        ("Grant & FULL & X1", '&&"Grant""FULL""X1"'),
        ("[]<>a && ~True || FALSE  # why", "|&GFa!10"),
    ],
)
def test_infix_is_read_as_documented(text, expected):
    assert polish.format_formula(infix.parse_formula(text)) == expected


@pytest.mark.parametrize("text", ["!c & (1 U a)", "(a | b) & !c", "G a & F !a", 'G(X1 -> F "Go")'])
def test_printing_adds_no_needless_quotes_or_parentheses(text):
    assert infix.format_formula(infix.parse_formula(text)) == text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a &", "column 4: expected an operand after '&'"),
        ("a & (b | c", "column 5: this '(' is never closed"),
        ("Q -> F", "column 7: expected an operand after 'F'"),
        ("a)", "column 2: this ')' closes nothing"),
        ("a b", "column 3: expected a binary operator before 'b'"),
        ("a $ b", "column 3: unexpected '$'"),
        ("a s b", "column 3: 's' is not an operator; it is written S"),
        ('a & "b', "column 5: empty or unclosed quotes"),
    ],
)
def test_a_syntax_error_names_column_and_cause(text, message):
    with pytest.raises(InputError) as error:
        infix.parse_formula(text)
    assert str(error.value) == message


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        *[(infix.parse_trace, t) for t in ("a; b", "cycle{}", "cycle{X a}", "cycle{a}; b", "a}")],
        *[(polish.parse_trace, t) for t in ("", "a;b", "{}", "a{b}", "{Xa}", "{a}b", "{&a}")],
        *[(polish.parse_assignment, t) for t in ("a", "a2", "1a", "a1a0")],
        *[(polish.parse_formula, t) for t in ("", "&a", "ab", "&aB")],
    ],
)
def test_malformed_text_is_refused(parse, text):
    with pytest.raises(InputError):
        parse(text)


def test_deepltl_text_means_what_it_should():
    assert infix.format_trace(polish.parse_trace("&a!c;{1}")) == "a & !c; cycle{1}"
    assert polish.parse_assignment("a1b0") == Assignment.of({"a": True, "b": False})
    assert polish.parse_formula("xorab").nodes == (Op.XOR, "a", "b")
    assert polish.parse_formula("&&xor").nodes == (Op.AND, Op.AND, "x", "o", "r")


def test_deep_nesting_needs_no_recursion():
    depth = 20_000
    formula = infix.parse_formula("(a U X" * depth + " b" + ")" * depth)
    assert formula.size == 3 * depth + 1
    assert infix.parse_formula(infix.format_formula(formula)) == formula
    assert polish.parse_formula(polish.format_formula(formula)) == formula
    assert {formula} == {pickle.loads(pickle.dumps(formula))}


@pytest.mark.parametrize("parse", [infix.parse_formula, polish.parse_formula])
def test_a_formula_past_the_limit_is_refused(parse):
    with pytest.raises(InputError, match="limit"):
        parse("!" * MAX_SIZE + "a")


def test_exact_match_ignores_the_order_of_literals_only():
    def key(text):
        return infix.parse_trace(text).key()

    assert key("a & (!b & c); cycle{1}") == key("c & a & !b & a & 1; cycle{1}")
    others = ["a; cycle{b}", "cycle{a; b}", "!a; cycle{b}", "a & b; cycle{b}", "a | b; cycle{b}"]
    assert len(set(map(key, others))) == len(others)


def test_spot_reads_what_we_print_and_groups_as_we_do(needs_spot, python):
    rng = Random(1)
    formulas = [random_formula(rng, 12, names=AWKWARD_NAMES) for _ in range(200)]
    cases = [(infix.format_formula(formula), formula) for formula in formulas]
    binary = ["&", "|", "->", "<->", "xor", "U", "R", "W", "M"]
    bare = [f"!a {first} X b {second} c" for first in binary for second in binary]
    cases += [(text, infix.parse_formula(text)) for text in bare]
    script = """
import json, spot
from solvers.syntax import polish
from solvers.backends.spot_backend import _build
cases, trace = json.loads(input())
spot.parse_word(trace)
print([text for text, ours in cases if spot.formula(text) != _build(polish.parse_formula(ours))])
"""
    steps = "; ".join(infix.format_formula(Formula((name,))) for name in AWKWARD_NAMES)
    request = [[(t, polish.format_formula(f)) for t, f in cases], f"{steps}; cycle{{{steps}}}"]
    assert python(script, input=json.dumps(request)) == "[]"
