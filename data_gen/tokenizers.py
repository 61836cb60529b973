"""A tokenizer cuts a task's lines into tokens, and knows which are interchangeable symbols."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from data_gen.symbols import SYMBOLS
from solvers.support.errors import InputError
from solvers.syntax import polish

# Printable ASCII comes first, so that a model of English needs only 96 embeddings. The letters
# of Latin, Greek and Cyrillic scripts follow. Stored models depend on this order.
_BLOCKS = ((0x20, 0x7E), (0x0A, 0x0A), (0xC0, 0x17F), (0x386, 0x3CE), (0x400, 0x45F))
ALPHABET = tuple(chr(code) for first, last in _BLOCKS for code in range(first, last + 1))

# This token follows each problem in a task that lists it. A formula needs no such terminator.
END_OF_PROBLEM = "<stop>"


class Census(NamedTuple):
    """What some samples ask of a model."""

    in_problems: Counter[str]  # how often each token occurs
    in_answers: Counter[str]
    largest_problem: int
    longest_answer: int
    most_names: int  # in one problem
    most_new_names: int  # in one answer, that its problem does not have


class Tokenizer(ABC):
    """A tokenizer splits and joins lines. Its `symbols` each have a row in a model's embedding."""

    symbols: Sequence[str]
    takes_any_name = False  # whether there are more names than its `symbols`

    @abstractmethod
    def tokenize(self, line: str) -> list[str]: ...

    @abstractmethod
    def join(self, tokens: Iterable[str]) -> str: ...

    def runs(self, lines: Sequence[str]) -> list[list[str]]:
        """Cut many lines into runs of tokens, which `split` takes apart."""
        return list(map(self.tokenize, lines))

    def split(self, run: str) -> Sequence[str]:
        return (run,)

    @cached_property
    def index(self) -> Mapping[str, int]:
        return {token: index for index, token in enumerate(self.symbols)}

    def is_symbol(self, token: str) -> bool:
        return token in self.index

    def names_in(self, line: str) -> list[str]:
        """Return the names of the symbols in a line, in order of first appearance."""
        return list(filter(self.is_symbol, dict.fromkeys(self.tokenize(line))))

    def rename(self, line: str, renaming: Mapping[str, str]) -> str:
        return self.join(renaming.get(token, token) for token in self.tokenize(line))

    def renaming_targets(self, names: Sequence[str], symbols: int) -> Sequence[str]:
        """Return the names onto which these are renamed for a model of so many symbols."""
        return self.symbols[: max(symbols, len(names))]

    def symbols_needed(self, *lines: str) -> int:
        """Count how many of the first symbols it takes to write all of the lines.

        >>> POLISH.symbols_needed("&ac")
        3
        """
        tokens = {token for line in lines for token in self.tokenize(line)}
        return 1 + max((self.index.get(token, -1) for token in tokens), default=-1)


class _Polish(Tokenizer):
    """Formulas and their answers, in which a name of several letters is a token in quotes."""

    symbols = tuple(map(polish.token_of, SYMBOLS))
    tokenize = staticmethod(polish.tokenize)  # type: ignore[assignment]
    join = staticmethod(polish.join)

    def names_in(self, line: str) -> list[str]:
        tokens = filter(self.index.__contains__, dict.fromkeys(polish.tokenize(line)))
        return list(map(polish.name_of, tokens))

    def rename(self, line: str, renaming: Mapping[str, str]) -> str:
        tokens = {polish.token_of(old): polish.token_of(new) for old, new in renaming.items()}
        return super().rename(line, tokens)

    def renaming_targets(self, names: Sequence[str], symbols: int) -> Sequence[str]:
        return SYMBOLS[: max(symbols, len(names))]


class _Characters(Tokenizer):
    """Running text. It is written in quotes, since spaces and `#` are characters like any other."""

    symbols = ALPHABET

    def tokenize(self, line: str) -> list[str]:
        return list(unquoted(line))

    def join(self, tokens: Iterable[str]) -> str:
        return json.dumps("".join(tokens), ensure_ascii=False)


def unquoted(line: str) -> str:
    """Read a line that holds one JSON string, and perhaps a comment."""
    try:
        text, end = json.JSONDecoder().raw_decode(line := line.strip())
    except (ValueError, RecursionError):
        text = None
    if not isinstance(text, str) or line[end:].strip()[:1] not in ("", "#"):
        raise InputError('expected text in double quotes, as in JSON: "two\\nlines"')
    return text


POLISH, CHARACTERS = _Polish(), _Characters()
