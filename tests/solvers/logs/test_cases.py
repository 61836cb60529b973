"""Telling cases apart, and putting their rows in time order."""

import pytest

from ltlkit import LtlkitError

EVENTS = "c1,order\nc2,order\nc1,cancel\nc2,pay\n"
PAID = ["Response[order, pay]", "G(activity = order -> F activity = pay)", "G(order -> F pay)"]


@pytest.mark.parametrize("formula", PAID)
@pytest.mark.parametrize(
    "titles",
    ["Case-ID,Activity", "case:id,concept:name", "trace,event", "CaseNr,task", "run_id,activity"],
)
def test_cases_are_told_apart_whatever_the_syntax_and_the_title(check, formula, titles):
    [found] = check(formula, f"{titles}\n{EVENTS}")
    assert (found.verdict, found.case, found.failed_cases) == ("violated", "c1", 1)


@pytest.mark.parametrize("title", ["order_id", "PatientID", "session"])
def test_a_column_that_may_hold_cases_is_asked_about(check, title):
    log = f"{title},activity\n{EVENTS}"
    with pytest.raises(LtlkitError, match=f"--case-column '{title}'"):
        check(PAID[0], log)
    assert check(PAID[0], log, case_column=title)[0].case == "c1"
    assert check(PAID[0], log, case_column="none")[0]


def test_the_command_takes_both_columns(ltlkit, tmp_path):
    (tmp_path / "spec.ltl").write_text("G(a -> X !a)")
    (tmp_path / "run.csv").write_text("who,at,a\nx,2,0\ny,1,1\nx,1,1\ny,2,0\n")
    assert ltlkit("verify", "spec.ltl", "run.csv").code == 1
    result = ltlkit("verify", "spec.ltl", "run.csv", "--case-column", "who", "--time-column", "at")
    assert result.code == 0 and "in 2 cases by 'who'" in result.err


def test_a_proposition_is_no_column_of_cases(check):
    assert check("G(trace -> X !trace)", "trace,run\n1,0\n0,1\n1,1\n0,0\n")[0]


def test_an_expression_reads_its_neighbours_in_its_own_case_and_in_time_order(check):
    log = "case,timestamp,n\nx,2,6\ny,1,0\nx,1,5\ny,2,1\n"
    texts = ["G(last | next(n) = n + 1)", "G(last -> !(next(n) < n))", "preInt(n, n) <= n"]
    assert all(check(texts, log))


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("10", "9.5"),
        ("1700000000000000002", "1700000000000000001"),
        ("2024-03-05 16:00:00", "2024-03-04 09:30:00"),
        ("2024-03-05T09:00:00Z", "2024-03-05T10:00:00+02:00"),
        ("2024-03-05T09:00:00.000000002Z", "2024-03-05T10:00:00.000000001+01:00"),
        ("2024/03/05 16:00:00.000", "2024/03/05 9:00:00.000"),
        ("02.04.2024 08:00", "30.03.2024 08:00"),
        ("3/5/2024 1:00 PM", "3/5/2024 11:00 AM"),
        ("05/03/24", "04/03/24"),
        ("1 Apr 2024", "Mar 30 2024"),
    ],
)
def test_rows_are_put_in_time_order(check, later, earlier):
    log = f"case,activity,time:timestamp\nc1,pay,{later}\nc1,ship,{earlier}\n"
    [found] = check("Precedence[pay, ship]", log)
    assert (found.verdict, found.row, found.line) == ("violated", 2, 3)
    assert check("Precedence[pay, ship]", log, time_column="none")[0]


def test_a_date_and_a_clock_in_two_columns_are_one_time(check):
    log = "Date,Time,a\n2024-03-05,23:00,1\n2024-03-06,01:00,0\n2024-03-05,23:30,1\n"
    assert check("a & X a", log)[0]


def test_rows_of_the_same_time_keep_their_order(check):
    assert check("a & X b & X X c", "activity,timestamp\nc,2\na,1\nb,1\n")[0]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,03/04/2024\nb,04/03/2024", "line 3: the time '04/03/2024' .* its day or its month"),
        ("a,2\nb,\nc,1", "line 3: .* cannot be read, and the other rows are out of order"),
        ("a,2024-03-05 10:00Z\nb,2024-03-05 11:00", "line 3: .* has no time zone"),
        ("a,late\nb,early", "line 2: .* is neither a number nor a date"),
        ("a,23:59\nb,00:01", "line 3: .* is earlier than one above it"),
    ],
)
def test_an_order_in_doubt_is_refused(check, rows, cause):
    with pytest.raises(LtlkitError, match=cause):
        check("Init[a]", f"activity,time\n{rows}")


def test_a_signal_whose_time_goes_back_is_sorted_only_on_request(check):
    log = "time,a\n2,0\n1,1\n"
    with pytest.raises(LtlkitError, match="--time-column 'time' sorts the rows"):
        check("a", log)
    assert check("a", log, time_column="time")[0]
    assert check("G(last | next(time) > time)", log)[0].row == 1


def test_a_row_without_a_case_is_refused(check):
    with pytest.raises(LtlkitError, match=r"line 3: .* has no case"):
        check("Init[a]", "case,activity\nc1,a\n,a\n")


def test_an_event_may_lack_an_attribute_unless_the_verdict_depends_on_it(check):
    log = "case,activity,amount\nc1,order,900\nc1,approve,\nc2,order,250\n"
    texts = [f"G(order & amount > {least} -> F approve)" for least in (500, 100)]
    kept, broken, unknown, over = check([*texts, "G(amount > 9)", "G(amount > 300)"], log)
    assert kept and (broken.verdict, broken.case) == ("violated", "c2")
    assert "line 3: the column 'amount' has an empty cell" in unknown.reason
    assert (over.verdict, over.line) == ("violated", 4)
