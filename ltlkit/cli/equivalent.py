"""`ltlkit equivalent`."""

import os.path
from pathlib import Path
from typing import Annotated

import typer

from ltlkit.cli.flags import CheckerFlag, Column, SyntaxFlag, Timeout
from ltlkit.cli.results import print_answer
from ltlkit.cli.terminal import announce, exit_code, printable, say
from ltlkit.records.record import Status, answer_text, encode_answer
from ltlkit.solving.session import Options, Texts, compare, read
from solvers.portfolio import DEFAULT_TIMEOUT, Checker
from solvers.specs.read import FormulaFile
from solvers.support.errors import InputError

_FILE_SUFFIXES = (".txt", ".ltl", ".pltl", ".csv", ".tsv", ".pml", ".smv", ".cnf", ".lbt")


def equivalent(
    first: Annotated[str, typer.Argument(metavar="A", help="A formula, or a file of formulas.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Likewise.")],
    syntax: SyntaxFlag = None,
    column: Column = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    checker: CheckerFlag = Checker.AUTO,
    as_json: Annotated[bool, typer.Option("--json", help="Print a record.")] = False,
) -> None:
    """Prove two formulas equivalent, or tell them apart."""
    options = Options(syntax=syntax, column=column, timeout=timeout, checker=checker)
    files = _read(first, "A", options), _read(second, "B", options)
    record, notes = compare(*files, options)
    for note in notes:
        say(f"note: {note}")
    if as_json:
        print(record.to_json())
    else:
        print(record.verdict + f" ({record.message})" * (record.status == Status.UNKNOWN))
        if record.status == Status.SAT:
            holds, fails = "AB" if record.holds == "first" else "BA"
            answer = answer_text(encode_answer(record.answer))
            print(printable(f"{holds} holds and {fails} does not on: {answer}"))
            print_answer(record)
        if record.opaque:
            print(printable(f"opaque: {'; '.join(record.opaque)}"))
    raise typer.Exit(exit_code(False, record.status == Status.SAT, record.status == Status.UNKNOWN))


def _read(argument: str, label: str, options: Options) -> FormulaFile:
    # A mistyped file name would pass for a proposition, and get a verdict.
    is_file_name = argument.lower().endswith(_FILE_SUFFIXES) and " " not in argument
    exists = os.path.exists(argument) and not os.path.isdir(argument)  # noqa: PTH110, PTH112
    is_file = argument == "-" or is_file_name or exists
    file = read(Path(argument) if is_file else Texts([argument], label), options)
    announce(file, file.notes)
    for problem in file.problems:
        if isinstance(problem.formula, InputError):
            raise problem.formula
    return file
