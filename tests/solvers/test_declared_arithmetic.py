"""Arithmetic keeps to the types that a model declares."""

import json

import pytest

from tests.solvers.test_refinement import verdict

NUSMV = """MODULE main
VAR u : real; v : real; big : integer; wide : 0..1000; can-go : 0..99; up : boolean;
  reg : unsigned word[8]; other : unsigned word[8]; g : gauge;
FROZENVAR id : integer;
LTLSPEC {}
MODULE gauge VAR level : 0..500;"""
PROMELA = (
    "mtype = {{red, green}}; mtype light; byte a, b; chan q = [2] of {{byte}};\nltl p {{ {} }}"
)


@pytest.mark.parametrize(
    ("model", "text", "expected"),
    [
        (NUSMV, "u < v & v < u + 1", "sat"),
        (NUSMV, "big < wide & wide < big + 1.0", "unsat"),
        (NUSMV, "big < u & u < big + 1", "sat"),
        (NUSMV, "wide + g.level > 1500", "unsat"),
        (NUSMV, "wide + g.level = 1500", "sat"),
        (NUSMV, "can-go * wide > 99000", "unsat"),
        (NUSMV, "big / 2 = -1 & big = -3", "sat"),
        (NUSMV, "big mod 2 = -1", "sat"),
        (NUSMV, "absInt(wide) > 1000", "unsat"),
        (NUSMV, "toint(up) + wide * wide = 2 & !up", "unsat"),
        (NUSMV, "G(next(wide) > wide)", "unknown"),
        (NUSMV, "G(big = id) & F(big = 1) & F(big = 2)", "unsat"),
        (NUSMV, "reg < other & other < reg", "unsat"),
        (NUSMV, "reg + other < reg", "unknown"),
        (PROMELA, "<> (a + b > 510)", "unsat"),
        (PROMELA, "<> ((a & 4) && a == b && b == 3)", "unsat"),
        (PROMELA, "<> (len(q) > a && len(q) == 0)", "unsat"),
        (PROMELA, "<> (light == 2)", "unknown"),
    ],
)
def test_a_variable_has_only_its_declared_values(model, text, expected):
    assert verdict(model.format(text)) == expected


@pytest.mark.parametrize(("kind", "expected"), [("double", "sat"), ("integer", "unsat")])
def test_fret_declares_the_variables_inside_its_functions(kind, expected):
    semantics = {"ftInfAUExpanded": "(X ((absReal(x) > 0) & (absReal(x) < 1)))"}
    export = {
        "requirements": [{"reqid": "R", "fulltext": "", "semantics": semantics}],
        "variables": [{"variable_name": "x", "dataType": kind}],
    }
    assert verdict(json.dumps(export)) == expected
