"""`ltlkit solve` turns its flags into a session (`solving/session.py`) and prints the records."""

from collections import Counter
from contextlib import closing, nullcontext
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ltlkit.cli import flags
from ltlkit.cli.results import print_records
from ltlkit.cli.terminal import announce, counted, exit_code, progress_bar, say
from ltlkit.config import shipped
from ltlkit.records.record import Record, Status
from ltlkit.runs.run_files import read_config
from ltlkit.solving.journal import Journal, journal_path
from ltlkit.solving.options import Engine, SolveOptions
from ltlkit.solving.session import Session
from solvers.support.errors import InputError
from solvers.support.files import require_writable, write_file

_FOR_ANY_TASK = {"model", "engine", "beam", "checker", "device"}


class Expectation(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"


@flags.settings_flags(SolveOptions)
def solve(
    file: flags.FormulaFileArgument = None,
    formula: flags.Formulas = None,
    expect: Annotated[
        Expectation | None, flags.choice_option(help="Exit with 1 if a verdict is the opposite.")
    ] = None,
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
    symbols: Annotated[
        str | None, typer.Option(help="For pairs: the names' pattern. Default: that of training.")
    ] = None,
    **given: Any,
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
    options = SolveOptions(**given)
    model = options.model if options.engine != Engine.CLASSICAL else None
    run = shipped.locate(model) if model else None
    if run and not (task := read_config(run).task).logic and not task.continues:
        from ltlkit.cli.solve_texts import solve_texts

        for_formulas = {key: given[key] for key in given.keys() - _FOR_ANY_TASK}
        if SolveOptions(**for_formulas) != SolveOptions() or expect or drafts_out:
            takes = "--beam, --judge, --symbols, --device, --out, --overwrite and --json"
            raise InputError(f"is a model for {task.name}, and takes only {takes}", model)
        problems, beam, device = file or formula or [], options.beam, options.device
        raise typer.Exit(
            solve_texts(problems, run, beam, device, judge, symbols, out, overwrite, as_json)
        )
    if judge or symbols:
        raise InputError("--judge and --symbols need a --model whose task has no formulas")
    if options.valid and expect:
        raise InputError("--valid exits with 1 on a counterexample, and cannot go with --expect")
    if out:
        require_writable(out, overwrite or journal_path(out).exists())
    if drafts_out:
        if drafts_out.suffix.lower() not in (".html", ".htm", ".svg"):
            raise InputError("--drafts-out needs a name that ends in .html or .svg", drafts_out)
        if out and out.resolve() == drafts_out.resolve():
            raise InputError("--out and --drafts-out cannot be the same file", out)
        require_writable(drafts_out, overwrite)
    session = Session(source, options, keeps_drafts=drafts_out is not None)
    by = f"; shipped model {session.shipped_model}" if session.shipped_model else ""
    announce(session.file, session.notes, by)

    records: list[Record] = []
    is_single = len(session.pending) == options.solutions == 1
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
    if options.solutions > 1:
        say(counted(sum(record.verified for record in records), "verified answer"))
    if len(originals) > 1:
        _say_engines(records, model is not None)
    verdicts = Counter(record.verdict for record in originals)
    say(", ".join(f"{count:,} {verdict}" for verdict, count in sorted(verdicts.items())))
    if opaque := sum(bool(record.opaque) and record.status == Status.SAT for record in originals):
        say(f"note: {opaque:,} of the answers may give opaque expressions impossible values")
    statuses = {record.status for record in originals}
    unwanted = Status.UNSAT if expect == Expectation.SAT else Status.SAT
    is_wrong = (options.valid or expect is not None) and unwanted in statuses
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
