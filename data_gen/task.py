"""What a task must say: how to draw a problem, label it, and check an answer.

Problems and answers are lines of text, just as a dataset file holds them, or rows of their
tokens. So the generator, the trainer and the decoder need to know no task by name.
"""

from collections.abc import Mapping
from random import Random
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from data_gen.settings import DataSettings
from data_gen.tokenizers import Tokenizer

if TYPE_CHECKING:
    from solvers.compiled.results import Labelled
    from solvers.compiled.rows import Array, Rows


class Task(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def tokens(self) -> tuple[str, ...]:
        """Every token of problems and answers that is not a name."""

    @property
    def tokenizer(self) -> Tokenizer: ...

    @property
    def defaults(self) -> Mapping[str, object]:
        """Its own defaults for `DataSettings`."""

    @property
    def continues(self) -> int:
        """If an answer is just the text that follows its problem, for how many tokens; else 0."""

    @property
    def is_tree(self) -> bool:
        """Whether a problem is a tree in prefix order, as opposed to a plain sequence."""

    @property
    def beam(self) -> int:
        """The beam width that the paper decodes with."""

    def require_supported(self, settings: DataSettings) -> None:
        """Raise unless the task can draw and label with these settings."""

    def normalize_problem(self, text: str) -> str:
        """The line as we would write it. Raises `InputError` if it is malformed."""

    def normalize_answer(self, text: str) -> str:
        """As `normalize_problem`."""

    def is_correct(self, problem: str, answer: str) -> bool:
        """Whether `answer`, which may be any text, is shown to be correct."""


@runtime_checkable
class RowTask(Task, Protocol):
    """A task that draws and labels many problems at once. The others are `SequenceTask`s."""

    def draw(self, settings: DataSettings, names: range, wanted: "Array", rng: Random) -> "Rows":
        """`wanted[size]` problems of each size that has any.

        They are over the first `names[-1]` symbols, and each has at least `names.start` of them.
        """

    def label(self, problems: "Rows", settings: DataSettings) -> "Labelled":
        """The default label of each problem, or the reason to reject it."""
