"""Text that can be read in two ways is read as its file shows, or gets a note."""

import json

import pytest

from solvers.specs.detect import Syntax
from solvers.support.errors import InputError
from tests.verdicts import printed, read, verdicts

READINGS = [
    ("GFpay\n!pay", None, "G F pay", "'GFpay' is read as 'G F pay'"),
    ("Fopen & Gopen", None, "F open & G open", "'Fopen' is read as 'F open'"),
    ("XGrant\nGrant", None, 'X "Grant"', "'XGrant' is read as 'X Grant'"),
    ("Fheat > 3\nheat < 2", None, 'F "heat > 3"', "'Fheat' is read as 'F heat'"),
    ("Flow > 3 & low", None, '"Flow > 3" & low', "'Flow' is read as one name"),
    ("Grant & FULL", None, '"Grant" & "FULL"', "'FULL' is read as one name"),
    ("For or b", None, '"For" | b', "'For' is read as one name"),
    ("Grant & XF1 & Gtrue", "spot", "G rant & X F1 & G 1", None),
    ("a=0 * Fb=1", "spot", "(a <-> 0) & F(b <-> 1)", None),
    ("x=1 & x=2", "spot", '"x = 1" & "x = 2"', None),
    ("G¬φ ∧ XFψ₁", None, 'G !"φ" & X F "ψ₁"', "'XFψ₁' is read as"),
    (
        "pUq & φRGψ & (p)Ur & pU!q",
        None,
        '(p U q) & ("φ" R G "ψ") & (p U r) & (p U !q)',
        "'pUq'",
    ),
    ("¬(φUψ)", None, '!("φ" U "ψ")', "'φUψ' is read as"),
    ("G(Fp)", None, "G F p", "'Fp' is read as 'F p'"),
    ("(Fpay) & !(pay)", None, "F pay & !pay", "'Fpay' is read as 'F pay'"),
    ("(Xu) & X (b)", None, '"Xu" & X b', "Xu: read as one name"),
    ("reqUack\nreq & ack", None, "req U ack", "'reqUack' is read as 'req U ack'"),
    ("kWh > 3", None, '"kWh > 3"', "'kWh' is read as one name"),
    ('"F a & G !a";', None, "F a & G !a", "in quotes is read without them"),
    ("'Fa'\n'a U b'", None, "F a", "in quotes is read without them"),
    ('"a U b"', "spot", '"a U b"', "is read as one name"),
    ('"door open"', None, '"door open"', None),
    ('"f(a,b)" | "f(a, b)"', None, '"f(a,b)" | "f(a, b)"', "only their spaces differ"),
    (
        "on(a,b) & on( a , b ) & v[i+1] & v[i + 1]",
        None,
        '"on(a, b)" & ' * 2 + '"v[i+1]" & "v[i+1]"',
        None,
    ),
    ("on (a,b) & P[(3 - 1)]@done", None, '"on(a, b)" & "P[2]@done"', None),
    ("x[1 + 1] & x[02] & y > 2 * 3", None, '"x[2]" & "x[2]" & "y > 6"', None),
    ("G a#1 # why", None, 'G "a#1"', "'a#1' is read as one name"),
    ("G a# & F b##1 # why", "nusmv", 'G "a#" & F "b##1"', None),
    ("(a imply negation b) double_implies c", None, "(a -> !b) <-> c", None),
    ("a equal b", None, "a <-> b", "'equal' is read as '<->'"),
    ("R U W & !M | U[1]", None, '(("R" U "W") & !"M") | "U[1]"', None),
    ("a & F R\nR -> Y", None, 'a & F "R"', None),
    ("G(X -> Y)", None, 'G("X" -> Y)', "'X' is read as a name"),
    ("a' & (b | c)' & d''", None, "X a & X(b | c) & X X d", "prime"),
    ("n' > 2 & s' = idle & t' = t", None, 'X "n > 2" & X "s = idle" & "next(t) = t"', "prime"),
    (
        "x in {0x2} | x in {1..3, 7}",
        None,
        '"x = 0x2" | (("x >= 1" & "x <= 3") | "x = 7")',
        None,
    ),
    ("x <> 3", None, '"x != 3"', "'x <> y' is read as 'x != y'"),
    ("phi = G a", None, "phi <-> G a", "to name a formula"),
    ("a || b && c", "spin", "(a | b) & c", "spin -f does so"),
    ("[](a -> b && c)", "spin", "G((a -> b) & c)", "spin -f does so"),
    ("[](a || b && skip)", "spin", "G(a | (b & 1))", None),
    ("ltl { a || b && c }", "spin", "a | (b & c)", None),
    ("[](a -> b && c)", None, "G(a -> (b & c))", "name the tool"),
    ("a & b U c | d", "black", "a & ((b U c) | d)", "against its manual"),
    ("a & b U c & d", "black", "a & ((b U c) & d)", None),
    ("G t", None, "G t", "could also be LBT"),
    ("#R2: F !a\nG a", None, "G a", "line 1 is skipped"),
    (r"\Box(p \to \Diamond\neg q_{1})", None, "G(p -> F !q_1)", None),
    (
        r"$\mathbf{G}\,\mathit{Gate\_up} \lor \varphi \mathbin{\mathcal{U}} \psi$ % why",
        None,
        'G "Gate_up" | ("φ" U "ψ")',
        None,
    ),
    (r"\lozenge_{[1,2]} a \wedge \bigcirc^{2} \overline{b}", None, "X(a | X a) & X X !b", None),
    (r"\left(x \leq 3\right) \iff \text{door open}", None, '"x <= 3" <-> "door open"', None),
    (
        "\\begin{align}\n& \\Box a \\\\\n& \\land \\Diamond b\n\\end{align}",
        None,
        "G a & F b",
        None,
    ),
    (r"\Box [a \to \Diamond [b \lor c]]", None, "G(a -> F(b | c))", None),
    (r"\text{Gate}_1 \U \mathit{\_b} \lor \psi_2'", None, '("Gate_1" U _b) | X "ψ_2"', "prime"),
    (r"a~\mathcal{U}~b", None, "a U b", "LaTeX's space"),
    (r"a /\b", None, "a & b", None),
]


