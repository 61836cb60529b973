"""What the tasks share whose samples are written one at a time, in plain Python."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from random import Random
from typing import ClassVar, Protocol, runtime_checkable

from data_gen.settings import DataSettings
from data_gen.tokenizers import Tokenizer
from solvers.logic.answers import Assignment
from solvers.logic.formula import Formula
from solvers.support.errors import InputError
from solvers.support.options import SettingError


@runtime_checkable
class Refutable(Protocol):
    """A task with this method has its labels audited by PySAT."""

    def refutation(self, problem: str, answer: str) -> tuple[Formula, Assignment | None]:
        """A formula; and if the answer is right, what satisfies it, or None if nothing does."""


class SequenceTask(ABC):
    name: str
    tokens: tuple[str, ...]
    tokenizer: Tokenizer
    takes: ClassVar[tuple[str, ...]]  # the settings that shape its samples
    defaults: ClassVar[Mapping[str, object]] = {}
    is_tree = False
    beam = 1
    continues: int = 0

    @abstractmethod
    def write(self, settings: DataSettings, rng: Random) -> tuple[str, str]:
        """A problem and its answer."""

    @abstractmethod
    def accepts(self, problem: list[str], answer: list[str]) -> bool:
        """Whether the answer is correct. Raises `InputError` if the problem is malformed."""

    def require_supported(self, settings: DataSettings) -> None:
        settings.require_only(self.takes, self.name)

    def normalize_problem(self, text: str) -> str:
        text = self.normalize_answer(text)
        self.accepts(self.tokenizer.tokenize(text), [])
        return text

    def normalize_answer(self, text: str) -> str:
        tokens = self.tokenizer.tokenize(text)
        if strangers := set(tokens).difference(self.tokenizer.index, self.tokens):
            raise InputError(f"{min(strangers)!r} is not a token of the {self.name} task")
        return self.tokenizer.join(tokens)

    def is_correct(self, problem: str, answer: str) -> bool:
        with suppress(InputError):
            return self.accepts(*map(self.tokenizer.tokenize, (problem, answer)))
        return False

    def _pool(self, settings: DataSettings) -> list[str]:
        """The symbols to draw from."""
        return list(self.tokenizer.symbols[settings.skip_symbols :][: settings.name_counts[-1]])

    def _require_pool(self, settings: DataSettings, needed: int) -> None:
        count, limit = settings.name_counts[-1], len(self.tokenizer.symbols)
        if settings.name_counts.start:
            raise SettingError("aps", f"must be one number for the {self.name} task")
        if count < needed:
            raise SettingError("aps", f"must be at least {needed}: a sample may need so many")
        if settings.skip_symbols + count > limit:
            raise SettingError("skip_symbols", f"and aps together are past the limit of {limit}")
