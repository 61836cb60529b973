from collections import Counter
from pathlib import Path

import pytest

from solvers.specs.detect import Syntax
from solvers.specs.kinds import Format, Kind, Role, UserFile

SECOND = Role.ANSWERS | Role.LOG
FRET = '[{"reqid": "R", "fulltext": "", "semantics": {}}]'
FILES = [
    (Kind.MINERFUL, Role.FORMULAS, "f.csv", "Template,Activation,Target\nInit,open,"),
    (Kind.TUPLES, Role.FORMULAS, "f.json", '["not", "a"]'),
    (Kind.DIMACS, Role.FORMULAS, "f.txt", "c a comment\np cnf 1 1\n1 0"),
    (Kind.DIMACS, Role.FORMULAS, "f.cnf.gz", ""),
    (Kind.FRET, Role.FORMULAS, "f.json", FRET),
    (Kind.JSON, Role.FORMULAS, "f.csv", '```json\n{"ltl": "G a"}\n```'),
    (Kind.DECLARE, Role.FORMULAS, "f.txt", "Response[order, pay]"),
    (Kind.TLSF, Role.FORMULAS, "f.txt", "INFO {\n}"),
    (Kind.NUSMV, Role.FORMULAS, "f.txt", "LTLSPEC G a"),
    (Kind.PROMELA, Role.FORMULAS, "f.txt", "ltl p { [] a }"),
    (Kind.TABLE, Role.FORMULAS, "f.txt", "R1;G a\nR2;F b"),
    (Kind.DATA, Role.FORMULAS, "f.txt", "&ab\na1b1"),
    (Kind.FORMULA_LINES, Role.FORMULAS, "f.smv", "G a\nF b"),
    (Kind.TABLE_WITH_ANSWERS, Role.PREDICTIONS, "p.txt", 'formula,answer\na,"{""a"": true}"'),
    (Kind.DATA, Role.PREDICTIONS, "p.txt", "Xa\n1;{a}"),
    (Kind.PAIRS, Role.PREDICTIONS, "p.jsonl", '{"problem": "f(x)", "answer": "x"}'),
    (Kind.RECORDS, Role.PREDICTIONS, "p.csv", '{"formula": "a", "answer": "a1"}'),
    (Kind.RECORDS, Role.PREDICTIONS, "p.txt", "anything else"),
    (Kind.SOLVED_RECORDS, SECOND, "a.txt", '{"formula": "x1", "answer": null}'),
    (Kind.XES_LOG, SECOND, "a.txt", "<?xml version='1.0'?>\n<log/>"),
    (Kind.JSON_LOG, SECOND, "a.txt", '{"time": 1, "a": true}'),
    (Kind.JSON_VALUES, SECOND, "a.csv", '{"a": true}'),
    (Kind.TABLE_LOG, SECOND, "a.txt", "a,b\n1,0"),
    (Kind.TABLE_LOG, SECOND, "a.csv", "sat\n1"),
    (Kind.TABLE_LOG, Role.LOG, "a.txt", "a b\n1 0"),
    (Kind.ANSWER_LINES, SECOND, "a.csv", "UNSAT # surely\na=1, b=0"),
    (Kind.ANSWER_LINES, SECOND, "a.csv", "a1b0\n-"),
    (Kind.ANSWER_LINES, SECOND, "a.csv", "nonsense\na; cycle{b}"),
    (Kind.ANSWER_LINES, SECOND, "a.txt", "s SATISFIABLE\nv 1 -2 0"),
    (Kind.ANSWER_LINES, Role.ANSWERS, "a.csv", "a,b\n1,0"),
]


@pytest.mark.parametrize(("kind", "roles", "name", "text"), FILES)
def test_a_file_is_of_its_kind(kind, roles, name, text):
    assert UserFile(text.split("\n"), name, roles).kind is kind


def test_every_kind_has_an_example():
    assert {kind for kind, *_ in FILES} == set(Kind)


@pytest.mark.parametrize(
    ("kind", "syntax", "name", "text"),
    [
        (Kind.FORMULA_LINES, Syntax.SPOT, "f.cnf", "Response[order, pay]"),
        (Kind.TABLE, Syntax.SPOT, "f.csv", "G a"),
        (Kind.JSON, Syntax.POLISH, "f.txt", '["Ga"]'),
        (Kind.DATA, Syntax.DEEPLTL, "f.csv", "Ga"),
    ],
)
def test_a_named_syntax_overrules_all_but_a_container(kind, syntax, name, text):
    assert UserFile([text], name, Role.FORMULAS, syntax).kind is kind


@pytest.mark.parametrize("second", ["a=1", '{"a": true}', "a,b\n1,0"])
def test_verify_tries_no_row_twice_on_a_file(ltlkit, monkeypatch, second):
    tried, is_evident_in = Counter(), Format.is_evident_in

    def counted(row, file):
        tried[id(row), file.source] += 1
        return is_evident_in(row, file)

    monkeypatch.setattr(Format, "is_evident_in", counted)
    Path("f.txt").write_text("a | b")
    Path("a.txt").write_text(second)
    assert ltlkit("verify", "f.txt", "a.txt").code == 0
    assert {source for _, source in tried} == {"f.txt", "a.txt"} and max(tried.values()) == 1
