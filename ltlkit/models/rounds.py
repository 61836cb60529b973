"""The samples with which a pool is filled.

The looped and the drafting model each keep a *pool* of formulas in training, on which they work
for several steps. Under `torchrun`, each process has its own part of the pool and of the samples.
"""

from collections.abc import Sequence

import numpy as np

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from ltlkit.config.settings import TrainSettings
from ltlkit.runtime.distributed import ProcessGroup
from solvers.compiled.rows import Array

_FRESH_SAMPLES = 1 << 12  # drawn at a time


class Rounds:
    """This process's endless series of samples. A *round* is all of `samples`, or a fresh draw.

    The series depends only on the seed, so a resumed run needs nothing but the `position`.
    """

    def __init__(
        self, samples: Sequence[Sample], fresh: FreshSamples | None, settings: TrainSettings
    ) -> None:
        group = ProcessGroup.current()
        self.places = len(range(settings.batch_size)[group.share])  # of this process's pool
        self.seed = (settings.seed + (group.rank << 32)) % (1 << 63)
        self.position = [0, 0]  # the round, and how much of it is taken
        self._samples, self._fresh = samples[group.share] or samples, fresh
        self._round: tuple[int, Array, Array] | None = None

    def take(self, count: int, easiest: float = 1) -> list[Sample]:
        """Take the next `count` samples, or fewer at the end of a round.

        Those that are not among the share `easiest` of the shortest are passed over.
        """
        number, start = self.position
        if self._round is None or self._round[0] != number:
            if self._fresh:
                self._samples = self._fresh.draw(_FRESH_SAMPLES, f"{self.seed}/{number}")
            order = np.random.default_rng([self.seed, 1, number]).permutation(len(self._samples))
            self._round = number, order, np.sort([len(each.problem) for each in self._samples])
        _, order, lengths = self._round
        end, longest = start + max(0, count), lengths[int(easiest * (len(lengths) - 1))]
        self.position = [number, end] if end < len(order) else [number + 1, 0]
        taken = (self._samples[row] for row in order[start:end].tolist())
        return [sample for sample in taken if len(sample.problem) <= longest]
