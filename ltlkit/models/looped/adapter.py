"""The looped network as a `Model`, which can be trained as well as asked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from data_gen.task import Task
from ltlkit.config.metadata import Decoding, TrainingMetadata
from ltlkit.config.settings import TrainSettings
from ltlkit.models.base import Model
from ltlkit.models.looped.answering import LoopedProposer, logic_of, most_iterations
from ltlkit.models.looped.batches import SampleStream
from ltlkit.models.looped.network import LoopedNetwork
from ltlkit.models.looped.objective import Pool
from ltlkit.models.proposer import Candidates
from ltlkit.runtime.distributed import ProcessGroup
from solvers.logic.formula import MAX_SIZE, Formula

_FRESH_SAMPLES = 1 << 15  # drawn at a time
_LARGE_SAMPLES = 1 << 12  # in their place for revision 2, whose formulas take longer to draw


class LoopedModel(Model):
    max_tokens = MAX_SIZE
    description = "looped model"
    network: LoopedNetwork

    def __init__(
        self, task: Task, tokens: Sequence[str], settings: TrainSettings, metadata: TrainingMetadata
    ) -> None:
        self._logic = logic_of(task)
        super().__init__(task, tokens, settings, metadata)
        self.network = LoopedNetwork(settings)

    def objective(
        self, samples: Sequence[Sample], fresh: FreshSamples | None, device: torch.device
    ) -> Pool:
        """Give each process its own part of the pool, and of the samples that fill it."""
        group = ProcessGroup.current()
        places = len(range(self.settings.batch_size)[group.share])
        seed = self.settings.seed + (group.rank << 32)
        settings, own = replace(self.settings, batch_size=places, seed=seed), samples[group.share]
        count = _FRESH_SAMPLES if settings.revision == 1 else _LARGE_SAMPLES

        def draw(number: int) -> Sequence[Sample]:
            return fresh.draw(count, f"{seed}/{number}") if fresh else own or samples

        return Pool(self.network, SampleStream(draw, self._logic, settings), settings)

    def budget(self, decoding: Decoding) -> dict[str, int]:
        iterations = most_iterations(self.settings, self._logic, decoding)
        return {"beam": decoding.beam or 1, "iterations": iterations}

    def propose(self, formulas: Sequence[Formula], decoding: Decoding) -> list[Candidates]:
        return list(self.proposals(formulas, decoding))

    def proposals(self, formulas: Sequence[Formula], decoding: Decoding) -> Iterator[Candidates]:
        stored = self.network.stored(self.network.state_dict())
        arrays = {name: tensor.float().cpu().numpy() for name, tensor in stored.items()}
        proposer = LoopedProposer(self.task, self.settings, self.metadata, arrays)
        return proposer.proposals(formulas, decoding)
