"""New samples, straight from the generator."""

import math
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
from data_gen.pipeline.mix import Part, parse_mix
from data_gen.pipeline.postprocess import Postprocessor
from data_gen.pipeline.sources import drawn
from data_gen.settings import DataSettings
from data_gen.splits import SPLIT_RULE, SPLITS
from data_gen.task import Task
from solvers.support.errors import InputError
from solvers.support.options import SettingError, build

_AUDIT = "20"  # for each call and part
_PREVIEW_SAMPLES = 5000


class FreshSamples:
    """Draws as the dataset in `folder` was drawn, or else the parts of `mix`, but only what hashes
    to the training split.

    So it never gives a validation or test formula of any dataset, nor a renaming of one.
    """

    def __init__(
        self, folder: Path, mix: str | None = None, hold_out: HoldOut | None = None
    ) -> None:
        self.task = folder_task(folder)
        self._folder, self._hold_out = folder, hold_out
        manifest, path = read_manifest(folder), folder / MANIFEST
        if manifest.get("split_rule") != SPLIT_RULE or not isinstance(
            manifest.get("settings"), dict
        ):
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
            settings = build(DataSettings, manifest["settings"], path, {})
            self.task.require_supported(settings)
        except InputError as error:
            raise error.at(path) from None
        if settings.source:
            raise InputError("holds a file's own content, so --fresh has nothing to draw", folder)
        self._parts = [Part(1, settings)]

    def preview(self) -> TrainingData:
        """The folder's validation samples, and enough training samples to size a model by."""
        val = read_answered(self._folder / "val.txt", self.task)
        train = self.draw(_PREVIEW_SAMPLES, "preview")
        symbols = max(each.skip_symbols + each.name_counts[-1] for _, each in self._parts)
        return TrainingData(self.task, train, val, symbols)

    def draw(self, count: int, seed: str) -> list[Sample]:
        """About `count` samples at most, which depend on nothing but the arguments."""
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
    """Samples of one split, without a dataset on disk."""
    samples: list[Sample] = []
    with Postprocessor(task, settings, count) as postprocess:
        for batch in drawn(task, settings, [count * (s == split) for s in SPLITS]).batches(map):
            postprocessed = postprocess(batch, map)
            samples += map(postprocessed.sample, range(len(postprocessed.keys)))
    return samples
