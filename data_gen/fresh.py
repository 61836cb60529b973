"""New training samples of a dataset's kind, straight from the generator."""

from dataclasses import replace
from pathlib import Path
from random import Random

from data_gen.dataset import MANIFEST, Dataset, Sample, folder_task, read_answered, read_manifest
from data_gen.options import build
from data_gen.review import Review
from data_gen.settings import DataSettings
from data_gen.sources import Draw
from data_gen.splits import SPLIT_RULE, SPLITS, TRAIN
from solvers.errors import InputError

_AUDIT = "20"  # for each call
_PREVIEW_SAMPLES = 5000


class FreshSamples:
    """Draws as the dataset in `folder` was drawn, but only what hashes to the training split.

    So it never gives a validation or test formula of any dataset, nor a renaming of one.
    """

    def __init__(self, folder: Path) -> None:
        self.task = folder_task(folder)
        manifest, path = read_manifest(folder), folder / MANIFEST
        if manifest.get("split_rule") != SPLIT_RULE or not isinstance(
            manifest.get("settings"), dict
        ):
            cause = "was not made by this version of `ltlkit generate`, so --fresh could draw"
            raise InputError(f"{cause} its test formulas; generate it again", folder)
        try:
            settings = build(DataSettings, manifest["settings"], path, {})
            self.task.require_supported(settings)
        except InputError as error:
            raise error.at(path) from None
        if settings.source:
            raise InputError("holds a file's own formulas, so --fresh has nothing to draw", folder)
        self.settings = replace(settings, count=1, shard=None, audit=_AUDIT)
        self._folder = folder

    def preview(self) -> Dataset:
        """The folder's validation samples, and enough training samples to size a model by."""
        val = read_answered(self._folder / "val.txt", self.task)
        train = self.draw(_PREVIEW_SAMPLES, "preview")
        return Dataset(self.task, train, val, self.settings.name_counts[-1])

    def draw(self, count: int, seed: str) -> list[Sample]:
        """Up to `count` distinct samples, which depend on nothing but the arguments."""
        settings = replace(self.settings, seed=Random(seed).getrandbits(63))
        source = Draw(
            self.task, settings, [count * (split == TRAIN) for split in range(len(SPLITS))]
        )
        samples: list[Sample] = []
        with Review(self.task, settings, count) as review:
            for batch in source.batches(map):
                reviewed = review(batch, map)
                samples += map(reviewed.sample, range(len(reviewed.keys)))
        if not (samples := [sample for sample in samples if sample.has_answer]):
            raise InputError("has settings that give no training sample", self._folder)
        return samples
