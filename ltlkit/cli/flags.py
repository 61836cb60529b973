"""Flags that several commands share, and flags made from a settings dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from ltlkit.solving.session import Source, Texts
from solvers.logic.formula import Logic
from solvers.portfolio import Checker
from solvers.specs.detect import Syntax
from solvers.support.errors import InputError
from solvers.support.options import value_type

Command = Callable[..., None]

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is already at --out.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
FormulaFileArgument = Annotated[
    Path | None, typer.Argument(metavar="FILE|-", help="Formulas in any syntax, or a data file.")
]
Formulas = Annotated[
    list[str] | None, typer.Option("--formula", "-f", help="A formula, in place of FILE.")
]
SyntaxFlag = Annotated[
    Syntax | None,
    typer.Option(
        "--syntax",
        metavar="NAME",
        case_sensitive=False,
        help=f"Of the input: {', '.join(Syntax)}. Default: worked out.",
    ),
]
LogicFlag = Annotated[Logic | None, typer.Option(case_sensitive=False, help="Default: worked out.")]
Column = Annotated[
    str | None,
    typer.Option(metavar="TITLE|N", help="A table's column of formulas. Default: worked out."),
]
Clusters = Annotated[
    int | None, typer.Option(min=1, help="Of a model's output rows. Default: one for 50 rows.")
]
Timeout = Annotated[float, typer.Option(min=0.001, help="Seconds for each formula.")]
CheckerFlag = Annotated[
    Checker,
    typer.Option(
        case_sensitive=False,
        help="spot: only Spot (PySAT for prop). builtin: neither. auto: built-in, then those.",
    ),
]


def source_of(file: Path | None, formulas: list[str] | None) -> Source:
    if (file is None) == (not formulas):
        raise InputError("give either a file (- for standard input) or -f FORMULA")
    return file or Texts(formulas or [], "-f")


def settings_flags(kind: Any) -> Callable[[Command], Command]:
    """Give a command a flag per field of `kind`. Its `**flags` gets only those that were used."""

    def parameter(field: "dataclasses.Field[Any]") -> inspect.Parameter:
        flag = field.metadata["flag"]
        default = "" if field.default is None else f" Default: {str(field.default).lower()}."
        option = typer.Option(
            *([flag] if flag else []),
            help=field.metadata["help"] + default,
            case_sensitive=False,
        )
        annotation = Annotated[value_type(field) | None, option]  # type: ignore[valid-type]
        keyword = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(field.name, keyword, default=None, annotation=annotation)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_used_flags(**arguments: Any) -> None:
            command(**{key: value for key, value in arguments.items() if value is not None})

        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*own, *map(parameter, dataclasses.fields(kind))]
        with_used_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_used_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_used_flags

    return decorate