@pytest.mark.parametrize(("text", "syntax", "expected", "note"), READINGS)
def test_the_reading_and_its_note(text, syntax, expected, note):
    file = read(text, syntax=syntax and Syntax(syntax))
    assert printed(file)[0] == expected
    assert note in " ".join(file.notes) if note else not file.notes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('"G(a -> F b"', "between the quotes"),
        (r"\Box \ominus a", r"LaTeX command \ominus"),
        (r"\Diamond^{-1} a", "superscript"),
        ("a -> F", "expected an operand"),
        ("eventualy (a)", "expected a binary operator"),
        ('{"ltl": "\\"\\ud800\\" & a"}', "not UTF-8"),
        ("a & U b", "expected an operand before 'U'"),
        ("a & b\nb | c\nG & a b", "--syntax lbt"),
    ],
)
def test_what_has_no_reading_is_refused(text, cause):
    assert cause in printed(read(text))[-1]


TABLES = [
    ("id,formula\n#1,G a\n#R-2,F b\n# old rows", ["G a", "F b"], "line 2, 3: read as a row"),
    ("#1,G a\n#2,F b", ["G a", "F b"], "read as a row"),
    ("id,formula\n1,G a\n# 2,F b", ["G a"], "line 3 is skipped"),
    ("formula,id\nG a,1\n#F b,2", ["G a"], "line 3 is skipped"),
    ("n,goal\n1,F up\n2,U ! up -> up go", ["F up", "!up U (up -> go)"], None),
    ("n;goal\nR10;&Ga!b\nR11;Uab", ["G a & !b", "a U b"], None),
    ("n,goal\n1,& up F t", ["up & F 1"], "t: read as an operator or a constant of LBT"),
    ("n,goal\n1,$\\Box a$", ["G a"], None),
]


