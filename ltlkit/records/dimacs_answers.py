"""Pairing a DIMACS file with its answers: a SAT solver's output, or a record that names it."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ltlkit.records.answer_files import one_each
from ltlkit.records.parse import Entry, Notation, Pair, pair_in
from ltlkit.records.record import Status
from ltlkit.records.spellings import DEFAULT_RULES, read_answer_line
from solvers.logic.formula import Logic
from solvers.specs.detect import Syntax
from solvers.specs.kinds import Kind, UserFile
from solvers.specs.large_dimacs import ClauseFile, read_lines_or_clauses
from solvers.support.errors import InputError
from solvers.support.files import content_lines
from solvers.syntax import dimacs, infix, sat_output

_Answer = tuple[int, Status | None, Any]  # its line, a claim such as `unsat`, and its JSON value
_REMEDY = "name the file yourself, as in 'ltlkit verify FILE.cnf PREDICTIONS'"


def of_formula(formula_lines: list[str], answers: UserFile) -> list[Entry]:
    """Make records of a solver's output for a small file. Any other answers give none."""
    formula, name_of = dimacs.parse_with_names(formula_lines)
    text = infix.format_formula(formula)
    return [_entry(text, *answer) for answer in _solver_answers(answers, name_of)]


def of_clauses(file: ClauseFile, answers: UserFile) -> list[Entry]:
    """Make a record of each answer to a large file, in whichever form it is given."""
    found = list(_solver_answers(answers, file.clauses.name_of))
    found = found or [(n, *read_answer_line(x)) for n, x in one_each(answers, 1, file.source)]
    return [_entry(file, *answer) for answer in found]


def _entry(formula: str | ClauseFile, line: int, status: Status | None, raw: Any) -> Entry:
    written = {"id": 1, "formula": str(formula), "answer": raw}
    return line, Pair(formula, status, raw, Logic.PROP, None, Notation.INFIX, written)


def with_clauses(pair: Pair, named: object, folder: Path) -> Pair:
    """Read the file that a record has `named`. If it has moved, it is looked for in `folder`."""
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
            return pair._replace(formula=file)
    fate = "has changed since it was solved" if paths else "is not there"
    raise InputError(f"its clauses are in {stored}, which {fate}; {_REMEDY}")


def _solver_answers(file: UserFile, name_of: Callable[[int], str]) -> Iterator[_Answer]:
    """Yield the answers in a SAT solver's output, or in the records that `solve` wrote."""
    line = None
    try:
        if file.kind is Kind.SOLVED_RECORDS:
            for line, text in content_lines(file.lines):
                pair = pair_in(text, DEFAULT_RULES)
                yield line, pair.claim, pair.answer
            return
        for line, is_satisfiable, model in sat_output.parse_results(file.lines):
            named = None if model is None else {name_of(v): value for v, value in model.items()}
            yield line, Status.UNSAT if is_satisfiable is False else None, named
    except InputError as error:
        raise error.at(file.source, error.line or line) from None
