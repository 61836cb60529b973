"""Reading and writing past operators, bounds, and the operators of finite traces."""

from itertools import product
from random import Random

import pytest

from solvers.logic.formula import Formula, Logic
from solvers.logic.operators import Op
from solvers.specs.detect import Syntax
from solvers.specs.read import read_texts
from solvers.support.errors import InputError
from solvers.syntax import infix, polish
from solvers.syntax.dialects import BLACK, FINITE, NUSMV, SPOT, UNICODE
from tests.oracles import holds, random_formula, valuations


def read(text, syntax=None, logic=None):
    return read_texts([text], "-f", syntax, logic).problems[0].parsed()


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("G(a -> once b)", "G(a -> O b)"),
        ("historically(a since b)", "H(a S b)"),
        ("◆a ∧ ■b ∧ ●c", "O a & H b & Y c"),
        ("a S b & c T d", "(a S b) & (c T d)"),
        ("O[1,2] a", "Y(a | Y a)"),
        ("H [0..1] (a)", "a & Z a"),
        ("Y[2] !a", "Y Y !a"),
        ("a U[1..2] b", "a & X(b | (a & X b))"),
        ("a S[0,1] b", "b | (a & Y b)"),
        ("Y S[1] b", '"Y" & Y b'),
        ("preBool(a, b & c)", "Y(b & c) | (!Y 1 & a)"),
        ("WX a", "X a"),
        ("H(!WY(a)) & WY b", "H !Z a & Z b"),
        ("always[0:1] (a) & eventually [1,2](b)", "G[0..1] a & F[1..2] b"),
        ("once[0,2] (a > 1) | historically[1:inf] !b", "O[0..2] a > 1 | H[1..] !b"),
        ("(a) until[1:2] (b) & a since [0:1] b", "(a U[1..2] b) & (a S[0..1] b)"),
        ("persisted(1,2,a) & occurred(1, b)", "Y(a & Y a) & (b | Y b)"),
    ],
)
def test_spellings(text, plain):
    assert read(text) == infix.parse_formula(plain)


def test_a_space_may_precede_the_bound_of_a_letter_that_a_dialect_also_takes_as_a_name():
    assert infix.parse_formula("a R [1..2] b", NUSMV) == infix.parse_formula("a R[1..2] b")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Y & Z -> X O | H U S", "Y Z O H S"),
        ("G(T -> F once)", "T once"),
        ("S S S", "S"),
        ("Y U Z & H U R", "Y Z H R"),
        ("O[2] & H[0]", "O[2] H[0]"),
        ("next[2] & once[1] & WY", "next[2] once[1] WY"),
        ("Top | Set | Ok", "Top Set Ok"),
        ("last & F last", "last"),
    ],
)
def test_letters_are_names_where_only_a_name_can_stand(text, names):
    assert read(text).names == tuple(names.split())


@pytest.mark.parametrize("text", ["Y <> 3", "Y in {1, 2}", "H mod 2 = 0", "O - 1 > 0", "Top"])
def test_a_variable_may_have_the_letter_of_a_past_operator(text):
    assert not read(text).is_temporal


@pytest.mark.parametrize(
    ("text", "syntax", "plain"),
    [
        ("X a & X[!] b", None, "X a & X b"),
        ("WX a & wX(b)", None, "!X !a & !X !b"),
        ("N a", Syntax.AALTA, "!X !a"),
        ("F last & G !LAST", None, "F !X 1 & G !!X 1"),
        ('"last" & G(x = last)', None, 'last & G "x = last"'),
        ("F[1..1] a & G[1..1] b", None, "X a & !X !b"),
        ("X a & X[!] b", Syntax.SPOT, "!X !a & X b"),
        ("F[1..1] a & G[1..1!] b", Syntax.SPOT, "!X !a & X b"),
    ],
)
def test_next_is_strong_on_finite_traces_but_for_spot(text, syntax, plain):
    assert read(text, syntax, Logic.LTLF) == infix.parse_formula(plain)


@pytest.mark.parametrize("letter", "URST")
def test_a_bounded_binary_operator_means_what_the_textbook_says(letter):
    is_past, is_dual = letter in "ST", letter in "RT"
    for low, high in ((0, 0), (0, 2), (1, 2), (2, 2)):
        formula = read(f"F(here & (a {letter}[{low},{high}] b))", logic=Logic.LTLF)
        for word, now in product(product(valuations("ab"), repeat=3), range(3)):
            path = word[now::-1] if is_past else word[now:]
            reached = (
                path[j]["b"] != is_dual and all(step["a"] != is_dual for step in path[:j])
                for j in range(low, min(high + 1, len(path)))
            )
            marked = [step | {"here": time == now} for time, step in enumerate(word)]
            assert holds(formula, marked, 3) == (any(reached) != is_dual)


@pytest.mark.parametrize("dialect", [SPOT, FINITE, UNICODE, NUSMV, BLACK], ids=range(5))
def test_what_is_printed_reads_back_whatever_the_names(dialect):
    rng, names = Random(0), ["Y", "S", "T", "H", "once", "since", "last", "a"]
    for _ in range(600):
        formula = random_formula(rng, rng.randint(1, 9), list(dialect.spelling), names)
        assert infix.parse_formula(infix.format_formula(formula, dialect), dialect) == formula


def test_finite_traces_read_back_in_both_notations():
    trace = infix.parse_finite_trace('a & !b; 1; "c;d"; # three steps')
    assert infix.format_trace(trace) == 'a & !b; 1; "c;d"'
    assert polish.format_answer(trace) == '&a!b;1;"c;d";'
    assert polish.parse_answer(polish.format_answer(trace), Logic.LTLF) == trace


@pytest.mark.parametrize(
    ("text", "cause"), [("", "at least one step"), ("a; cycle{b}", "no loop"), ("a;; b", "operand")]
)
def test_what_is_no_finite_trace(text, cause):
    with pytest.raises(InputError, match=cause):
        infix.parse_finite_trace(text)


def test_a_bound_that_is_no_number_of_steps_is_named():
    with pytest.raises(InputError, match=r"'always' cannot take \[0:0.5\]; a bound counts steps"):
        read("always[0:0.5] (a)")


def test_mltl_asks_for_the_left_operand_only_inside_the_window():
    assert read("a U[2,3] b", Syntax.MLTL) == infix.parse_formula("X X(b | (a & X b))")


def test_the_letters_of_past_operators_are_names_in_lbt():
    assert read("U Y & S H", Syntax.LBT).nodes == (Op.UNTIL, "Y", Op.AND, "S", "H")


def test_polish_notation_refuses_the_past():
    with pytest.raises(InputError, match="no past operators"):
        polish.format_formula(Formula((Op.ONCE, "a")))
