"""This module draws training samples straight from the generator, and holds test formulas out."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from string import ascii_lowercase

import numpy as np

from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import encode_formulas
from data_gen.datasets import origins
from data_gen.datasets.folder import (
    MANIFEST,
    Sample,
    Samples,
    TrainingData,
    folder_task,
    manifest_beside,
    read_answered,
    read_manifest,
    split_file,
)
from data_gen.datasets.leaks import hash_problems
from data_gen.datasets.pair_files import Entry, read_problems
from data_gen.pipeline.mix import MixPart, parse_mix
from data_gen.pipeline.postprocess import Postprocessor
from data_gen.pipeline.sources import random_source
from data_gen.settings import DataSettings
from data_gen.splits import SPLIT_RULE, SPLIT_RULES, SPLITS
from data_gen.symbols import MAX_SYMBOLS
from data_gen.task import Task
from data_gen.tasks import TASKS
from data_gen.tokenizers import POLISH
from solvers.specs.deepltl import TIMED_OUT
from solvers.specs.read import read_formulas
from solvers.support.errors import InputError
from solvers.support.files import describe, read_lines
from solvers.support.options import SettingError, build

_AUDIT = "20"  # the labels to audit in each draw, for each part of a mix
_PREVIEW_SAMPLES = 5000


class HoldOut:
    """A hold-out keeps every problem that has the shape of one in a test file out of training.

    It goes by the current split rule whatever the dataset's, since that holds out the most.
    """

    def __init__(self, path: Path, task: Task) -> None:
        self._task = TASKS["ltl"] if task.tokenizer is POLISH else task
        if task.tokenizer is POLISH:
            file = read_formulas(read_lines(path), describe(path))
            formulas = [problem.parsed() for problem in file.problems]
            self._shapes = fingerprints(encode_formulas(formulas)).shapes
        else:
            own, entries = read_problems(path, task)
            hashes = hash_problems(own, [_or_raise(x).problem for x in entries])
            if not hashes.name_counts.any():
                advice = "give a folder from `generate pairs --all-test`, which has its own pattern"
                raise InputError(f"has no name by the training data's pattern; {advice}", path)
            self._shapes = hashes.shapes

    def others(self, samples: Sequence[Sample]) -> Samples:
        """Return the samples that do not have the shape of a held-out problem."""
        samples = Samples.of(samples, self._task.tokenizer)
        shapes = hash_problems(self._task, samples.problems).shapes
        return samples.where((~np.isin(shapes, self._shapes)).tolist())


def _or_raise(item: Entry | InputError) -> Entry:
    if isinstance(item, InputError):
        raise item
    return item


@dataclass(frozen=True)
class Distribution:
    """A distribution says how to draw training samples, and may be sent to another process.

    Only problems that hash to the training split are kept. So none has the shape of a validation or
    test formula of any dataset with the same split rule.
    """

    task: str
    parts: Sequence[MixPart]
    hold_outs: Sequence[HoldOut] = ()
    folder: Path | None = None  # to blame in an error
    rule: int = SPLIT_RULE

    @classmethod
    def of(cls, folder: Path, mix: str | None, hold_out: HoldOut | None) -> "Distribution":
        """Draw as the dataset in `folder` was drawn, or else as `mix` says."""
        task = folder_task(folder)
        manifest, path = read_manifest(folder), folder / MANIFEST
        stored, rule = manifest["settings"], manifest.get("split_rule")
        if rule not in SPLIT_RULES or not stored:
            cause = "was not made by this version of `ltlkit generate`, so --fresh could draw"
            raise InputError(f"{cause} its test formulas; generate it again", folder)
        hold_outs = [hold_out] if hold_out else []
        if mix is not None and not task.tokenizer.takes_any_name:
            if task.logic and stored["source"] and stored["all_test"]:
                # These are test formulas whatever their hash says.
                hold_outs.append(HoldOut(split_file(folder, "test"), task))
            return cls(task.name, checked_mix(mix, task), hold_outs, folder, rule)
        if stored["templates"]:  # The user's own file may have moved.
            stored = stored | {"templates": folder / origins.TEMPLATES}
        try:
            settings = build(DataSettings, stored, path, {})
            task.require_supported(settings)
        except InputError as error:
            raise error.at(path) from None
        if settings.source:
            raise InputError("holds a file's own content, so --fresh has nothing to draw", folder)
        parts = [MixPart(1, replace(settings, all_test=False))]
        return cls(task.name, parts, hold_outs, folder, rule)

    @property
    def symbols(self) -> int:
        return max(symbols_of(TASKS[self.task], part.settings) for part in self.parts)

    def draw(self, count: int, seed: str, shard: tuple[int, int] = (0, 1)) -> list[Sample]:
        """Draw up to about `count` samples, which depend on nothing but the arguments.

        Draws for different shards, each given as (index, how many), share no short problem.
        """
        rng, (index, shards) = Random(seed), shard
        part = f"{index}/{shards}" if shards > 1 else None
        samples: list[Sample] = []
        for share, settings in self.parts:
            own = replace(
                settings, count=shards, shard=part, audit=_AUDIT, seed=rng.getrandbits(63)
            )
            wanted = math.ceil(share * count)
            samples += draw_split(TASKS[self.task], own, "train", wanted, self.rule)
        samples = [sample for sample in samples if sample.answer != TIMED_OUT]
        for hold_out in self.hold_outs:
            samples = list(hold_out.others(samples))
        if not samples:
            raise InputError("has settings that give no training sample", self.folder or self.task)
        return samples


class FreshSamples:
    """Fresh samples for `train` are drawn as the dataset in `folder` was, or as `mix` says."""

    def __init__(
        self, folder: Path, mix: str | None = None, hold_out: HoldOut | None = None
    ) -> None:
        found = Distribution.of(folder, mix, hold_out)
        # Our models learn from answers, so unsatisfiable formulas would be drawn in vain.
        parts = [MixPart(share, replace(settings, unsat=0)) for share, settings in found.parts]
        self.task, self._folder = TASKS[found.task], folder
        self._distribution = replace(found, parts=parts)

    def preview(self) -> TrainingData:
        """Return the folder's validation samples, and enough training samples to size a model."""
        val = read_answered(split_file(self._folder, "val"), self.task)
        train = Samples.of(self.draw(_PREVIEW_SAMPLES, "preview"), self.task.tokenizer)
        parts = self._distribution.parts
        symbols = max(each.skip_symbols + each.symbol_counts[-1] for _, each in parts)
        return TrainingData(self.task, train, val, symbols, self._distribution.rule)

    def draw(self, count: int, seed: str) -> list[Sample]:
        """Draw up to about `count` samples, which depend on nothing but the arguments."""
        return [sample for sample in self._distribution.draw(count, seed) if sample.has_answer]


