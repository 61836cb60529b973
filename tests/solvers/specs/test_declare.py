from itertools import product

import pytest

from solvers.logic.formula import Logic
from solvers.specs.read import read_formulas
from tests.oracles import holds

MODEL = """\
# An order process
activity send quote
activity pay
bind pay: amount
amount: integer between 1 and 500

Existence[send quote] | |
Chain Response[send quote, pay] | | |
"""


def each(word, letter):
    return [index for index, x in enumerate(word) if x == letter]


def response(word):
    return all("b" in word[i + 1 :] for i in each(word, "a"))


def precedence(word):
    return all("a" in word[:i] for i in each(word, "b"))


def alternate_response(word):
    return all("b" in word[i + 1 :].partition("a")[0] for i in each(word, "a"))


def alternate_precedence(word):
    return all("a" in word[:i].rpartition("b")[2] for i in each(word, "b"))


MEANINGS = {
    "Existence[a]": lambda w: "a" in w,
    "Existence2[a]": lambda w: w.count("a") >= 2,
    "Absence[a]": lambda w: "a" not in w,
    "Absence3[a]": lambda w: w.count("a") < 3,
    "Exactly2[a]": lambda w: w.count("a") == 2,
    "AtMost0(a)": lambda w: "a" not in w,
    "AtMost1(a)": lambda w: w.count("a") <= 1,
    "at_most_3(a)": lambda w: w.count("a") <= 3,
    "AtMostTwo(a)": lambda w: w.count("a") <= 2,
    "Uniqueness(a)": lambda w: w.count("a") <= 1,
    "AtLeast0(a)": lambda w: True,
    "At Least 2[a]": lambda w: w.count("a") >= 2,
    "AtLeastThree(a)": lambda w: w.count("a") >= 3,
    "Participation(a)": lambda w: "a" in w,
    "ExactlyOne(a)": lambda w: w.count("a") == 1,
    "Init[a]": lambda w: w[0] == "a",
    "End[a]": lambda w: w[-1] == "a",
    "Choice[a, b]": lambda w: "a" in w or "b" in w,
    "Exclusive Choice[a, b]": lambda w: ("a" in w) != ("b" in w),
    "Responded Existence[a, b]": lambda w: "a" not in w or "b" in w,
    "Co-Existence[a, b]": lambda w: ("a" in w) == ("b" in w),
    "Response[a, b]": response,
    "Precedence(a, b)": precedence,
    "Succession[a, b]": lambda w: response(w) and precedence(w),
    "AlternateResponse[a, b]": alternate_response,
    "Alternate Precedence[a, b]": alternate_precedence,
    "Alternate Succession[a, b]": lambda w: alternate_response(w) and alternate_precedence(w),
    "Chain Response[a, b]": lambda w: w.count("a") == w.count("ab"),
    "Chain Precedence[a, b]": lambda w: w.count("b") == w.count("ab"),
    "Chain Succession[a, b]": lambda w: w.count("a") == w.count("b") == w.count("ab"),
    "Not Co-Existence[a, b]": lambda w: not ("a" in w and "b" in w),
    "Not Succession[a, b]": lambda w: "b" not in w.partition("a")[2],
    "Not Chain Succession[a, b]": lambda w: "ab" not in w,
}


@pytest.mark.parametrize("text", MEANINGS)
def test_each_template_means_what_its_name_says(text):
    file = read_formulas([text], "model.txt")
    assert file.logic == Logic.LTLF
    for word in ("".join(x) for length in range(1, 5) for x in product("abc", repeat=length)):
        steps = [{"a": x == "a", "b": x == "b"} for x in word]
        assert holds(file.problems[0].parsed(), steps, len(word)) == MEANINGS[text](word), word


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Existence[quote]\nResponse[quote, invoice]\nAbsence[invoice]", "unsat"),
        ("Init[a]\nInit[b]", "unsat"),  # A step has one activity,
        ("Absence[a]\nAbsence[b]", "sat"),  # which may be another,
        ("activity a\nactivity b\nAbsence[a]\nAbsence[b]", "sat"),  # also if some are listed.
        ("AtMost1(pay)\nAtLeast2(pay)", "unsat"),
        ("AtMost12(pay)\nAtLeast12(pay)", "sat"),
        ("AtLeast1(Pay (card))\nAbsence[Pay (card)]", "unsat"),
        ("Existence[a]\nResponse[a, b]\nResponse[b, a]", "unsat"),  # The trace must end.
    ],
)
def test_verdicts(ltlkit, tmp_path, text, status):
    (tmp_path / "model.txt").write_text(text)
    assert ltlkit("solve", "model.txt", "--all", "--json").records[0]["status"] == status