@pytest.mark.parametrize(("text", "formulas", "note"), TABLES)
def test_tables(text, formulas, note):
    file = read(text, "f.csv")
    assert printed(file) == formulas
    assert note in " ".join(file.notes) if note else not file.notes


ROWS = [{"id": "R1", "text": "Stay safe.", "ltl": "G a"}, {"ltl": "F b", "id": "R2", "text": ""}]


NAMED_JSON = [
    ("\n\n".join(map(json.dumps, ROWS)), None),
    (json.dumps(ROWS), "LTL"),
    (json.dumps({"version": 2, "requirements": ROWS}, indent=2), None),
    ("\n".join(json.dumps(row, indent=1) for row in ROWS), None),
    ('{"R1": "G a", "R2": "F b"}', None),
    ('{"R1": {"goal": "G a", "n": 1}, "R2": {"goal": "F b", "n": 2}}', None),
    ('[{"name": "R1", "x": "F c", "y": "G a"}, {"name": "R2", "x": "F c", "y": "F b"}]', "y"),
]


@pytest.mark.parametrize(("text", "column"), NAMED_JSON)
def test_json_gives_formulas_with_their_names(text, column):
    file = read(text, "standard input", column=column)
    assert printed(file) == ["G a", "F b"] and [p.name for p in file.problems] == ["R1", "R2"]


JSON = [
    ('["G a",\n "F b"]', None),
    ('"G a"\n"F b"', None),
    ('{"rules": [{"ltl": "G a"},\n{"ltl": "F b"}\n]}', None),
    ('{"formulas": ["G a",\n "F b"], "title": "x"}', None),
    ('{"id": {"0": 1, "1": 2}, "formula": {"0": "G a",\n "1": "F b"}}', None),
    ('{"m": {"ft": "G a", "pt": "F c"}}\n{"m": {"ft": "F b", "pt": "F c"}}', "ft"),
]


@pytest.mark.parametrize(("text", "column"), JSON)
def test_json_of_other_shapes_keeps_its_lines(text, column):
    file = read(text, "f.json", column=column)
    assert printed(file) == ["G a", "F b"] and [p.line for p in file.problems] == [1, 2]


def test_a_bad_record_is_an_error_and_spoils_no_other():
    lines = [
        '{"ltl": "G a',
        '{"ltl": "a & !a"}',
        '{"id": 3}',
        '{"ltl": null}',
        '{"ltl": "a", "ltl": "b"}',
    ]
    assert [
        verdict.removeprefix("f.jsonl, ") for verdict in verdicts(read("\n".join(lines), "f.jsonl"))
    ] == [
        "line 1: not valid JSON (Unterminated string starting)",
        "unsat",
        "line 3: this record has no 'ltl'",
        "line 4: expected a formula as a string",
        "line 5: the key 'ltl' occurs twice in one object",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            '{"assume": ["G a"], "promise": ["F b"]}',
            "the keys 'assume' and 'promise' hold formulas",
        ),
        ('[\n{"ltl": "G a"},\n{"ltl": ]', "line 3: not valid JSON"),
        ("[" * 100_000, "nested deeper than the limit"),
    ],
    ids=["two keys", "cut off", "deep"],
)
def test_json_that_cannot_be_read_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, "f.json")


def test_a_packed_files_syntax_is_told_from_its_inner_suffix():
    assert read("a U b U c", "f.PLTL.gz").syntax == "black"


def test_a_file_that_expands_too_far_is_refused(monkeypatch):
    monkeypatch.setattr("solvers.specs.read.MAX_GROWTH", 10_000)
    with pytest.raises(InputError, match="expand past the limit"):
        read("X[4000] a\n" * 1000)
