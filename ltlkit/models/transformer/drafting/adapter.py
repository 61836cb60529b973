"""The drafting transformer behind the `Model` protocol."""

from collections.abc import Sequence

import torch

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from data_gen.task import Task
from ltlkit.models.transformer.adapter import TransformerModel
from ltlkit.models.transformer.drafting.drafts import TRACE_STEPS, DraftVocabulary
from ltlkit.models.transformer.drafting.network import DraftingTransformer
from ltlkit.models.transformer.drafting.objective import DraftPool
from solvers.support.options import SettingError


class DraftingModel(TransformerModel):
    network: DraftingTransformer
    vocabulary: DraftVocabulary
    _noun = "model"

    def _new_network(self, tokens: Sequence[str], symbols: int) -> DraftingTransformer:
        if not self.task.is_tree:
            raise SettingError("drafts", f"are for formulas, which {self.task.name} does not have")
        steps = TRACE_STEPS if self.vocabulary.has_traces else 1
        return DraftingTransformer(self.settings, tokens, symbols, steps)

    def switch_task(self, task: Task) -> None:
        self.task, self.vocabulary = task, DraftVocabulary(self.tokens, task.tokenizer)

    def objective(
        self, samples: Sequence[Sample], fresh: FreshSamples | None, device: torch.device
    ) -> DraftPool:
        return DraftPool(self.network, self.vocabulary, self.settings, fresh or samples, device)

    def loss_on(self, samples: Sequence[Sample]) -> None:
        """It writes answers of its own, so its loss on labels would say nothing about a draw."""
        return
