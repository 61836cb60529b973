import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest

import ltlkit as api
from ltlkit.solving import pacing, solver
from solvers import builtin, portfolio
from solvers.logic.formula import Logic, all_of
from solvers.portfolio import Checker, Portfolio
from solvers.support.budget import Budget, Undecided
from solvers.syntax.infix import format_formula
from solvers.unsat_core import minimal_unsat_core
from tests.conftest import ROOT
from tests.oracles import random_formula
from tests.solvers.test_portfolio import pigeonhole

LIFT = ROOT / "examples" / "lift.txt"


def verified(ltlkit, result):
    Path("p.jsonl").write_text(result.out)
    return ltlkit("verify", "p.jsonl").code == 0


def test_all_names_the_lines_that_clash(ltlkit):
    assert ltlkit("solve", LIFT, "--expect", "sat").code == 0
    result = ltlkit("solve", LIFT, "--all", "--expect", "sat", "--json")
    (record,) = result.records
    assert result.code == 1 and record["status"] == "unsat" and record["minimal"]
    assert [(member["line"], member["name"]) for member in record["clash"]] == [
        (3, "doors_shut"),
        (4, "serves_calls"),
        (8, "fire_drill"),
        (9, "gets_called"),
    ]
    assert verified(ltlkit, result)
    assert "8     fire_drill    F G door.open" in ltlkit("solve", LIFT, "--all").out


def test_all_shows_how_requirements_hold_together(ltlkit):
    result = ltlkit("solve", "-f", "!a & X G(a xor X a) & X a", "-f", "b", "--all")
    assert result.out.splitlines()[-4:] == [
        "step [0  1]",
        "a     0  1",
        "b     1  .",
        "loop: steps 0 to 1 repeat for ever; . is either value",
    ]


def test_comparisons_clash_across_lines_and_verify_agrees(ltlkit):
    result = ltlkit("solve", "-f", "G x < 3", "-f", "F y", "-f", "F x > 5", "--all", "--json")
    assert [member["line"] for member in result.records[0]["clash"]] == [1, 3]
    assert verified(ltlkit, result)


def test_every_clash_is_minimal():
    rng, clashes = Random(0), 0

    def holds_together(formulas):
        return builtin.solve(all_of(formulas), Logic.LTL, Budget()) is not None

    with Portfolio(Checker.BUILTIN) as solver:
        for _ in range(80):
            formulas = [random_formula(rng, rng.randint(2, 4), names="aab") for _ in range(9)]
            formulas = [formula for formula in formulas if holds_together([formula])]
            if not holds_together(formulas):
                members, is_minimal = minimal_unsat_core(formulas, Logic.LTL, solver)
                assert is_minimal and not holds_together([formulas[i] for i in members])
                for spared in members:
                    assert holds_together([formulas[i] for i in members if i != spared])
                clashes += 1
    assert clashes > 20


def test_a_clash_that_could_not_be_shrunk_says_so(ltlkit, monkeypatch):
    def gives_up(*_):
        raise Undecided("the time limit ran out")

    monkeypatch.setattr(Portfolio, "is_satisfiable", gives_up)
    (record,) = ltlkit("solve", "-f", "a", "-f", "b", "-f", "!a", "--all", "--json").records
    assert len(record["clash"]) == 3 and record["minimal"] is False


def test_opaque_expressions_are_flagged_in_record_and_table(ltlkit):
    formulas = ("-f", "P@cs & mag(x) > 5 & x < y", "-f", "x + y < 3")
    flagged, plain = ltlkit("solve", *formulas, "--json").records
    assert flagged["opaque"] == ["P@cs", "mag(x) > 5"] and "opaque" not in plain
    header, row, _ = ltlkit("solve", *formulas).out.splitlines()
    assert header.endswith("opaque") and row.endswith("P@cs; mag(x) > 5")


def test_valid_proves_or_gives_a_counterexample(ltlkit):
    assert ltlkit("solve", "-f", "G a -> F a", "-f", "G(x > 5 -> x > 3)", "--valid").code == 0
    result = ltlkit("solve", "-f", "G a -> F a", "-f", "F a -> G a", "--valid", "--json")
    assert result.code == 1 and [r["verdict"] for r in result.records] == ["valid", "invalid"]
    assert result.records[1]["formula"] == "!(F a -> G a)" and verified(ltlkit, result)


