import gzip
import json
from random import Random

import pytest

import ltlkit as api
from solvers.logic.formula import Formula
from solvers.logic.operators import PAST_OPERATORS, TEMPORAL, Op
from solvers.logs import table
from solvers.syntax import infix
from solvers.syntax.dialects import FINITE
from tests.oracles import holds, random_formula, valuations

LOG = "time,request,grant,speed,mode\n0,1,0,0.1,idle\n1,0,1,0.3,run\n2,1,0,7.5,run\n"
SPECIFICATION = """\
answered: G(request -> F grant)
asked: G(grant -> O request)
slow: G(mode = run -> speed < 5)
"""


def test_the_command_says_at_which_row_and_why(ltlkit, tmp_path):
    (tmp_path / "spec.ltl").write_text(SPECIFICATION)
    (tmp_path / "run.csv.gz").write_bytes(gzip.compress(LOG.encode()))
    result = ltlkit("verify", "spec.ltl", "run.csv.gz")
    assert result.code == 1
    assert "3    4     request -> F grant is false, with request = 1, grant = 0" in result.out
    report = json.loads(ltlkit("verify", "spec.ltl", "run.csv.gz", "--json").out)
    assert (report["rows"], report["satisfied"], report["violated"]) == (3, 1, 2)
    assert report["findings"][2]["values"] == {"mode": "run", "speed": "7.5"}
    (tmp_path / "spec.ltl").write_text("G(grant -> O request)")
    assert ltlkit("verify", "spec.ltl", "run.csv.gz").code == 0


def as_checked(formula):
    """A formula of the past is checked at every row."""
    is_past = formula.has_past and TEMPORAL.intersection(formula.nodes) <= PAST_OPERATORS
    return Formula((Op.ALWAYS, *formula.nodes)) if is_past else formula


def test_verdicts_are_the_textbook_ones(check):
    rng = Random(0)
    for _ in range(15):
        word = [rng.choice(valuations("abc")) for _ in range(rng.randint(1, 7))]
        formulas = [random_formula(rng, rng.randint(2, 10), tuple(Op)) for _ in range(40)]
        text = "a,b,c\n" + "".join(f"{x['a']},{x['b']:d},{x['c']}\n" for x in word)
        found = check([f"({infix.format_formula(x, FINITE)})" for x in formulas], text)
        assert list(map(bool, found)) == [holds(as_checked(x), word, len(word)) for x in formulas]


@pytest.mark.parametrize(
    "saved",
    [
        lambda x: "\ufeff" + x.replace("\n", "\r\n\r\n"),
        lambda x: "sep=;\n" + x.replace(",", ";").replace(".", ","),
        lambda x: x.replace(",", "\t"),
        lambda x: x.replace(",", " , "),
        lambda x: x.replace(",", "  "),
        lambda x: "# " + x,
        lambda x: "# a run, of three steps\n" + x.replace("\n1,", "\n# halfway, or so\n1,"),
        lambda x: x.replace("\n", ",\n") + ",,,,,\n",
        lambda x: "\n".join('"' + line.replace(",", '","') + '"' for line in x.split()),
        lambda x: "The mode and speed at each request and grant\n\n" + x,
        lambda x: f"```csv\n{x}```",
        lambda x: x.replace(",", ",,"),
        lambda x: x.replace("\n1,", "\n#N/A,"),
        str.upper,
    ],
)
def test_a_log_reads_the_same_however_it_is_saved(check, saved):
    found = check(SPECIFICATION.splitlines(), saved(LOG))
    assert [(x.verdict, x.row) for x in found] == [
        ("violated", 3),
        ("satisfied", None),
        ("violated", 3),
    ]


@pytest.mark.parametrize(
    ("formula", "is_satisfied"),
    [
        ("F(speed + 0.2 = 0.3)", True),
        ("G(speed > time)", False),
        ("F(request = grant)", False),
        ("G(abs(time - speed) < 5.6)", True),
        ("G(!last -> next(time) = time + 1)", True),
        ("G(next(time) != time)", False),
        ("X(next(mode) = mode)", True),
        ("G(time - preInt(-1, time) = 1)", True),
        ("G(time != 0 -> speed / time > 0.2)", True),
        ("G(floor(speed) <= speed & ceil(speed) - toint(speed) = 1)", True),
        ("G(ite(time > 1, speed, 8) > 7)", True),
        ("G(mode in {idle, run}) & F(time mod 2 = 1)", True),
    ],
)
@pytest.mark.parametrize("window", [1, 100])
def test_expressions_are_computed_exactly(check, monkeypatch, formula, is_satisfied, window):
    monkeypatch.setattr(table, "_WINDOW", window)
    assert check(formula, LOG)[0].verdict == ("satisfied" if is_satisfied else "violated")


def test_rows_keep_their_neighbours_across_windows(check, monkeypatch):
    monkeypatch.setattr(table, "_WINDOW", 3)
    text = "n\n" + "".join(f"{2**60 + n + (n > 13)}\n" for n in range(20))
    found = check(["G(!last -> next(n) = n + 1)", "X G(n - preInt(0, n) = 1)"], text)
    assert [x.row for x in found] == [14, 15]


@pytest.mark.parametrize(
    ("formula", "text", "cause"),
    [
        ("G door", LOG, "line 1: there is no column 'door'"),
        ("G(speed = limit)", LOG, "there is no column 'limit'"),
        (
            "G request",
            LOG.replace("\n1,0", "\n1,maybe"),
            "line 3: the column 'request' has 'maybe'",
        ),
        ("G speed", LOG, "line 2: the column 'speed' has '0.1', not a truth value"),
        ("G(speed < 9)", LOG.replace("7.5", "NaN"), "line 4: the column 'speed' has 'NaN'"),
        ("G(mode = run)", LOG.replace("idle", ""), "line 2: the column 'mode' has an empty cell"),
        ("G grant", LOG.replace("time", "grant"), "several columns are titled 'grant'"),
        ("G(abs#1(time) < 2)", LOG, "cannot compute"),
        ("G(sin(time) < 2)", LOG, "cannot compute 'sin(time) < 2'"),
    ],
)
def test_what_cannot_be_read_is_named_and_spoils_only_its_formula(check, formula, text, cause):
    bad, good = check([formula, "F last"], text)
    assert bad.verdict == "error" and cause in bad.reason and good


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "is empty"), ("a,b\n", "no rows"), ("a,b\n1,0\n1\n", "line 3: this row has 1")],
)
def test_a_broken_table_is_refused(check, text, cause):
    with pytest.raises(api.LtlkitError, match=cause):
        check("G a", text)


def test_each_case_of_an_event_log_is_a_trace_of_its_own(check):
    events = ["7,order", "8,order", "9,pay", "7,pay", "8,ship"]
    text = "\n".join(["case:concept:name,concept:name", *events])
    found = check(["Response[order, pay]", "Precedence[order, pay]", "Absence2[order]"], text)
    assert [(x.case, x.row, x.failed_cases) for x in found[:2]] == [("8", 2, 1), ("9", 3, 1)]
    assert found[2]


def test_answers_in_a_file_named_csv_are_still_answers(ltlkit, tmp_path):
    for formulas, answers in (("F a\nG b", "cycle{a}\ncycle{b}"), ("a & b\n!a", "a1b1\na0")):
        (tmp_path / "formulas.txt").write_text(formulas)
        (tmp_path / "answers.csv").write_text(answers)
        assert (
            json.loads(ltlkit("verify", "formulas.txt", "answers.csv", "--json").out)["correct"]
            == 2
        )
