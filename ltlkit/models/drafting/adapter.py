"""The drafting transformer behind the `Model` protocol."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from data_gen.task import Task
from ltlkit.config.metadata import Decoding, TrainingMetadata
from ltlkit.config.settings import TrainSettings
from ltlkit.models.base import Model
from ltlkit.models.drafting.network import DraftingNetwork
from ltlkit.models.drafting.objective import DraftPool
from ltlkit.models.drafting.reading import Draft, passes_to_read
from ltlkit.models.drafting.search import Judged, Limits, search
from ltlkit.models.drafting.sheets import OPEN, TRUE, Batch
from ltlkit.models.drafting.skeleton import LEAF, SLOT, Skeleton
from ltlkit.models.lassos import answer_text
from ltlkit.models.proposer import Candidates, Proposer
from ltlkit.models.rounds import Rounds
from solvers.logic.formula import Formula
from solvers.logic.operators import OPERATORS
from solvers.support.errors import InputError, LtlkitError
from solvers.support.options import SettingError
from solvers.syntax import polish

_FORMULAS_AT_ONCE = 1024


class DraftingModel(Model):
    max_tokens = 10_000  # Memory grows with the number of names times the number of leaves.
    description = "drafting transformer"
    network: DraftingNetwork

    def __init__(
        self, task: Task, tokens: Sequence[str], settings: TrainSettings, metadata: TrainingMetadata
    ) -> None:
        if task.logic is None or task.logic.is_finite:
            raise SettingError("architecture", f"drafting is for ltl and prop, not {task.name}")
        super().__init__(task, tokens, settings, metadata)
        self._logic = task.logic
        self.network = DraftingNetwork(settings, task.logic.is_temporal)

    def objective(
        self, samples: Sequence[Sample], fresh: FreshSamples | None, device: torch.device
    ) -> DraftPool:
        rounds = Rounds(samples, fresh, self.settings)
        return DraftPool(self.network, rounds, self._logic, self.settings)

    def budget(self, decoding: Decoding) -> dict[str, int]:
        return {"beam": decoding.beam or 1, "drafts": decoding.loops or self.settings.drafts}

    def proposals(self, formulas: Sequence[Formula], decoding: Decoding) -> Iterator[Candidates]:
        for found in self.drafts(formulas, decoding):
            if isinstance(found, LtlkitError):
                yield found
            else:
                ranked = sorted(found, key=lambda judged: judged.merit, reverse=True)
                texts: dict[str, None] = {}
                for judged in ranked:
                    if len(texts) < (decoding.beam or 1):
                        texts[self.text_of(judged.draft, decoding.complete)] = None
                yield list(texts)

    def drafts(
        self, formulas: Sequence[Formula], decoding: Decoding
    ) -> Iterator[list[Judged] | LtlkitError]:
        """Yield each formula's drafts in the order of their making, or why it has none."""
        budget = self.budget(decoding)
        limits = Limits(budget["drafts"], budget["beam"], decoding.seconds or math.inf)
        too_large = LtlkitError(f"larger than the model's limit of {self.max_tokens:,} tokens")
        for start in range(0, len(formulas), _FORMULAS_AT_ONCE):
            chunk = formulas[start : start + _FORMULAS_AT_ONCE]
            readable = list(map(self.as_read, chunk))
            found = iter(search(self.network, [Skeleton.of(x) for x in readable if x], limits))
            yield from (next(found) if formula else too_large for formula in readable)

    def features(self, problems: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Give each node's features at the first step of the best draft, and a mask of padding."""
        rows = []
        for found in self.drafts(list(map(polish.parse_formula, problems)), Decoding()):
            if isinstance(found, LtlkitError):
                raise InputError(f"a formula is {found}")
            sheet, values = max(found, key=lambda judged: judged.merit).draft
            batch = Batch.of([sheet], [values], self.network.name_gain.device)
            features, _ = self.network(batch, passes_to_read(self.network, sheet))
            rows.append(features[: sheet.first_slot : sheet.lasso.steps])
        padding = [row.new_zeros(len(row), dtype=torch.bool) for row in rows]
        return pad_sequence(rows, True), pad_sequence(padding, True, padding_value=True)

    def output_rows(self) -> tuple[Tensor, list[str]]:
        """Give the learned embeddings in their place, since the network writes no tokens."""
        codes = {token: OPERATORS[token].value for token in self.metadata.operators}
        kinds = {token: code for token, code in codes.items() if code not in (LEAF, SLOT)}
        kinds["name"] = LEAF
        rows = {
            "!" * sign + token: 2 * code + sign for token, code in kinds.items() for sign in (0, 1)
        }
        return self.network.kinds.weight.detach()[list(rows.values())], list(rows)

    def text_of(self, draft: Draft, complete: bool = False) -> str:
        """Write a draft in Polish notation. If it is to be `complete`, what is open is false."""
        sheet, values = draft
        named = (zip(sheet.skeleton.names, step, strict=True) for step in values.T.tolist())
        cubes = [{n: v == TRUE for n, v in step if complete or v != OPEN} for step in named]
        return answer_text(cubes, sheet.lasso.loop_start, self._logic)


def with_visible_drafts(model: Proposer | None, name: str) -> DraftingModel:
    """Give the model of this name as one whose drafts can be shown, or refuse it."""
    if not isinstance(model, DraftingModel):
        raise InputError("is not of the drafting architecture, which --drafts-out needs", name)
    return model
