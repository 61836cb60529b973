"""Flags that several commands share, and flags made from a settings dataclass."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from data_gen.options import value_type
from solvers.reasoner import Checker

Command = Callable[..., None]

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is already at --out.")]
Timeout = Annotated[
    float, typer.Option(min=0.001, help="Seconds for each check, and for each classical search.")
]
CheckerFlag = Annotated[
    Checker,
    typer.Option(
        case_sensitive=False,
        help="spot: only Spot (PySAT for prop). builtin: neither. auto: built-in, then those.",
    ),
]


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
