"""This package is the command line. A command parses its flags, calls the library and prints."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from itertools import chain
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ltlkit.cli.convert import convert
from ltlkit.cli.equivalent import equivalent
from ltlkit.cli.evaluate import evaluate
from ltlkit.cli.experiment import experiment
from ltlkit.cli.export import export
from ltlkit.cli.flags import GroupedHelp
from ltlkit.cli.generate import generate
from ltlkit.cli.heartbeat import heartbeat
from ltlkit.cli.inspect import inspect
from ltlkit.cli.solve import solve
from ltlkit.cli.studies import decipher, navigate
from ltlkit.cli.terminal import ExitCode, say
from ltlkit.cli.train import train
from ltlkit.cli.verify import verify
from solvers.support.errors import LtlkitError

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_SECTIONS: dict[str, list[Any]] = {
    "Main commands, in the order of use": [generate, train, solve, verify],
    "More commands": [evaluate, export, experiment, equivalent, convert, inspect],
    "Studies of other papers": [decipher, navigate],
}


class _SectionedHelp(TyperGroup):
    """This group lists its commands under headings, which typer does only by loading rich."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, commands in _SECTIONS.items():
            with formatter.section(heading):
                names = [command.__name__ for command in commands]
                formatter.write_dl([(n, self.commands[n].get_short_help_str(100)) for n in names])


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in chain(*_SECTIONS.values()):
    app.command(cls=GroupedHelp)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print(f"ltlkit {metadata.version('ltlkit')}")
        raise typer.Exit


@app.callback(cls=_SectionedHelp, no_args_is_help=True)
def _ltlkit(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Solve formulas of linear temporal logic (LTL) and propositional logic with neural networks,
    and check every answer.

    Run 'ltlkit COMMAND --help' for a command's flags. The exit code is 0 on success, 1 for a wrong
    answer or an unwanted verdict, 2 for bad input, and 3 if something stayed undecided.
    """


def main() -> None:
    """Run the command line, and turn bad input into a message and exit code 2."""
    # Loading numpy or torch makes a great many objects that stay. Looking through them for garbage,
    # again and again and once more at the end, would take half of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(_skip_last_collection)
    sys.stdout = sys.stdout or io.StringIO()  # A stream that was closed at the start is None.
    sys.stderr = sys.stderr or io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may lack a proposition's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="warning: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up as for Ctrl-C.
    try:
        _run_command()
    except BrokenPipeError:
        _drop_unwritten_output()
        sys.exit(ExitCode.CLOSED_PIPE)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # It would take what is never freed for leaks, and list it all.
        gc.freeze()


def _run_command() -> None:
    try:
        with heartbeat():
            try:
                app(prog_name="ltlkit")
            except SystemExit as stop:
                if isinstance(stop.__context__, BrokenPipeError):  # Typer would exit with 1.
                    raise stop.__context__ from None
                sys.stdout.flush()  # At exit, a failure could no longer be handled.
                raise
    except BrokenPipeError:
        raise
    except (LtlkitError, OSError, MemoryError) as error:
        place = f"{os.fsdecode(name)}: " if (name := getattr(error, "filename", None)) else ""
        cause = "the memory ran out" if isinstance(error, MemoryError) else error
        say(f"error: {place}{getattr(error, 'strerror', None) or cause}")
        _drop_unwritten_output()
        sys.exit(ExitCode.BAD_INPUT)


def _drop_unwritten_output() -> None:
    """Point a stream that cannot be flushed at the null device, or Python would exit with 120."""
    for stream, number in ((sys.__stdout__, 1), (sys.__stderr__, 2)):
        try:
            if stream:
                stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), number)
