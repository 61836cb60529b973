"""The one reader of CSV and its relatives, for logs and for tables of formulas alike.

It is the standard library's, in strict mode, so a quote that is never closed is an error.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from solvers.specs.excerpts import MAX_CHARACTERS
from solvers.support.errors import InputError

_LINES_TO_GUESS_FROM = 500
_QUOTED_CELL = r'("(?:[^"]|"")*+")'


class Row(NamedTuple):
    """A row that `is_hashed` starts with a `#` outside quotes, and so may be a comment."""

    line: int
    cells: list[str]
    is_hashed: bool = False

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""


def beginnings(lines: list[str], separators: str) -> Iterator[tuple[str, list[Row]]]:
    """Yield each possible separator with the first rows that it gives, for a caller to judge."""
    stated = _stated_separator(lines)
    for separator in stated or separators:
        found = rows(lines[:_LINES_TO_GUESS_FROM], separator, is_strict=False)
        yield separator, list(tidied(found))


def tidied(found: Iterator[Row]) -> Iterator[Row]:
    """Strip each cell, and leave out the rows that are empty or are a fence of Markdown."""
    for line, cells, is_hashed in found:
        cells = [cell.strip() for cell in cells]
        if any(cells) and not (len(cells) == 1 and re.fullmatch(r"```\w*", cells[0])):
            yield Row(line, cells, is_hashed)


def rows(
    lines: Iterable[str], separator: str, start: int = 1, is_strict: bool = True
) -> Iterator[Row]:
    """Yield every row from the line `start` on, with its cells as they are written."""
    csv.field_size_limit(MAX_CHARACTERS)
    head = list(islice(lines := iter(lines), 1))
    start = max(start, 2 if _stated_separator(head) else 1)
    numbered = enumerate(islice(chain(head, lines), start - 1, None), start)
    padding = re.compile(rf"{_QUOTED_CELL}(?: +(?={re.escape(separator)}|$))?")
    first: list[str] = []  # the first line of the row that is due

    def texts() -> Iterator[str]:
        while True:
            if first:
                yield f"{first.pop()}\n"
            elif more := next(numbered, None):  # A quoted cell goes on.
                yield f"{more[1]}\n"
            else:
                return

    reader = csv.reader(texts(), delimiter=separator, skipinitialspace=True, strict=is_strict)
    for line, text in numbered:
        try:
            if "#" in text and text.lstrip().startswith("#"):  # A comment's quote opens nothing.
                cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
                yield Row(line, cells, True)
            else:
                first.append(padding.sub(r"\1", text) if '" ' in text else text)
                yield Row(line, next(reader))
        except csv.Error as error:
            if is_strict:
                raise InputError(_cause(str(error)), line=line) from None


def _stated_separator(lines: list[str]) -> str | None:
    """Return the separator that Excel's first line `sep=;` names, if there is one."""
    stated = re.fullmatch(r'"?sep=([^"])"?', lines[0].strip(" ")) if lines else None
    return stated[1] if stated else None


def _cause(error: str) -> str:
    if "end of data" in error:
        return "a quote in this row is never closed"
    if "expected after" in error:
        return 'a cell of this row goes on after its closing quote; write a quote inside one as ""'
    return f"not a valid table: {error}"
