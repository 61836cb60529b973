"""What the trainer, the solver and the evaluator ask of a model, whatever its architecture."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import ClassVar, Protocol

import torch
from torch import Tensor, nn

from data_gen.datasets.folder import Sample
from data_gen.pipeline.stream import FreshSamples
from data_gen.task import Task
from ltlkit.config.metadata import QUICK_ITERATIONS, Decoding, TrainingMetadata
from ltlkit.config.settings import TrainSettings
from ltlkit.models.proposer import Candidates, Proposer
from solvers.logic.formula import Formula
from solvers.logic.operators import OPERATORS
from solvers.support.errors import InputError, LtlkitError
from solvers.syntax import polish
from solvers.syntax.rewriting import with_operators


class Network(nn.Module, ABC):
    """The weights of a model and its forward pass."""

    # Files keep the released names of parameters: this maps an attribute to its stored name.
    STORED_NAMES: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def matrices(self) -> list[nn.Parameter]:
        """List the weights that mix features. Muon and weight decay apply to these alone."""

    def stored(self, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Give tensors of this network under the names that files have for them."""
        return renamed(tensors, self.STORED_NAMES)


def renamed(tensors: Mapping[str, Tensor], parts: Mapping[str, str]) -> dict[str, Tensor]:
    return {".".join(parts.get(p, p) for p in name.split(".")): x for name, x in tensors.items()}


class FixedShapes(Protocol):
    """An objective in the form that a CUDA graph needs: a function of tensors of fixed shapes."""

    def inputs(self, step: int) -> list[Tensor]:
        """Give a step's tensors, the first with a row for each sample; or none, if they misfit."""

    def loss(self, *inputs: Tensor) -> Tensor:
        """Compute the loss from these and the weights alone, without waiting for the device."""

    def compiled(self) -> AbstractContextManager[None]:
        """Make `loss` use compiled code within a block."""


class Objective(Protocol):
    """The source of each training step's loss."""

    bf16: bool
    is_packed: bool = False  # whether a transformer's layers work on packed tokens

    def loss(self, step: int) -> tuple[Tensor, int]:
        """Give this process's loss at this step, and the number of new samples that it used."""

    def fixed_shapes(self) -> FixedShapes | None:
        """Give the same objective in a form that can be captured, if it has one."""
        return None

    def state(self) -> dict[str, Tensor]:
        """Give what a resumed run needs, besides the step, to go on as an unbroken one would."""
        return {}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        """Take up the result of `state` again."""
        return


class Model(Proposer, Protocol):
    """A network together with all that it takes to train it and to put problems to it.

    The defaults suit a model that reads only formulas and has no embedding for symbols.
    """

    task: Task
    tokens: tuple[str, ...]
    settings: TrainSettings
    metadata: TrainingMetadata
    network: Network
    max_tokens: ClassVar[int]  # of a problem or an answer
    has_symbol_rows: ClassVar[bool] = False  # If not, it takes any names.

    def __init__(
        self, task: Task, tokens: Sequence[str], settings: TrainSettings, metadata: TrainingMetadata
    ) -> None:
        self.task, self.tokens = task, tuple(tokens)
        self.settings, self.metadata = settings, metadata

    @property
    def description(self) -> str: ...

    def objective(
        self, samples: Sequence[Sample], fresh: FreshSamples | None, device: torch.device
    ) -> Objective:
        """Make the objective that trains on `fresh` samples, or without those on `samples`."""

    def propose(self, formulas: Sequence[Formula], decoding: Decoding) -> list[Candidates]:
        """Give candidate answers to each formula, in the formula's own names. None is checked."""
        return list(self.proposals(formulas, decoding))

    def as_read(self, formula: Formula) -> Formula | None:
        """Write a formula in the operators of training, or give None if it is then too large."""
        known = [OPERATORS[token] for token in self.metadata.operators]
        return with_operators(formula, known, self.max_tokens)

    def budget(self, decoding: Decoding) -> dict[str, int]:
        """Give the limits on its search for an answer, with its defaults filled in."""
        return {"beam": decoding.beam or self.task.beam}

    def top_answers(
        self, problems: Sequence[str], decoding: Decoding, symbols: int
    ) -> Iterator[tuple[int, str | LtlkitError]]:
        """Yield the best candidate for each line of a test set that uses so many `symbols`.

        Each comes with the line's index, as soon as it is ready and so in any order.
        """
        proposals = self.proposals(list(map(polish.parse_formula, problems)), decoding)
        return enumerate(found[0] if isinstance(found, list) else found for found in proposals)

    def validation_answers(self, problems: Sequence[str]) -> list[str]:
        """Give one answer to each line, on a budget small enough for every training report."""
        answers = sorted(self.top_answers(problems, Decoding(loops=QUICK_ITERATIONS), 0))
        return [answer if isinstance(answer, str) else "" for _, answer in answers]

    def switch_task(self, task: Task) -> None:
        """Take the problems of another task that `can_be_tested_on` allows."""
        self.task = task

    @property
    def scale(self) -> float:
        """The factor that turns the network's outputs into logits."""
        return 1.0

    @property
    def collapse(self) -> float | None:
        """The mean cosine among the learned output rows of symbols that training never met."""
        return None

    def features(self, problems: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Give an encoder's output (batch, nodes, width) for these lines, and a mask of padding."""
        raise InputError(f"only a transformer with an encoder has features: {self.description}")

    def output_rows(self) -> tuple[Tensor, list[str]] | None:
        """Give the output projection and the token of each row, with the symbols last."""
        return None

    @property
    def has_draws(self) -> bool:
        """Whether its answers depend on a draw of random vectors, which `use_draw` chooses."""
        return False

    def use_draw(self, seed: int) -> None:
        """Answer with the random vectors of this seed from now on. The default seed is 0."""
        return

    def loss_on(self, samples: Sequence[Sample]) -> float | None:
        """Give the mean loss on the labels of those samples that it can read, if there are any."""
        return None

    def perplexities(self, texts: Sequence[str]) -> dict[str, float] | None:
        """Give the perplexity on running text, by the number of characters of context."""
        return None

    def deciphered(self, texts: Sequence[str]) -> dict[str, float] | None:
        """Give the share of characters that it recovers from a random cipher of each text."""
        return None
