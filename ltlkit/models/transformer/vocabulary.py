"""The mapping between a task's text and token ids. Symbols come last, so more can be added."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import filterfalse

import numpy as np

from data_gen.compiled.tokenized import ID
from data_gen.datasets.folder import Sample, Samples
from data_gen.tokenizers import END_OF_PROBLEM, POLISH, Tokenizer
from data_gen.words import Words, is_new_name, new_name
from solvers.compiled.rows import Array, Rows
from solvers.support.errors import InputError

PAD, START, END = range(3)
_SPECIAL = ("<pad>", "<start>", "<end>")


class Vocabulary:
    """The ids of three special tokens, of a task's own tokens, and then of its symbols.

    It has all the tokenizer's symbols, or only the first `symbols` of them.
    """

    def __init__(
        self,
        task_tokens: Sequence[str],
        tokenizer: Tokenizer = POLISH,
        continues: int = 0,
        symbols: int | None = None,
    ) -> None:
        self.ordinary_tokens = (*_SPECIAL, *task_tokens)
        self.ordinary = len(self.ordinary_tokens)
        self.continues = continues  # as `Task.continues`
        self._tokenizer = tokenizer
        self._tokens = (*self.ordinary_tokens, *tokenizer.symbols[:symbols])
        # If any name may come, each problem decides which id each has.
        self._words = (
            tokenizer if isinstance(tokenizer, Words) and tokenizer.takes_any_name else None
        )
        fixed = self.ordinary_tokens if self._words else self._tokens
        self._ids = {token: index for index, token in enumerate(fixed)}
        self._ending = [self._ids[END_OF_PROBLEM]] if END_OF_PROBLEM in task_tokens else []

    def encode(self, text: str) -> list[int]:
        tokens = self._tokenizer.tokenize(text)
        return self._look_up(tokens, self._names(tokens))

    def encode_prompt(self, problem: str) -> list[int]:
        """Return the ids of all that comes before the answer."""
        ids = self.encode(problem)
        return [START, *ids] if self.continues else [*ids, *self._ending, START]

    def encode_pair(self, problem: str, answer: str) -> tuple[list[int], list[int]]:
        """Return the ids of both. A name that only the answer has becomes a token of its own."""
        asked, answered = map(self._tokenizer.tokenize, (problem, answer))
        names = self._names(asked)
        if self._words:
            answered = self._words.numbered(answered, names)
        return self._look_up(asked, names), self._look_up(answered, names)

    def encode_sample(self, sample: Sample) -> tuple[list[int], list[int]]:
        """Return the source, which is only read, and the target, which the model learns to write.

        The target's first token is given. For running text, the source is empty.
        """
        problem, answer = self.encode_pair(*sample)
        if self.continues:
            return [], [START, *problem, *answer]
        return [*problem, *self._ending], [START, *answer, END]

    def encode_samples(self, samples: Sequence[Sample]) -> tuple[Rows, Rows]:
        """Do what `encode_sample` does, for many samples at once."""
        tokenized = Samples.of(samples, self._tokenizer).tokenized
        census, words = tokenized.census, self._words
        found = [*census.in_problems, *census.in_answers]
        fixed = list(filterfalse(words.is_symbol, found)) if words else found
        ids = dict(zip(fixed, self._look_up(fixed, {}), strict=True))
        if words:
            new = self._look_up(map(new_name, range(1, census.most_new_names + 1)), {})
            problems, answers = tokenized.with_names_placed(ids, words, self.ordinary, new)
        else:
            problems, answers = tokenized.with_ids(ids)
        join = partial(_end_to_end, len(samples))
        if self.continues:
            return join([]), join([START], problems, answers)
        return join(problems, self._ending), join([START], answers, [END])

    def decode(self, ids: Iterable[int], problem: str = "") -> str:
        """Write an answer in the names of its problem. Any other name is one that is not taken."""
        ids = [each for each in ids if each >= len(_SPECIAL)]
        if not self._words:
            return self._tokenizer.join(self._tokens[each] for each in ids)
        names = self._names(self._words.tokenize(problem) if problem else self._words.symbols)
        spelled = {each: name for name, each in names.items()}
        unused = self._words.unused_names(names)
        for each in ids:
            if each not in spelled:
                is_name = each >= self.ordinary or is_new_name(self._tokens[each])
                spelled[each] = next(unused, "?") if is_name else self._tokens[each]
        return self._words.join(spelled[each] for each in ids)

    def _names(self, tokens: Iterable[str]) -> dict[str, int]:
        rows = self._words.rows(tokens) if self._words else {}
        return {name: self.ordinary + row for name, row in rows.items()}

    def _look_up(self, tokens: Iterable[str], names: Mapping[str, int]) -> list[int]:
        try:
            return [names.get(token) or self._ids[token] for token in tokens]
        except KeyError as error:
            cause = f"the token {error.args[0]!r} was not in the training data"
            if self._words:
                cause += f", and is not a name by the pattern '{self._words.pattern}'"
            raise InputError(cause) from None


def padded(rows: Rows, chosen: Array | slice = slice(None)) -> Array:
    """Return the chosen rows of ids as one array, padded at their ends."""
    starts, ends = rows.bounds[:-1][chosen, None], rows.bounds[1:][chosen, None]
    places = starts + np.arange((ends - starts).max())
    return np.where(places < ends, rows.values.take(places, mode="clip"), PAD).astype(np.int64)


def _end_to_end(count: int, *parts: Rows | list[int]) -> Rows:
    """Join the parts of each of `count` rows. A part that is a list is the same in every row."""
    lengths = np.empty((count, len(parts)), np.int32)
    for index, part in enumerate(parts):
        lengths[:, index] = part.lengths if isinstance(part, Rows) else len(part)
    owners = np.tile(np.arange(len(parts), dtype=np.int8), count).repeat(lengths.ravel())
    values = np.empty(len(owners), ID)
    for index, part in enumerate(parts):
        values[owners == index] = part.values if isinstance(part, Rows) else np.tile(part, count)
    return Rows.of_lengths(values, lengths.sum(axis=1))
