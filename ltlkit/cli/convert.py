"""`ltlkit convert` writes formulas in another syntax, with `solvers/specs/convert.py`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ltlkit.cli import flags
from ltlkit.cli.terminal import announce, exit_code, say
from ltlkit.solving.options import SolveOptions
from ltlkit.solving.session import read_source
from solvers.specs.detect import Syntax
from solvers.support.files import write_file
from solvers.support.reservation import reserved


def convert(
    file: flags.FormulaFileArgument = None,
    formula: flags.Formulas = None,
    to: Annotated[
        Syntax | None, flags.choice_option(metavar="NAME", help="The syntax to write.")
    ] = None,
    syntax: flags.SyntaxFlag = None,
    logic: flags.LogicFlag = None,
    column: flags.Column = None,
    together: Annotated[bool, typer.Option("--all", help="Write one conjunction.")] = False,
    out: Annotated[Path | None, typer.Option(help="Write to this file.")] = None,
    overwrite: flags.Overwrite = False,
) -> None:
    """Write formulas in another tool's syntax.

    --to takes the same names as --syntax. Without it, the suffix of --out decides, and failing that
    the syntax is Spot's.
    """
    from solvers.specs.convert import convert as converted
    from solvers.specs.convert import target_of

    source = flags.source_of(file, formula)
    target = target_of(str(out), to)
    with reserved(out, overwrite) if out else nullcontext():
        formulas = read_source(source, SolveOptions(logic=logic, syntax=syntax, column=column))
        result = converted(formulas, target, together, is_for_spot=to == Syntax.SPOT)
        announce(formulas, [*formulas.notes, *result.notes], minor=result.stand_ins)
        for error in result.errors:
            say(f"error: {error}")
        if out and result.text:
            write_file(out, result.text)
        else:
            print(result.text, end="")
    raise typer.Exit(exit_code(bool(result.errors), False, False))
