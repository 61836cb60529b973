"""A transformer behind the `Model` protocol, through which it is trained and asked."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain

import torch
from torch import Tensor

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from data_gen.symbols import place
from data_gen.task import MAX_TOKENS, Task
from ltlkit.config.metadata import Decoding, TrainingMetadata
from ltlkit.config.settings import TrainSettings
from ltlkit.metrics.collapse import mean_cosine
from ltlkit.models.base import Model, Objective
from ltlkit.models.proposer import Candidates, OutOfTime
from ltlkit.models.transformer.batches import Batches, pad
from ltlkit.models.transformer.beam_search import beam_search, complete_assignments
from ltlkit.models.transformer.kernels import use_kernels
from ltlkit.models.transformer.network import TokenNetwork, Transformer
from ltlkit.models.transformer.objective import TeacherForcing
from ltlkit.models.transformer.symbol_heads import start_symbol_heads
from ltlkit.models.transformer.vocabulary import Vocabulary
from ltlkit.runtime.device import send
from solvers.logic.formula import Formula
from solvers.support.errors import InputError, LtlkitError
from solvers.support.options import SettingError
from solvers.syntax import polish

_LOSS_BATCH = 32  # The choice of a draw depends on it, and so does every score.


class TransformerModel(Model):
    """All that the two kinds of transformer have in common, which is all but the network."""

    max_tokens = MAX_TOKENS
    has_symbol_rows = True
    network: TokenNetwork
    _noun: str

    def __init__(
        self, task: Task, tokens: Sequence[str], settings: TrainSettings, metadata: TrainingMetadata
    ) -> None:
        super().__init__(task, tokens, settings, metadata)
        self.switch_task(task)
        if metadata.symbols > len(task.tokenizer.symbols):
            raise SettingError("symbols", f"is past {task.name}'s {len(task.tokenizer.symbols)}")
        if settings.copy_head and task.continues:
            raise SettingError("copy_head", "points into a problem, and running text has none")
        self.network = self._new_network(self.vocabulary.ordinary_tokens, metadata.symbols)
        use_kernels(self.network)

    @abstractmethod
    def _new_network(self, tokens: Sequence[str], symbols: int) -> TokenNetwork: ...

    @property
    def description(self) -> str:
        return f"{self.settings.embedding} {self._noun} of {self.metadata.symbols} symbols"

    def objective(
        self, samples: Sequence[Sample], fresh: FreshSamples | None, device: torch.device
    ) -> Objective:
        return TeacherForcing(self, self.vocabulary, samples, fresh, device)

    def features(self, problems: Sequence[str]) -> tuple[Tensor, Tensor]:
        network, source = self.network, pad(list(map(self.vocabulary.encode, problems)))
        network.grow(int(source.max()) + 1 - self.vocabulary.ordinary)
        encoding = network.encode(source.to(next(network.parameters()).device)).encoding
        if encoding is None:
            return super().features(problems)
        padding = ~encoding.packing.is_token
        features = encoding.packing.unpack(encoding.features)
        return features.masked_fill(padding[..., None], 0), padding

    def output_rows(self) -> tuple[Tensor, list[str]]:
        rows = self.network.eval().embeddings[-1].weight.detach()
        return rows, [*self.vocabulary.ordinary_tokens, *self.task.tokenizer.symbols][: len(rows)]

    @property
    def collapse(self) -> float | None:
        if self.network.embeddings[0].has_random_rows:
            return None
        rows = self.network.embeddings[-1].weight[self.vocabulary.ordinary :]
        return mean_cosine(rows[self.metadata.unseen])

    @property
    def scale(self) -> float:
        return float(self.network.loss.scale)

    @property
    def has_draws(self) -> bool:
        """Whether it has random parts. A model that never redrew them keeps its one draw."""
        return self.network.embeddings[0].has_random_rows and self.settings.redraw_every > 0

    def switch_task(self, task: Task) -> None:
        self.task = task = self.task.tested_on(task)
        self.vocabulary = Vocabulary(self.tokens, task.tokenizer, task.continues)

    def use_draw(self, seed: int) -> None:
        self.network.eval().redraw(seed)

    @torch.no_grad()
    def loss_on(self, samples: Sequence[Sample]) -> float | None:
        tokenizer = self.task.tokenizer
        needs = {s: tokenizer.symbols_needed(*s) for s in samples}
        if not (samples := [sample for sample in samples if not self._refusal(*sample)]):
            return None
        self.network.eval().grow(max(needs[sample] for sample in samples))
        batches = Batches(samples, self.vocabulary, _LOSS_BATCH, seed=0, like_lengths=True)
        device = next(self.network.parameters()).device
        losses = [
            len(batch.source) * self.network(*(send(ids, device) for ids in batch), batch.slots)
            for batch in map(batches.get, range(batches.per_epoch))
        ]
        return float(torch.stack(losses).sum()) / len(samples)

    def validation_answers(self, problems: Sequence[str]) -> list[str]:
        if self.task.is_tree:
            return [beams[0] for beams in self.answer(problems)]
        return super().validation_answers(problems)

    def top_answers(
        self, problems: Sequence[str], decoding: Decoding, symbols: int
    ) -> Iterator[tuple[int, str | LtlkitError]]:
        if not self.task.is_tree:
            refusals = {index: self._refusal(line) for index, line in enumerate(problems)}
            yield from ((index, error) for index, error in refusals.items() if error)
            fitting = [index for index, error in refusals.items() if not error]
            # An answer in the user's own names must not depend on those of other problems.
            symbols *= not self.task.tokenizer.takes_any_name
            found = self._search([problems[i] for i in fitting], decoding.beam, False, symbols)
            yield from ((fitting[row], beams[0]) for row, beams in found)
            return
        readable = []
        for index, reading in enumerate(self._read(polish.parse_formula(x)) for x in problems):
            if isinstance(reading, tuple):
                readable.append((index, *reading))
            else:
                yield index, reading
        asked = [problem for _, problem, _ in readable]
        for row, beams in self._search(asked, decoding.beam, decoding.complete, 0):
            index, _, names = readable[row]
            yield index, polish.rename(beams[0], names)

    def answer(
        self,
        problems: Sequence[str],
        beam: int | None = None,
        complete: bool = False,
        symbols: int = 0,
        seconds: float = math.inf,
    ) -> list[list[str]]:
        """Give candidate answers to problems over the standard symbols, best first.

        With `complete`, which is for assignments only, every proposition gets a value. An answer
        may use the symbols of training, those up to the problem's last, and the first `symbols`.
        A problem gets no answer if it has had its `seconds` before its best was finished.
        """
        found = self._search(problems, beam, complete, symbols, seconds)
        return [beams for _, beams in sorted(found)]

    def _search(
        self,
        problems: Sequence[str],
        beam: int | None,
        complete: bool,
        symbols: int,
        seconds: float = math.inf,
    ) -> Iterator[tuple[int, list[str]]]:
        """Yield what `answer` lists, each with its problem's index, as soon as it is ready."""
        self.network.eval()
        beam, symbols = beam or self.task.beam, max(self.metadata.symbols, symbols)
        constraint = complete_assignments if complete else None
        limits = (beam, symbols, self.metadata.longest_answer, constraint, seconds)
        for network, indices in self._networks_for(problems, symbols):
            own = [problems[index] for index in indices]
            for row, beams in beam_search(network, self.vocabulary, own, *limits):
                yield indices[row], beams

    def _networks_for(
        self, problems: Sequence[str], symbols: int
    ) -> Iterator[tuple[TokenNetwork, Sequence[int]]]:
        """Share the problems' indices out among the networks that are to answer them."""
        yield self.network, range(len(problems))

    def proposals(self, formulas: Sequence[Formula], decoding: Decoding) -> Iterator[Candidates]:
        readings = [self._read(formula) for formula in formulas]
        problems = [reading[0] for reading in readings if isinstance(reading, tuple)]
        seconds = decoding.seconds or math.inf
        answers = iter(self.answer(problems, decoding.beam, decoding.complete, 0, seconds))
        return (
            [polish.rename(text, reading[1]) for text in next(answers)] or OutOfTime()
            if isinstance(reading, tuple)
            else reading
            for reading in readings
        )

    def _refusal(self, problem: str, answer: str | None = None) -> LtlkitError | None:
        """Say why the model cannot read these lines, if it cannot."""
        vocabulary = self.vocabulary
        try:
            rows = (
                vocabulary.encode_pair(problem, answer) if answer else [vocabulary.encode(problem)]
            )
        except InputError as error:
            return error
        if max(map(len, rows)) > MAX_TOKENS:
            return LtlkitError(
                f"{problem[:40]}... is past the model's limit of {MAX_TOKENS:,} tokens"
            )
        return self._overflow(1 + max(chain(*rows), default=0) - vocabulary.ordinary)

    def _overflow(self, symbols: int) -> LtlkitError | None:
        try:
            self.network.embeddings[0].require_room(symbols)
        except LtlkitError as error:
            return error
        return None

    def _read(self, formula: Formula) -> tuple[str, dict[str, str]] | LtlkitError:
        """Write the formula in the model's operators and symbols, and map those symbols back."""
        rewritten = self.as_read(formula)
        if rewritten is None:
            return LtlkitError(f"larger than the model's limit of {MAX_TOKENS} tokens")
        if error := self._overflow(len(names := formula.names)):
            return error
        symbols = place(names, self.metadata.symbols)
        problem = polish.format_formula(rewritten.renamed(symbols))
        return problem, {symbol: name for name, symbol in symbols.items()}


class EncoderDecoderModel(TransformerModel):
    _noun = "model"

    def _new_network(self, tokens: Sequence[str], symbols: int) -> TokenNetwork:
        if self.task.continues:
            raise SettingError("architecture", f"must be decoder for the {self.task.name} task")
        if self.settings.neighbour_heads and self.task.is_tree:
            raise SettingError("neighbour_heads", "are for sequences; a formula has tree context")
        network = Transformer(self.settings, tokens, symbols, self.task.is_tree)
        if self.settings.symbol_heads:
            start_symbol_heads(network)
        return network
