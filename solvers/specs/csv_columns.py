"""Finding the formulas in one column of a CSV or TSV file, with or without a header."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

from solvers.specs import columns, tables
from solvers.specs.excerpts import Excerpt, Extraction, listed, skipped
from solvers.specs.tables import Row

_SEPARATORS = "\t;,|"
_ROWS_TO_GUESS_FROM = 50
_ID = re.compile(r"#(?:[\w.\-/#].{0,200})?")
_BOUND = re.compile(r"\[[\w\s.]*,[\w\s.$!]*\]")
_TITLE = re.compile(r"#?\w[\w\s\-/.]*(?:\s\([\w\s]*\))?:?")


def has_separators(texts: list[str]) -> bool:
    """Tell whether most lines have a separator somewhere other than at their end or in a bound."""
    inner = [_BOUND.sub("", text).strip().rstrip(";") for text in texts]
    return any(2 * sum(mark in text for text in inner) > len(texts) for mark in "\t;,")


def is_header(line: str) -> bool:
    """Tell whether a line is a row of titles, one of which announces formulas."""
    cells = [cell.strip(' "') for cell in re.split("[\t;,]", line[:10_000].strip("; "))]
    is_titles = sum(map(bool, cells)) > 1 and all(re.fullmatch(r"[\w #]*", cell) for cell in cells)
    return is_titles and any(map(columns.FORMULA_TITLE.fullmatch, cells))


class Table(NamedTuple):
    """The rows under a table's header. `scores` counts the formulas in each column."""

    header: Row | None
    rows: list[Row]
    separator: str
    scores: Counter[int]


def find(lines: list[str], column: str | None, is_formula: Callable[[str], bool]) -> Extraction:
    """Extract the column of formulas. `column`, a title or a number, overrides the guess."""
    table = read_table(lines, column, is_formula)
    index = columns.formula_column(table.scores, table.header.cells if table.header else [], column)
    return extract(table, index, is_formula)


def read_table(lines: list[str], column: str | None, is_formula: Callable[[str], bool]) -> Table:
    """Guess the separator and the header. `is_formula` accepts a cell with an operator."""
    trials = []
    for separator, beginning in tables.beginnings(lines, _SEPARATORS):
        data = (row for row in beginning if not _is_comment(row))
        rows = list(islice(data, _ROWS_TO_GUESS_FROM))
        formulas = [[i for i, cell in enumerate(row.cells) if is_formula(cell)] for row in rows]
        scores = Counter(index for indices in formulas for index in indices)
        first = next((number for number, indices in enumerate(formulas) if indices), len(rows))
        header = _header(rows[: first + 1], column, first)
        width = max((len(row.cells) for row in ([header] if header else rows)), default=0)
        is_real = width > 1 and (header is not None or separator != "|")
        # The steps of a finite trace would otherwise make `;` as good a separator as the header's.
        merit = (max(scores.values(), default=0), is_real, is_real and header is not None)
        trials.append((merit, separator, scores, header))
    _, separator, scores, header = max(trials, key=lambda trial: trial[0])
    found = tables.tidied(tables.rows(lines, separator, header.line if header else 1))
    rows = [row for row in found if header is None or row.cells != header.cells]
    return Table(header, rows, separator, scores)


def extract(table: Table, index: int, is_formula: Callable[[str], bool]) -> Extraction:
    """Extract one column of a table."""
    header, rows, separator, _ = table
    widths = Counter(len(row.cells) for row in ([header] if header else rows))
    width = max(widths, key=widths.__getitem__, default=0)
    # A row whose first cell starts with `#` is data if that cell is an id, such as `#2`.
    hashed = [row for row in rows if row.is_hashed]
    ids = {
        row.line
        for row in hashed
        if index and _ID.fullmatch(row.cells[0]) and row.cell(index)
        if len(row.cells) == width or is_formula(row.cell(index))
    }
    comments = {row.line: row for row in hashed if row.line not in ids}
    rows = [row for row in rows if row.line not in comments]
    names = _name_column(header, rows, index)
    too_wide = f"has more than the table's {width} cells; quote a cell that holds {separator!r}"
    excerpts, empty = [], []
    for row in rows:
        fault = too_wide if any(row.cells[width:]) else None
        if fault or row.cell(index):
            name = None if names is None else row.cell(names) or None
            excerpts.append(Excerpt(row.cell(index), row.line, None, name, fault))
        else:
            empty.append(row.line)
    doubtful = [n for n, row in comments.items() if is_formula(row.cell(index).lstrip("# "))]
    causes = ((empty, "its formula's cell is empty"), (doubtful, "'#' makes it a comment"))
    notes = [skipped(lines, cause) for lines, cause in causes if lines]
    if ids:
        notes.append(f"line {listed(sorted(ids))}: read as a row; a comment has a space after '#'")
    title = f"'{header.cell(index)}' (the header is line {header.line})" if header else index + 1
    return Extraction(excerpts, f"column {title}", notes)


def _is_comment(row: Row) -> bool:
    return row.is_hashed and not (_ID.fullmatch(row.cells[0]) and len(row.cells) > 1)


def _header(rows: list[Row], column: str | None, first_formula: int) -> Row | None:
    """Pick the fullest row above the first formula, preferring one that names a formula column."""

    def merit(row: Row) -> tuple[bool, bool, int]:
        titles = [cell for cell in row.cells if _TITLE.fullmatch(cell)]
        is_asked = column is not None and column.lower() in map(str.lower, row.cells)
        return is_asked, any(map(columns.FORMULA_TITLE.fullmatch, titles)), len(titles)

    def may_be_header(row: Row) -> bool:
        has_only_titles = all(_TITLE.fullmatch(cell) or cell in "#" for cell in row.cells)
        # `R1,ready` above `R2,G !ready` is data.
        shapes = {re.sub("[0-9]+", "0", each.cells[0]) for each in (row, rows[-1])}
        has_only_titles &= row is rows[-1] or len(shapes) > 1 or "0" not in min(shapes)
        return merit(row)[0] or (merit(row)[1] and len(row.cells) > 1) or has_only_titles

    return max(filter(may_be_header, rows[:first_formula][::-1]), key=merit, default=None)


def _name_column(header: Row | None, rows: list[Row], formulas: int) -> int | None:
    """Return the index of the column that names the formulas, if there is one."""
    if header is None:
        is_short = all(re.fullmatch(r"#?[\w.\-]*", row.cells[0]) for row in rows)
        return 0 if formulas and is_short else None
    return columns.name_column(header.cells, formulas)
