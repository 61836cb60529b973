"""The tokenizer of any language whose names do not matter. A pattern tells which tokens are names.

A token is a word, an operator such as `->` or `<=`, a line break with its indentation, or any other
single character. A name may also be a few of those with no space between, such as `?x` or `x'`.
"""

import json
import re
import string
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from itertools import chain, count, pairwise

from data_gen.tokenizers import Tokenizer, unquoted
from solvers.specs.deepltl import task_of_answer
from solvers.support.options import SettingError

# No token reaches across a space or a bracket, so each run between them is split once and cached.
_BRACKETS = '()[]{},;"'
_RUN = re.compile(rf"[^\s{re.escape(_BRACKETS)}]+|\n[ \t]*|\S")
# A Greek letter before a Latin one is a binder, as in `λx`.
_PIECE = re.compile(r"[\u0391-\u03c9](?=[A-Za-z])|\w+|[-<=>!:]*[=>]|\n[ \t]*|\S")
_WORD = re.compile(r"\w\w+|[A-Za-z0-9_]")
_MOST_PIECES = 3  # of a name that is only a part of its run
_CACHED = 1 << 17
_NAME_ENDINGS = string.digits + string.ascii_letters + "'_"

NAME, WORD = "<name>", "<word>"  # the kinds of token that are not punctuation
Neighbours = tuple[str, str]  # the kinds of two tokens
SENTENCES = [(kind, mark) for kind in (NAME, WORD) for mark in ".?"]  # the spacing of prose


