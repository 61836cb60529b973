"""`verify FILE.cnf FILE.sol` takes what SAT solvers print, for small files and large ones."""

import json
from pathlib import Path

import pytest

import ltlkit as api
from solvers.specs import large_dimacs

MINISAT_LOG = "====[ Problem Statistics ]====\n|  Number of variables:  3  |\nrestarts : 1\n\n"


@pytest.fixture(params=["small", "large"])
def verify(request, ltlkit, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(large_dimacs, "MAX_SIZE", 0)
        monkeypatch.setattr(large_dimacs, "_SURELY_SMALL", 5)

    def run(output, cnf="p cnf 4 2\n1 -2 0\n2 3 0\n"):
        Path("f.cnf").write_text(cnf)
        Path("f.sol").write_bytes(output.encode())
        return ltlkit("verify", "f.cnf", "f.sol", "--json")

    return run


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("s SATISFIABLE\nv 1 2 -3 0\n", "correct"),
        ("c banner\nc 1 2 3\ns SATISFIABLE\nv -1 -2\nv 3 4\nv 0\nc exit 10\n", "correct"),
        ("\ufeff\x1b[32ms SATISFIABLE\x1b[0m\r\n\r\nv  1\t2 \r\n", "correct"),
        ("v 1 2 0\ns SATISFIABLE\n", "correct"),
        ("S satisfiable\nV +1 +2 0", "correct"),
        ("SAT\n1 2 -3 0\n", "correct"),
        ("sat\n1 2 -3 \n", "correct"),
        ("1 2 -3 0\n", "correct"),
        ("[1, 2, -3]\n", "correct"),
        ("s cnf 1 4 2\nv 1\nv 2\n", "correct"),
        (f"{MINISAT_LOG}s SATISFIABLE\nv 1 2 0\n", "correct"),
        ("x1=1, x2=1\n", "correct"),
        ('{"x1": true, "x2": true}\n', "correct"),
        ("s SATISFIABLE\nv -1 2 3 0\n", "incorrect"),
        ("s SATISFIABLE\nv 1\n", "incorrect"),
        ("s SATISFIABLE\nv 0\n", "incorrect"),
        ("s UNSATISFIABLE\n", "incorrect"),
        ("UNSAT\n", "incorrect"),
        ("s UNKNOWN\n", "unknown"),
        ("INDET\n", "unknown"),
        (f"{MINISAT_LOG}SATISFIABLE\n", "unknown"),
    ],
)
def test_a_solver_s_output_is_judged(verify, output, outcome):
    report = json.loads(verify(output).out)
    assert (report["total"], report[outcome], report["errors"]) == (1, 1, [])


def test_a_true_claim_of_unsatisfiability_is_correct(verify):
    assert verify(f"{MINISAT_LOG}UNSATISFIABLE\n", "p cnf 1 2\n1 0\n-1 0\n").code == 0


def test_variables_keep_the_names_that_the_file_gives_them(verify):
    cnf = 'c name 1 "x2"\np cnf 2 2\n1 0\n-2 0\n'
    assert (verify("v 1 -2 0", cnf).code, verify("v -1 2 0", cnf).code) == (0, 1)


def test_each_model_of_an_enumeration_is_checked(verify):
    verify("s SATISFIABLE\nv 1 2 0\ns SATISFIABLE\nv -1 2 0\ns UNSATISFIABLE\n")
    report = api.verify("f.cnf", "f.sol")
    assert (report.total, report.correct, report.failures[0]["line"]) == (2, 1, 4)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("s SATISFIABLE\nv 1 2\nv x3 0", "f.sol, line 3: expected a literal such as 3 or -3, not"),
        ("SAT\n1 2 3.5 0", "f.sol, line 2: expected a literal"),
        ("v 1 2\nv -1 0", "f.sol, line 2: variable 1 is both true and false"),
        ("s UNSATISFIABLE\nv 1 2 0", "f.sol, line 1: has a model, but the verdict is unsat"),
        ("SAT\nUNSAT", "f.sol, line 2: has several verdicts"),
        ("c starting\nc killed", "f.sol: has 2 answers"),
    ],
)
def test_bad_output_names_line_and_cause(verify, output, message):
    result = verify(output)
    assert result.code == 2 and message in result.err


@pytest.mark.parametrize(("status", "outcome"), [("sat", "correct"), ("unsat", "incorrect")])
def test_a_model_does_not_excuse_a_claim_of_unsatisfiability(verify, status, outcome):
    record = {"formula": "f.cnf", "status": status, "answer": {"x1": True, "x2": True}}
    report = json.loads(verify(json.dumps(record)).out)
    assert (report["total"], report[outcome]) == (1, 1)
