"""The transformers' training objective, which is teacher forcing."""

from collections.abc import Sequence
from random import Random
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from ltlkit.models.base import Objective
from ltlkit.models.transformer.batches import Batches, FreshBatches, TokenBatch
from ltlkit.models.transformer.kernels import runs_compiled
from ltlkit.models.transformer.vocabulary import PAD
from ltlkit.runtime.device import uses_bf16
from ltlkit.runtime.distributed import ProcessGroup

if TYPE_CHECKING:
    from ltlkit.models.transformer.adapter import TransformerModel


class TeacherForcing(Objective):
    """A transformer predicts each token of the label from those before it."""

    def __init__(
        self,
        model: "TransformerModel",
        samples: Sequence[Sample],
        fresh: FreshSamples | None,
        device: torch.device,
    ) -> None:
        self._settings = settings = model.settings
        batching = (model.vocabulary, settings.batch_size, settings.seed)
        self.batches = FreshBatches(fresh.draw, *batching) if fresh else Batches(samples, *batching)
        self.bf16 = uses_bf16(device, settings.precision, runs_compiled(model.network))
        self._network, self._device, self._group = model.network, device, ProcessGroup.current()
        self._rename_among = model.metadata.symbols * settings.renames

    def loss(self, step: int) -> tuple[Tensor, int]:
        batch, weight = self._own_part(self.batches.get(step, self._rename_among))
        if every := self._settings.redraw_every:
            seed = Random(f"{self._settings.seed}/draw/{step // every}").getrandbits(63)
            self._network.redraw(seed)
        if (every := self._settings.reset_every) and step % every == 0:
            self._network.reset_symbols()
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self.bf16):
            loss = weight * self._network(*batch.to(self._device))
        return loss, len(batch.source) if weight else 0

    def _own_part(self, joint: TokenBatch) -> tuple[TokenBatch, float]:
        """Return this process's rows of the batch, and the weight of its loss.

        The weight makes the mean over the processes equal the mean over all tokens.
        """
        group = self._group
        if group.size == 1:
            return joint, 1.0
        # An epoch's last batch may have no row for this process, which must still take the step.
        rows = group.share if group.rank < len(joint.source) else slice(1)
        own, every = (
            (ids[:, 1:] != PAD).sum() for ids in (joint.target[group.share], joint.target)
        )
        weight = group.size * int(own) / int(every)
        return TokenBatch(joint.source[rows], joint.target[rows], joint.padded), weight
