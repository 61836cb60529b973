"""The text of each formula that was found in a file, together with its place there."""

import re
from dataclasses import dataclass, field

from solvers.support.errors import InputError
from solvers.syntax.lexer import ANY_QUOTES
from solvers.syntax.parser import Variables

MAX_CHARACTERS = 10_000_000  # of one formula
C_COMMENT = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"


@dataclass(frozen=True)
class Excerpt:
    """The unparsed text of one formula, and the line and column at which it starts."""

    text: str
    line: int
    column: int | None = 1  # None if the file spells the text otherwise, as a CSV cell may
    name: str | None = None
    fault: str | None = None  # why it cannot be read, whatever it says
    pieces: tuple["Excerpt", ...] = ()  # These are read instead, if the whole makes no sense.

    @classmethod
    def within(cls, text: str, start: int, end: int, name: str | None = None) -> "Excerpt":
        """Cut `text[start:end]` out of the text of a whole file."""
        line, column = cls(text, 1).place(start + 1)
        return cls(text[start:end], line, column, name)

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
    """The excerpts of a file, with the macros and variables that are needed to parse them.

    `description` says where in the file they were found, and `notes` are messages for the user.
    """

    excerpts: list[Excerpt]
    description: str = ""
    notes: list[str] = field(default_factory=list)
    macros: dict[str, str] = field(default_factory=dict)
    variables: Variables = field(default_factory=dict)


def blank_out(text: str, comment: str) -> str:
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
    return re.sub(f"(?=[-#/\"'“\u2018])(?:{ANY_QUOTES}|(?P<comment>{comment}))", blank, text)
