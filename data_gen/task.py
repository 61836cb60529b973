"""A task defines how its problems are drawn and labelled, and how an answer is checked.

Problems and answers are lines of text, just as a dataset file holds them, or rows of their
tokens. So the generator, the trainer and the decoder need to know no task by name.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any, Self

from data_gen.settings import DataSettings
from data_gen.tokenizers import POLISH, Census, Tokenizer
from solvers.logic.formula import Logic
from solvers.support.errors import InputError
from solvers.support.options import SettingError

if TYPE_CHECKING:
    from solvers.compiled.results import Labelled
    from solvers.compiled.rows import Array, Rows

MAX_TOKENS = 1024  # of a problem or an answer; attention needs memory for the square of this
# The user's own checker takes a problem, an answer and any reference, as the user writes them.
Judge = Callable[[str, str, str | None], bool]

_ROW_SETTINGS = ("aps", "size", "labels", "perturbed", "source", "effort", "grid", "wide")


class Task(ABC):
    """A task that draws its problems is a `RowTask` or a `SequenceTask`.

    In a task of running text, an answer is just the text that follows its problem. `continues` is
    then the number of tokens in an answer, and otherwise 0.
    """

    name: str
    tokens: tuple[str, ...] = ()  # every token of problems and answers that is not a symbol
    tokenizer: Tokenizer = POLISH
    accepted_settings: tuple[str, ...]  # the fields of `DataSettings` that shape its samples
    defaults: Mapping[str, object] = {}  # its own defaults for those fields
    model_defaults: Mapping[str, object] = {}  # its own defaults for the settings of `train`
    logic: Logic | None = None  # the logic of its problems, if they are formulas
    audit_logic: Logic | None = None  # the logic of `claim`, if its labels are audited
    has_checker = True  # whether an answer can be judged without the label
    judge: Judge | None = None  # which takes the place of both
    continues = 0
    is_tree = False  # whether a problem is a tree in prefix order, or else a plain sequence
    has_unordered_parts = False  # whether some parts of a problem may come in any order
    beam = 1  # the beam width that the paper decodes with

    def require_supported(self, settings: DataSettings) -> None:
        """Raise `SettingError` unless the task can draw and label with these settings."""
        settings.require_only(self.accepted_settings, self.name)

    def configured(self, stored: Mapping[str, Any]) -> "Task":
        """Complete the task from a dataset's settings, or from a run's `vocabulary`."""
        return self

    @property
    def vocabulary(self) -> dict[str, Any]:
        """What a run must store of the task, besides its name and its tokens."""
        return {}

    def fitted(
        self,
        census: Census,
        answers: Sequence[str],
        symbols: int | None,
        base: "Task | None" = None,
    ) -> "Task":
        """Return the task for a model of samples with this census, if its tokens depend on them."""
        return self

    def tested_on(self, other: "Task") -> "Task":
        """Return the task with which a model of this one takes the problems of `other`."""
        return other

    def judged_by(self, judge: Judge | None) -> Self:
        if judge is None:
            return self
        if self.logic or self.continues:
            raise InputError(f"a judge cannot replace the checker of the {self.name} task")
        task = copy.copy(self)
        task.judge = judge
        return task

    def is_solved(self, problem: str, answer: str, label: str | None) -> bool:
        """Judge an answer by the user's judge, or else the task's checker, or else the label."""
        if self.judge:
            reference = label and self.text_of(label)
            return self.judge(self.text_of(problem), self.text_of(answer), reference)
        if self.has_checker:
            return self.is_correct(problem, answer)
        return label is not None and self.is_label(problem, answer, label)

    def is_label(self, problem: str, answer: str, label: str) -> bool:
        return answer == label

    @staticmethod
    def line_of(text: str) -> str:
        """Turn a problem or an answer, as the user writes it, into a line of a data file."""
        return text

    @staticmethod
    def text_of(line: str) -> str:
        return line

    def claim(self, problem: str, answer: str) -> tuple[str, str]:
        """Restate a labelled sample as a formula and its answer, for the audit to confirm."""
        return problem, answer

    def as_tree(self, problem: list[int]) -> list[int]:
        """Restate a problem's tokens as a formula's, in which `&` joins its unordered parts."""
        return problem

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


class SequenceTask(Task):
    """A sequence task draws its samples one at a time, in plain Python."""

    @abstractmethod
    def draw_sample(self, settings: DataSettings, rng: Random) -> tuple[str, str]:
        """Draw a problem, and return it with its answer."""

    @abstractmethod
    def accepts(self, problem: list[str], answer: list[str]) -> bool:
        """Tell whether the answer is correct, or raise `InputError` for a malformed problem."""

    def normalize_problem(self, text: str) -> str:
        text = self.normalize_answer(text)
        self.accepts(self.tokenizer.tokenize(text), [])
        return text

    def normalize_answer(self, text: str) -> str:
        tokens = self._read(text)
        if unknown := set(tokens).difference(self.tokenizer.index, self.tokens):
            raise InputError(f"{min(unknown)!r} is not a token of the {self.name} task")
        return self.tokenizer.join(tokens)

    def is_correct(self, problem: str, answer: str) -> bool:
        with suppress(InputError):
            return self.accepts(self._read(problem), self._read(answer))
        return False

    def _read(self, text: str) -> list[str]:
        """Tokenize a line whose words may be in any letter case, and where `#` starts a comment."""
        if self.continues:
            return self.tokenizer.tokenize(text)
        words = self.tokenizer.tokenize(text.partition("#")[0])
        return [self._spellings.get(word.lower(), word) for word in words]

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {word.lower(): word for word in (*self.tokens, *self.tokenizer.symbols)}

    def _pool(self, settings: DataSettings) -> list[str]:
        """Return the symbols to draw from."""
        return list(self.tokenizer.symbols[settings.skip_symbols :][: settings.symbol_counts[-1]])

    def _require_pool(self, settings: DataSettings, needed: int) -> None:
        """Refuse settings that leave fewer than `needed` symbols to draw from."""
        count, limit = settings.symbol_counts[-1], len(self.tokenizer.symbols)
        if settings.symbol_counts.start:
            raise SettingError("aps", f"must be one number for the {self.name} task")
        if count < needed:
            raise SettingError("aps", f"must be at least {needed}: a sample may need so many")
        if settings.skip_symbols + count > limit:
            raise SettingError("skip_symbols", f"and aps together are past the limit of {limit}")
