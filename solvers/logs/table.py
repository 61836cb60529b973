"""A log is a table with a row for each step, and a titled column for each variable."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from solvers.logs import formats, titles
from solvers.logs.formats import Need
from solvers.specs.excerpts import errors_in, listed
from solvers.specs.kinds import UserFile
from solvers.support.errors import InputError

Rows = NDArray[np.int64]  # numbers of rows, which count from 0 in the file's order

_WINDOW = 1 << 15  # rows
_UNPRINTABLE = re.compile("[\0\ud800-\udfff]")  # which JSON can escape


class Column:
    """The cells are kept as one text, which takes far less memory than a string for each."""

    def __init__(self) -> None:
        self.text, self._length = bytearray(1), 0  # Each cell stands between two NULs, in UTF-8.

    def fill(self, first_row: int, cells: list[str]) -> None:
        """Add cells from a row on. Any rows that were left out before it get empty ones."""
        cells = [""] * (first_row - self._length) + list(map(str.strip, cells))
        text = "\0".join([*cells, ""])
        if text.count("\0") > len(cells) or not text.isascii():
            text = "".join(_UNPRINTABLE.sub("\ufffd", cell) + "\0" for cell in cells)
        self.text += text.encode()
        self._length += len(cells)

    @cached_property
    def _nuls(self) -> Rows:
        return np.flatnonzero(np.frombuffer(self.text, np.uint8) == 0)

    @property
    def is_empty(self) -> NDArray[np.bool_]:
        return np.asarray(np.diff(self._nuls) == 1)

    def cells(self, rows: Rows) -> list[str]:
        text, starts, ends = self.text, self._nuls[rows] + 1, self._nuls[rows + 1]
        if (np.diff(rows) == 1).all():
            return text[starts[0] : ends[-1]].decode().split("\0")
        return [text[a:b].decode() for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]


class Log:
    """A log keeps the columns that are `wanted`, and those that may give its cases and times.

    They also tell which line of a table has the titles.
    """

    def __init__(self, file: UserFile, wanted: Mapping[str, Need]) -> None:
        needs = {
            _folded(prefix + name): need
            for name, need in sorted(wanted.items(), key=itemgetter(1))
            for prefix in ("", "case:")
        }

        @cache
        def need_of(title: str) -> Need:
            if not titles.has_role(title):
                return needs.get(_folded(title), Need.NONE)
            is_activity = titles.matching(titles.ACTIVITIES, [title])
            return Need.SURE if is_activity else needs.get(_folded(title), Need.MAYBE)

        source = file.source
        self.source, self._lines = source, file.lines
        self.row_lines = array("q")  # the line at which each row starts
        self._columns: dict[int, Column] = defaultdict(Column)
        with errors_in(source):
            reading = formats.read(file, need_of)
            for numbers, columns in reading.batches:
                for index, cells in columns.items():
                    self._columns[index].fill(len(self), cells)
                self.row_lines.extend(numbers)
        if not self.row_lines:
            raise InputError("has no rows, and a trace needs a step", source)
        for column in self._columns.values():
            column.fill(len(self), [])
        self.titles, self.separator = reading.titles, reading.separator
        self.title_line = reading.title_line
        self.notes = [f"{source}, {note}" for note in reading.notes]
        self._places: dict[str, list[int]] = defaultdict(list)
        for index, title in enumerate(self.titles):
            self._places[_folded(title)].append(index)
        self.activity = next(iter(titles.matching(titles.ACTIVITIES, self.titles)), None)

    def __len__(self) -> int:
        return len(self.row_lines)

    def has(self, name: str) -> bool:
        return bool(self._candidates(name))

    def column(self, name: str) -> Column:
        """Find a variable's column. Letter case counts only where it tells two titles apart."""
        if len(found := self._candidates(name)) == 1:
            return self._columns[found[0]]
        known = listed([f"'{title}'" for title in self.titles if title != formats.XES_TRACE])
        cause = f"several columns are titled '{name}'" if found else f"there is no column '{name}'"
        raise InputError(f"{cause}; the titles are {known}", self.source, self.title_line)

    def cell(self, name: str, row: int) -> str:
        return self.column(name).cells(np.array([row]))[0]

    def cells(self, name: str) -> Iterator[list[str]]:
        """Yield a whole column, in pieces."""
        return (self.column(name).cells(np.arange(x.start, x.stop)) for x, _ in self.windows(0))

    def windows(self, margin: int) -> Iterator[tuple[slice, slice]]:
        """Cut the rows into windows, and give each with its part that is not the `margin`."""
        for start in range(0, len(self), _WINDOW):
            first, end = max(0, start - margin), min(len(self), start + _WINDOW + margin)
            yield slice(first, end), slice(start - first, start - first + _WINDOW)

    def error(self, cause: str, row: int) -> InputError:
        return InputError(cause, self.source, self.row_lines[row])

    def has_decimals(self, sign: str) -> bool:
        """Tell whether any number has this sign where it cannot separate thousands."""
        digits = rf"\0[-+]?(?![1-9]\d{{0,2}}[{sign}]\d{{3}}\0)\d*[{sign}]\d+\0"
        texts = [x.text.decode() for x in self._columns.values() if ord(sign) in x.text]
        if self.separator not in ("", ","):  # The columns that are not kept tell as much.
            texts.append("\0".join(["", *self._lines, ""]).replace(self.separator, "\0"))
        return any(sign in text and re.search(digits, text) for text in texts)

    def _candidates(self, name: str) -> list[int]:
        found = self._places.get(_folded(name)) or self._places.get(_folded(f"case:{name}"), [])
        if not found and self.activity and _folded(name) == "activity":
            return self._candidates(self.activity)
        return [index for index in found if self.titles[index] == name] or found


def _folded(title: str) -> str:
    return unicodedata.normalize("NFC", title).casefold()
