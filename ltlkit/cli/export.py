"""`ltlkit export` writes a dataset's samples in formats that other tools load."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ltlkit.cli.flags import Overwrite, settings_flags
from ltlkit.cli.terminal import counted, progress_bar, say
from ltlkit.data.settings import ExportSettings
from solvers.support.reservation import reserved


@settings_flags(ExportSettings)
def export(
    data: Annotated[
        Path,
        typer.Argument(metavar="DATA", help="A dataset folder, a data file, or the word 'grid'."),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A file that ends in .jsonl, .csv or .parquet.")
    ],
    overwrite: Overwrite = False,
    **flags: Any,
) -> None:
    """Write samples as JSON Lines, CSV or Parquet, for other tools.

    Add an "answer" to each record of a JSON Lines file, and verify and evaluate will score it.

    \b
    Example:
      ltlkit export data/ltl --prompts --renamings 4 --out prompts.jsonl
    """
    settings = ExportSettings(**flags)
    from ltlkit.data.records import export_records
    from ltlkit.data.writers import write_records

    with reserved(out, overwrite), progress_bar("exporting") as update:
        count = write_records(export_records(data, settings, update), out)
    say(f"wrote {counted(count, 'record')} to {out}")
