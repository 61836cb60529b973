"""The encoder-decoder with drafts, behind the `Model` protocol."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from data_gen.task import Task
from ltlkit.models.transformer.adapter import TransformerModel
from ltlkit.models.transformer.kernels import use_kernels
from ltlkit.models.with_drafts.drafts import TRACE_STEPS, DraftVocabulary
from ltlkit.models.with_drafts.network import DraftingTransformer
from ltlkit.models.with_drafts.objective import DraftPool
from ltlkit.models.with_drafts.widening import factor_for, widened
from solvers.support.options import SettingError


class ModelWithDrafts(TransformerModel):
    network: DraftingTransformer
    vocabulary: DraftVocabulary
    _noun = "model"
    _draw = 0

    def _new_network(self, tokens: Sequence[str], symbols: int) -> DraftingTransformer:
        if not self.task.is_tree:
            raise SettingError("drafts", f"are for formulas, which {self.task.name} does not have")
        if self.task.logic and self.task.logic.is_finite:
            raise SettingError("drafts", "have a fixed length, and so cannot be finite traces")
        steps = TRACE_STEPS if self.vocabulary.has_traces else 1
        return DraftingTransformer(self.settings, tokens, symbols, steps)

    def switch_task(self, task: Task) -> None:
        self.task, self.vocabulary = task, DraftVocabulary(self.tokens, task.tokenizer)

    def use_draw(self, seed: int) -> None:
        super().use_draw(seed)
        self._draw = seed

    def _networks_for(
        self, problems: Sequence[str], symbols: int
    ) -> Iterator[tuple[DraftingTransformer, Sequence[int]]]:
        """Widen the network for the problems whose symbols could not be orthogonal otherwise."""
        by_factor: defaultdict[int, list[int]] = defaultdict(list)
        for index, problem in enumerate(problems):
            needed = max(symbols, self.task.tokenizer.symbols_needed(problem))
            by_factor[factor_for(self.settings, needed)].append(index)
        for factor, own in by_factor.items():
            network = self.network
            if factor > 1:
                network = widened(network, self.settings, self.vocabulary.ordinary_tokens, factor)
                network.redraw(self._draw)
                use_kernels(network)
            yield network, own

    def objective(
        self, samples: Sequence[Sample], fresh: FreshSamples | None, device: torch.device
    ) -> DraftPool:
        return DraftPool(self.network, self.vocabulary, self.settings, fresh or samples, device)

    def loss_on(self, samples: Sequence[Sample]) -> None:
        """It writes answers of its own, so its loss on labels would say nothing about a draw."""
        return
