import pytest

from solvers import builtin
from solvers.logic.formula import Formula, Logic, all_of
from solvers.specs.convert import convert
from solvers.specs.detect import Syntax
from solvers.specs.read import Problem
from solvers.support.budget import Budget
from solvers.support.errors import InputError
from solvers.syntax.infix import format_formula
from tests.verdicts import read

PROMELA = """\
#define N 4  /* seats */
#define crowded (count > N)
mtype = { idle, busy };
byte count, limit; mtype state;
/* ltl old { [] false } */
ltl fair { []<> (state == idle) }
ltl {
    always (crowded ->  // never for long
            eventually count == limit)
}
active proctype P() { printf("ltl x { }"); count-- }
"""
NUSMV = """\
MODULE main
VAR state : {idle, busy}; other : {idle, busy}; R : boolean;
LTLSPEC -- the first
  G (state = idle -> R) U R U door-open;
CTLSPEC AG R
-- LTLSPEC F R
LTLSPEC NAME same := F state = other
INVARSPEC R | !R
"""


def found(file):
    return [
        (p.line, p.name, format_formula(f) if isinstance(f := p.formula, Formula) else str(f))
        for p in file.problems
    ]


def test_formulas_may_have_names_comments_and_several_lines():
    file = read(
        "// rules\nREQ-1.a: G(a ->  # why\n\n   F b\n)\n/* two\nlines */ c\n  & d;\n"
        '"my rule":\n  e U\n  f\nrelease -> x'
    )
    assert found(file) == [
        (2, "REQ-1.a", "G(a -> F b)"),
        (7, None, "c & d"),
        (9, "my rule", "e U f"),
        (12, None, "release -> x"),
    ]


def test_lines_that_might_stand_alone_are_joined_with_a_note():
    file = read("G a &\nF b")
    assert found(file) == [(1, None, "G a & F b")] and "lines 1 to 2" in file.notes[0]


def test_a_mistake_is_placed_in_its_own_line_and_spoils_no_other_formula():
    assert found(read("n: G(a ->\n   b c)\n(d |\nF e")) == [
        (1, "n", "f.txt, line 2, column 6: expected a binary operator before 'c'"),
        (3, None, "f.txt, line 3, column 5: expected an operand after '|'"),
        (4, None, "F e"),
    ]


def test_promela_gives_its_ltl_blocks_with_macros_expanded():
    file = read(PROMELA)
    assert found(file) == [
        (6, "fair", 'G F "state == idle"'),
        (7, None, 'G("count > 4" -> F "count == limit")'),
    ]
    assert file.problems[0].atoms["state == idle"] and not file.problems[1].atoms["count == limit"]


def test_nusmv_gives_its_ltl_properties_and_says_what_it_skips():
    file = read(NUSMV)
    assert found(file) == [
        (3, None, '(G("state = idle" -> "R") U "R") U "door-open"'),
        (7, "same", 'F(("state = idle" & "other = idle") | (!"state = idle" & "other = busy"))'),
        (8, None, 'G("R" | !"R")'),
    ]
    assert "line 5 is skipped: CTL is not supported" in file.notes


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('id,text,formula\nR1,"a, then b",G(a -> F b)\nR2,just c,c', "f.csv"),
        ('My spec;;\n\nID;Text;LTL Formula\n# old\nR1;x;"G(a ->\n F b)"\n;;\nR2;y; c ', "f.csv"),
        ("sep=|\nformula|name\nG(a -> F b)|R1\nc|R2", "f.csv"),
        ("R1\tAfter a comes b.\tG(a -> F b)\nR2\tc holds.\tc", "f.txt"),
        ("#,name,property\n1,R1,G(a -> F b)\n2,R2,c", "standard input"),
    ],
)
def test_a_tables_separator_header_and_columns_are_worked_out(text, name):
    assert [row[1:] for row in found(read(text, name))] == [("R1", "G(a -> F b)"), ("R2", "c")]


def test_two_columns_of_formulas_need_a_choice():
    text = "gold,guess\nG a,F a\nb U c,b W c"
    with pytest.raises(InputError, match=r"'gold' and 'guess' hold formulas.*--column"):
        read(text, "f.csv")
    assert found(read(text, column="Guess")) == found(read(text, column="2"))
    assert found(read(text, column="2")) == [(2, None, "F a"), (3, None, "b W c")]


def test_a_row_with_a_stray_separator_is_not_misread():
    (_, (line, _, message)) = found(read("text,formula\nx,G a\none, two,F b", "f.csv"))
    assert line == 3 and "more than the table's 2 cells" in message


@pytest.mark.parametrize(
    ("text", "name", "syntax", "formula"),
    [
        ("c hello\np cnf 1 1\n-1 0", "f", "dimacs", "!x1"),
        ("i p0 U t p1", "f", "lbt", "p0 -> (1 U p1)"),
        ("(a) U (b) U (Xu)", "f.pltl", "black", '(a U b) U "Xu"'),
        ("G(a) & F(b) -> F(c)", "f", "spot", "(G a & F b) -> F c"),
        ("ltl p { a U b U c }", "f", "spin", "(a U b) U c"),
        ("SPEC: c & d", "f", "spot", "c & d"),
    ],
)
def test_the_syntax_is_worked_out(text, name, syntax, formula):
    file = read(text, name)
    assert (file.syntax, found(file)[0][2]) == (syntax, formula)


def test_a_guessed_reading_is_noted_and_a_given_one_is_not():
    assert "line 2: 'a U b U c' is read as" in read("a\np U q U r").notes[0]
    assert not read("p U q U r", syntax=Syntax.SPIN).notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("INFO {\n TITLE: 'x'\n}\nMAIN {\n}", "line 1: TLSF is not supported"),
        ("MODULE main\nSPEC AG p", "line 2: has no LTLSPEC: CTL is not supported"),
        ("never { do :: p od }", "never claims are not supported"),
        ("a\n/* b\nc", "line 2: this comment is never closed"),
        ("/* nothing */", "has no formulas"),
    ],
)
def test_a_file_without_ltl_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=f"f.txt.*{message}"):
        read(text)


@pytest.mark.parametrize(
    "target", sorted(set(Syntax) - {Syntax.DEEPLTL, Syntax.DIMACS, Syntax.DECLARE, Syntax.MLTL})
)
def test_comparisons_still_clash_after_conversion(target):
    text = convert(read("low: G x < 2.5\nhigh: F(x > 5 & mode = on)"), target).text
    problems = read(text, syntax=target).problems
    together = all_of([problem.formula for problem in problems])
    atoms = {name: atom for problem in problems for name, atom in problem.atoms.items()}
    alone = problems[1].with_meaning(Logic.LTL)
    both = Problem(1, "", together, atoms=atoms).with_meaning(Logic.LTL)
    assert builtin.solve(alone, Logic.LTL, Budget()) and not builtin.solve(
        both, Logic.LTL, Budget()
    )


def test_converted_text_is_as_the_tools_write_it():
    file = read('"=cmd()": x\nsafe: G(state = busy -> !!a R b)')
    assert convert(file, Syntax.SPIN).text.endswith(
        "ltl safe { []((state == busy) -> (! !a V b)) }\n"
    )
    assert convert(file, Syntax.CSV).text.splitlines()[1] == "'=cmd(),x"
