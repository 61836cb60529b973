"""`ltlkit generate`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from data_gen.settings import DataSettings
from data_gen.tasks import TASKS, find_task
from ltlkit.cli.flags import Overwrite, settings_flags
from ltlkit.cli.terminal import exit_code, progress_bar, say


@settings_flags(DataSettings)
def generate(
    task: Annotated[str, typer.Argument(help=f"One of {', '.join(TASKS)}.")],
    out: Annotated[Path, typer.Option(help="The dataset folder to write.")],
    workers: Annotated[
        int | None, typer.Option(min=1, help="Processes. Default: one per core, up to 16.")
    ] = None,
    overwrite: Overwrite = False,
    **flags: Any,
) -> None:
    """Make a dataset of problems and their answers."""
    from data_gen import generation

    workers = workers or min(os.cpu_count() or 1, generation.JOBS_PER_ROUND)
    chosen, settings = find_task(task), DataSettings(**flags)
    with progress_bar("generating") as update:
        manifest, errors = generation.generate(chosen, settings, out, workers, overwrite, update)
    for error in errors:
        say(f"error: {error}")
    counts = ", ".join(f"{count:,} {split}" for split, count in manifest["counts"].items())
    marked = "".join(
        f"; {manifest[key]:,} marked {key.replace('_', ' ')}"
        for key in ("unsatisfiable", "timed_out")
        if manifest[key]
    )
    print(f"{out}: {counts} samples of {chosen.name}{marked}")
    raise typer.Exit(exit_code(bool(errors), False, manifest["timed_out"] > 0))
