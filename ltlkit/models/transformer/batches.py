"""Training samples as tensors of token ids, in batches."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from data_gen.datasets.folder import Sample
from ltlkit.models.transformer.vocabulary import PAD, Vocabulary, padded
from solvers.compiled.rows import Rows

# Batches of like length are cut from pools of this many batches. Sorting a whole epoch would save a
# little more padding, but give batches in which every answer has the same length.
_POOL = 64
_FRESH_SAMPLES = 1 << 15  # drawn at a time: enough to spread evenly over the sizes
# The tokens of a random batch are close to normal in number, so 1 in 4,000 passes this many
# standard deviations. Such a batch costs a few steps' time, and a spare slot costs at every step.
_DEVIATIONS = 3.5
_SLOT_MULTIPLE = 128  # a tile of a matrix product


class TokenBatch(NamedTuple):
    """Padded ids of shape (batch, length), on the CPU."""

    source: Tensor
    target: Tensor

    @property
    def slots(self) -> tuple[int, int]:
        """The number of tokens that the encoder reads, and that the decoder writes."""
        source, target = (np.count_nonzero(ids.numpy() != PAD) for ids in self)
        return int(source), int(target) - len(self.target)


class Capacity(NamedTuple):
    """One shape that nearly every batch fits into. Each pair is for problems and for answers."""

    lengths: tuple[int, int]
    slots: tuple[int, int]

    def holds(self, batch: TokenBatch) -> bool:
        needs = (*(ids.shape[1] for ids in batch), *batch.slots)
        limits = zip(needs, (*self.lengths, *self.slots), strict=True)
        return all(need <= most for need, most in limits)


def pad(rows: Sequence[Sequence[int]]) -> Tensor:
    """Return rows of ids as one tensor, padded at their ends."""
    return torch.from_numpy(padded(Rows.of(rows, np.int64)))


class Batches:
    """An endless series of batches from a fixed set of samples.

    Each batch depends only on the seed and its step, so a resumed run sees what an unbroken one
    would. Its samples are chosen at random, unless `like_lengths` is set to save padding.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        vocabulary: Vocabulary,
        batch_size: int,
        seed: int,
        like_lengths: bool = False,
    ) -> None:
        self._sources, self._targets = vocabulary.encode_samples(samples)
        self._vocabulary, self._batch_size = vocabulary, batch_size
        self._seed, self._like_lengths = seed % (1 << 63), like_lengths
        self.per_epoch = -(-len(samples) // batch_size)
        self._epoch: tuple[int, list[NDArray[np.int64]]] = (-1, [])

    def get(self, step: int, rename_among: int = 0) -> TokenBatch:
        """Return the batch of `step`, with each sample's first `rename_among` symbols permuted."""
        epoch, index = divmod(step, self.per_epoch)
        if epoch != self._epoch[0]:
            self._epoch = (epoch, self._cut_epoch(epoch))
        rows = self._epoch[1][index]
        source, target = padded(self._sources, rows), padded(self._targets, rows)
        if rename_among:
            ordinary = self._vocabulary.ordinary
            renamed = np.tile(np.arange(ordinary + rename_among), (len(rows), 1))
            rng = np.random.default_rng([self._seed, 1, step])
            renamed[:, ordinary:] = rng.permuted(renamed[:, ordinary:], axis=1)
            source, target = (np.take_along_axis(renamed, ids, axis=1) for ids in (source, target))
        return TokenBatch(torch.from_numpy(source), torch.from_numpy(target))

    def capacity(self) -> Capacity:
        sources, targets = self._sources.lengths, self._targets.lengths
        rows = min(self._batch_size, len(sources))

        def slots(lengths: NDArray[np.int64]) -> int:
            most = rows * lengths.mean() + _DEVIATIONS * math.sqrt(rows) * lengths.std()
            return _SLOT_MULTIPLE * math.ceil(float(most) / _SLOT_MULTIPLE)

        longest = int(sources.max()), int(targets.max())
        return Capacity(longest, (slots(sources), slots(targets - 1)))

    def _cut_epoch(self, epoch: int) -> list[NDArray[np.int64]]:
        rng = np.random.default_rng([self._seed, 0, epoch])
        size = self._batch_size
        order = rng.permutation(len(self._sources))
        if self._like_lengths:
            pools = np.arange(len(order)) // (_POOL * size)
            lengths = (self._sources if len(self._sources.values) else self._targets).lengths
            order = order[np.lexsort((lengths[order], pools))]
        elif len(order) > size:  # A few samples come twice, so that all batches have one size.
            order = np.resize(order, self.per_epoch * size)
        return [
            order[index * size : (index + 1) * size] for index in rng.permutation(self.per_epoch)
        ]


class FreshBatches:
    """An endless series of batches from new samples, which `draw(count, seed)` makes."""

    def __init__(
        self,
        draw: Callable[[int, str], list[Sample]],
        vocabulary: Vocabulary,
        batch_size: int,
        seed: int,
        like_lengths: bool = False,
    ) -> None:
        self._draw, self._seed = draw, seed
        self._batching = (vocabulary, batch_size, seed, like_lengths)
        self._steps_per_draw = -(-_FRESH_SAMPLES // batch_size)
        self._count = self._steps_per_draw * batch_size
        self._current: tuple[int, Batches] | None = None

    def get(self, step: int, rename_among: int = 0) -> TokenBatch:
        return self._drawn(step // self._steps_per_draw).get(step, rename_among)

    def capacity(self) -> Capacity:
        """Judge by the first samples, so that a resumed run has the shapes of an unbroken one."""
        return self._drawn(0).capacity()

    def _drawn(self, number: int) -> Batches:
        if self._current is None or self._current[0] != number:
            samples = self._draw(self._count, f"{self._seed}/{number}")
            self._current = number, Batches(samples, *self._batching)
        return self._current[1]
