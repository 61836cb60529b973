"""A DIMACS file that is too large to be a formula, on the whole way from `solve` to `verify`."""

import gzip
import io
import json
import sys
from itertools import combinations
from pathlib import Path

import pytest

import ltlkit as api
from solvers.logic.clauses import Clauses
from solvers.logic.formula import MAX_SIZE

COUNT = 41_000
# The only model makes the odd variables true. Variable 2 is unused, and 3 has a name.
CHAIN = "1 0\n-1 3 0\n" + "".join(
    f"{-v} {-v - 1} 0\n" if v % 2 else f"{v} {v + 1} 0\n" for v in range(3, COUNT + 1)
)
TEXT = f'c name 3 "the door"\np cnf {COUNT + 1} {COUNT}\n{CHAIN}'
MODEL = {"x1": True, "the door": True} | {f"x{v}": v % 2 == 1 for v in range(4, COUNT + 2)}


@pytest.fixture(autouse=True)
def chain(ltlkit):
    Path("f.cnf").write_text(TEXT)


def test_the_answer_is_found_and_its_record_verifies_from_anywhere(ltlkit, monkeypatch):
    result = ltlkit("solve", "f.cnf", "--out", "p.jsonl")
    assert result.code == 0 and "41,000 clauses in f.cnf  sat      x1=1" in result.out
    assert "x101=1, ... (--json gives all 41,000)" in result.out
    record = json.loads(Path("p.jsonl").read_text())
    assert (record["status"], record["verified"], record["answer"]) == ("sat", True, MODEL)
    assert api.verify(record).correct == 1
    record["answer"]["x6"] = True
    assert api.verify(record).failures[0]["reason"] == "it does not satisfy clause 5 (-5 -6)"
    assert api.verify(record | {"answer": None, "status": "unsat"}).incorrect == 1

    Path("moved").mkdir()
    monkeypatch.chdir("moved")
    assert ltlkit("verify", "../p.jsonl").code == 0
    Path("../p.jsonl").rename("p.jsonl")
    Path("../f.cnf").rename("f.cnf")
    assert ltlkit("verify", "p.jsonl").code == 0
    Path("f.cnf").write_text(f"c edited\n{TEXT}")
    assert "has changed since it was solved" in ltlkit("verify", "p.jsonl").err
    Path("f.cnf").rename("g.cnf")
    assert "which is not there" in ltlkit("verify", "p.jsonl").err
    assert ltlkit("verify", "g.cnf", "p.jsonl").code == 0


def test_a_packed_file_is_proved_unsatisfiable_through_the_python_functions():
    Path("g.gz").write_bytes(gzip.compress(f"{CHAIN}{-COUNT - 1} 0\n".encode(), 1))
    result = api.solve(Path("g.gz"))
    assert (result.status, result.answer, api.verify(result).correct) == ("unsat", None, 1)


def test_standard_input_is_known_by_its_header_after_long_comments(ltlkit, monkeypatch):
    data = ("\ufeff" + "c a long preamble\r\n" * 20_000 + TEXT).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    (record,) = ltlkit("solve", "-", "--json").records
    assert record["answer"] == MODEL and "came from a pipe" in api.verify(record).errors[0]


def test_the_time_limit_holds(ltlkit):
    holes = [[13 * pigeon + hole + 50_000 for hole in range(13)] for pigeon in range(14)]
    columns = zip(*holes, strict=True)
    rows = holes + [[-a, -b] for column in columns for a, b in combinations(column, 2)]
    Path("f.cnf").write_text(CHAIN + "".join(f"{' '.join(map(str, row))} 0\n" for row in rows))
    result = ltlkit("solve", "f.cnf", "--timeout", 0.05, "--json")
    assert (result.code, result.records[0]["message"]) == (3, "the time limit ran out")


def test_a_wrong_model_is_not_called_sat(ltlkit, monkeypatch):
    named = Clauses.assignment
    monkeypatch.setattr(Clauses, "assignment", lambda self, model: named(self, b"\0" + model[1:]))
    (record,) = ltlkit("solve", "f.cnf", "--json").records
    assert (record["status"], record["message"]) == ("unknown", "wrong answer")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["solve", "f.cnf", "--valid"],
            "f.cnf: has 41,000 clauses, which are too many for --valid",
        ),
        (["solve", "f.cnf", "--engine", "model"], "too many for --engine model"),
        (["convert", "f.cnf", "--to", "spot"], "larger than the limit of 200,000"),
        (["equivalent", "f.cnf", "a"], "larger than the limit of 200,000"),
    ],
)
def test_what_needs_a_formula_is_refused(ltlkit, arguments, message):
    result = ltlkit(*arguments)
    assert result.code == 2 and message in result.err


def test_a_mistake_is_named_by_file_line_and_cause(ltlkit):
    Path("f.cnf").write_text(TEXT.replace("\n30000 30001 0", "\n30000 3o001 0"))
    assert "f.cnf, line 30002: expected a literal" in ltlkit("solve", "f.cnf").err


def test_a_file_stays_a_formula_for_as_long_as_it_fits():
    from ltlkit.solving.options import SolveOptions
    from ltlkit.solving.session import read_source

    Path("f.cnf").write_text("-1 0\n" + "1 0\n" * (MAX_SIZE // 2 - 1))
    assert read_source(Path("f.cnf"), SolveOptions()).problems[0].formula.size == MAX_SIZE
    Path("f.cnf").write_text("-1 0\n" * 2 + "1 0\n" * (MAX_SIZE // 2 - 2))
    assert read_source(Path("f.cnf"), SolveOptions()).clauses.clauses.size == MAX_SIZE + 1
