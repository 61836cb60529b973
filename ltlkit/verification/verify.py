"""One call of `verify`: find the records, check each, and report."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ltlkit.records import answer_files
from ltlkit.records.parse import parse_record
from ltlkit.records.record import Line
from ltlkit.verification.judge import Scoreboard
from solvers.logic.formula import Logic
from solvers.portfolio import Checker, Portfolio
from solvers.specs.detect import LINES_TO_GUESS_FROM, Syntax, by_vote
from solvers.specs.read import read_formulas
from solvers.support.errors import InputError
from solvers.support.files import content_lines, describe, read_lines

BATCHES_FROM = 5000  # records; fewer are checked in less time than the kernels take to load
_NOT_DATA = ("//", "```")
_NEXT_RECORD = re.compile(r"[^\s,\[\]]")


def read_records(
    path: Path,
    answers: Path | None = None,
    syntax: Syntax | None = None,
    logic: Logic | None = None,
) -> tuple[list[Line], list[InputError]]:
    """The records of a predictions file, of a data file, or of formulas with their `answers`."""
    source, lines = describe(path), read_lines(path)
    if answers is not None:
        if answers == path:
            raise InputError("is given both as the formulas and as the answers", source)
        formulas = read_formulas(lines, source, syntax, logic)
        return answer_files.paired(formulas, read_lines(answers), describe(answers), logic)
    content = [line for line in content_lines(lines) if not line[1].lstrip().startswith(_NOT_DATA)]
    if content and (content[0][1].strip() == "{" or content[0][1].lstrip().startswith("[")):
        content = _document(content, source)
    if not content:
        raise InputError("has no records: it is empty", source)
    texts = [text for _, text in content[:LINES_TO_GUESS_FROM]]
    if not any('":' in text for text in texts) and (syntax or by_vote(texts)) == Syntax.DEEPLTL:
        return answer_files.of_data_file(lines, source)
    return content, []


def score(
    lines: list[Line],
    source: str,
    portfolio: Portfolio,
    complain: Callable[[InputError], None],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, Any]:
    """The report of `verify --json`. A line that is no record goes to `complain`."""
    board, total = Scoreboard(), len(lines)
    if portfolio.checker != Checker.SPOT and total >= BATCHES_FROM:
        from ltlkit.verification.batched import settle

        lines = settle(lines, board, lambda done: progress(done, total))
    for done, (number, line) in enumerate(lines, start=total - len(lines)):
        progress(done, total)
        try:
            record = parse_record(line)
        except InputError as error:
            complain(error.at(source, number))
            continue
        if record.message:
            complain(InputError(record.message, source, number))
        with portfolio.one_limit():
            board.add(number, record, portfolio)
    return board.report()


def _document(content: list[Line], source: str) -> list[Line]:
    """The records of a JSON array, or of objects that span lines, each with its first line."""
    text, records = "\n".join(line for _, line in content), []
    position = row = 0
    while found := _NEXT_RECORD.search(text, position):
        start = found.start()
        row += text.count("\n", position, start)
        try:
            value, position = json.JSONDecoder().raw_decode(text, start)
        except json.JSONDecodeError as error:
            line = content[error.lineno - 1][0]
            raise InputError(f"not valid JSON ({error.msg})", source, line, error.colno) from None
        except (RecursionError, ValueError):
            raise InputError("a value is too large or too deep", source, content[row][0]) from None
        records.append((content[row][0], json.dumps(value)))
        row += text.count("\n", start, position)
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise InputError("the array is cut off", source, content[-1][0])
    return records
