"""Making a dataset: take batches from a source, review them, and stream them to the folder."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

import yaml

from data_gen.datasets.folder import FORMAT_VERSION, dataset_files, read_manifest
from data_gen.pipeline.audit import Disagreement
from data_gen.pipeline.postprocess import Postprocessor
from data_gen.pipeline.sources import Source, drawn, given
from data_gen.pipeline.writer import DatasetWriter
from data_gen.settings import DataSettings
from data_gen.splits import SPLIT_RULE, split_counts
from data_gen.task import Task
from solvers.support.errors import InputError
from solvers.support.files import named_errors
from solvers.support.options import as_plain
from solvers.support.processes import job_runner

# Raise this whenever a seed gives other samples than before, so that no run mixes the two.
GENERATOR_VERSION = 1
CHECKPOINT_SECONDS = 2.0

_log = logging.getLogger("ltlkit")

Progress = Callable[[int, int], None]  # samples done, samples in all


@dataclass(frozen=True)
class Generated:
    manifest: dict[str, Any]
    errors: list[InputError]  # the bad lines of any source file
    was_there: bool = False  # an earlier run had made this very dataset


def generate(
    task: Task,
    settings: DataSettings,
    out: Path,
    workers: int = 1,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> Generated:
    """Write a dataset to `out`, going on from where the same call was interrupted."""
    task.require_supported(settings)
    recipe = {
        "format_version": FORMAT_VERSION,
        "task": task.name,
        "seed": settings.seed,
        "settings": as_plain(settings),
        "generator_version": GENERATOR_VERSION,
        "split_rule": SPLIT_RULE,
    }
    source: Source
    errors: list[InputError] = []
    if settings.source:
        source = given(task, settings, settings.source)
        errors = source.errors
        digest = blake2b("\n".join(source.problems).encode(), digest_size=16)
        recipe["source_digest"] = digest.hexdigest()
    else:
        source = drawn(task, settings, split_counts(settings.own_count))

    with named_errors(out), DatasetWriter(out, source.total) as writer:
        checkpoint = writer.checkpoint()
        if checkpoint and checkpoint.get("recipe") != recipe:
            if not overwrite:
                cause = "holds an unfinished dataset with other settings; run that command again"
                raise InputError(f"{cause}, or pass --overwrite to replace it", out)
            checkpoint = None
        if not checkpoint and not overwrite and any(path.exists() for path in dataset_files(out)):
            manifest = _finished(out, recipe)
            writer.discard()
            return Generated(manifest, errors, was_there=True)
        writer.open(checkpoint)
        try:
            with Postprocessor(task, settings, source.total) as postprocess:
                if checkpoint:
                    source.restore(checkpoint["source"], writer.keys())
                    postprocess.tally.update(checkpoint["tally"])
                _fill(writer, source, postprocess, recipe, workers, progress)
        except Disagreement:
            writer.discard()
            raise
        if not postprocess.done and not settings.source:
            writer.discard()
            raise InputError(f"no problem of size {settings.size} fits these settings")
        if postprocess.done < source.total and not settings.source:
            message = "these settings ran out of distinct problems at %d of %d"
            _log.warning(message, postprocess.done, source.total)
        manifest = recipe | postprocess.summary() | {"bytes": writer.sizes()}
        writer.publish(yaml.safe_dump(manifest, sort_keys=False), settings.seed)
    return Generated(manifest, errors)


def _fill(
    writer: DatasetWriter,
    source: Source,
    postprocess: Postprocessor,
    recipe: dict[str, Any],
    workers: int,
    progress: Progress,
) -> None:
    def save() -> float:
        writer.save({"recipe": recipe, "source": source.state(), "tally": postprocess.tally})
        return time.monotonic()

    saved = save()
    with job_runner(workers) as run:
        progress(postprocess.done, source.total)
        for batch in source.batches(run):
            writer.append(postprocess(batch, run))
            if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                saved = save()
            progress(postprocess.done, source.total)


def _finished(out: Path, recipe: dict[str, Any]) -> dict[str, Any]:
    """The manifest of the dataset in `out`, which must be the one that `recipe` makes."""
    refusal = InputError("already holds a dataset; pass --overwrite to replace it", out)
    try:
        manifest = read_manifest(out)
        sizes = {path.stem: path.stat().st_size for path in dataset_files(out)[:-1]}
        # It may be older than some of the settings.
        manifest["settings"] = as_plain(DataSettings()) | manifest.get("settings", {})
    except (InputError, OSError, TypeError):
        raise refusal from None
    if any(manifest.get(key) != value for key, value in (recipe | {"bytes": sizes}).items()):
        raise refusal
    return manifest
