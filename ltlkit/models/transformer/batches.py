"""Training samples as tensors of token ids, in batches of similar length."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from data_gen.datasets.folder import Sample
from ltlkit.models.transformer.vocabulary import PAD, Vocabulary
from ltlkit.runtime.device import send

# Batches are cut from pools of this many batches. Sorting a whole epoch would save a little more
# padding, but give batches in which every answer has the same length.
_POOL = 64
_FRESH_SAMPLES = 1 << 15  # drawn at a time: enough to spread evenly over the sizes


class TokenBatch(NamedTuple):
    """Padded ids of shape (batch, length), and whether `source` has any padding."""

    source: Tensor
    target: Tensor
    padded: bool

    def to(self, device: torch.device) -> "TokenBatch":
        """Copy without waiting, so the CPU makes the next batch while a GPU works on this."""
        return TokenBatch(send(self.source, device), send(self.target, device), self.padded)


class _Ragged:
    """Rows of ids, stored end to end."""

    def __init__(self, rows: Sequence[Sequence[int]]) -> None:
        self.ids = np.fromiter(chain.from_iterable(rows), np.int16)
        self.lengths = np.fromiter(map(len, rows), np.int64)
        self.starts = self.lengths.cumsum() - self.lengths

    def padded(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        columns = np.arange(self.lengths[rows].max())
        ids = self.ids.take(self.starts[rows, None] + columns, mode="clip")
        return np.where(columns < self.lengths[rows, None], ids, PAD).astype(np.int64)


def pad(rows: Sequence[Sequence[int]]) -> Tensor:
    """Return rows of ids as one tensor, padded at their ends."""
    return torch.from_numpy(_Ragged(rows).padded(np.arange(len(rows))))


class Batches:
    """An endless series of batches from a fixed set of samples.

    Each batch depends only on the seed and its step, so a resumed run sees what an unbroken one
    would.
    """

    def __init__(
        self, samples: Sequence[Sample], vocabulary: Vocabulary, batch_size: int, seed: int
    ) -> None:
        self._sources, self._targets = map(
            _Ragged, zip(*map(vocabulary.encode_sample, samples), strict=True)
        )
        self._vocabulary, self._batch_size = vocabulary, batch_size
        self._seed = seed % (1 << 63)
        self._per_epoch = -(-len(samples) // batch_size)
        self._epoch: tuple[int, list[NDArray[np.int64]]] = (-1, [])

    def get(self, step: int, rename_among: int = 0) -> TokenBatch:
        """Return the batch of `step`, with each sample's first `rename_among` symbols permuted."""
        epoch, index = divmod(step, self._per_epoch)
        if epoch != self._epoch[0]:
            self._epoch = (epoch, self._cut_epoch(epoch))
        rows = self._epoch[1][index]
        source, target = self._sources.padded(rows), self._targets.padded(rows)
        if rename_among:
            ordinary = self._vocabulary.ordinary
            renamed = np.tile(np.arange(ordinary + rename_among), (len(rows), 1))
            rng = np.random.default_rng([self._seed, 1, step])
            renamed[:, ordinary:] = rng.permuted(renamed[:, ordinary:], axis=1)
            source, target = (np.take_along_axis(renamed, ids, axis=1) for ids in (source, target))
        padded = bool((source == PAD).any())
        return TokenBatch(torch.from_numpy(source), torch.from_numpy(target), padded)

    def _cut_epoch(self, epoch: int) -> list[NDArray[np.int64]]:
        rng = np.random.default_rng([self._seed, 0, epoch])
        size = self._batch_size
        order = rng.permutation(len(self._sources.lengths))
        pools = np.arange(len(order)) // (_POOL * size)
        lengths = (self._sources if len(self._sources.ids) else self._targets).lengths
        order = order[np.lexsort((lengths[order], pools))]
        return [
            order[index * size : (index + 1) * size] for index in rng.permutation(self._per_epoch)
        ]


class FreshBatches:
    """An endless series of batches from new samples, which `draw(count, seed)` makes."""

    def __init__(
        self,
        draw: Callable[[int, str], list[Sample]],
        vocabulary: Vocabulary,
        batch_size: int,
        seed: int,
    ) -> None:
        self._draw, self._vocabulary = draw, vocabulary
        self._batch_size, self._seed = batch_size, seed
        self._steps_per_draw = -(-_FRESH_SAMPLES // batch_size)
        self._current: tuple[int, Batches] | None = None

    def get(self, step: int, rename_among: int = 0) -> TokenBatch:
        number = step // self._steps_per_draw
        if self._current is None or self._current[0] != number:
            count = self._steps_per_draw * self._batch_size
            samples = self._draw(count, f"{self._seed}/{number}")
            self._current = number, Batches(samples, self._vocabulary, self._batch_size, self._seed)
        return self._current[1].get(step, rename_among)
