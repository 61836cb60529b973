"""A task defines how its problems are drawn and labelled, and how an answer is checked.

Problems and answers are lines of text, just as a dataset file holds them, or rows of their
tokens. So the generator, the trainer and the decoder need to know no task by name.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from random import Random
from typing import TYPE_CHECKING

from data_gen.settings import DataSettings
from data_gen.tokenizers import POLISH, Tokenizer
from solvers.logic.formula import Logic

if TYPE_CHECKING:
    from solvers.compiled.results import Labelled
    from solvers.compiled.rows import Array, Rows

_ROW_SETTINGS = ("aps", "size", "labels", "perturbed", "source", "effort", "grid", "wide")


class Task(ABC):
    """Every task is either a `RowTask` or a `SequenceTask`.

    In a task of running text, an answer is just the text that follows its problem. `continues` is
    then the number of tokens in an answer, and otherwise 0.
    """

    name: str
    tokens: tuple[str, ...] = ()  # every token of problems and answers that is not a symbol
    tokenizer: Tokenizer = POLISH
    accepted_settings: tuple[str, ...]  # the fields of `DataSettings` that shape its samples
    defaults: Mapping[str, object] = {}  # its own defaults for those fields
    logic: Logic | None = None  # the logic of its problems, if they are formulas
    audit_logic: Logic | None = None  # the logic of `claim`, if its labels are audited
    has_checker = True  # whether an answer can be judged without the label
    continues = 0
    is_tree = False  # whether a problem is a tree in prefix order, or else a plain sequence
    beam = 1  # the beam width that the paper decodes with

    def require_supported(self, settings: DataSettings) -> None:
        """Raise `SettingError` unless the task can draw and label with these settings."""
        settings.require_only(self.accepted_settings, self.name)

    def claim(self, problem: str, answer: str) -> tuple[str, str]:
        """Restate a labelled sample as a formula and its answer, for the audit to confirm."""
        return problem, answer

    @abstractmethod
    def normalize_problem(self, text: str) -> str:
        """Return the problem as `generate` writes it, or raise `InputError` if it is malformed."""

    @abstractmethod
    def normalize_answer(self, text: str) -> str:
        """Return the answer as `generate` writes it, or raise `InputError` if it is malformed."""

    @abstractmethod
    def is_correct(self, problem: str, answer: str) -> bool:
        """Tell whether `answer`, which may be any text, is shown to be correct."""


class RowTask(Task):
    """A row task draws and labels many problems at once, as rows of token numbers.

    That needs numpy, which the subclasses import on first use so that commands start quickly.
    """

    accepted_settings: tuple[str, ...] = _ROW_SETTINGS

    @abstractmethod
    def draw(self, settings: DataSettings, counts: range, wanted: "Array", rng: Random) -> "Rows":
        """Draw `wanted[size]` problems of each size for which there are any.

        They use the first `counts[-1]` symbols, and each has at least `counts.start` of them.
        """

    @abstractmethod
    def label(self, problems: "Rows", settings: DataSettings) -> "Labelled":
        """Give each problem its default label, or the reason to reject it."""
