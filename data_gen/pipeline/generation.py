"""`generate` takes batches from a source, postprocesses them, and streams them to a folder."""

import logging
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict, cast

import yaml

from data_gen.datasets.folder import FORMAT_VERSION, read_manifest
from data_gen.datasets.origins import TEMPLATES
from data_gen.formulas.templates import Templates
from data_gen.pipeline.audit import AuditFailure
from data_gen.pipeline.file_sources import FileSource, FormulaFileSource, TextFileSource, digest_of
from data_gen.pipeline.pairs_source import PairsSource
from data_gen.pipeline.postprocess import Postprocessor, SampleCounts, end_tools
from data_gen.pipeline.relabelling import limits_work
from data_gen.pipeline.sources import Source, random_source
from data_gen.pipeline.writer import DATASET_FILES, DatasetWriter, read_checkpoint
from data_gen.settings import DataSettings
from data_gen.splits import SPLIT_RULE, SPLIT_RULES, SPLITS, split_counts
from data_gen.task import Task
from solvers.support.errors import InputError
from solvers.support.files import named_errors
from solvers.support.options import as_plain
from solvers.support.processes import job_runner
from solvers.support.progress import ProgressCallback, ignore_progress

# Raise this whenever a seed gives other samples than before, so that no run mixes the two.
GENERATOR_VERSION = 1
CHECKPOINT_SECONDS = 2.0
_FILE_SOURCES: dict[str, type[FileSource]] = {"pairs": PairsSource, "text": TextFileSource}


class Provenance(TypedDict):
    """These values determine a dataset's bytes. A checkpoint stores them under `recipe`."""

    format_version: int
    task: str
    seed: int
    settings: dict[str, Any]  # in which no `timeout` stands for the limit on Spot's work
    generator_version: int
    split_rule: int
    source_digest: NotRequired[str]


class Manifest(Provenance, SampleCounts):
    """This is the content of `dataset.yaml`."""

    bytes: dict[str, int]  # the size of each split's file


class GenerationResult(NamedTuple):
    manifest: Manifest
    errors: Sequence[InputError]  # the bad lines of the source file, if there is one
    already_existed: bool = False  # whether an earlier run had already made this very dataset
    notes: Sequence[str] = ()  # on how the source file was read


def generate(
    task: Task,
    settings: DataSettings,
    out: Path,
    workers: int = 1,
    overwrite: bool = False,
    progress: ProgressCallback = ignore_progress,
    given: Collection[str] = (),
    rule: int | None = None,
) -> GenerationResult:
    """Write a dataset to `out`, resuming from where the same call was interrupted.

    `given` names the settings that the user set, even if to their defaults. Unless a split `rule`
    is given, work that is in `out` already keeps its own, and new work gets the current one.
    """
    task.require_supported(settings)
    rule = rule or (SPLIT_RULE if overwrite else _rule_of_work(out))
    source = _open_source(task, settings, rule, given)
    timeout = None if limits_work(task, settings) else settings.time_limit
    provenance: Provenance = {
        "format_version": FORMAT_VERSION,
        "task": task.name,
        "seed": settings.seed,
        "settings": as_plain(settings) | {"timeout": timeout},
        "generator_version": GENERATOR_VERSION,
        "split_rule": rule,
    }
    if source.digest:
        provenance["source_digest"] = source.digest

    with named_errors(out), DatasetWriter(out, source.total) as writer:
        checkpoint = read_checkpoint(out)
        if checkpoint and checkpoint.get("recipe") != provenance:
            if not overwrite:
                raise _other_work(out, checkpoint, provenance)
            checkpoint = None
        if not (checkpoint or overwrite) and any((out / name).exists() for name in DATASET_FILES):
            manifest = _existing_manifest(out, provenance)
            writer.discard()
            return GenerationResult(manifest, source.errors, True, source.notes)
        writer.open(checkpoint)
        writer.callback(end_tools)
        postprocess = Postprocessor(task, settings, source, progress)
        if checkpoint:
            source.restore(checkpoint["source"], writer.keys())
            postprocess.tally.update(checkpoint["tally"])

        def save() -> float:
            writer.save(recipe=provenance, source=source.state(), tally=postprocess.tally)
            return time.monotonic()

        saved = save()
        try:
            with job_runner(workers) as run:
                progress(postprocess.done, source.total)
                for batch in source.batches(run):
                    writer.append(postprocess(batch, run))
                    if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                        saved = save()
                    progress(postprocess.done, source.total)
        except AuditFailure:
            writer.discard()
            raise
        if not postprocess.done and not settings.source:
            writer.discard()
            raise InputError(f"no problem of size {settings.size} fits these settings")
        if postprocess.done < source.total and not settings.source:
            message = "these settings ran out of distinct problems at %d of %d"
            logging.getLogger("ltlkit").warning(message, postprocess.done, source.total)
        manifest = {**provenance, **postprocess.summary(), "bytes": writer.sizes()}
        writer.publish(yaml.safe_dump(manifest, sort_keys=False), settings.seed, source.files)
    return GenerationResult(manifest, source.errors, False, source.notes)


def _open_source(task: Task, settings: DataSettings, rule: int, given: Collection[str]) -> Source:
    warn = logging.getLogger("ltlkit").warning
    if settings.source:
        kind, standard = _FILE_SOURCES.get(task.name, FormulaFileSource), DataSettings()
        source: Source = kind(task.configured(as_plain(settings)), settings, settings.source, rule)
        for key in kind.ignored_settings:
            if key in given or getattr(settings, key) != getattr(standard, key):
                warn("--%s has no effect with --from, which takes all of the file as it is", key)
        return source
    count, templates = settings.shard_size, Templates.of(task, settings)
    counts = [count * (s == "test") for s in SPLITS] if settings.all_test else split_counts(count)
    source = random_source(task, settings, counts, rule, templates)
    if templates:
        for note in templates.notes:
            warn("%s", note)
        source.digest, source.files = digest_of(templates.text), {TEMPLATES: templates.text}
    return source


def _rule_of_work(out: Path) -> int:
    """Return the split rule of the unfinished or finished dataset in `out`, or the current one."""
    with suppress(InputError, OSError, KeyError, TypeError):
        checkpoint = read_checkpoint(out)
        rule: int = (checkpoint["recipe"] if checkpoint else read_manifest(out))["split_rule"]
        if rule in SPLIT_RULES:
            return rule
    return SPLIT_RULE


def _other_work(out: Path, checkpoint: dict[str, Any], provenance: Provenance) -> InputError:
    """Refuse to go on with a checkpoint, and name the settings in which it differs."""
    ours, theirs = provenance["settings"], checkpoint.get("recipe", {}).get("settings", {})
    others = ", ".join(f"{key}: {x}" for key, x in theirs.items() if x != ours.get(key))
    cause = f"holds an unfinished dataset with other settings{f' ({others})' if others else ''}"
    return InputError(f"{cause}; run that command again, or pass --overwrite to replace it", out)


def _existing_manifest(out: Path, provenance: Provenance) -> Manifest:
    """Return the manifest in `out`, provided that its dataset is whole and has this provenance."""
    refusal = InputError("already holds a dataset; pass --overwrite to replace it", out)
    try:
        manifest = read_manifest(out, limits_work=provenance["settings"]["timeout"] is None)
        sizes = {split: (out / f"{split}.txt").stat().st_size for split in SPLITS}
    except (InputError, OSError):
        raise refusal from None
    if any(manifest.get(key) != value for key, value in {**provenance, "bytes": sizes}.items()):
        raise refusal
    return cast(Manifest, manifest)
