"""The `ltlkit evaluate` command, which scores models and predictions on a test set."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ltlkit.cli.flags import ExtractFlag, JsonFlag, JudgeFlag, Overwrite, settings_flags
from ltlkit.cli.score_tables import print_score_tables
from ltlkit.cli.terminal import exit_code, progress_bar, say
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.records.spellings import Rules
from ltlkit.verification.own_judge import load_judge
from solvers.support.errors import InputError


@settings_flags(EvaluationSettings)
def evaluate(
    data: Annotated[
        Path,
        typer.Argument(metavar="DATA", help="A dataset folder, a data file, or the word 'grid'."),
    ],
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="RUN|NAME", help="A run or shipped model; may repeat."),
    ] = None,
    predictions: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="An outside system's answers; may repeat."),
    ] = None,
    extract: ExtractFlag = False,
    judge: JudgeFlag = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for report.html, and JSON and CSV files.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """Score models and predictions on test data, and write a report."""
    settings = EvaluationSettings(**flags)
    from ltlkit.reports import folder

    if out:
        folder.require_free(out, overwrite)
    from ltlkit.evaluation.evaluate import compare, report_json
    from ltlkit.evaluation.predictions import read_predictions

    rules = Rules(settings.strict is not False, extract)
    files = _named_files(predictions or [])
    outside = {name: read_predictions(path, rules, data) for name, path in files.items()}
    own = load_judge(judge)
    with progress_bar("evaluating") as update:
        content = compare(data, model or [], settings, update, outside, extract, judge=own)
    for problem in content.missing:
        say(problem)
    report = report_json(content)
    try:
        if as_json:
            print(json.dumps(report))
        else:
            print_score_tables(content, details=True)
    finally:  # A closed pipe must not cost the report.
        if out:
            folder.write_report(out, content, report, overwrite)
            say(f"wrote {out / folder.PAGE}")
    raise typer.Exit(exit_code(content.has_bad_records, False, content.has_unknown))


def _named_files(arguments: list[str]) -> dict[str, Path]:
    """Read each `NAME=FILE`. A file alone is named after itself."""
    files: dict[str, Path] = {}
    for argument in arguments:
        name, _, file = argument.partition("=")
        if "=" not in argument or Path(argument).is_file():
            name, file = Path(argument).stem, argument
        if not name or not file:
            raise InputError(f"--predictions takes NAME=FILE, not {argument!r}")
        if name in files:
            raise InputError(f"--predictions gives the name {name!r} twice")
        files[name] = Path(file).expanduser()  # A shell leaves the `~` after `=` alone.
    return files
