"""`ltlkit solve`."""

from collections import Counter
from contextlib import ExitStack, closing
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ltlkit.cli.flags import (
    CheckerFlag,
    Column,
    FormulaFileArgument,
    Formulas,
    LogicFlag,
    Overwrite,
    SyntaxFlag,
    Timeout,
    source_of,
)
from ltlkit.cli.results import print_records
from ltlkit.cli.terminal import announce, counted, exit_code, progress_bar, say
from ltlkit.config import shipped
from ltlkit.config.metadata import DEFAULT_LOOPS, MAX_BEAM, MAX_SOLUTIONS, QUICK_LOOPS, Decoding
from ltlkit.records.record import Record, Status
from ltlkit.solving.journal import Journal, journal_of, journalled
from ltlkit.solving.session import Options, Session
from ltlkit.solving.solver import Engine
from solvers.portfolio import DEFAULT_TIMEOUT, Checker
from solvers.support.errors import InputError
from solvers.support.files import require_writable


class Expectation(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"


def solve(
    file: FormulaFileArgument = None,
    formula: Formulas = None,
    together: Annotated[
        bool, typer.Option("--all", help="Take the formulas together, and show which ones clash.")
    ] = False,
    valid: Annotated[
        bool, typer.Option("--valid", help="Prove each formula, or give a counterexample.")
    ] = False,
    solutions: Annotated[
        int,
        typer.Option(min=1, max=MAX_SOLUTIONS, help="Up to so many different, verified answers."),
    ] = 1,
    logic: LogicFlag = None,
    syntax: SyntaxFlag = None,
    column: Column = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="RUN|NAME",
            help=f"A trained run, or one of {', '.join(shipped.NAMES)}. Default: the logic's.",
        ),
    ] = None,
    engine: Annotated[
        Engine,
        typer.Option(
            case_sensitive=False,
            help="model: its first answer alone. auto: any solver's checked answer.",
        ),
    ] = Engine.AUTO,
    beam: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_BEAM, help="Candidates. Default: 1, or 3 for a transformer."),
    ] = None,
    loops: Annotated[
        int | None,
        typer.Option(
            min=1,
            help=f"A looped model's budget. Default: {DEFAULT_LOOPS}; in auto, {QUICK_LOOPS}.",
        ),
    ] = None,
    renamings: Annotated[
        int, typer.Option(min=0, help="Also solve this many renamings; implies --engine model.")
    ] = 0,
    complete: Annotated[
        bool, typer.Option("--complete", help="Make a transformer give every proposition a value.")
    ] = False,
    timeout: Timeout = DEFAULT_TIMEOUT,
    checker: CheckerFlag = Checker.AUTO,
    expect: Annotated[
        Expectation | None,
        typer.Option(case_sensitive=False, help="Exit with 1 on the other verdict."),
    ] = None,
    device: Annotated[str, typer.Option(help="Where the model runs.")] = "auto",
    out: Annotated[Path | None, typer.Option(help="Write the predictions to this file.")] = None,
    overwrite: Overwrite = False,
    timeline: Annotated[
        bool | None, typer.Option(help="Draw each trace. Default: if there is one formula.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print predictions, not a table.")
    ] = False,
) -> None:
    """Solve formulas. Every answer reported as sat has been checked."""
    source = source_of(file, formula)
    if valid and expect:
        raise InputError("--valid exits with 1 on a counterexample, and cannot go with --expect")
    if out:
        require_writable(out, overwrite or journal_of(out).exists())
    options = Options(
        logic=logic,
        syntax=syntax,
        column=column,
        together=together,
        valid=valid,
        engine=engine,
        model=model,
        decoding=Decoding(beam, loops, complete),
        renamings=renamings,
        solutions=solutions,
        device=device,
        timeout=timeout,
        checker=checker,
    )
    session = Session(source, options)
    by = f"; shipped model {session.shipped_model}" if session.shipped_model else ""
    announce(session.file, session.notes, by)

    records: list[Record] = []
    is_single = len(session.blanks) == solutions == 1
    try:
        with ExitStack() as stack:
            journal = None
            if out:
                is_grouped = together or renamings > 0 or solutions > 1
                asked = (session.recipe, session.blanks, is_grouped)
                journal = stack.enter_context(journalled(out, *asked, overwrite))
            _collect(session, records, as_json, journal)
    except KeyboardInterrupt:
        say(f"interrupted; the results are partial, with {counted(len(records), 'record')}")
        raise
    finally:
        if records and not as_json:
            print_records(records, is_single if timeline is None else timeline)

    originals = [record for record in records if record.is_first]
    if solutions > 1:
        say(counted(sum(record.verified for record in records), "verified answer"))
    verdicts = Counter(record.verdict for record in originals)
    say(", ".join(f"{count:,} {verdict}" for verdict, count in sorted(verdicts.items())))
    if opaque := sum(bool(record.opaque) and record.status == Status.SAT for record in originals):
        say(f"note: {opaque:,} of the answers may give opaque expressions impossible values")
    statuses = {record.status for record in originals}
    unwanted = Status.UNSAT if expect == Expectation.SAT else Status.SAT
    is_wrong = (valid or expect is not None) and unwanted in statuses
    raise typer.Exit(exit_code(Status.ERROR in statuses, is_wrong, Status.UNKNOWN in statuses))


def _collect(
    session: Session, records: list[Record], as_json: bool, journal: Journal | None
) -> None:
    if earlier := journal.earlier if journal else []:
        say(f"going on after {counted(len(earlier), 'formula')}")
    done, results = 0, session.records(earlier)
    # The bar waits for a first result, so that a single formula has none.
    with progress_bar("solving", at_once=False) as update, closing(results):
        for record in results:
            records.append(record)
            line = record.to_json() if journal or as_json else ""
            if journal:
                journal.add(line)
            done += record.is_first
            if done < len(session.blanks):
                update(done, len(session.blanks))
            if record.status == Status.ERROR and record.renaming is None:
                say(f"error: {record.message}")
            if as_json:
                print(line, flush=True)
