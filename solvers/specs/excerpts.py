"""The text of each formula that was found in a file, together with its place there."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate, islice

from solvers.support.errors import InputError
from solvers.syntax import latex
from solvers.syntax.lexer import ANY_QUOTES
from solvers.syntax.references import Scope

MAX_CHARACTERS = 10_000_000  # of one formula
C_COMMENT = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
NOT_DATA = ("#", "//", "```")  # how a comment or a fence of Markdown starts
_MOST_LISTED = 20


@dataclass(frozen=True)
class Excerpt:
    """The unparsed text of one formula, and the line and column at which it starts."""

    text: str
    line: int
    column: int | None = 1  # None if the file spells the text otherwise, as a CSV cell may
    name: str | None = None
    fault: str | None = None  # why it cannot be read, whatever it says
    pieces: tuple["Excerpt", ...] = ()  # These are read instead, if the whole makes no sense.
    scope: Scope | None = None  # of the model that it is a property of

    def place(self, column: int | None) -> tuple[int, int | None]:
        """Return the line and column in the file of a column that counts from the text's start."""
        if column is None or self.column is None:
            return self.line, None
        before = self.text[: column - 1]
        if "\n" not in before:
            return self.line, self.column + column - 1
        return self.line + before.count("\n"), len(before) - before.rindex("\n")


@dataclass(frozen=True)
class Extraction:
    """The excerpts of a file. `description` says where in it they were found."""

    excerpts: list[Excerpt]
    description: str = ""
    notes: list[str] = field(default_factory=list)
    is_model: bool = False  # The file describes a system, whose transitions are left out.
    defined: frozenset[str] = frozenset()  # names that stand for expressions
    late_notes: Callable[[], Iterable[str]] = tuple  # those that parsing the excerpts brings up

    def described(self, notation: str) -> str:
        """Say in which notation the excerpts were read, and where they were found."""
        return f"{notation}, from {self.description}" if self.description else notation


class Places:
    """This cuts excerpts out of a text, whose lines came from the lines `origins` of `original`."""

    def __init__(self, text: str, origins: Sequence[int] | None, original: str) -> None:
        self._text, self._lines, self._originals = text, text.split("\n"), original.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._origins = origins or range(1, len(self._lines) + 1)

    def excerpt(self, start: int, end: int, name: str | None = None) -> Excerpt:
        """Cut out `text[start:end]`. It has no column if a macro or an `#include` has moved it."""
        first, last = (bisect_right(self._starts, position) - 1 for position in (start, end))
        is_moved = any(
            len(self._lines[index]) not in (0, len(self._originals[self._origins[index] - 1]))
            for index in range(first, last + 1)
        )
        column = None if is_moved else start - self._starts[first] + 1
        return Excerpt(self._text[start:end], self._origins[first], column, name)


@contextmanager
def errors_in(source: object) -> Iterator[None]:
    """Name the file `source` in an error that names none yet."""
    try:
        yield
    except InputError as error:
        raise error if error.source else error.at(source, error.line) from None


def listed(items: Collection[object]) -> str:
    """Join items with commas. Of a long list, the first ones and the number of others are given."""
    others = len(items) - _MOST_LISTED
    return ", ".join(map(str, islice(items, _MOST_LISTED))) + f" and {others:,} more" * (others > 0)


def skipped(lines: Collection[int], cause: str) -> str:
    """Write the note about lines that are left out."""
    subject = "line {} is" if len(lines) == 1 else "lines {} are"
    return f"{subject.format(listed(lines))} skipped: {cause}"


def with_whole_characters(text: str) -> str:
    """Turn each lone surrogate into U+FFFD, as a stray byte of a file is.

    JSON can escape half of a pair, and Python makes one of each stray byte in an argument.
    """
    return text if text.isascii() else re.sub("[\ud800-\udfff]", "\ufffd", text)


def from_latex(text: str) -> str:
    """Translate LaTeX, and keep each line where it is."""
    return "\n".join(map(latex.translated, text.split("\n")))


def blank_out(text: str, comment: str, kept: str = ANY_QUOTES) -> str:
    """Replace each match of `comment` outside quotes by spaces, so that nothing else moves."""

    def blank(match: re.Match[str]) -> str:
        if match["comment"] is None:
            return match[0]
        if match[0].startswith("/*") and not match[0].endswith("*/", 2):
            line = text.count("\n", 0, match.start()) + 1
            raise InputError("this comment is never closed", line=line)
        return "\n".join(" " * len(line) for line in match[0].split("\n"))

    if not any(start in text for start in ("#", "//", "--", "/*")):
        return text
    # The look-ahead lets the search skip ordinary text quickly.
    return re.sub(f"(?=[-#/{{\"'“\u2018])(?:{kept}|(?P<comment>{comment}))", blank, text)
