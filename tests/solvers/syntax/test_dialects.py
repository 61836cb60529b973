from itertools import product
from random import Random

import pytest

from solvers import builtin
from solvers.logic.comparisons import interpret
from solvers.logic.formula import Logic
from solvers.support.budget import Budget
from solvers.support.errors import InputError
from solvers.syntax import dimacs, infix, lbt, polish
from solvers.syntax.dialects import DIALECTS, SPIN, SPOT
from solvers.syntax.lexer import MAX_DEPTH
from tests.oracles import PROPOSITIONAL, holds, random_formula, valuations


def read(text, dialect="spot"):
    return polish.format_formula(infix.parse_formula(text, DIALECTS[dialect]))


def is_satisfiable(text):
    parsed = infix.read_formula(text)
    formula = interpret(parsed.formula.names, parsed.atoms).applied(parsed.formula, True)
    return builtin.solve(formula, Logic.LTL, Budget()) is not None


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("a U b U c", "UaUbc UUabc UUabc UUabc UUabc"),
        ("a -> b -> c", "->a->bc ->->abc ->a->bc ->->abc ->->abc"),
        ("a && b -> c", "->&abc ->&abc ->&abc &a->bc ->&abc"),
        ("a -> b <-> c", "->a<->bc <->->abc ->a<->bc <->->abc <->->abc"),
        ("a V b U c", "RaUbc URabc URabc URabc RaUbc"),
        ("a & b U c", "&aUbc U&abc &aUbc &aUbc &aUbc"),
        ("GFa", 'GFa "GFa" "GFa" "GFa" "GFa"'),
        ("GF(a) U b", "UGFab UGFab UGFab UGFab UGFab"),
    ],
)
def test_each_tool_groups_in_its_own_way(text, readings):
    tools = ["spot", "spin", "nusmv", "black", "aalta"]
    assert [read(text, tool) for tool in tools] == readings.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("□(a → ◇b) ∧ ¬○c ∨ ⊥ ↔ ⊤", "<->|&G->aFb!Xc01"),
        ("a\u0305 ∧ b", "&!ab"),
        ("always (a implies eventually not b) and c until d", "&G->aF!bUcd"),
        ("next & release | always release", '|&"next""release"G"release"'),
        ("next(a) AND wX b", "&XaXb"),
        ("S -> T | A & E", '->"S"|"T"&"A""E"'),
        (
            "req_0 & door.open & x[3] & m[ 1 ].f & 'A b' & “c”",
            '&&&&&"req_0""door.open""x[3]""m[1].f""A b"c',
        ),
        ("X[3] a & X[0] b & X[!] c", "&&XXXabXc"),
        ("F[1..3] a", "X|aX|aXa"),
        ("GG[0:1] a | F[2..] b | F [1,1] c", "||G&aXaXXFbXc"),
        ("X y=8 & !x<3", '&X"y = 8"!"x < 3"'),
        ("a = TRUE & (b | c) != d", "&<->a1xor|bcd"),
        ("x in {p, q} & y in 1..2", '&|"x = p""x = q"&"y >= 1""y <= 2"'),
        ("a /* b */ & c --> d; -- e", "->&acd"),
    ],
)
def test_what_people_write_is_read(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("GH(a)", "write G H"),
        *[
            (t, "CTL")
            for t in ("AG p", "EF(p)", "A[p U q]", "E [p U q]", "A(F p)", "A[] p", "AGEF p")
        ],
        ("a W[1..2] b", "bound on 'W'"),
        ("{a;b}[]-> c", "PSL"),
        ("c ? a : b", "conditional"),
        ("g(a -> b)", "it is written G"),
        ("Until(a & b)", "operator"),
        ("1 < x < 5", "two comparisons"),
        ("(X a) + 1 > 2", "temporal"),
        ("-a & b", "write !"),
        ("F[3..1] a", "empty"),
        ("X[999999999] a", "limit"),
        ("F[0..400] F[0..400] a", "limit"),
        pytest.param("(" * (MAX_DEPTH + 1) + "a", "nested deeper", id="depth"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(text, cause):
    with pytest.raises(InputError, match=cause):
        infix.parse_formula(text)


def test_spins_own_traps():
    assert read("<> (flags & 4) && [] (R -> F)", "spin") == '&F"flags & 4"G->"R""F"'
    with pytest.raises(InputError, match="left side"):
        infix.parse_formula("!x == 1", SPIN)


@pytest.mark.parametrize(
    ("text", "satisfiable"),
    [
        ("state = busy & state = idle", False),
        ("state = busy & X state == idle", True),
        ("state != busy & state != idle", True),
        ("F(state = 'a b' & state != \"a b\")", False),
        ("p = busy & q = busy", True),
        ("x < 3 & 5 < x", False),
        ("x > 3 & x < 4", False),
        ("x > 3 & x < 4.0", True),
        ("x >= -1 & x <= 0x0 & x != -1 & x ≠ 0", False),
        ("x & x = 0", False),
        ("G(a = b) & F(a & !b)", False),
    ],
)
def test_comparisons_keep_their_meaning(text, satisfiable):
    assert is_satisfiable(text) == satisfiable


@pytest.mark.parametrize(
    ("text", "opaque"),
    [
        ("x+1<3 & ( x + 1 )> y & len(q)>0 & x < 3", ["x + 1 < 3", "(x + 1) > y", "len(q) > 0"]),
        ("x < y & a[i] & P@cs & next(x) = y", ["x < y", "a[i]", "P@cs", "next(x) = y"]),
        ("x = y & x = z & y = 1 & z = 1", ["x = y", "x = z"]),
        ("x = y & x = 3", ["x = y"]),
        ('"x < 3" & "x > 5"', []),
    ],
)
def test_any_other_expression_is_opaque(text, opaque):
    parsed = infix.read_formula(text)
    assert list(interpret(parsed.formula.names, parsed.atoms).opaque) == opaque
    assert is_satisfiable(text)


@pytest.mark.parametrize("point", ["", ".0"])
def test_the_rule_allows_exactly_what_some_number_gives(point):
    rng, signs = Random(0), ["==", "!=", "<", "<=", ">", ">="]
    numbers = [n / 2 for n in range(-2, 14)] if point else range(-1, 7)
    for _ in range(150):
        texts = [f"x {rng.choice(signs)} {rng.randint(0, 5)}{point}" for _ in range(5)]
        parsed = infix.read_formula(" & ".join(texts))
        names = parsed.formula.names
        rule = interpret(names, parsed.atoms).rule
        allowed = {tuple(v.values()) for v in valuations(names) if not rule or holds(rule, [v])}
        assert allowed == {tuple(eval(name, {"x": x}) for name in names) for x in numbers}


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("a U b U c", "'a U b U c' is read as 'a U (b U c)'"),
        ("p & q => r", "'a & b => c' is read as '(a & b) => c'"),
        ("GFa", "'GFa' is read as 'G F a'"),
        ("G(a -> Yb)", "'Yb' is read as one name"),
        ("a U (b U c) & d -> G F Ready | x", None),
    ],
)
def test_a_doubtful_reading_is_noted(text, doubt):
    ambiguities = infix.read_formula(text, SPOT).ambiguities
    assert [ambiguity.reading for ambiguity in ambiguities] == [doubt] * bool(doubt)


