"""`ltlkit convert`."""

from pathlib import Path
from typing import Annotated

import typer

from ltlkit.cli.flags import Column, FormulaFileArgument, Formulas, Overwrite, SyntaxFlag, source_of
from ltlkit.cli.terminal import announce, exit_code, say
from ltlkit.solving.session import Options, read
from solvers.specs.detect import Syntax, by_suffix
from solvers.support.files import require_writable, write_file


def convert(
    file: FormulaFileArgument = None,
    formula: Formulas = None,
    to: Annotated[
        Syntax | None,
        typer.Option(
            metavar="NAME",
            case_sensitive=False,
            help="The syntax to write. Default: by the suffix of --out, else spot.",
        ),
    ] = None,
    syntax: SyntaxFlag = None,
    column: Column = None,
    together: Annotated[bool, typer.Option("--all", help="Write their conjunction.")] = False,
    out: Annotated[Path | None, typer.Option(help="Write to this file.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write formulas in another tool's syntax."""
    from solvers.specs.convert import convert as converted

    source = source_of(file, formula)
    if out:
        require_writable(out, overwrite)
    formulas = read(source, Options(syntax=syntax, column=column))
    result = converted(formulas, to or by_suffix(str(out)) or Syntax.SPOT, together)
    announce(formulas, [*formulas.notes, *result.notes])
    for error in result.errors:
        say(f"error: {error}")
    if out and result.text:
        write_file(out, result.text)
    else:
        print(result.text, end="")
    raise typer.Exit(exit_code(bool(result.errors), False, False))
