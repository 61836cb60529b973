"""A tokenizer cuts a task's lines into tokens, and knows which are interchangeable symbols."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from data_gen.symbols import SYMBOL_INDEX, SYMBOLS
from solvers.support.errors import InputError
from solvers.syntax import polish

_WORD = re.compile(r"->|\w+|\S")
# Printable ASCII comes first, so that a model of English needs only 96 embeddings. The letters
# of Latin, Greek and Cyrillic scripts follow. Stored models depend on this order.
_BLOCKS = ((0x20, 0x7E), (0x0A, 0x0A), (0xC0, 0x17F), (0x386, 0x3CE), (0x400, 0x45F))
ALPHABET = tuple(chr(code) for first, last in _BLOCKS for code in range(first, last + 1))

# This token follows each problem in a task that lists it. A formula needs no such terminator.
END_OF_PROBLEM = "<stop>"


@dataclass(frozen=True, eq=False)
class Tokenizer:
    """A tokenizer splits and joins lines, and lists its own spelling of each symbol.

    However a symbol is spelled, its name is that of the standard symbol with the same index.
    """

    tokenize: Callable[[str], list[str]]
    join: Callable[[Iterable[str]], str]
    symbols: Sequence[str]

    @cached_property
    def index(self) -> Mapping[str, int]:
        return {token: index for index, token in enumerate(self.symbols)}

    def names_in(self, text: str) -> list[str]:
        """Return the names of the symbols in `text`, in order of first appearance."""
        tokens = dict.fromkeys(self.tokenize(text))
        return [SYMBOLS[self.index[token]] for token in tokens if token in self.index]

    def symbols_needed(self, *texts: str) -> int:
        """Count how many of the first symbols it takes to write all of `texts`.

        >>> POLISH.symbols_needed("&ac")
        3
        """
        tokens = {token for text in texts for token in self.tokenize(text)}
        return 1 + max((self.index.get(token, -1) for token in tokens), default=-1)

    def rename(self, text: str, renaming: Mapping[str, str]) -> str:
        tokens = {self._token(old): self._token(new) for old, new in renaming.items()}
        return self.join(tokens.get(token, token) for token in self.tokenize(text))

    def _token(self, name: str) -> str:
        return self.symbols[SYMBOL_INDEX[name]] if name in SYMBOL_INDEX else polish.token_of(name)


def word_tokenizer(ordinary: Sequence[str], symbols: Sequence[str]) -> Tokenizer:
    """Make a tokenizer for words in any letter case, where `#` starts a comment."""
    known = {word.lower(): word for word in (*ordinary, *symbols)}

    def tokenize(text: str) -> list[str]:
        return [known.get(word.lower(), word) for word in _WORD.findall(text.partition("#")[0])]

    def join(tokens: Iterable[str]) -> str:
        return " ".join(tokens).replace(" .", ".").replace(" ?", "?")

    return Tokenizer(tokenize, join, symbols)


def _split_characters(line: str) -> list[str]:
    try:
        text, end = json.JSONDecoder().raw_decode(line := line.strip())
    except (ValueError, RecursionError):
        text = None
    if not isinstance(text, str) or line[end:].strip()[:1] not in ("", "#"):
        raise InputError('expected text in double quotes, as in JSON: "two\\nlines"')
    return list(text)


def _join_characters(characters: Iterable[str]) -> str:
    return json.dumps("".join(characters), ensure_ascii=False)


POLISH = Tokenizer(polish.tokenize, polish.join, tuple(map(polish.token_of, SYMBOLS)))
# Text is written in quotes, since spaces, line ends and `#` are characters like any other.
CHARACTERS = Tokenizer(_split_characters, _join_characters, ALPHABET)
