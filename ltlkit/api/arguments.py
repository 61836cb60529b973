"""Checking and converting the arguments that the public functions share."""

import os
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, Protocol, SupportsFloat, SupportsIndex, TypeVar, runtime_checkable

from solvers.support.errors import ArgumentError, InputError, require_type

PathLike = str | os.PathLike[str]
_Choice = TypeVar("_Choice", bound=StrEnum)


@runtime_checkable
class _Parsed(Protocol):
    """This is a formula as `ltlkit.parse` gives it, which prints as infix text."""

    @property
    def nodes(self) -> Any: ...


FormulaLike = str | _Parsed

# These are wider than the annotations, so that numpy's numbers and a flag of 0 or 1 pass.
_FLAG = (bool | None | SupportsFloat, "True or False")
_FORMULAS = (str | os.PathLike | Iterable | _Parsed, "a string, a list of strings or a Path")
_TYPES: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("formula", "formulas"), _FORMULAS),
    **dict.fromkeys(("valid", "overwrite", "resume", "complete", "partial"), _FLAG),
    **dict.fromkeys(("strict", "extract"), (bool | SupportsFloat, "True or False")),
    **dict.fromkeys(("task", "engine", "checker", "device", "notation"), (str, "a string")),
    **dict.fromkeys(("logic", "syntax"), (str | None, "a string")),
    **dict.fromkeys(("model", "answers"), (str | os.PathLike | None, "a path")),
    "column": (str | int | None, "a title or a number"),
    **dict.fromkeys(("beam", "loops"), (SupportsFloat | None, "a whole number")),
    **dict.fromkeys(
        ("workers", "renamings", "solutions", "batch_size"), (SupportsIndex, "a whole number")
    ),
    "timeout": (float | SupportsFloat, "a number of seconds"),
    **dict.fromkeys(("out", "log"), (str | os.PathLike, "a path")),
}


def require_types(arguments: Mapping[str, object], optional: str = "") -> None:
    """Refuse a wrong type in any argument whose name is in `_TYPES`. `optional` may be None."""
    for name, value in arguments.items():
        if name in _TYPES and not (name == optional and value is None):
            kind, wanted = _TYPES[name]
            require_type(kind, wanted, **{name: value})


def parse_choice(kind: type[_Choice], text: str) -> _Choice:
    try:
        return kind(text.lower())
    except ValueError:
        cause = f"{kind.__name__.lower()} must be one of {', '.join(kind)}, not {text!r}"
        raise InputError(cause) from None


def positive(name: str, value: float) -> float:
    if not value > 0:
        raise InputError(f"{name} must be positive, not {value}")
    return value


def is_formula(value: object) -> bool:
    """Tell whether a value is one formula, as text or as `ltlkit.parse` gives it."""
    return isinstance(value, str) or hasattr(value, "nodes")


def formula_text(formula: object) -> str:
    """Give the text of a formula. A parsed one is put in parentheses, so that it reads as infix."""
    if isinstance(formula, str):
        return formula
    if not is_formula(formula):
        require_type(str, "a string", **{"a formula": formula})
    return f"({formula})"


def as_list(name: str, values: Any) -> list[Any]:
    """List the values. A string is refused, since it would be taken letter by letter."""
    if isinstance(values, str | bytes | Mapping):
        raise ArgumentError(f"{name} must be a list, not one {type(values).__name__}")
    require_type(Iterable, "a list", **{name: values})
    return list(values)