def test_lbt_is_read_and_written():
    assert polish.format_formula(lbt.parse_formula('e V p0 t ^ "t" f')) == '<->R"p0"1xort0'
    rng = Random(0)
    for _ in range(200):
        formula = random_formula(rng, 12, names=["p0", "t", "i", "a b", "U"])
        assert lbt.parse_formula(lbt.format_formula(formula)) == formula


@pytest.mark.parametrize(
    "text",
    [
        "p cnf 3 2\n1 -2 0\n3 0",
        "c note\n p  cnf  3   2 \n 1\t-2\n0\nc more\n3\n0\n%\n0\n",
        "P CNF 3 2\n1 -2 0 3",
        "1 -2 0\n3 0\n",
    ],
)
def test_dimacs_is_read_however_it_was_saved(text):
    assert infix.format_formula(dimacs.parse_formula(text.split("\n"))) == "(x1 | !x2) & x3"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p cnf 2 3\n1 0\n2 0", "line 1: declares 3 clauses, but the file has 2"),
        ("p cnf 2 1\n1 3 0", "line 2: variable 3 is past"),
        ("p cnf 2 1\n1 b 0", "line 2: expected a literal"),
        ("p wcnf 2 1", "'wcnf' is not supported"),
        ("p cnf 2 1\ne 1 0", "line 2: QDIMACS"),
    ],
)
def test_bad_dimacs_names_line_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        dimacs.parse_formula(text.split("\n"))


def test_written_dimacs_has_the_same_models():
    assert dimacs.parse_formula(["p cnf 1 2", "1 0", "0"]) == infix.parse_formula("x1 & 0")
    assert (
        dimacs.format_formula(infix.parse_formula("(x3 | !x1) & x2")) == "p cnf 3 2\n3 -1 0\n2 0\n"
    )
    rng = Random(1)
    for _ in range(150):
        formula = random_formula(rng, rng.randint(1, 9), PROPOSITIONAL, ["a", "x3"])
        clauses = infix.format_formula(
            dimacs.parse_formula(dimacs.format_formula(formula).split("\n"))
        )
        for a, x3 in product([True, False], repeat=2):
            fixed = [f"{'!' * (not v)}{n}" for n, v in (("a", a), ("x3", x3)) if n in formula.names]
            expected = holds(formula, [{"a": a, "x3": x3}])
            assert is_satisfiable(" & ".join([f"({clauses})", *fixed])) == expected
