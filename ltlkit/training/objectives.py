"""Where each step's loss comes from, for each kind of model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Protocol

import torch
from torch import Tensor

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from ltlkit.models.architectures import Model
from ltlkit.models.looped.adapter import LoopedModel
from ltlkit.models.looped.batches import SampleStream
from ltlkit.models.looped.objective import Pool
from ltlkit.models.transformer.adapter import TransformerModel
from ltlkit.models.transformer.batches import Batch, Batches, FreshBatches
from ltlkit.models.transformer.vocabulary import PAD
from ltlkit.runtime.device import uses_bf16
from ltlkit.runtime.distributed import ProcessGroup

_FRESH_EXERCISES = 1 << 15  # drawn at a time


class Objective(Protocol):
    @property
    def bf16(self) -> bool: ...

    def loss(self, step: int) -> tuple[Tensor, int]:
        """This process's loss at this step, and how many of its samples were new."""

    def state(self) -> dict[str, Tensor]:
        """What a resumed run needs, besides the step, to get the lessons of an unbroken one."""

    def restore(self, state: Mapping[str, Tensor]) -> None: ...


def objective_for(
    model: Model,
    samples: Sequence[Sample],
    fresh: FreshSamples | None,
    device: torch.device,
    group: ProcessGroup,
) -> Objective:
    if not isinstance(model, LoopedModel):
        return TeacherForcing(model, samples, fresh, device, group)
    # Each process has its own part of the pool, and of the samples that fill it.
    places = len(range(model.settings.batch_size)[group.share])
    seed = model.settings.seed + (group.rank << 32)
    settings, own = replace(model.settings, batch_size=places, seed=seed), samples[group.share]

    def draw(number: int) -> Sequence[Sample]:
        return fresh.draw(_FRESH_EXERCISES, f"{seed}/{number}") if fresh else own or samples

    return Pool(model.network, SampleStream(draw, model.task.logic, settings), settings, device)


class TeacherForcing:
    """A transformer predicts each token of the label from those before it."""

    def __init__(
        self,
        model: TransformerModel,
        samples: Sequence[Sample],
        fresh: FreshSamples | None,
        device: torch.device,
        group: ProcessGroup,
    ) -> None:
        self._settings = settings = model.settings
        batching = (model.vocabulary, settings.batch_size, settings.seed)
        self.batches = FreshBatches(fresh.draw, *batching) if fresh else Batches(samples, *batching)
        self.bf16 = uses_bf16(device, settings.precision, model.network.fuses)
        self._network, self._device, self._team = model.network, device, group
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

    def state(self) -> dict[str, Tensor]:
        return {}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        pass

    def _own_part(self, joint: Batch) -> tuple[Batch, float]:
        """And its weight, which makes the mean over processes the mean over all tokens."""
        group = self._team
        if group.size == 1:
            return joint, 1.0
        # An epoch's last batch may have no row for this process, which must still take the step.
        rows = group.share if group.rank < len(joint.source) else slice(1)
        own, every = (
            (ids[:, 1:] != PAD).sum() for ids in (joint.target[group.share], joint.target)
        )
        weight = group.size * int(own) / int(every)
        return Batch(joint.source[rows], joint.target[rows], joint.padded), weight
