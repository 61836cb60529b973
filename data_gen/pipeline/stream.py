"""This module draws training samples straight from the generator, and holds test formulas out."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import compress
from pathlib import Path
from random import Random

import numpy as np

from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import encode, encode_nodes
from data_gen.datasets import folder as dataset_folder
from data_gen.datasets.folder import Sample, TrainingData
from data_gen.pipeline.mix import MixPart, parse_mix
from data_gen.pipeline.postprocess import Postprocessor
from data_gen.pipeline.sources import random_source
from data_gen.settings import DataSettings
from data_gen.splits import SPLIT_RULE, SPLITS
from data_gen.symbols import MAX_SYMBOLS, place
from data_gen.task import Task
from solvers.compiled.rows import Rows
from solvers.specs.read import read_formulas
from solvers.support.errors import InputError
from solvers.support.files import describe, read_lines
from solvers.support.options import SettingError, build

_AUDIT = "20"  # the labels to audit in each draw, for each part of a mix
_PREVIEW_SAMPLES = 5000


class HoldOut:
    """A hold-out keeps the formulas of a test file, and their renamings, out of training."""

    def __init__(self, path: Path) -> None:
        rows = []
        for problem in read_formulas(read_lines(path), describe(path)).problems:
            if isinstance(formula := problem.formula, InputError):
                raise formula
            if len(formula.names) <= MAX_SYMBOLS:  # no sample has more
                rows.append(encode_nodes(formula.renamed(place(formula.names, 0)).nodes))
        self._shapes = fingerprints(Rows.of(rows)).shapes

    def others(self, samples: Sequence[Sample]) -> list[Sample]:
        """Return the samples that are no renaming of a held-out formula."""
        shapes = fingerprints(Rows.of([encode(sample.problem) for sample in samples])).shapes
        return list(compress(samples, ~np.isin(shapes, self._shapes)))


class FreshSamples:
    """Fresh samples are drawn as the dataset in `folder` was, or else as `mix` says.

    Only problems that hash to the training split are kept. So none is a validation or test formula
    of any dataset, nor a renaming of one.
    """

    def __init__(
        self, folder: Path, mix: str | None = None, hold_out: HoldOut | None = None
    ) -> None:
        self.task = dataset_folder.folder_task(folder)
        self._folder, self._hold_out = folder, hold_out
        manifest, path = dataset_folder.read_manifest(folder), folder / dataset_folder.MANIFEST
        stored = manifest.get("settings")
        if manifest.get("split_rule") != SPLIT_RULE or not isinstance(stored, dict):
            cause = "was not made by this version of `ltlkit generate`, so --fresh could draw"
            raise InputError(f"{cause} its test formulas; generate it again", folder)
        if mix is not None:
            self._parts = parse_mix(mix, self.task.defaults)
            try:
                for part in self._parts:
                    self.task.require_supported(part.settings)
            except InputError as error:
                raise SettingError("mix", f"does not fit {self.task.name}: {error}") from None
            return
        try:
            settings = build(DataSettings, stored, path, {})
            self.task.require_supported(settings)
        except InputError as error:
            raise error.at(path) from None
        if settings.source:
            raise InputError("holds a file's own content, so --fresh has nothing to draw", folder)
        self._parts = [MixPart(1, settings)]

    def preview(self) -> TrainingData:
        """Return the folder's validation samples, and enough training samples to size a model."""
        val = dataset_folder.read_answered(
            dataset_folder.split_file(self._folder, "val"), self.task
        )
        train = self.draw(_PREVIEW_SAMPLES, "preview")
        symbols = max(each.skip_symbols + each.symbol_counts[-1] for _, each in self._parts)
        return TrainingData(self.task, train, val, symbols)

    def draw(self, count: int, seed: str) -> list[Sample]:
        """Draw up to about `count` samples, which depend on nothing but the arguments."""
        rng = Random(seed)
        samples: list[Sample] = []
        for share, settings in self._parts:
            own = replace(settings, count=1, shard=None, audit=_AUDIT, seed=rng.getrandbits(63))
            samples += draw_split(self.task, own, "train", math.ceil(share * count))
        samples = [sample for sample in samples if sample.has_answer]
        if not (samples := self._hold_out.others(samples) if self._hold_out else samples):
            raise InputError("has settings that give no training sample", self._folder)
        return samples


def draw_split(task: Task, settings: DataSettings, split: str, count: int) -> list[Sample]:
    """Draw up to `count` samples of one split."""
    samples: list[Sample] = []
    source = random_source(task, settings, [count * (name == split) for name in SPLITS])
    with closing(Postprocessor(task, settings, count)) as postprocess:
        for batch in source.batches(map):
            postprocessed = postprocess(batch, map)
            samples += map(postprocessed.sample, range(len(postprocessed.keys)))
    return samples