@pytest.mark.parametrize(
    ("first", "second", "holds"),
    [
        ("a W b", "G a | (a U b)", None),
        ("x >= 3", "!(x < 3)", None),
        ("G F a", "F G a", "first"),
        ("a & b", "a", "second"),
        ("G a", "a", "second"),
    ],
)
def test_equivalent_tells_formulas_apart(ltlkit, first, second, holds):
    result = ltlkit("equivalent", first, second, "--json")
    (record,) = result.records
    assert (result.code, record.get("holds")) == (int(bool(holds)), holds)
    assert record["verdict"] == ("different" if holds else "equivalent") and verified(
        ltlkit, result
    )
    if holds:
        true, false = (first, second) if holds == "first" else (second, first)
        claims = [{"formula": f, "answer": record["answer"]} for f in (true, f"!({false})")]
        assert api.verify(claims).correct == 2


def test_equivalent_takes_files_and_refuses_a_missing_one(ltlkit):
    assert ltlkit("convert", LIFT, "--out", "lift.smv").code == 0
    assert ltlkit("equivalent", LIFT, "lift.smv").out == "equivalent\n"
    assert "lift.txt: cannot read it" in ltlkit("equivalent", "lift.txt", "a").err
    hard = format_formula(pigeonhole(12))
    assert ltlkit("equivalent", hard, "0", "--timeout", 0.2).code == 3


def test_the_model_goes_first_once_the_classical_solvers_are_slow(ltlkit, monkeypatch):
    arguments = ("solve", "-f", "F a", "-f", "F b", "-f", "G a & F !a", "--json")
    assert {record["engine"] for record in ltlkit(*arguments).records} == {"classical"}
    for name in ("_LOAD_SECONDS", "_TEMPORAL_PACE", "_TURN_SECONDS"):
        monkeypatch.setattr(pacing, name, 1e-12)
    engines = [record["engine"] for record in ltlkit(*arguments).records]
    assert engines == ["classical", "model", "classical"]


def test_the_model_joins_the_race_when_the_others_are_slow(ltlkit, monkeypatch, tmp_path):
    (tmp_path / "pysat.py").write_text("import time; time.sleep(600)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setattr(portfolio, "shortest_answer", lambda *_: Budget(0).spend())
    monkeypatch.setattr(builtin, "solve", lambda *_: Budget(0).spend())
    monkeypatch.setattr(solver, "_MODEL_DELAY", 0.01)
    (record,) = ltlkit("solve", "-f", "a & !b", "--timeout", 300, "--json").records
    assert record.items() >= {"engine": "model", "answer": {"a": True, "b": False}}.items()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ctrl_c_inside_a_solver_keeps_results_and_leaves_no_process(tmp_path):
    (tmp_path / "f.txt").write_text(f"F a\n{format_formula(pigeonhole(14))}\n")
    command = [sys.executable, "-m", "ltlkit", "solve", "f.txt", "--timeout=600", "--out=p.jsonl"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        while len(helpers := children.read_text().split()) < 2:
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.05)
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert process.returncode == 130 and "Traceback" not in errors
    assert json.loads((tmp_path / "p.jsonl").read_text())["status"] == "sat"
    for helper in helpers:
        with pytest.raises(ProcessLookupError):
            os.kill(int(helper), 0)


@pytest.mark.parametrize(
    ("name", "text", "status", "note"),
    [
        ("f.txt", "G(Fz <= 100)\nF(Fz > 200)", "unsat", "'Fz' is read as one name"),
        ("f.txt", "G(state = Go)\nF(state = Stop)", "unsat", "'Go' is read as one name"),
        ("f.txt", "Fa -> b -- c\nFa /\\ G !b", "unsat", "'Fa' is read as 'F a'"),
        ("f.txt", "G(idle -> led)\nF(state = idle & state = busy)", "unsat", "different values"),
        ("f.csv", "R1,ready\nR2,G !ready", "unsat", "column 2"),
        ("f.pml", "byte m = 1, n;\nltl { !(m & n) && m == 1 && n == 2 }", "sat", ""),
        ("f.pml", "bool m, n;\nltl { !(m & n) && m && n }", "unsat", ""),
        ("f.pml", "byte x;\nltl { x == true && x == 2 }", "unsat", ""),
        ("f.pml", "#if 0\nltl { !a }\n#else\nltl { b }\n#endif\nltl { a }", "sat", "2 prop"),
        ("f.pml", "#ifdef OLD\nltl { !a }\n#endif\nltl { a }", "sat", "OLD: not defined"),
        ("f.smv", "MODULE main\nVAR t : real;\nLTLSPEC F (t > 0 & t < 1)", "sat", ""),
        ("f.smv", "MODULE a\nLTLSPEC G on\nMODULE b\nLTLSPEC G !on", "sat", "names of its own"),
    ],
)
def test_what_a_file_says_of_a_word_decides_how_it_is_read(ltlkit, name, text, status, note):
    Path(name).write_text(text)
    result = ltlkit("solve", name, "--all", "--json")
    assert [record["status"] for record in result.records] == [status] and note in result.err
