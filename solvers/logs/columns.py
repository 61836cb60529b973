"""Reading the cells of a log's columns as truth values, as numbers or as words.

Numbers are decimal and exact, so that `0.1 + 0.2 = 0.3` holds, and long timestamps stay apart.
"""

import unicodedata
from collections.abc import Callable, Collection
from decimal import Context, Decimal
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.logs.table import Log, Window
from solvers.support.errors import InputError

Cells = NDArray[Any]  # a value for each row of a window

ARITHMETIC = Context(prec=60, traps=[])  # What is undefined becomes NaN, which fails each test.
_TRUTH_VALUES = dict.fromkeys(("true", "t", "yes", "y", "on"), Decimal(1))
_TRUTH_VALUES |= dict.fromkeys(("false", "f", "no", "n", "off"), Decimal(0))


class Columns:
    """These are the columns of one window. `words` are the named values of the specification."""

    def __init__(self, log: Log, window: Window, words: Collection[str]) -> None:
        self.log, self.length = log, len(window.rows)
        self._window, self._words = window, words
        self._numbers: dict[str, Cells] = {}
        self._texts: dict[str, Cells] = {}

    def truths(self, name: str) -> Cells:
        def truth(cell: str) -> bool | None:
            return bool(number) if (number := self._number(cell)) in (0, 1) else None

        return self._read(name, truth, "a truth value, such as 1, 0, true or false").astype(bool)

    def numbers(self, name: str) -> Cells:
        if name not in self._numbers:
            self._numbers[name] = self._read(name, self._number, "a number")
        return self._numbers[name]

    def texts(self, name: str) -> Cells:
        """Read words. One that differs from a named value only in its letter case is that value."""
        spellings = {word.casefold(): word for word in self._words}

        def word(cell: str) -> str | None:
            cell = unicodedata.normalize("NFC", cell)
            known = cell if cell in self._words else spellings.get(cell.casefold(), cell)
            if known != cell and (note := f"'{cell}' is read as '{known}'") not in self.log.notes:
                self.log.notes.append(note)
            return known if cell and "\ufffd" not in cell else None

        if name not in self._texts:
            self._texts[name] = self._read(name, word, "a word in UTF-8")
        return self._texts[name]

    def is_numeric(self, name: str) -> bool:
        """Tell whether a column holds numbers, going by the log's first row."""
        cell = self.log.cells_at(0)[self.log.column(name)]
        return self._number(cell) is not None and cell not in self._words

    def _number(self, cell: str) -> Decimal | None:
        # Spreadsheets separate by semicolons where the comma is the decimal sign.
        number = ARITHMETIC.create_decimal(
            cell.replace(",", ".") if self.log.separator == ";" else cell
        )
        return _TRUTH_VALUES.get(cell.lower()) if number.is_nan() else number

    def _read(self, name: str, read: Callable[[str], object], wanted: str) -> Cells:
        cells = list(map(itemgetter(self.log.column(name)), self._window.rows))
        values = {cell: read(cell.strip()) for cell in dict.fromkeys(cells)}
        if (bad := next((cell for cell, x in values.items() if x is None), None)) is not None:
            line = self.log.row_lines[self._window.first_row + cells.index(bad)]
            found = f"{bad.strip()[:60]!r}" if bad.strip() else "an empty cell"
            raise InputError(
                f"the column '{name}' has {found}, not {wanted}", self.log.source, line
            )
        return np.fromiter(map(values.__getitem__, cells), object, len(cells))
