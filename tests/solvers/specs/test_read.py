import pytest

from solvers.specs.read import read_formulas
from solvers.support.errors import InputError
from solvers.support.files import read_lines
from solvers.syntax import polish


@pytest.mark.parametrize(
    ("text", "syntax", "logic", "formulas"),
    [
        ("a & b\n# note\n\n!c", "spot", "prop", ["&ab", "!c"]),
        ("a & b\nGFa", "spot", "ltl", ["&ab", "GFa"]),
        ("Run", "spot", "prop", ['"Run"']),
        ("p1\np2", "spot", "prop", ['"p1"', '"p2"']),
        ("(Xu) & ~ X (b)", "spot", "ltl", ['&"Xu"!Xb']),
        ("(Xu) & b", "spot", "ltl", ["&Xub"]),
        ("&ab\nUaXb", "polish", "ltl", ["&ab", "UaXb"]),
        ("a\n{a}", "deepltl", "ltl", ["a"]),
        ("|a!a\n\n!b\nb0", "deepltl", "prop", ["|a!a", "!b"]),
    ],
)
def test_syntax_and_logic_are_worked_out(text, syntax, logic, formulas):
    file = read_formulas(text.split("\n"), "file")
    assert (file.reading.split()[0], file.logic) == (syntax, logic)
    assert [polish.format_formula(problem.formula) for problem in file.problems] == formulas


def test_a_bad_or_missing_line_of_a_data_file_spoils_only_its_pair():
    lines = ["Xa", "{a}", "&b", "{b}", "Xc", "Xd", "{d}", "Xe", "e;", "Xf", "{f}"]
    problems = read_formulas(lines, "file").problems
    assert [p.formula.line for p in problems if isinstance(p.formula, InputError)] == [3, 6, 9]
    references = [polish.format_answer(p.reference) for p in problems if p.reference]
    assert references == ["{a}", "{d}", "{f}"]


def test_another_encoding_is_named(tmp_path):
    path = tmp_path / "f.txt"
    path.write_bytes("a & b".encode("utf-16"))
    with pytest.raises(InputError, match="UTF-16"):
        read_lines(path)
    path.write_bytes("a # é\né & b\n".encode("latin-1"))
    good, bad = read_formulas(read_lines(path), "f").problems
    assert good.formula.nodes == ("a",) and "line 2, column 1: this is not UTF-8" in str(
        bad.formula
    )


def test_a_stray_byte_in_an_argument_is_refused_as_one_in_a_file_is(ltlkit, tmp_path):
    result = ltlkit("convert", "-f", '"caf\udce9" U b', "-f", "G a", "--out", "out.txt")
    assert result.code == 2 and "-f, line 1, column 1: this is not UTF-8" in result.err
    assert (tmp_path / "out.txt").read_text() == "G a\n"
