"""This is the base of the tasks whose samples are drawn one at a time, in plain Python."""

from abc import abstractmethod
from contextlib import suppress
from random import Random

from data_gen.settings import DataSettings
from data_gen.task import Task
from solvers.support.errors import InputError
from solvers.support.options import SettingError


class SequenceTask(Task):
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
        tokens = self.tokenizer.tokenize(text)
        if unknown := set(tokens).difference(self.tokenizer.index, self.tokens):
            raise InputError(f"{min(unknown)!r} is not a token of the {self.name} task")
        return self.tokenizer.join(tokens)

    def is_correct(self, problem: str, answer: str) -> bool:
        with suppress(InputError):
            return self.accepts(*map(self.tokenizer.tokenize, (problem, answer)))
        return False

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
