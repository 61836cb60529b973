"""The errors that reach a user as a message instead of a traceback."""

from collections.abc import Callable


class LtlkitError(Exception):
    """The base class of the errors that a user can put right."""


class InputError(LtlkitError):
    """An error in the user's input, with as much of its place as is known."""

    def __init__(
        self, cause: str, source: object = None, line: int | None = None, column: int | None = None
    ) -> None:
        super().__init__(cause, source, line, column)
        self.cause, self.source, self.line, self.column = cause, source, line, column

    def at(self, source: object, line: int | None = None) -> "InputError":
        """Return the same error, placed in a file. Parsers know only the column."""
        return InputError(self.cause, source, line, self.column)

    def __str__(self) -> str:
        place = [] if self.source is None else [str(self.source)]
        if self.line is not None:
            place.append(f"line {self.line}")
        if self.column is not None:
            place.append(f"column {self.column}")
        return f"{', '.join(place)}: {self.cause}" if place else self.cause


class ToolError(LtlkitError):
    """Spot or PySAT is needed, but is missing or does not load."""


def parses(parse: Callable[[str], object], text: str) -> bool:
    """Tell whether `parse` accepts `text` without an `InputError`."""
    try:
        parse(text)
    except InputError:
        return False
    return True
