"""The report as CSV files."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence

from ltlkit.records.record import answer_text
from ltlkit.reports.results import Findings, Score

_COUNTS = ("total", "correct", "exact", "incorrect", "malformed", "unknown", "alpha_covariance")
_ENDS = [(key, end) for key in ("correct", "exact", "alpha_covariance") for end in (0, 1)]
_TALLY = (*_COUNTS, *(f"{key}_{('low', 'high')[end]}" for key, end in _ENDS))
_CELL = ("propositions", "size", "total", "correct")
_FAILURE = ("outcome", "formula", "answer", "reason", "counterexample", "reference")
_STARTS_A_FORMULA = tuple("=+-@")  # in a spreadsheet

Row = Sequence[object]


def _tally(tally: Score) -> Row:
    ends = ((tally["intervals"][key] or (None, None))[end] for key, end in _ENDS)
    return [*(tally[key] for key in _COUNTS), *ends]


# The columns of each file, and the rows that a score gives.
SHEETS: dict[str, tuple[Row, Callable[[Score], Iterable[Row]]]] = {
    "scores.csv": ((*_TALLY, "edit_distance"), lambda s: [[*_tally(s), s["edit_distance"]]]),
    "propositions.csv": (
        ("propositions", *_TALLY),
        lambda s: ([int(key), *_tally(tally)] for key, tally in s["by_propositions"].items()),
    ),
    "cells.csv": (_CELL, lambda s: ([cell[key] for key in _CELL] for cell in s["cells"])),
    "failures.csv": (
        _FAILURE,
        lambda s: ([answer_text(failure[key]) for key in _FAILURE] for failure in s["failures"]),
    ),
}


def render(findings: Findings, name: str) -> str:
    header, rows_of = SHEETS[name]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["test", "model", "seed", *header])
    for section in findings.sections:
        for entry in section.entries:
            for score in entry.scores:
                start = (section.name, entry.name, score["seed"])
                writer.writerows(map(_inert, (*start, *row)) for row in rows_of(score))
    return text.getvalue()


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run gets an apostrophe.

    >>> _inert("->ab"), _inert("a -> b"), _inert(-1)
    ("'->ab", 'a -> b', -1)
    """
    is_live = isinstance(cell, str) and cell.lstrip().startswith(_STARTS_A_FORMULA)
    return f"'{cell}" if is_live else cell
