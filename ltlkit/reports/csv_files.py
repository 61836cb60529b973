"""The CSV files of a report, which have a row for each score, group, cell or failure."""

import csv
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ltlkit.records.record import answer_text
from ltlkit.reports.results import ReportContent
from solvers.support.files import spreadsheet_text

_COUNTS = ("total", "correct", "exact", "incorrect", "malformed", "unknown", "alpha_covariance")
_ENDS = [(key, end) for key in ("correct", "exact", "alpha_covariance") for end in (0, 1)]
_TALLY = (*_COUNTS, *(f"{key}_{('low', 'high')[end]}" for key, end in _ENDS))
_OVERALL = (
    "edit_distance",
    "renamed",
    "beam",
    "iterations",
    "literals",
    "reference_literals",
    "drafts",  # A new column goes last, for programs that read the others by position.
)
_CELL = ("propositions", "size", "total", "correct")
_FAILURE = ("outcome", "formula", "answer", "reason", "counterexample", "reference")


def _tally(tally: Mapping[str, Any]) -> list[object]:
    ends = ((tally["intervals"][key] or (None, None))[end] for key, end in _ENDS)
    return [*(tally[key] for key in _COUNTS), *ends]


def _overall(score: Mapping[str, Any]) -> list[list[object]]:
    """Make a score's one row. A cell is empty if the score was stored without that field."""
    fields = {**score, **score.get("budget", {})}
    return [[*_tally(score), *map(fields.get, _OVERALL)]]


# For each file, its columns and the function that makes rows of a score.
FILES: dict[str, tuple[Sequence[str], Callable[[Any], Iterable[list[Any]]]]] = {
    "scores.csv": ((*_TALLY, *_OVERALL), _overall),
    "propositions.csv": (
        ("propositions", *_TALLY, "renamed"),
        lambda s: ([int(n), *_tally(t), t["renamed"]] for n, t in s["by_propositions"].items()),
    ),
    "cells.csv": (_CELL, lambda s: ([cell[key] for key in _CELL] for cell in s["cells"])),
    "failures.csv": (
        _FAILURE,
        lambda s: ([answer_text(failure[key]) for key in _FAILURE] for failure in s["failures"]),
    ),
}


def render(content: ReportContent, name: str) -> str:
    """Return the text of one of the `FILES`."""
    header, rows_of = FILES[name]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["test", "model", "seed", *header])
    for section in content.sections:
        for model in section.models:
            for score in model.scores:
                for row in rows_of(score):
                    cells = (section.name, model.name, score["seed"], *row)
                    writer.writerow(spreadsheet_text(x) if isinstance(x, str) else x for x in cells)
    return text.getvalue()
