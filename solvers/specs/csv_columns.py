"""Finding the formulas in one column of a CSV or TSV file, with or without a header."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from solvers.specs.excerpts import MAX_CHARACTERS, Excerpt, Extraction
from solvers.support.errors import InputError

_SEPARATORS = "\t;,|"
_ROWS_TO_GUESS_FROM = 50
_TITLE = re.compile(r"\w[\w\s\-/.]*(?:\s\([\w\s]*\))?:?")
_FORMULA_TITLE = re.compile(
    r"(?:.*[\W_])?(?:formula[es]?|ltl|property|spec|specification)(?:[\W_].*)?", re.IGNORECASE
)
_NAME_TITLES = (re.compile(r"name|label", re.I), re.compile(r"(?:.*[\W_])?(?:id|key|ref)", re.I))


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def has_separators(texts: list[str]) -> bool:
    """Tell whether most lines have a separator somewhere other than at their end."""
    inner = [text.strip().rstrip(";") for text in texts]
    return any(2 * sum(mark in text for text in inner) > len(texts) for mark in "\t;,")


def find(lines: list[str], column: str | None, is_formula: Callable[[str], bool]) -> Extraction:
    """Guess the separator, the header and the column of formulas, and extract that column.

    `column`, a title or a number, overrides the guess. `is_formula` tells whether a cell holds more
    than a lone proposition.
    """
    csv.field_size_limit(MAX_CHARACTERS)
    if stated := re.fullmatch(r'"?sep=(.)"?', lines[0].strip(" ")):  # Excel's first line
        lines = ["", *lines[1:]]
    trials = []
    for separator in stated[1] if stated else _SEPARATORS:
        rows = list(islice(_rows(lines, separator), _ROWS_TO_GUESS_FROM))
        formulas = [[i for i, cell in enumerate(row.cells) if is_formula(cell)] for row in rows]
        scores = Counter(index for indices in formulas for index in indices)
        first = next((number for number, indices in enumerate(formulas) if indices), len(rows))
        header = _header(rows[: first + 1], column, first)
        width = max((len(row.cells) for row in ([header] if header else rows)), default=0)
        is_real = width > 1 and (header is not None or separator != "|")
        trials.append((max(scores.values(), default=0), is_real, separator, scores, header))
    _, _, separator, scores, header = max(trials, key=lambda trial: trial[:2])

    index = _formula_column(scores, header, column)
    rows = [
        row
        for row in _rows(lines, separator)
        if not row.cells[0].startswith("#")
        and (header is None or (row.line > header.line and row.cells != header.cells))
    ]
    widths = Counter(len(row.cells) for row in ([header] if header else rows))
    width, names = max(widths, key=widths.__getitem__), _name_column(header, rows, index)
    too_wide = f"has more than the table's {width} cells; quote a cell that holds {separator!r}"
    excerpts, notes = [], []
    for row in rows:
        fault = too_wide if any(row.cells[width:]) else None
        if fault or row.cell(index):
            name = None if names is None else row.cell(names) or None
            excerpts.append(Excerpt(row.cell(index), row.line, None, name, fault))
        else:
            notes.append(f"line {row.line} is skipped: its formula's cell is empty")
    title = f"'{header.cell(index)}' (the header is line {header.line})" if header else index + 1
    return Extraction(excerpts, f"column {title}", notes)


def _rows(lines: list[str], separator: str) -> Iterator[_Row]:
    """Yield the non-empty rows. A comment is kept if it may be a header such as `#,formula`."""
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells) and (cells[0] == "#" or not cells[0].startswith("#")):
                yield _Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"not a valid table: {error}", line=line) from None


def _header(rows: list[_Row], column: str | None, first_formula: int) -> _Row | None:
    """Pick the fullest row above the first formula, preferring one that names a formula column."""

    def merit(row: _Row) -> tuple[bool, bool, int]:
        titles = [cell for cell in row.cells if _TITLE.fullmatch(cell)]
        is_asked = column is not None and column.lower() in map(str.lower, row.cells)
        return is_asked, any(map(_FORMULA_TITLE.fullmatch, titles)), len(titles)

    def may_be_header(row: _Row) -> bool:
        has_only_titles = all(_TITLE.fullmatch(cell) or cell in "#" for cell in row.cells)
        # `R1,ready` above `R2,G !ready` is data.
        shapes = {re.sub("[0-9]+", "0", each.cells[0]) for each in (row, rows[-1])}
        has_only_titles &= row is rows[-1] or len(shapes) > 1 or "0" not in min(shapes)
        return merit(row)[0] or (merit(row)[1] and len(row.cells) > 1) or has_only_titles

    return max(filter(may_be_header, rows[:first_formula][::-1]), key=merit, default=None)


def _formula_column(scores: Counter[int], header: _Row | None, column: str | None) -> int:
    """Return the index of the column of formulas, or raise if the choice is ambiguous."""
    titles = header.cells if header else []
    if column is not None:
        if column.lower() in (lower := [title.lower() for title in titles]):
            return lower.index(column.lower())
        if re.fullmatch("[1-9][0-9]{0,5}", column):
            return int(column) - 1
        raise InputError(f"has no column '{column}'; its titles are: {', '.join(titles) or 'none'}")
    titled = [i for i, title in enumerate(titles) if _FORMULA_TITLE.fullmatch(title)]
    likely = sorted(i for i, score in scores.items() if 2 * score >= max(scores.values()))
    choices = [i for i in likely if i in titled] or likely or titled
    if len(choices) != 1:
        found = " and ".join(f"'{titles[i]}'" if i < len(titles) else str(i + 1) for i in choices)
        cause = f"the columns {found} hold formulas" if choices else "no column holds formulas"
        raise InputError(f"{cause}; choose one with --column TITLE or --column NUMBER")
    return choices[0]


def _name_column(header: _Row | None, rows: list[_Row], formulas: int) -> int | None:
    """Return the index of the column that names the formulas, if there is one."""
    if header is None:
        is_short = all(re.fullmatch(r"[\w.\-]*", row.cells[0]) for row in rows)
        return 0 if formulas and is_short else None
    matches = (i for t in _NAME_TITLES for i, cell in enumerate(header.cells) if t.fullmatch(cell))
    return next((index for index in matches if index != formulas), None)
