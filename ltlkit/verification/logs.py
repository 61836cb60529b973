"""`verify SPEC LOG` checks a recorded run. This module tells a log from a file of answers."""

import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ltlkit.records.spellings import read_answer_line
from solvers.logic.formula import Logic
from solvers.specs.detect import TABLE_SEPARATORS, Syntax, by_suffix
from solvers.specs.read import FormulaFile, read_formulas
from solvers.support.errors import InputError, parses
from solvers.support.files import content_lines, describe, read_lines
from solvers.syntax import polish

if TYPE_CHECKING:
    from solvers.logs.monitor import Monitor

_TITLES = re.compile(r'"?\w[\w.:\[\] ]*+"?(?:\s*+[,\t]\s*+"?\w[\w.:\[\] ]*+"?)++\s*+')


def is_log(lines: list[str], source: str) -> bool:
    """Tell whether the lines are a table with titles, and not answers that stand one to a line."""
    texts = [text for _, text in islice(content_lines(lines), 20)]
    if texts and all(map(_is_answer, texts[:2])):
        return False
    if any(re.search(r"cycle\s*\{|(?:^|;)\{.*\}\s*$", text) for text in texts):
        return False
    is_regular = len(texts) > 1 and len({x.count(",") + x.count("\t") for x in texts}) == 1
    return by_suffix(source) in TABLE_SEPARATORS or (
        is_regular and bool(_TITLES.fullmatch(texts[0]))
    )


def _is_answer(text: str) -> bool:
    claim, value = read_answer_line(text)
    return claim is not None or isinstance(value, dict) or parses(polish.parse_assignment, text)


def read_specification(path: Path, syntax: Syntax | None, logic: Logic | None) -> FormulaFile:
    """Read the formulas that a log is to be checked against, which are about finite traces."""
    if logic not in (None, Logic.LTLF):
        raise InputError(f"a log is a finite trace, so the logic is ltlf and not {logic}")
    return read_formulas(read_lines(path), describe(path), syntax, Logic.LTLF)


def monitor(
    specification: FormulaFile, lines: list[str], source: str
) -> tuple["Monitor", list[str]]:
    """Read a log for a specification, and return its monitor with notes on the reading."""
    from solvers.logs.monitor import Monitor, variables_of
    from solvers.logs.table import Log

    log = Log(lines, source, variables_of(specification))
    found = Monitor(specification, log)
    notes = ['a bare last is read as the last step; the column is "last"'] * log.has("last")
    return found, [*log.notes, *notes]
