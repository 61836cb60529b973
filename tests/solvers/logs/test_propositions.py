"""What a cell and a word mean."""

import pytest


@pytest.mark.parametrize(
    ("formula", "text", "row"),
    [
        ("G(level != ERROR)", "level,error\nINFO,0\nERROR,1", 2),
        ("G(level != error)", "level,error\ninfo,0\nerror,1", 2),
        ("G(level != ERROR)", "level,error\nINFO,none\nERROR,disk", 2),
        ("G(level != ERROR)", "level,error\nINFO,\nINFO,", None),
        ("G(mode = target)", "mode,target\nup,up\nup,down", 2),
        ("G(mode = target)", "MODE,TARGET\nup,up\nup,down", 2),
        ("G(valve != on)", "valve\noff\non", 2),
        ("G(valve != on)", "valve\n0\n1", 2),
        ("G(valve != yes)", "valve\nNo\nYES", 2),
        ("G(valve != on)", "valve\noff\nstuck\non", 3),
        ("G(valve != stuck)", "valve\noff\nstuck", 2),
        ("G(gear != N)", "gear\nF\nN", 2),
        ("G(code != OK)", "code\n404\nOK", 2),
        ("G(next(valve) = valve | last)", "valve\noff\noff\nstuck", 2),
        ("G(flag = 1)", "flag\nY\nN", 2),
        ("G(x < 2)", "t;x\n0;1,250\n1;2,5", 2),
        ("G(x < 2)", "t;x\n0;1.250\n1;2.5", 2),
        ("G(x < 2)", "t\tx\n0\t1,250\n1\t2,5", 2),
    ],
)
def test_a_word_or_a_number_is_read_by_its_whole_column(check, formula, text, row):
    [found] = check(formula, text)
    assert (found.verdict, found.row) == ("violated" if row else "satisfied", row)


@pytest.mark.parametrize(
    ("formula", "text", "cause"),
    [
        ("G(a != b)", "a,b\nx,y\nb,z", "'b' is both a value of the column 'a' and the title"),
        ("G(x < 9)", "t;x\n0;5,5\n1;1.250", "line 3: the column 'x' has '1.250', whose '.' may"),
        ("G(x < 9)", "t;x\n0,5;5\n1;1.250", "line 3: the column 'x' has '1.250'"),
        ("G(x < 9)", "t;x\n0;5.5\n1;1,250", "line 3: the column 'x' has '1,250'"),
        ("G(x < 9)", 't,x\n0,5\n1,"1,250"', "line 3: the column 'x' has '1,250'"),
        ("G(x < 9)", "x\n0\nN\n1", "line 3: the column 'x' has 'N', not a number"),
        ("G(x < 9)", "x\noff\n5", "line 2: the column 'x' has 'off', not a number"),
    ],
)
def test_a_cell_in_doubt_is_refused(check, formula, text, cause):
    [found] = check(formula, text)
    assert found.verdict == "error" and cause in found.reason


MODEL = """\
MODULE main
VAR used : 0..3; limit : 0..3; mode : {idle, busy}; other : {idle, busy};
DEFINE small := used * 2 < 9;
LTLSPEC G(used <= limit) & G(limit >= used)
LTLSPEC G small
LTLSPEC G(mode != other)
"""


@pytest.mark.parametrize(
    ("row", "causes"),
    [
        ("3,3,BUSY,idle", [None, None, None]),
        ("9,3,busy,idle", ["'9', but the model declares only 0..3"] * 2 + [None]),
        ("1.5,3,busy,idle", ["'1.5', but"] * 2 + [None]),
        ("1,3,gone,idle", [None, None, "'gone', but the model declares only idle, busy"]),
    ],
)
def test_a_log_is_held_to_what_a_model_declares(check, row, causes):
    found = check(MODEL, f"used,limit,mode,other\n1,2,idle,busy\n{row}", named="model.smv")
    for finding, cause in zip(found, causes, strict=True):
        assert cause in finding.reason and "line 3" in finding.reason if cause else finding


def test_a_variable_that_its_declaration_makes_needless_is_checked_too(check):
    model = "MODULE main VAR used : 0..3; on : boolean;\nLTLSPEC G(on -> used * 2 < 9)"
    assert "declares only 0..3" in check(model, "on,used\n1,5", named="model.smv")[0].reason