class Words(Tokenizer):
    """A tokenizer whose names are the tokens that match `pattern`.

    The names in `symbols` always have the same row of a model, and any other takes a free one.
    `unspaced` lists the neighbours that are written without a space between them.

    >>> words = Words(r"[a-z]'*", unspaced=[("λ", NAME), (NAME, "."), (".", NAME)])
    >>> words.tokenize("λx'.add x' y")
    ['λ', "x'", '.', 'add', "x'", 'y']
    >>> words.join(["λ", "z", ".", "z", "z"])
    'λz.z z'
    """

    def __init__(
        self,
        pattern: str,
        symbols: Sequence[str] = (),
        unspaced: Iterable[Neighbours] = (),
        takes_any_name: bool = True,
    ) -> None:
        try:
            self._matches = re.compile(pattern).fullmatch
        except (re.error, RecursionError, OverflowError) as error:
            raise SettingError("symbols", f"is not a regular expression: {error}") from None
        self.pattern, self.symbols, self.takes_any_name = pattern, symbols, takes_any_name
        self.unspaced = frozenset(unspaced)
        self._split = lru_cache(_CACHED)(self._split_run)
        self._is_name = lru_cache(_CACHED)(lambda token: bool(self._matches(token)))

    def __reduce__(self) -> tuple[object, ...]:
        return Words, (self.pattern, self.symbols, self.unspaced, self.takes_any_name)

    def is_symbol(self, token: str) -> bool:
        return self._is_name(token)

    def tokenize(self, line: str) -> list[str]:
        return list(chain.from_iterable(map(self._split, _RUN.findall(text_of(line)))))

    def runs(self, lines: Sequence[str]) -> list[list[str]]:
        text = "\n".join(lines)
        if '"' in text or text.count("\n") != len(lines) - 1:  # A line may hold line breaks.
            return [_RUN.findall(text_of(line)) for line in lines]
        for bracket in _BRACKETS:
            text = text.replace(bracket, f" {bracket} ")
        return list(map(str.split, text.split("\n")))

    def split(self, run: str) -> Sequence[str]:
        return self._split(run)

    def count_tokens(self, lines: Sequence[str]) -> Counter[str]:
        """Count the tokens of many lines, in much less time than it takes to tokenize each."""
        counts, runs = Counter[str](), Counter(chain.from_iterable(self.runs(lines)))
        for run, times in runs.items():
            for token in self._split(run):
                counts[token] += times
        return counts

    def join(self, tokens: Iterable[str]) -> str:
        tokens = list(tokens)
        for unspaced in (self.unspaced, ()):  # Without a space, two tokens might read as one.
            parts = tokens[:1]
            for left, right in pairwise(tokens):
                is_tight = "\n" in (left[0], right[0]) or self._kinds(left, right) in unspaced
                parts.append(right if is_tight else f" {right}")
            if self.tokenize(line := line_of("".join(parts))) == tokens:
                break
        return line

    def rename(self, line: str, renaming: Mapping[str, str]) -> str:
        def renamed(run: re.Match[str]) -> str:
            return "".join(renaming.get(token, token) for token in self._split(run[0]))

        return line_of(_RUN.sub(renamed, text_of(line)))

    def renaming_targets(self, names: Sequence[str], symbols: int) -> Sequence[str]:
        return names if self.takes_any_name else super().renaming_targets(names, symbols)

    def symbols_needed(self, *lines: str) -> int:
        if not self.takes_any_name:
            return super().symbols_needed(*lines)
        rows = (row for line in lines for row in self.rows(self.tokenize(line)).values())
        return 1 + max(rows, default=-1)

    def rows(self, tokens: Iterable[str]) -> dict[str, int]:
        """Give each name among a problem's tokens its row.

        >>> Words("[a-z]", symbols="xyz").rows(["a", "+", "x", "b"])
        {'a': 1, 'x': 0, 'b': 2}
        """
        index, names = self.index, list(filter(self._is_name, dict.fromkeys(tokens)))
        taken = set(map(index.get, names))
        free = (row for row in count() if row not in taken)
        return {name: index[name] if name in index else next(free) for name in names}

    def numbered(self, tokens: Sequence[str], kept: Collection[str] = ()) -> list[str]:
        """Replace each name that is not `kept` by a token that says how many came before it.

        >>> Words("[a-z]").numbered(["y", "+", "x", "z", "y"], kept=["x"])
        ['<new 1>', '+', 'x', '<new 2>', '<new 1>']
        """
        names = (name for name in filter(self._is_name, dict.fromkeys(tokens)) if name not in kept)
        numbers = dict(zip(names, map(new_name, count(1)), strict=False))
        return list(map(numbers.get, tokens, tokens))

    def shape(self, tokens: Sequence[str]) -> int:
        """Hash what is left of a problem without its names. Stored splits depend on this."""
        return digest("\0".join(self.numbered(tokens)))

    def unused_names(self, taken: Collection[str]) -> Iterator[str]:
        """Yield names that match the pattern: its own `symbols`, and then variations of names."""
        seen = dict.fromkeys(filter(self._is_name, [*self.symbols, *taken]))
        yield from (name for name in seen if name not in taken)
        for name in (names := list(seen)):  # It grows as it is walked.
            for other in (stem + end for stem in (name[:-1], name) for end in _NAME_ENDINGS):
                if other not in seen and self._is_name(other):
                    seen[other] = None
                    names.append(other)
                    yield other

    def spacing_of(self, lines: Iterable[str]) -> list[Neighbours]:
        """Find the neighbours that these lines write more often without a space than with one."""
        votes = Counter[Neighbours]()
        for line in lines:
            text, end, left = text_of(line), 0, None
            for token in self.tokenize(line):
                start = text.index(token, end)
                if left is not None:
                    votes[self._kinds(left, token)] += 1 if start == end else -1
                left, end = token, start + len(token)
        return sorted(+votes)

    def _kinds(self, *tokens: str) -> Neighbours:
        left, right = (NAME if self._is_name(t) else WORD if _WORD.match(t) else t for t in tokens)
        return left, right

    def _split_run(self, run: str) -> tuple[str, ...]:
        pieces, tokens = [run] if self._matches(run) else _PIECE.findall(run), []
        while pieces:
            sizes = range(min(_MOST_PIECES, len(pieces)), 1, -1)
            size = next((n for n in sizes if self._matches("".join(pieces[:n]))), 1)
            tokens.append("".join(pieces[:size]))
            del pieces[:size]
        return tuple(tokens)


def new_name(number: int) -> str:
    """Return the token for a name that an answer brings in. No token of a user's has a space."""
    return f"<new {number}>"


def is_new_name(token: str) -> bool:
    return token.startswith("<new ")


def digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())


def line_of(text: str) -> str:
    """Write a text as a line of a data file: as it is if that is safe, and otherwise as JSON.

    >>> print(line_of("f ( x )"), line_of("# x"), line_of("-"))
    f ( x ) "# x" "-"
    """
    text = text.strip()
    is_mark = text[:1] in "-{" and task_of_answer(text) == ""
    return json.dumps(text) if text[:1] in '"#' or is_mark or not text.isprintable() else text


def text_of(line: str) -> str:
    """Undo `line_of`."""
    return unquoted(line) if line[:1] == '"' else line
