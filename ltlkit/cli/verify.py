"""`ltlkit verify`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from data_gen.files import content_lines, describe, read_lines
from ltlkit.cli.flags import CheckerFlag, Timeout
from ltlkit.cli.terminal import answer_text, exit_code, print_table, printable, progress_bar, say
from ltlkit.predictions import parse_record
from ltlkit.scoring import Scoreboard
from solvers.errors import InputError
from solvers.reasoner import DEFAULT_TIMEOUT, Checker, Reasoner

BATCHES_FROM = 5000  # records; fewer are checked in less time than the kernels take to load
_FAILURES_SHOWN = 5
_COLUMNS = ("total", "correct", "exact", "incorrect", "malformed", "unknown")


def verify(
    predictions: Annotated[
        Path, typer.Argument(metavar="PREDICTIONS|-", help="JSON Lines, as `solve` writes them.")
    ],
    checker: CheckerFlag = Checker.AUTO,
    timeout: Timeout = DEFAULT_TIMEOUT,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Check predictions again, and score them."""
    source = describe(predictions)
    lines = list(content_lines(read_lines(predictions)))
    if not lines:
        raise InputError("has no records: it is empty", source)
    if lines[0][1].strip() in ("[", "{"):
        raise InputError("this is one JSON document; expected a record a line", source, lines[0][0])
    errors: list[str] = []

    def complain(error: InputError, line: int) -> None:
        errors.append(str(error.at(source, line)))
        say(f"error: {errors[-1]}")

    board, total = Scoreboard(), len(lines)
    with Reasoner(checker, timeout) as reasoner, progress_bar("checking") as update:
        if checker != Checker.SPOT and total >= BATCHES_FROM:
            from ltlkit.batch_scoring import settle

            lines = settle(lines, board, lambda done: update(done, total))
        for done, (number, line) in enumerate(lines, start=total - len(lines)):
            update(done, total)
            try:
                record = parse_record(line)
            except InputError as error:
                complain(error, number)
                continue
            if record.message:
                complain(InputError(record.message), number)
            board.add(number, record, reasoner)
    report = board.report()
    if as_json:
        print(json.dumps(report | {"errors": errors}))
    elif report["total"] or not errors:
        _print_report(report)
    wrong = report["incorrect"] + report["malformed"] > 0
    raise typer.Exit(exit_code(bool(errors), wrong, report["unknown"] > 0))


def _print_report(report: Mapping[str, Any]) -> None:
    has_covariance = report["alpha_covariance"] is not None
    header = [*_COLUMNS, "% correct", *["% alpha-covariance"] * has_covariance]

    def row(label: object, tally: Mapping[str, Any]) -> list[str]:
        shares = [tally["correct"] / tally["total"] if tally["total"] else None]
        shares += [tally["alpha_covariance"]] * has_covariance
        percents = ["-" if share is None else f"{100 * share:.1f}" for share in shares]
        return [str(label), *(str(tally[column]) for column in _COLUMNS), *percents]

    for title, key in (("size", "by_size"), ("propositions", "by_propositions")):
        if len(report[key]) > 1:
            print_table([title, *header], [row(*group) for group in report[key].items()], True)
            print()
    for failure in report["failures"][:_FAILURES_SHOWN]:
        print(printable(f"line {failure['line']}: {failure['outcome']}: {failure['reason']}"))
        for key in ("formula", "answer", "counterexample"):
            if failure[key] is not None:
                print(printable(f"  {key:<14}  {answer_text(failure[key])}"))
    if (hidden := len(report["failures"]) - _FAILURES_SHOWN) > 0:
        print(f"and {hidden:,} more; --json lists them all")
    if report["failures"]:
        print()
    print_table(["", *header], [row("all", report)], numeric=True)
