"""`verify SPEC LOG` checks a recorded run. This module tells a log from a file of answers."""

import re
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ltlkit.records.spellings import gives_pairs, read_answer_line
from solvers.logic.formula import Formula, Logic
from solvers.logs.formats import Need, is_json, is_xes
from solvers.specs.detect import TABLE_SEPARATORS, Syntax, by_suffix
from solvers.specs.formula_reader import bounds_kept
from solvers.specs.read import FormulaFile, read_formulas
from solvers.support.errors import InputError, parses
from solvers.support.files import content_lines, describe, inner_suffix, read_lines
from solvers.syntax import polish

if TYPE_CHECKING:
    from solvers.logs.monitor import Monitor

_TITLES = re.compile(r'"?\w[-\w.:\[\] ]*+"?(?:\s*+[,\t]\s*+"?\w[-\w.:\[\] ]*+"?)++\s*+')
_TRACE = re.compile(r"cycle\s*\{")
_ANSWER_KEY = re.compile(r'"(?:answer|prediction|formula)"\s*:')
_ROLE = re.compile(r'"(?:time|timestamp|case_id|activity|(?:case:)?concept:name)"\s*:', re.I)


def is_log(lines: list[str], source: str) -> bool:
    """Tell whether the lines are a log, and not answers that stand one to a line."""
    texts = [text for _, text in islice(content_lines(lines), 20)]
    if inner_suffix(source) == ".xes" or is_xes(lines):
        return True
    if is_json(lines):
        return _are_steps(lines) and any(map(_ROLE.search, texts))
    if texts and all(map(_is_answer, texts[:2])):
        return False
    if any(re.search(r"cycle\s*\{|(?:^|;)\{.*\}\s*$", text) for text in texts):
        return False
    is_regular = len(texts) > 1 and len({x.count(",") + x.count("\t") for x in texts}) == 1
    return by_suffix(source) in TABLE_SEPARATORS or (
        is_regular and bool(_TITLES.fullmatch(texts[0]))
    )


def is_log_for(formulas: Path, lines: list[str], source: str, syntax: Syntax | None) -> bool:
    """Do as `is_log` does. Objects of JSON are also rows if a formula is temporal."""
    if is_log(lines, source):
        return True
    if not (_are_steps(lines) and formulas.is_file()):  # A pipe cannot be read twice.
        return False
    if by_suffix(str(formulas)) == Syntax.DIMACS:
        return False
    try:
        problems = read_specification(formulas, syntax, None).problems
    except InputError:
        return False
    return any(isinstance(x.formula, Formula) and x.formula.is_temporal for x in problems)


def _are_steps(lines: list[str]) -> bool:
    """Tell whether the lines are JSON objects, and none of the first holds an answer."""
    texts = [text for _, text in islice(content_lines(lines), 20)]
    has_others = any(map(_TRACE.search, texts)) or any(map(_ANSWER_KEY.search, texts))
    return is_json(lines) and not has_others


def _is_answer(text: str) -> bool:
    claim, value = read_answer_line(text)
    if claim is not None or isinstance(value, dict):
        return True
    return gives_pairs(value) or parses(polish.parse_assignment, text)


def read_specification(path: Path, syntax: Syntax | None, logic: Logic | None) -> FormulaFile:
    """Read the formulas that a log is to be checked against, which are about finite traces."""
    if logic not in (None, Logic.LTLF):
        raise InputError(f"a log is a finite trace, so the logic is ltlf and not {logic}")
    with bounds_kept():
        return read_formulas(read_lines(path), describe(path), syntax, Logic.LTLF)


def monitor(
    specification: FormulaFile,
    lines: list[str],
    source: str,
    case_column: str | None = None,
    time_column: str | None = None,
) -> tuple["Monitor", list[str]]:
    """Read a log for a specification, and return its monitor with notes on the reading."""
    from solvers.logs.cases import Roles
    from solvers.logs.monitor import Monitor, variables_of
    from solvers.logs.table import Log

    given = dict.fromkeys(filter(None, (case_column, time_column)), Need.MAYBE)
    log = Log(lines, source, given | variables_of(specification))
    found = Monitor(specification, log, Roles(case_column, time_column))
    notes = ['a bare last is read as the last step; the column is "last"'] * log.has("last")
    return found, [*log.notes, *notes]
