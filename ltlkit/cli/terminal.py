"""This module prints tables, messages and progress bars for all commands.

Results go to stdout, and messages and progress to stderr. Output that is piped is plain text.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum

from ltlkit.cli.heartbeat import activity
from solvers.specs.read import FormulaFile
from solvers.support.progress import ProgressCallback

_WIDEST_PADDING = 60  # A longer cell pushes only its own row out of line.
_STYLES = {"sat": "green", "unsat": "cyan", "unknown": "yellow", "error": "red"}
_STYLES |= {"valid": "green", "invalid": "red", "satisfied": "green", "violated": "red"}
_LONGEST_FORMULA = 200
_MOST_NOTES = 10


class ExitCode(IntEnum):
    """The exit codes are the same for every command. An unwanted verdict counts as `WRONG`."""

    DONE = 0
    WRONG = 1
    BAD_INPUT = 2
    UNKNOWN = 3
    CLOSED_PIPE = 141  # as a shell reports a death by SIGPIPE


def exit_code(bad_input: bool, wrong: bool, unknown: bool) -> ExitCode:
    """Choose the code of the most serious thing that happened."""
    if bad_input:
        return ExitCode.BAD_INPUT
    return ExitCode.WRONG if wrong else ExitCode.UNKNOWN if unknown else ExitCode.DONE


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c == "\t" else ascii(c)[1:-1] for c in text)


def say(message: str) -> None:
    """Print a message on stderr."""
    print(printable(message), file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in `1 formula` or `2,000 formulas`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def clipped(text: str, most: int = _LONGEST_FORMULA) -> str:
    return text if len(text) <= most else f"{text[: most - 4]} ..."


def announce(
    file: FormulaFile, notes: Sequence[str], more: str = "", minor: Sequence[str] = ()
) -> None:
    """Say how many formulas a file holds, in which syntax, and how ambiguities were read.

    Only the `minor` notes, which cannot change a verdict, are cut short.
    """
    total = counted(len(file.problems), f"{file.logic} formula")
    say(f"{file.source}: {total} in {file.reading}{more}")
    for note in (*notes, *map(clipped, minor[:_MOST_NOTES])):
        say(f"note: {note}")
    if len(minor) > _MOST_NOTES:
        say(f"note: and {len(minor) - _MOST_NOTES:,} more notes")


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[str]], numeric: bool = False
) -> None:
    """Print a table, aligned to the right if it is `numeric`. Only a terminal gets colours."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    if not sys.stdout.isatty():
        widths = [min(_WIDEST_PADDING, max(map(len, col))) for col in zip(*cells, strict=True)]
        pad = str.rjust if numeric else str.ljust
        for row in cells:
            print("  ".join(map(pad, row, widths)).rstrip())
        return

    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for title in header:
        table.add_column(title, overflow="fold", justify="right" if numeric else "left")
    for row in cells[1:]:
        styles = [_STYLES.get(c, "") * (t == "verdict") for t, c in zip(header, row, strict=True)]
        table.add_row(*map(Text, row, styles))
    Console().print(table)


@contextmanager
def progress_bar(title: str, at_once: bool = True) -> Iterator[ProgressCallback]:
    """Yield `update(done, total, note="")`, which feeds a terminal's bar, or else `heartbeat`.

    Unless `at_once`, the bar and the thread that draws it wait for the first update.
    """
    if not sys.stderr.isatty():
        with activity(title) as current:
            yield current.update
        return

    from rich.console import Console
    from rich.progress import Progress, TextColumn

    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[note]}", markup=False))
    console = Console(stderr=True)
    # Rich sends captured stdout to its own console, which is right only if both are the terminal.
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty())
    task = bar.add_task(title, total=None, note="")

    def update(done: float, total: float | None, note: str = "") -> None:
        bar.update(task, completed=done, total=total, note=note)
        bar.start()

    try:
        if at_once:
            bar.start()
        yield update
    finally:
        bar.stop()
