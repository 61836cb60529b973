"""`ltlkit solve` turns its flags into a session (`solving/session.py`) and prints the records."""

from collections import Counter
from contextlib import closing, nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ltlkit.cli import flags
from ltlkit.cli.results import print_records
from ltlkit.cli.terminal import announce, counted, exit_code, progress_bar, say
from ltlkit.config import shipped
from ltlkit.config.metadata import (
    DEFAULT_ITERATIONS,
    MAX_BEAM,
    MAX_SOLUTIONS,
    QUICK_ITERATIONS,
    Decoding,
)
from ltlkit.records.record import Record, Status
from ltlkit.runs.run_files import read_config
from ltlkit.solving.journal import Journal, journal_path
from ltlkit.solving.session import Session
from ltlkit.solving.solver import Engine, SolveOptions
from solvers.portfolio import DEFAULT_TIMEOUT, Checker
from solvers.support.errors import InputError
from solvers.support.files import require_writable, write_file

_MODEL_HELP = f"A run folder, or one of {', '.join(shipped.NAMES)}. Default: ltl or prop."
_ENGINE_HELP = "model: only the model's first answer. classical: no model. auto: any right answer."
_LOOPS_HELP = (
    "The most drafts of a drafting model, or iterations of a looped one, for each formula. "
    f"Default: the run's --drafts, or at least {DEFAULT_ITERATIONS} iterations; "
    f"in auto, {QUICK_ITERATIONS}."
)
_BEAM_HELP = "Candidate answers. Default: 1 for a drafting or looped model, and otherwise 3."
_TIMEOUT_HELP = (
    f"The limit for each formula, in seconds. Default: {DEFAULT_TIMEOUT:g} for solvers and "
    "checkers, and none for a model that goes first."
)