def checked_mix(mix: str, task: Task) -> list[MixPart]:
    """Read a mix, and refuse one that the task cannot draw."""
    parts = parse_mix(mix, task.defaults)
    try:
        for part in parts:
            task.require_supported(part.settings)
    except InputError as error:
        raise SettingError("mix", f"does not fit {task.name}: {error}") from None
    return parts


def stored_settings(file: Path) -> DataSettings | None:
    """Give the settings of a data file's dataset, unless it has none that this version can read."""
    stored = manifest_beside(file)["settings"]
    with suppress(InputError):
        return build(DataSettings, stored, None, {}) if stored else None
    return None


def symbols_of(task: Task, settings: DataSettings | None) -> int:
    """Count the symbols that a dataset may use in any of its splits, or else guess the letters."""
    if "aps" not in task.accepted_settings:
        return len(task.tokenizer.symbols)
    if settings and settings.family:
        return MAX_SYMBOLS
    if settings is None or settings.source:
        return len(ascii_lowercase)
    return settings.skip_symbols + settings.symbol_counts[-1]


def draw_split(
    task: Task, settings: DataSettings, split: str, count: int, rule: int = SPLIT_RULE
) -> list[Sample]:
    """Draw up to `count` samples of one split. The tools that audit them stay until `end_tools`."""
    samples: list[Sample] = []
    source = random_source(task, settings, [count * (name == split) for name in SPLITS], rule)
    postprocess = Postprocessor(task, settings, source)
    for batch in source.batches(map):
        lines = postprocess(batch, map).texts.values.tobytes().decode().split("\n")
        samples += map(Sample, lines[:-1:2], lines[1::2])
    return samples
