"""The `ltlkit experiment` command, which runs experiment files and writes their reports."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ltlkit.cli.score_tables import print_score_tables
from ltlkit.cli.terminal import exit_code, print_table, progress_bar, say


def experiment(
    files: Annotated[list[Path], typer.Argument(metavar="FILE.yaml...", help="Experiment files.")],
    out: Annotated[
        Path, typer.Option(help="For data, runs and reports. Experiments share what is there.")
    ] = Path("out/experiments"),
    scale: Annotated[str, typer.Option(help="One of the file's scales, such as paper.")] = "cpu",
    seeds: Annotated[
        int | None, typer.Option(min=1, help="Only the first so many seeds of each model.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Runs at once; on a CPU, one per core.")] = 1,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the runs and what is left of each.")
    ] = False,
    report_only: Annotated[
        bool, typer.Option("--report-only", help="Report what is finished, and run nothing.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print an object for each file.")] = False,
) -> None:
    """Generate, train, evaluate and compare; finished work is skipped."""
    from ltlkit.experiments import runner
    from ltlkit.experiments.plan import read_plans
    from ltlkit.experiments.store import Store
    from ltlkit.reports import folder

    plans, store = read_plans(files, scale, seeds), Store(out)
    runs = runner.list_jobs(plans, store)
    if dry_run:
        states = [("train" if j.training else "score") if j.scorings else "nothing" for j in runs]
        rows = [[state, j.label, str(j.folder)] for state, j in zip(states, runs, strict=True)]
        print_table(["left", "run", "folder"], rows)
        return
    for plan in plans:
        folder.require_free(store.report(plan.name), overwrite=True)
    problems, is_incomplete = [], False
    if not report_only:
        with progress_bar("experiment", at_once=False) as update:  # workers fork before any thread
            problems = runner.run_jobs(runs, jobs, say, update)
    for plan in plans:
        content = runner.gather(plan, store, say)
        is_incomplete |= content.has_unknown or bool(content.missing)
        if not content.sections:
            say(f"{plan.name} has no score to report")
            continue
        report = runner.report_json(content)
        try:
            if as_json:
                print(json.dumps(report))
            else:
                print_score_tables(content, details=False)
        finally:  # A closed pipe must not cost the report.
            folder.write_report(store.report(plan.name), content, report)
        say(f"wrote {store.report(plan.name) / folder.PAGE}")
    raise typer.Exit(exit_code(bool(problems), False, is_incomplete))