class Expectation(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"


def solve(
    file: flags.FormulaFileArgument = None,
    formula: flags.Formulas = None,
    together: Annotated[
        bool, typer.Option("--all", help="Solve the conjunction; show what clashes or is vacuous.")
    ] = False,
    valid: Annotated[
        bool, typer.Option("--valid", help="Prove each formula, or give a counterexample.")
    ] = False,
    solutions: Annotated[
        int, typer.Option(min=1, max=MAX_SOLUTIONS, help="Find up to this many different answers.")
    ] = 1,
    logic: flags.LogicFlag = None,
    syntax: flags.SyntaxFlag = None,
    column: flags.Column = None,
    model: Annotated[str | None, typer.Option(metavar="RUN|NAME", help=_MODEL_HELP)] = None,
    engine: Annotated[Engine, flags.choice_option(help=_ENGINE_HELP)] = Engine.AUTO,
    beam: Annotated[int | None, typer.Option(min=1, max=MAX_BEAM, help=_BEAM_HELP)] = None,
    loops: Annotated[int | None, typer.Option(min=1, help=_LOOPS_HELP)] = None,
    renamings: Annotated[
        int, typer.Option(min=0, help="Also solve this many renamings; implies --engine model.")
    ] = 0,
    complete: Annotated[
        bool, typer.Option("--complete", help="Make a transformer give every proposition a value.")
    ] = False,
    partial: Annotated[
        bool, typer.Option("--partial", help="Have the checker drop an answer's needless literals.")
    ] = False,
    timeout: Annotated[float | None, typer.Option(min=0.001, help=_TIMEOUT_HELP)] = None,
    checker: flags.CheckerFlag = Checker.AUTO,
    expect: Annotated[
        Expectation | None, flags.choice_option(help="Exit with 1 if a verdict is the opposite.")
    ] = None,
    device: flags.DeviceFlag = "auto",
    out: Annotated[Path | None, typer.Option(help="Write the predictions to this file.")] = None,
    drafts_out: Annotated[
        Path | None, typer.Option(help="Draw the model's drafts in this .html or .svg file.")
    ] = None,
    overwrite: flags.Overwrite = False,
    timeline: Annotated[
        bool | None, typer.Option(help="Draw each trace. Default: only for a single formula.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines, not a table.")] = False,
    judge: flags.JudgeFlag = None,
) -> None:
    """Find an answer that satisfies each formula, and check it.

    An answer is a trace for LTL, and an assignment for propositional logic. The verdict is sat only
    if the checker accepted the answer, and unsat if a classical solver proved that there is none.

    A renaming is the same formula with other propositions. With --renamings, 'ltlkit verify' can
    measure alpha-covariance: how far the model's answers stay the same up to that renaming.

    A model of your own task takes a dataset, a file of pairs, or one problem on each line.

    \b
    Example:
      ltlkit solve -f 'request & G(request -> X grant)'
    """
    source = flags.source_of(file, formula)
    run = shipped.locate(model) if model and engine != Engine.CLASSICAL else None
    if run and not (task := read_config(run).task).logic and not task.continues:
        from ltlkit.cli.solve_texts import solve_texts

        for_formulas = (together, valid, solutions > 1, logic, syntax, column, loops, renamings)
        if any((*for_formulas, complete, partial, timeout, expect, drafts_out)):
            takes = "--beam, --judge, --device, --out, --overwrite and --json"
            raise InputError(f"is a model for {task.name}, and takes only {takes}", model)
        problems = file or formula or []
        raise typer.Exit(solve_texts(problems, run, beam, device, judge, out, overwrite, as_json))
    if judge:
        raise InputError("--judge needs a --model whose task has no formulas")
    if valid and expect:
        raise InputError("--valid exits with 1 on a counterexample, and cannot go with --expect")
    if out:
        require_writable(out, overwrite or journal_path(out).exists())
    if drafts_out:
        if drafts_out.suffix.lower() not in (".html", ".htm", ".svg"):
            raise InputError("--drafts-out needs a name that ends in .html or .svg", drafts_out)
        if out and out.resolve() == drafts_out.resolve():
            raise InputError("--out and --drafts-out cannot be the same file", out)
        require_writable(drafts_out, overwrite)
    options = SolveOptions(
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
        timeout=timeout or DEFAULT_TIMEOUT,
        times_model=timeout is not None,
        checker=checker,
        partial=partial,
    )
    session = Session(source, options, keeps_drafts=drafts_out is not None)
    by = f"; shipped model {session.shipped_model}" if session.shipped_model else ""
    announce(session.file, session.notes, by)

    records: list[Record] = []
    is_single = len(session.pending) == solutions == 1
    try:
        with session.journal(out, overwrite) if out else nullcontext() as journal:
            _collect(session, records, as_json, journal)
    except KeyboardInterrupt:
        say(f"interrupted; the results are partial, with {counted(len(records), 'record')}")
        raise
    finally:
        if records and not as_json:
            print_records(records, is_single if timeline is None else timeline)
    if drafts_out:
        _write_drafts(session, records[0], drafts_out)

    originals = [record for record in records if record.is_first]
    if solutions > 1:
        say(counted(sum(record.verified for record in records), "verified answer"))
    if len(originals) > 1:
        _say_engines(records, model is not None and engine != Engine.CLASSICAL)
    verdicts = Counter(record.verdict for record in originals)
    say(", ".join(f"{count:,} {verdict}" for verdict, count in sorted(verdicts.items())))
    if opaque := sum(bool(record.opaque) and record.status == Status.SAT for record in originals):
        say(f"note: {opaque:,} of the answers may give opaque expressions impossible values")
    statuses = {record.status for record in originals}
    unwanted = Status.UNSAT if expect == Expectation.SAT else Status.SAT
    is_wrong = (valid or expect is not None) and unwanted in statuses
    raise typer.Exit(exit_code(Status.ERROR in statuses, is_wrong, Status.UNKNOWN in statuses))


def _write_drafts(session: Session, record: Record, path: Path) -> None:
    from ltlkit.reports import drafts_page

    is_picture = path.suffix.lower() == ".svg"
    most = drafts_page.DRAFTS_IN_PICTURE if is_picture else drafts_page.DRAFTS_ON_PAGE
    if review := session.review(record, most, drafts_page.MOST_ROWS):
        write_file(path, (drafts_page.picture if is_picture else drafts_page.page)(review))
        say(f"wrote the drafts to {path}")
    else:
        say(f"note: the model made no draft, so {path} was not written")


def _say_engines(records: list[Record], names_model: bool) -> None:
    """Count the answers by engine, so that a solver's answers are not taken for the model's."""
    answered = [r for r in records if r.renaming is None and r.status in (Status.SAT, Status.UNSAT)]
    engines = Counter(record.engine for record in answered)
    picked = sum((record.candidate or 1) > 1 for record in answered)
    later = f" ({picked:,} picked by the checker from later candidates)" * bool(picked)
    say(f"answers by engine: model {engines['model']:,}{later}, classical {engines['classical']:,}")
    if names_model and (engines["classical"] or picked):
        say("note: these are not the model's answers alone; for those, add --engine model")


def _collect(
    session: Session, records: list[Record], as_json: bool, journal: Journal | None
) -> None:
    """Append each record to `records` as it is finished, so that an interrupt loses none."""
    if resumed := journal.resumed if journal else []:
        say(f"going on after {counted(len(resumed), 'formula')}")
    done, results = 0, session.records(resumed)
    # The bar waits for a first result, so that a single formula has none.
    with progress_bar("solving", at_once=False) as update, closing(results):
        for record in results:
            records.append(record)
            line = record.to_json() if journal or as_json else ""
            if journal:
                journal.add(line)
            done += record.is_first
            if done < len(session.pending):
                update(done, len(session.pending))
            if record.status == Status.ERROR and record.renaming is None:
                say(f"error: {record.message}")
            if as_json:
                print(line, flush=True)
