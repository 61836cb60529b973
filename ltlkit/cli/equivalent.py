"""`ltlkit equivalent` compares two specifications, with `compare` of `solving/session.py`."""

import os.path
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ltlkit.cli.flags import CheckerFlag, Column, JsonFlag, LogicFlag, SyntaxFlag, Timeout
from ltlkit.cli.results import NOT_A_RUN, is_beside_the_model, print_answer
from ltlkit.cli.terminal import announce, exit_code, printable, say
from ltlkit.records.record import Status, answer_text, encode_answer
from ltlkit.solving.options import SolveOptions
from ltlkit.solving.session import FormulaSource, InlineFormulas, compare, read_source
from solvers.portfolio import DEFAULT_TIMEOUT, Checker, Portfolio
from solvers.specs.detect import by_suffix
from solvers.specs.read import FormulaFile
from solvers.support.files import inner_suffix

_OTHER_SUFFIXES = (".txt", ".ltl", ".tex", ".xlsx")  # of files whose name tells no syntax


def equivalent(
    first: Annotated[str, typer.Argument(metavar="A", help="A formula, or a file of formulas.")],
    second: Annotated[str, typer.Argument(metavar="B", help="The formula or file to compare.")],
    logic: LogicFlag = None,
    syntax: SyntaxFlag = None,
    column: Column = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
    checker: CheckerFlag = Checker.AUTO,
    as_json: JsonFlag = False,
) -> None:
    """Prove two formulas equivalent, or tell them apart.

    A file stands for the conjunction of its formulas. If the two differ, the command prints a trace
    or an assignment on which only one of them holds, and exits with 1.
    """
    options = SolveOptions(logic, syntax, column, timeout=timeout, checker=checker)
    files = _read_both(_source(first, "A"), _source(second, "B"), options)
    for file in files:
        announce(file, file.notes)
        for problem in file.problems:
            problem.parsed()  # raises its error
    with Portfolio(checker, timeout) as portfolio:
        record, notes = compare(*files, options, portfolio)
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
            if is_beside_the_model(record):
                print(f"({NOT_A_RUN})")
            print_answer(record)
        if record.opaque:
            print(printable(f"opaque: {'; '.join(record.opaque)}"))
    raise typer.Exit(exit_code(False, record.status == Status.SAT, record.status == Status.UNKNOWN))


def _read_both(
    first: FormulaSource, second: FormulaSource, options: SolveOptions
) -> tuple[FormulaFile, FormulaFile]:
    """Read each side with the other's text as evidence, so that `Fship` matches `F ship`."""

    def read(source: FormulaSource, other: FormulaFile | None) -> FormulaFile:
        context = "\n".join(problem.text for problem in other.problems) if other else ""
        logic = other.logic if other and other.logic.is_finite else options.logic
        return read_source(source, replace(options, logic=logic), context=context)

    def is_pipe(source: FormulaSource) -> bool:  # It cannot be read twice.
        return isinstance(source, Path) and not source.is_file()

    if is_pipe(first) and not is_pipe(second):
        return _read_both(second, first, options)[::-1]
    one = read(first, None)
    other = read(second, one)
    is_in_doubt = one.notes or one.logic.is_finite != other.logic.is_finite
    return read(first, other) if is_in_doubt and not is_pipe(first) else one, other


def _source(argument: str, label: str) -> FormulaSource:
    """Take an argument as a file if it looks like the name of one, and else as a formula."""
    # A mistyped file name would pass for a proposition, and get a verdict.
    has_suffix = by_suffix(argument) or inner_suffix(argument) in _OTHER_SUFFIXES
    exists = os.path.exists(argument) and not os.path.isdir(argument)  # noqa: PTH110, PTH112
    is_file = argument == "-" or (has_suffix and " " not in argument) or exists
    return Path(argument) if is_file else InlineFormulas([argument], label)
