"""Pairing a DIMACS file with its answers: a SAT solver's output, or a record that names it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ltlkit.records.parse import decode_prediction, parse_record
from ltlkit.records.record import Line, Record, Status
from ltlkit.records.spellings import read_answer_line
from solvers.logic.formula import Logic
from solvers.specs.detect import Syntax
from solvers.specs.large_dimacs import ClauseFile, read_lines_or_clauses
from solvers.support.errors import InputError
from solvers.support.files import content_lines
from solvers.syntax import dimacs, infix, sat_output

_Answer = tuple[int, Status | None, Any]  # its line, a claim such as `unsat`, and its JSON value
_REMEDY = "name the file yourself, as in 'ltlkit verify FILE.cnf PREDICTIONS'"


def of_formula(formula_lines: list[str], lines: list[str], source: str) -> list[Line]:
    """Make records of a solver's output for a small file. Any other answers give none."""
    formula, name_of = dimacs.parse_with_names(formula_lines)
    fields = {"id": 1, "logic": Logic.PROP, "formula": infix.format_formula(formula)}
    return [
        (line, json.dumps(fields | {"status": status, "answer": answer}))
        for line, status, answer in _solver_answers(lines, source, name_of)
    ]


def of_clauses(file: ClauseFile, lines: list[str], source: str) -> Iterator[tuple[int, Record]]:
    """Make a record of each answer to a large file, in whichever form it is given."""
    answers = list(_solver_answers(lines, source, file.clauses.name_of))
    if not answers and len(content := list(content_lines(lines))) != 1:
        raise InputError(f"has {len(content):,} answers, but {file.source} has 1 formula", source)
    for line, status, raw in answers or [(content[0][0], *read_answer_line(content[0][1]))]:
        written = {"id": 1, "formula": str(file), "answer": raw}
        record = Record(1, Logic.PROP, str(file), status or Status.UNKNOWN, written=written)
        yield line, replace(record, answer=decode_prediction(raw, Logic.PROP), dimacs=file)


def with_clauses(record: Record, folder: Path) -> Record:
    """Read the file that a record names. If it has moved, it is looked for in `folder`."""
    named = record.written["dimacs"]
    if not isinstance(named, dict) or not isinstance(named.get("path"), str | None):
        raise InputError('"dimacs" must be an object with a "path" and a "sha256"')
    if named.get("path") is None:
        raise InputError(f"its clauses came from a pipe; {_REMEDY}")
    stored = Path(named["path"])
    paths = [path for path in dict.fromkeys([stored, folder / stored.name]) if path.is_file()]
    for path in paths:
        try:
            file = read_lines_or_clauses(path, Syntax.DIMACS)
        except InputError:
            continue  # It was read once, so this is another file now.
        if isinstance(file, ClauseFile) and file.sha256 == named.get("sha256"):
            return replace(record, dimacs=file)
    fate = "has changed since it was solved" if paths else "is not there"
    raise InputError(f"its clauses are in {stored}, which {fate}; {_REMEDY}")


def _solver_answers(
    lines: list[str], source: str, name_of: Callable[[int], str]
) -> Iterator[_Answer]:
    """Yield the answers in a SAT solver's output, or in the records that `solve` wrote."""
    content, line = list(content_lines(lines)), None
    try:
        if content and content[0][1].lstrip().startswith("{") and '"formula"' in content[0][1]:
            for line, text in content:
                record = parse_record(text)
                yield line, record.status, record.written["answer"]
            return
        for line, is_satisfiable, model in sat_output.parse_results(lines):
            named = None if model is None else {name_of(v): value for v, value in model.items()}
            yield line, Status.UNSAT if is_satisfiable is False else None, named
    except InputError as error:
        raise error.at(source, error.line or line) from None
