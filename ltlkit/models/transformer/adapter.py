"""A transformer together with what it takes to put problems to it."""

import math
from collections.abc import Sequence

import torch

from data_gen.datasets.folder import Sample
from data_gen.symbols import place
from data_gen.task import Task
from ltlkit.config.metadata import Decoding, TrainingMetadata
from ltlkit.config.settings import Architecture, TrainSettings
from ltlkit.metrics.collapse import mean_cosine
from ltlkit.models.transformer.base import TokenNetwork
from ltlkit.models.transformer.batches import Batches
from ltlkit.models.transformer.beam_search import beam_search, complete_assignments
from ltlkit.models.transformer.decoder_only import Decoder
from ltlkit.models.transformer.encoder_decoder import Transformer
from ltlkit.models.transformer.vocabulary import Vocabulary
from solvers.logic.formula import Formula
from solvers.logic.operators import OPERATORS
from solvers.support.errors import LtlkitError
from solvers.support.options import SettingError
from solvers.syntax import polish
from solvers.syntax.rewriting import with_operators

MAX_TOKENS = 1024  # of a problem or an answer; attention needs memory for the square of this
_LOSS_BATCH = 32


class TransformerModel:
    max_tokens = MAX_TOKENS

    def __init__(
        self, task: Task, tokens: Sequence[str], settings: TrainSettings, metadata: TrainingMetadata
    ) -> None:
        self.task, self.tokens = task, tuple(tokens)
        self.settings = settings
        self.metadata = metadata
        self.vocabulary = Vocabulary(tokens, task.tokenizer, task.continues)
        ordinary, symbols = self.vocabulary.ordinary_tokens, metadata.symbols
        self.network: TokenNetwork
        if symbols > len(task.tokenizer.symbols):
            raise SettingError("symbols", f"is past {task.name}'s {len(task.tokenizer.symbols)}")
        if settings.copy_head and task.continues:
            raise SettingError("copy_head", "points into a problem, and running text has none")
        if settings.architecture == Architecture.DECODER:
            self.network = Decoder(settings, len(ordinary), symbols, bool(task.continues))
        elif task.continues:
            raise SettingError("architecture", f"must be decoder for the {task.name} task")
        else:
            self.network = Transformer(settings, ordinary, symbols, task.is_tree)

    @property
    def description(self) -> str:
        kind = "decoder" if isinstance(self.network, Decoder) else "model"
        return f"{self.settings.embedding} {kind} of {self.metadata.symbols} symbols"

    @property
    def collapse(self) -> float | None:
        """Among the learned output rows of any symbols that training never met."""
        if self.network.tables[0].has_random_rows:
            return None
        rows = self.network.tables[-1].weight[self.vocabulary.ordinary :]
        return mean_cosine(rows[self.metadata.unseen])

    @property
    def scale(self) -> float:
        return float(self.network.loss.scale)

    @property
    def has_draws(self) -> bool:
        """A model that never redrew has learned its one draw, and keeps it."""
        return self.network.tables[0].has_random_rows and self.settings.redraw_every > 0

    def turn_to(self, task: Task) -> None:
        """Take the problems of another task that `can_take` allows."""
        self.task, self.vocabulary = task, Vocabulary(self.tokens, task.tokenizer, task.continues)

    def use_draw(self, seed: int) -> None:
        """Answer with these random parts from now on. Those of seed 0 are the default."""
        self.network.eval().redraw(seed)

    @torch.no_grad()
    def loss_on(self, samples: Sequence[Sample]) -> float | None:
        """The mean over the samples that the model can read, if there are any."""
        tokenizer = self.task.tokenizer
        needs = {s: tokenizer.symbols_needed(*s) for s in samples}
        fits = (s for s in samples if max(len(tokenizer.tokenize(t)) for t in s) <= MAX_TOKENS)
        if not (samples := [sample for sample in fits if not self._overflow(needs[sample])]):
            return None
        self.network.eval().grow(max(needs[sample] for sample in samples))
        batches = Batches(samples, self.vocabulary, _LOSS_BATCH, seed=0)
        device = next(self.network.parameters()).device
        steps = range(math.ceil(len(samples) / _LOSS_BATCH))
        each = (batches.get(step).to(device) for step in steps)
        return sum(float(self.network(*b)) * len(b.source) for b in each) / len(samples)

    def best_answers(self, problems: Sequence[str]) -> list[str]:
        return [beams[0] for beams in self.answer(problems)]

    def answer(
        self,
        problems: Sequence[str],
        beam: int | None = None,
        complete: bool = False,
        symbols: int = 0,
    ) -> list[list[str]]:
        """Candidate answers to problems over the standard symbols, best first.

        With `complete`, which is for assignments only, every proposition gets a value. An answer
        may use the symbols of training, those up to the problem's last, and the first `symbols`.
        """
        self.network.eval()
        known = self.metadata
        beam = beam or self.task.beam
        constraint = complete_assignments if complete else None
        return beam_search(
            self.network,
            self.vocabulary,
            problems,
            beam,
            max(known.symbols, symbols),
            known.longest_answer,
            constraint,
        )

    def propose(
        self, formulas: Sequence[Formula], decoding: Decoding
    ) -> list[list[str] | LtlkitError]:
        """For each formula, `answer`'s candidates in the user's names, or why there are none."""
        readings = [self._read(formula) for formula in formulas]
        problems = [reading[0] for reading in readings if isinstance(reading, tuple)]
        answers = iter(self.answer(problems, decoding.beam, decoding.complete))
        return [
            [polish.rename(text, reading[1]) for text in next(answers)]
            if isinstance(reading, tuple)
            else reading
            for reading in readings
        ]

    def _overflow(self, symbols: int) -> LtlkitError | None:
        try:
            self.network.tables[0].require_room(symbols)
        except LtlkitError as error:
            return error
        return None

    def _read(self, formula: Formula) -> tuple[str, dict[str, str]] | LtlkitError:
        """The formula in the model's operators and symbols, and the way back to its own names."""
        operators = [OPERATORS[token] for token in self.metadata.operators]
        rewritten = with_operators(formula, operators, MAX_TOKENS)
        if rewritten is None:
            return LtlkitError(f"larger than the model's limit of {MAX_TOKENS} tokens")
        if error := self._overflow(len(names := formula.names)):
            return error
        symbols = place(names, self.metadata.symbols)
        problem = polish.format_formula(rewritten.renamed(symbols))
        return problem, {symbol: name for name, symbol in symbols.items()}
