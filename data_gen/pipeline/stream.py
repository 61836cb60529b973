"""This module draws samples straight from the generator, without a dataset on disk."""

import math
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random

from data_gen.datasets.folder import (
    MANIFEST,
    Sample,
    TrainingData,
    folder_task,
    read_answered,
    read_manifest,
)
from data_gen.datasets.hold_out import HoldOut
from data_gen.pipeline.mix import MixPart, parse_mix
from data_gen.pipeline.postprocess import Postprocessor
from data_gen.pipeline.sources import random_source
from data_gen.settings import DataSettings
from data_gen.splits import SPLIT_RULE, SPLITS
from data_gen.task import Task
from solvers.support.errors import InputError
from solvers.support.options import SettingError, build

_AUDIT = "20"  # the labels to audit in each draw, for each part of a mix
_PREVIEW_SAMPLES = 5000


class FreshSamples:
    """Fresh samples are drawn as the dataset in `folder` was, or else as `mix` says.

    Only problems that hash to the training split are kept. So none is a validation or test formula
    of any dataset, nor a renaming of one.
    """

    def __init__(
        self, folder: Path, mix: str | None = None, hold_out: HoldOut | None = None
    ) -> None:
        self.task = folder_task(folder)
        self._folder, self._hold_out = folder, hold_out
        manifest, path = read_manifest(folder), folder / MANIFEST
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
        val = read_answered(self._folder / "val.txt", self.task)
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
