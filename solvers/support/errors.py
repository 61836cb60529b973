"""The errors that reach a user as a message instead of a traceback."""

import copyreg
import reprlib
from collections.abc import Callable
from typing import Any


class LtlkitError(Exception):
    """The base class of the errors that a user can put right."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickle without calling `__init__`, whose parameters differ among the subclasses."""
        return copyreg.__newobj__, (type(self), *self.args), vars(self)  # type: ignore[attr-defined]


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


class ArgumentError(InputError, TypeError):
    """An argument of a public function has the wrong type."""


class ToolError(LtlkitError):
    """Spot or PySAT is needed, but is missing or does not load."""


def require_type(kind: Any, wanted: str, **arguments: object) -> None:
    """Raise `ArgumentError` unless each argument is a `kind`, which `wanted` says in words."""
    for name, value in arguments.items():
        if not isinstance(value, kind):
            found = "None" if value is None else f"{type(value).__name__} {reprlib.repr(value)}"
            raise ArgumentError(f"{name} must be {wanted}, not {found}")


def parses(parse: Callable[[str], object], text: str) -> bool:
    """Tell whether `parse` accepts `text` without an `InputError`."""
    try:
        parse(text)
    except InputError:
        return False
    return True
