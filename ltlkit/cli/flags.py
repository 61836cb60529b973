"""This module declares the flags that commands share, and makes flags from settings classes."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ltlkit.solving.options import SolveOptions
from ltlkit.solving.session import FormulaSource, InlineFormulas
from solvers.logic.formula import Logic
from solvers.portfolio import Checker
from solvers.specs.detect import Syntax
from solvers.support.errors import InputError
from solvers.support.options import value_type

CommandFunction = Callable[..., None]
choice_option = functools.partial(typer.Option, case_sensitive=False)


def _as_in_solve(name: str) -> Any:
    """Make a flag that another command shares with `solve`."""
    (field,) = (field for field in dataclasses.fields(SolveOptions) if field.name == name)
    return choice_option(help=field.metadata["help"], metavar=field.metadata["metavar"])


Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is already at --out.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
_EXTRACT_HELP = "Take the last answer in each free text, as a language model writes it."
ExtractFlag = Annotated[bool, typer.Option("--extract", help=_EXTRACT_HELP)]
_JUDGE_HELP = "Your own checker, judge(problem, answer[, reference]), for a task without formulas."
JudgeFlag = Annotated[str | None, typer.Option(metavar="MODULE:FUNCTION", help=_JUDGE_HELP)]
DeviceFlag = Annotated[str, _as_in_solve("device")]
FormulaFileArgument = Annotated[
    Path | None, typer.Argument(metavar="FILE|-", help="A file of formulas, or a dataset.")
]
Formulas = Annotated[
    list[str] | None, typer.Option("--formula", "-f", help="A formula to use in place of FILE.")
]
SyntaxFlag = Annotated[Syntax | None, _as_in_solve("syntax")]
LogicFlag = Annotated[Logic | None, _as_in_solve("logic")]
Column = Annotated[str | None, _as_in_solve("column")]
Clusters = Annotated[
    int | None, typer.Option(min=1, help="Clusters of output embeddings. Default: 1 per 50 tokens.")
]
Timeout = Annotated[float, typer.Option(min=0.001, help="The limit for each formula, in seconds.")]
CheckerFlag = Annotated[Checker, _as_in_solve("checker")]


class GroupedHelp(TyperCommand):
    """This command lists its flags under titles, which typer does only by loading rich."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        groups = getattr(self.callback, "flag_groups", {})
        left = {each.name: each for each in self.get_params(ctx)}
        arguments = [name for name, each in left.items() if each.param_type_name == "argument"]
        rest = "Other options" if groups else "Options"
        for title, names in {"Arguments": arguments, **groups, rest: list(left)}.items():
            rows = [left.pop(name).get_help_record(ctx) for name in names if name in left]
            if any(rows):
                with formatter.section(title):
                    formatter.write_dl(list(filter(None, rows)))


def flag_groups(groups: Mapping[str, str]) -> Callable[[CommandFunction], CommandFunction]:
    """Give a command's help these titles, each above the parameters that its text lists."""

    def decorate(command: CommandFunction) -> CommandFunction:
        vars(command)["flag_groups"] = {title: names.split() for title, names in groups.items()}
        return command

    return decorate


def source_of(file: Path | None, formulas: list[str] | None) -> FormulaSource:
    """Take the formulas from FILE or from `-f`, of which exactly one must be given."""
    if (file is None) == (not formulas):
        raise InputError("give either a file (- for standard input) or -f FORMULA")
    return file or InlineFormulas(formulas or [], "-f")


def settings_flags(kind: Any) -> Callable[[CommandFunction], CommandFunction]:
    """Give a command a flag for each field of `kind`. Its `**flags` gets only those in use."""

    def parameter(field: "dataclasses.Field[Any]") -> inspect.Parameter:
        names = [flag] if (flag := field.metadata["flag"]) else []
        is_unset = field.default is None or (flag and field.default is False)
        is_told = "Default:" in field.metadata["help"]
        default = "" if is_unset or is_told else f" Default: {str(field.default).lower()}."
        text, metavar = field.metadata["help"] + default, field.metadata["metavar"]
        option = choice_option(*names, help=text, metavar=metavar)
        annotation = Annotated[value_type(field) | None, option]  # type: ignore[valid-type]
        keyword = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(field.name, keyword, default=None, annotation=annotation)

    def decorate(command: CommandFunction) -> CommandFunction:
        @functools.wraps(command)
        def with_used_flags(**arguments: Any) -> None:
            command(**{key: value for key, value in arguments.items() if value is not None})

        *own, _ = inspect.signature(command).parameters.values()
        parameters = [*own, *map(parameter, dataclasses.fields(kind))]
        with_used_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_used_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_used_flags

    return decorate
