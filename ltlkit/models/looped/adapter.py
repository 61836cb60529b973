"""The looped network as a `Model`, which can be trained as well as asked."""

from collections.abc import Iterator, Sequence

import torch

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from data_gen.task import Task
from ltlkit.config.metadata import Decoding, TrainingMetadata
from ltlkit.config.settings import TrainSettings
from ltlkit.models.base import Model
from ltlkit.models.looped.answering import LoopedProposer, logic_of
from ltlkit.models.looped.network import LoopedNetwork
from ltlkit.models.looped.objective import Pool
from ltlkit.models.looped.schedules import most_iterations
from ltlkit.models.proposer import Candidates
from ltlkit.models.rounds import Rounds
from solvers.logic.formula import MAX_SIZE, Formula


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
        return Pool(self.network, Rounds(samples, fresh, self.settings), self._logic, self.settings)

    def budget(self, decoding: Decoding) -> dict[str, int]:
        iterations = most_iterations(self.settings, self._logic, decoding.loops)
        return {"beam": decoding.beam or 1, "iterations": iterations}

    def proposals(self, formulas: Sequence[Formula], decoding: Decoding) -> Iterator[Candidates]:
        stored = self.network.stored(self.network.state_dict())
        arrays = {name: tensor.float().cpu().numpy() for name, tensor in stored.items()}
        proposer = LoopedProposer(self.task, self.settings, self.metadata, arrays)
        return proposer.proposals(formulas, decoding)
