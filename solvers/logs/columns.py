"""Reading the cells of a log's columns as truth values, as numbers or as words.

Numbers are decimal and exact, so that `0.1 + 0.2 = 0.3` holds, and long timestamps stay apart.
"""

import re
import unicodedata
from collections.abc import Callable, Collection
from decimal import Context, Decimal
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solvers.logs.table import Log, Rows

Cells = NDArray[Any]  # a value for each row of a window

ARITHMETIC = Context(prec=60, traps=[])  # What is undefined becomes NaN, which fails each test.
UNDEFINED = Decimal("NaN")
TRUTH_WORDS = dict.fromkeys(("true", "t", "yes", "y", "on"), Decimal(1))
TRUTH_WORDS |= dict.fromkeys(("false", "f", "no", "n", "off"), Decimal(0))
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}")


def numeral_of(cell: str) -> Decimal | None:
    """Read a number with either decimal sign."""
    number = ARITHMETIC.create_decimal(cell.replace(",", "."))
    return None if number.is_nan() else number


class Contents(NamedTuple):
    """What a whole column holds, leaving out its empty cells."""

    words: set[str]  # the cells that are no numbers, in lower case
    has_numerals: bool
    has_quantities: bool  # numbers other than 0 and 1

    @property
    def is_numeric(self) -> bool:
        return self.words <= TRUTH_WORDS.keys()


class Survey:
    """A survey knows what a cell's reading depends on, and `words` are the named values."""

    def __init__(self, log: Log, words: Collection[str]) -> None:
        self.log, self._words = log, words
        self._spellings = {word.casefold(): word for word in words}
        self.contents, self._has_decimals = cache(self._contents), cache(log.has_decimals)

    def _contents(self, name: str) -> Contents:
        words, has_numerals, has_quantities = set[str](), False, False
        for cells in self.log.cells(name):
            for cell in filter(None, set(cells)):
                if (number := numeral_of(cell)) is None:
                    words.add(unicodedata.normalize("NFC", cell).casefold())
                else:
                    has_numerals, has_quantities = True, has_quantities or number not in (0, 1)
        return Contents(words, has_numerals, has_quantities)

    def truth(self, cell: str) -> Decimal | None:
        number = TRUTH_WORDS.get(cell.lower(), numeral_of(cell))
        return number if number in (0, 1) else None

    def number(self, name: str, cell: str) -> Decimal | None:
        if (number := numeral_of(cell)) is not None:
            return None if cell[-4:-3] in ".," and self.may_be_thousands(cell) else number
        if (number := TRUTH_WORDS.get(cell.lower())) is None:
            return None
        # Among numbers, `off` is no 0, and `N` is more likely a missing value.
        contents = self.contents(name)
        is_stray = contents.has_numerals if len(cell) == 1 else contents.has_quantities
        return None if is_stray else number

    def may_be_thousands(self, cell: str) -> bool:
        """Tell whether the sign in a cell such as `1.250` may separate thousands."""
        if "," not in cell and not self._has_decimals(","):
            return False
        if not (match := _THOUSANDS.fullmatch(cell)):
            return False
        # Spreadsheets separate by semicolons where the comma is the decimal sign.
        is_decimal = self.log.separator == ";" or self._has_decimals(",")
        return match[1] == "." or self._has_decimals(".") or not is_decimal

    def word(self, cell: str) -> str | None:
        """Read a word. One that differs from a named value only in letter case is that value."""
        cell = unicodedata.normalize("NFC", cell)
        known = cell if cell in self._words else self._spellings.get(cell.casefold(), cell)
        if known != cell and (note := f"'{cell}' is read as '{known}'") not in self.log.notes:
            self.log.notes.append(note)
        return known if cell and "\ufffd" not in cell else None


class Columns:
    """These are the columns at some `rows`, of which those at `starts` begin a case.

    An empty cell is an error, unless its column is one of those `with_gaps`.
    """

    def __init__(
        self, survey: Survey, rows: Rows, starts: Cells, with_gaps: Collection[str]
    ) -> None:
        self.survey, self.rows, self.starts, self._with_gaps = survey, rows, starts, with_gaps
        self._known: dict[tuple[str, str], Cells] = {}

    def truths(self, name: str) -> Cells:
        values = self._read(name, self.survey.truth, "a truth value, such as 1, 0, true or false")
        return np.asarray(values == 1)

    def numbers(self, name: str) -> Cells:
        return self._read(name, lambda cell: self.survey.number(name, cell), "a number")

    def texts(self, name: str) -> Cells:
        return self._read(name, self.survey.word, "a word in UTF-8")

    def _read(self, name: str, read: Callable[[str], object], wanted: str) -> Cells:
        if (name, wanted) in self._known:
            return self._known[name, wanted]
        cells = self.survey.log.column(name).cells(self.rows)
        values = {cell: read(cell) for cell in dict.fromkeys(cells)}
        if name in self._with_gaps:
            values[""] = UNDEFINED
        if (bad := next((cell for cell, x in values.items() if x is None), None)) is not None:
            cause = f"{repr(bad[:60]) if bad else 'an empty cell'}, not {wanted}"
            if wanted == "a number" and self.survey.may_be_thousands(bad):
                cause = f"'{bad}', whose '{bad[-4]}' may be a decimal sign or separate thousands"
            row = int(self.rows[cells.index(bad)])
            raise self.survey.log.error(f"the column '{name}' has {cause}", row)
        found = np.fromiter(map(values.__getitem__, cells), object, len(cells))
        return self._known.setdefault((name, wanted), found)
