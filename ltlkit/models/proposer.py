"""What `solve` asks of a model. Nothing here needs torch."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from data_gen.task import Task
from ltlkit.config.metadata import Decoding, TrainingMetadata
from solvers.logic.formula import Formula
from solvers.support.budget import OUT_OF_TIME
from solvers.support.errors import LtlkitError

Candidates = list[str] | LtlkitError  # answers in Polish text, best first; or why there are none


class OutOfTime(LtlkitError):
    """The time limit ran out before the model had any answer."""

    def __init__(self) -> None:
        super().__init__(OUT_OF_TIME)


class Proposer(Protocol):
    task: Task
    metadata: TrainingMetadata

    def proposals(self, formulas: Sequence[Formula], decoding: Decoding) -> Iterator[Candidates]:
        """Yield candidate answers to each formula, in its own names, as soon as they are ready."""
