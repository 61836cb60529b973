"""Reading a log: a table with a row for each step, and a titled column for each variable."""

import csv
import re
import unicodedata
from array import array
from collections.abc import Collection, Iterator
from itertools import islice, product
from typing import NamedTuple

from solvers.specs.csv_columns import stated_separator
from solvers.specs.excerpts import MAX_CHARACTERS, listed, skipped
from solvers.support.errors import InputError

_SEPARATORS = ",;\t| "
_HEADER_WITHIN = 200  # lines
_LONGEST_HEADER = 1_000_000  # characters
_COMMENTS = ("#", "```")
_HASHED = re.compile(r"#\S")
_WINDOW = 1 << 15  # rows


class Window(NamedTuple):
    """Some consecutive rows. Those outside `own` are there only as their neighbours."""

    rows: list[list[str]]
    first_row: int  # of them all, counting from 0
    own: slice


class Log:
    """A log is read a window at a time. `wanted` names variables, by which its header is known."""

    def __init__(self, lines: list[str], source: str, wanted: Collection[str]) -> None:
        csv.field_size_limit(MAX_CHARACTERS)
        self.source, self._lines = source, lines
        self.row_lines = array("q")  # the line at which each row starts
        self.notes: list[str] = []
        self._header_line, self.separator, self.titles = self._header({_folded(x) for x in wanted})

    def has(self, name: str) -> bool:
        return _folded(name) in map(_folded, self.titles)

    def column(self, name: str) -> int:
        """Find a variable's column. Letter case counts only where it tells two titles apart."""
        found = [i for i, title in enumerate(self.titles) if title == name]
        found = found or [i for i, x in enumerate(self.titles) if _folded(x) == _folded(name)]
        if len(found) == 1:
            return found[0]
        titles = listed([f"'{title}'" for title in self.titles])
        cause = f"several columns are titled '{name}'" if found else f"there is no column '{name}'"
        raise InputError(f"{cause}; the titles are {titles}", self.source, self._header_line)

    def windows(self, margin: int) -> Iterator[Window]:
        """Yield the rows in order, with `margin` of their neighbours on either side."""
        rows = self._rows()
        held, first_row, start = list(islice(rows, _WINDOW + 2 * margin)), 0, 0
        if not held:
            raise InputError("has no rows under its titles, and a trace needs a step", self.source)
        while more := list(islice(rows, _WINDOW)):
            yield Window(held, first_row, slice(start, len(held) - margin))
            dropped = len(held) - 2 * margin
            held, first_row, start = held[dropped:] + more, first_row + dropped, margin
        yield Window(held, first_row, slice(start, len(held)))

    def cells_at(self, row: int) -> list[str]:
        """Read again one row that `windows` has given."""
        return [cell.strip() for cell in next(self._reader(self.row_lines[row]))]

    def _reader(self, line: int) -> "csv._reader":  # type: ignore[name-defined]
        texts = (f"{text}\n" for text in islice(self._lines, line - 1, None))
        return csv.reader(texts, delimiter=self.separator, skipinitialspace=True)

    def _header(self, wanted: set[str]) -> tuple[int, str, list[str]]:
        """Choose the first line, and the separator, that give the most wanted titles."""
        stated = stated_separator(self._lines)
        texts = enumerate(self._lines[:_HEADER_WITHIN], start=1)
        lines = {
            n: text for n, text in texts if text.strip(_SEPARATORS) and not (stated and n == 1)
        }
        trials = []
        for line, separator in product(lines, stated or _SEPARATORS):
            text = lines[line][:_LONGEST_HEADER]
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            titles = [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
            titles[0] = titles[0].lstrip("# ")  # numpy writes its header as a comment.
            hits = len(wanted.intersection(map(_folded, titles)))
            is_comment, is_spaced = text.lstrip().startswith(_COMMENTS), separator == " "
            # Any sentence has spaces, so they separate titles only if nothing else does.
            rank = (hits > 0, hits * (not is_spaced), not is_comment, hits, -line)
            trials.append(((*rank, len(titles) * (not is_spaced)), (line, separator, titles)))
        if not trials:
            raise InputError("is empty; a log has a line of titles, and a row a step", self.source)
        header = max(trials, key=lambda trial: trial[0])[1]
        if above := [
            n for n in lines if n < header[0] and not lines[n].lstrip().startswith(_COMMENTS)
        ]:
            self.notes.append(f"{self.source}: {skipped(above, 'the titles come later')}")
        return header

    def _rows(self) -> Iterator[list[str]]:
        reader = self._reader(self._header_line + 1)
        width = max((i for i, title in enumerate(self.titles, start=1) if title), default=1)
        line, empty, gaps, hashed = self._header_line + 1, list[int](), list[int](), list[int]()
        try:
            for cells in reader:
                first = cells[0].strip() if cells else ""
                if not first and not "".join(cells).strip():
                    empty += [line] * (len(cells) > 1 or width == 1)
                # `#7` and `#N/A` are cells, if the row is whole.
                elif not first.startswith(_COMMENTS) or (
                    len(cells) >= width and _HASHED.match(first)
                ):
                    if len(cells) != width and (
                        len(cells) < width or "".join(cells[width:]).strip()
                    ):
                        cause = f"this row has {len(cells)} cells, but there are {width} titles"
                        raise InputError(cause, self.source, line)
                    if empty:
                        gaps.append(empty[0])
                        empty.clear()
                    if first[:1] == "#":
                        hashed.append(line)
                    self.row_lines.append(line)
                    yield cells
                line = self._header_line + reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"not a valid table: {error}", self.source, line) from None
        causes = {
            "empty, and so not a step": gaps,
            "a row; a comment has a space after '#'": hashed,
        }
        self.notes += (
            f"{self.source}, line {listed(x)}: {cause}" for cause, x in causes.items() if x
        )


def _folded(title: str) -> str:
    return unicodedata.normalize("NFC", title).casefold()
