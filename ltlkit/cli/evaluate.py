"""The `ltlkit evaluate` command, which scores models on a test set."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ltlkit.cli.flags import JsonFlag, Overwrite, settings_flags
from ltlkit.cli.score_tables import print_score_tables
from ltlkit.cli.terminal import exit_code, progress_bar, say
from ltlkit.evaluation.settings import EvaluationSettings


@settings_flags(EvaluationSettings)
def evaluate(
    data: Annotated[
        Path,
        typer.Argument(metavar="DATA", help="A dataset folder, a data file, or the word 'grid'."),
    ],
    model: Annotated[
        list[str], typer.Option(metavar="RUN|NAME", help="A run or shipped model; may repeat.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="A folder for report.html, and JSON and CSV files.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """Score models on test data, and write a report."""
    settings = EvaluationSettings(**flags)
    from ltlkit.reports import folder

    if out:
        folder.require_free(out, overwrite)
    from ltlkit.evaluation.evaluate import compare, report_json

    with progress_bar("evaluating") as update:
        content = compare(data, model, settings, update)
    report = report_json(content)
    try:
        if as_json:
            print(json.dumps(report))
        else:
            print_score_tables(content, details=True)
    finally:  # A closed pipe must not cost the report.
        if out:
            folder.write_report(out, content, report)
            say(f"wrote {out / folder.PAGE}")
    raise typer.Exit(exit_code(False, False, content.has_unknown))
