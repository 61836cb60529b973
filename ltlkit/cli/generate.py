"""`ltlkit generate`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from data_gen.settings import DataSettings
from data_gen.tasks import TASKS, find_task
from ltlkit.cli.flags import Overwrite, settings_flags
from ltlkit.cli.terminal import counted, exit_code, progress_bar, say

_AUDITORS = {"spot": "Spot", "pysat": "PySAT", "builtin": "the uncompiled built-in solver"}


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
    chosen = find_task(task)
    settings = DataSettings(**{**chosen.defaults, **flags})
    # Nothing here multiplies matrices, and numpy's idle threads would spin beside the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from data_gen.pipeline import generation
    from solvers.support.processes import available_cores

    workers = workers or available_cores()
    with progress_bar("generating", at_once=False) as update:  # workers fork before any thread
        made = generation.generate(chosen, settings, out, workers, overwrite, update)
    manifest = made.manifest
    for error in made.errors:
        say(f"error: {error}")
    if made.was_there:
        say(f"{out} holds this very dataset already, and is left as it is")
    elif audit := manifest.get("audit"):
        say(_describe(audit))
    counts = ", ".join(f"{count:,} {split}" for split, count in manifest["counts"].items())
    marked = "".join(
        f"; {manifest[key]:,} marked {key.replace('_', ' ')}"
        for key in ("unsatisfiable", "timed_out")
        if manifest[key]
    )
    print(f"{out}: {counts} samples of {chosen.name}{marked}")
    raise typer.Exit(exit_code(bool(made.errors), False, manifest["timed_out"] > 0))


def _describe(audit: Mapping[str, Any]) -> str:
    tool = _AUDITORS[audit["by"]]
    late = f"; {counted(audit['timed_out'], 'check')} timed out" if audit["timed_out"] else ""
    labels, rejections = (
        counted(audit["labels"], "label"),
        counted(audit["rejections"], "rejection"),
    )
    return f"audit: {tool} confirmed {labels} and {rejections}{late}"