@pytest.mark.parametrize(
    "saved",
    [str, lambda x: "\ufeff" + x.replace("\n", " \r\n"), lambda x: x.replace("Chain R", "chain_r")],
)
def test_a_model_gets_a_trace_of_its_activities_that_verify_accepts(ltlkit, tmp_path, saved):
    (tmp_path / "order.decl").write_bytes(saved(MODEL).encode())
    result = ltlkit("solve", "order.decl", "--all", "--json", "--out", "p.jsonl")
    assert result.records[0]["answer"] == '"send quote" & !pay; !"send quote" & pay'
    assert "lines 4, 5 are skipped" in result.err and ltlkit("verify", "p.jsonl").code == 0


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Response[send quote, pay] |A.amount > 5 | |0,5,d", "'0,5,d' is a condition on time"),
        ("AtMost[pay]", "need their number"),
        pytest.param(f"AtLeast{'9' * 5000}[pay]", "past the limit", id="5,000 digits"),
        ("Init2[pay]", "'Init2' is not a template"),
        ("Respond[send quote, pay]", "'Respond' is not a template"),
        ("Response[pay]", "takes two activities"),
        ("Response[pay, {a, b}]", "branched"),
        ("Init[refund]", "no 'activity' line declares 'refund'"),
        ("Existence99999[pay]", "past the limit"),
    ],
)
def test_a_constraint_that_cannot_be_read_is_named_and_withholds_the_verdict(
    ltlkit, tmp_path, line, cause
):
    (tmp_path / "order.decl").write_text(MODEL + line)
    result = ltlkit("solve", "order.decl", "--all", "--json")
    assert result.code == 2 and "order.decl, line 9" in result.err and cause in result.err
    assert [record["status"] for record in result.records] == ["error", "unknown"]


def test_a_named_formula_is_never_skipped_as_an_attribute(ltlkit, tmp_path):
    (tmp_path / "mixed.txt").write_text("safe: G !a\nlive: F a\nInit[b]")
    assert ltlkit("solve", "mixed.txt", "--all", "--json").records[0]["status"] == "unsat"
    colours = "bind pay: colour, org:role\ncolour, org:role: dark red, blue\n"
    (tmp_path / "order.decl").write_text(MODEL + colours + "safe: G !pay")
    result = ltlkit("solve", "order.decl", "--all", "--json")
    assert "lines 4, 5, 9, 10 are skipped" in result.err and "order.decl, line 11" in result.err
    assert [record["status"] for record in result.records] == ["error", "unknown"]


def test_arrays_stay_names_and_a_template_inside_a_formula_is_noted():
    assert read_formulas(["Init[0]", "End[1] | x", "choice[i]"], "f").logic == Logic.PROP
    assert "Declare template" in read_formulas(["Init[a] & Response[a, b]"], "f").notes[0]


def test_solve_and_verify_agree_that_declared_activities_are_not_the_only_ones(ltlkit, tmp_path):
    rules = "Init[quote]\nEnd[pay]\nNot Chain Response[quote, pay]\n"
    (tmp_path / "m.decl").write_text(f"activity quote\nactivity pay\n{rules}")
    (tmp_path / "log.csv").write_text("activity\nquote\nwait\npay\n")
    assert ltlkit("verify", "m.decl", "log.csv").code == 0
    assert ltlkit("solve", "m.decl", "--all", "--json").records[0]["status"] == "sat"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", 'id,rule\nR1,Init(a)\nR2,"Response(a, b)"\nR3,AtMost0(b)\n'),
        ("t.json", '["Init(a)", "Response(a, b)", "AtMost0(b)"]'),
        ("t.jsonl", '{"rule": "Init[a]"}\n{"rule": "Absence[a]"}\n'),
    ],
)
def test_constraints_in_the_cells_of_a_table_are_declare_too(ltlkit, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert ltlkit("solve", name, "--all", "--json").records[0]["status"] == "unsat"
