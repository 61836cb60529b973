"""The command line. Each command parses, calls the library and prints."""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from typing import Annotated

import typer

from ltlkit.cli.convert import convert
from ltlkit.cli.decipher import decipher
from ltlkit.cli.equivalent import equivalent
from ltlkit.cli.evaluate import evaluate
from ltlkit.cli.experiment import experiment
from ltlkit.cli.generate import generate
from ltlkit.cli.inspect import inspect
from ltlkit.cli.navigate import navigate
from ltlkit.cli.solve import solve
from ltlkit.cli.terminal import ExitCode, say
from ltlkit.cli.train import train
from ltlkit.cli.verify import verify
from solvers.support.errors import LtlkitError

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_MAIN = (generate, train, solve, verify, evaluate, experiment)
for command in (*_MAIN, equivalent, convert, inspect, decipher, navigate):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print(f"ltlkit {metadata.version('ltlkit')}")
        raise typer.Exit


@app.callback()
def _ltlkit(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Solve LTL and propositional formulas with neural networks, and check every answer."""


def main() -> None:
    # Loading numpy or torch makes a great many objects that stay. Looking through them for garbage,
    # again and again and once more at the end, would take half of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="warning: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    try:
        app(prog_name="ltlkit")
    except LtlkitError as error:
        say(f"error: {error}")
        sys.exit(ExitCode.BAD_INPUT)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        say(f"error: {place}{error.strerror or error}")
        sys.exit(ExitCode.BAD_INPUT)
