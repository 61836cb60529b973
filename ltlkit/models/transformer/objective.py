"""The transformers' training objective, which is teacher forcing."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from ltlkit.models.base import FixedShapes, Model, Objective
from ltlkit.models.transformer.batches import Batches, FreshBatches, TokenBatch
from ltlkit.models.transformer.kernels import compiled_layers
from ltlkit.models.transformer.network import Slots, TokenNetwork
from ltlkit.models.transformer.vocabulary import PAD, Vocabulary
from ltlkit.runtime.device import send, uses_bf16
from ltlkit.runtime.distributed import ProcessGroup

_LEAST_BF16_WIDTH = 128  # of an encoder-decoder on a CPU


class TeacherForcing(Objective):
    """A transformer predicts each token of the label from those before it."""

    def __init__(
        self,
        model: Model,
        vocabulary: Vocabulary,
        samples: Sequence[Sample],
        fresh: FreshSamples | None,
        device: torch.device,
    ) -> None:
        assert isinstance(model.network, TokenNetwork)
        self._settings = settings = model.settings
        self.is_packed = model.network.is_packed
        batching = (vocabulary, settings.batch_size, settings.seed, not self.is_packed)
        self.batches = FreshBatches(fresh.draw, *batching) if fresh else Batches(samples, *batching)
        is_narrow = self.is_packed and settings.width < _LEAST_BF16_WIDTH
        self.bf16 = uses_bf16(device, settings.precision, is_narrow)
        self.network, self._device, self._group = model.network, device, ProcessGroup.current()
        self._rename_among = model.metadata.symbols * settings.renames

    def loss(self, step: int) -> tuple[Tensor, int]:
        batch, weight = self._own_part(self.batch(step))
        loss = weight * self.loss_on(batch.slots, *self.inputs(step, batch))
        return loss, len(batch.source) if weight else 0

    def fixed_shapes(self) -> FixedShapes | None:
        return _FixedBatches(self) if self.is_packed else None

    def batch(self, step: int) -> TokenBatch:
        return self.batches.get(step, self._rename_among)

    def inputs(self, step: int, batch: TokenBatch) -> list[Tensor]:
        """Begin a step, and send its batch and its draw of the embedding to the device."""
        if every := self._settings.redraw_every:
            seed = Random(f"{self._settings.seed}/draw/{step // every}").getrandbits(63)
            self.network.redraw(seed)
        if (every := self._settings.reset_every) and step % every == 0:
            self.network.reset_symbols()
        draw = self.network.embeddings[0].draw(len(batch.source))
        return [*(send(ids, self._device) for ids in batch), *draw]

    def loss_on(self, slots: Slots, source: Tensor, target: Tensor, *draw: Tensor) -> Tensor:
        # A CUDA graph cannot use the cache of autocast, and no weight is read twice.
        with torch.autocast(self._device.type, torch.bfloat16, self.bf16, cache_enabled=False):
            loss: Tensor = self.network(source, target, slots, draw)
        return loss

    def _own_part(self, joint: TokenBatch) -> tuple[TokenBatch, float]:
        """Return this process's rows of the batch, and the weight of its loss.

        The weight makes the mean over the processes equal the mean over all tokens.
        """
        group = self._group
        if group.size == 1:
            return joint, 1.0
        # A short batch may have no row for this process, which must still take the step.
        has_rows = group.rank < len(joint.source)
        own = TokenBatch(*(ids[group.share if has_rows else slice(1)] for ids in joint))
        return own, has_rows * group.size * own.slots[1] / joint.slots[1]


class _FixedBatches(FixedShapes):
    """The batches of an objective, padded to one shape and packed into one number of slots."""

    def __init__(self, objective: TeacherForcing) -> None:
        self._objective, self._capacity = objective, objective.batches.capacity()

    def inputs(self, step: int) -> list[Tensor]:
        batch, capacity = self._objective.batch(step), self._capacity
        if not capacity.holds(batch):
            return []
        pairs = zip(batch, capacity.lengths, strict=True)
        padded = (functional.pad(ids, (0, most - ids.shape[1]), value=PAD) for ids, most in pairs)
        return self._objective.inputs(step, TokenBatch(*padded))

    def loss(self, *inputs: Tensor) -> Tensor:
        return self._objective.loss_on(self._capacity.slots, *inputs)

    def compiled(self) -> AbstractContextManager[None]:
        return compiled_layers(self._objective.network)
