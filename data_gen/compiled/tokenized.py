"""Many samples as arrays of tokens, from which sizing, batching and statistics all start."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain, count

import numpy as np

from data_gen.compiled.text import TOKENS, encode_plain
from data_gen.tokenizers import POLISH, Census, Tokenizer
from solvers.compiled.rows import ARITIES, TOKEN, Array, Arrays, Rows, span
from solvers.support.jit import helper, kernel

ID = np.uint16  # a model's id of a token
_LINES_AT_ONCE = 1 << 12
_NO_ROW = -1


class Tokenized:
    """The tokens of problems and their answers, each as the number under which `tokens` spells it.

    Formulas have the numbers that the solvers' kernels read. Others are numbered as they come.
    """

    def __init__(self, problems: Sequence[str], answers: Sequence[str], tokenizer: Tokenizer):
        self._tokenizer = tokenizer
        fixed = TOKENS if tokenizer is POLISH else {}
        self._numbers = defaultdict(count(len(ARITIES)).__next__, fixed)
        self.problems, self.answers = map(self._encode, (problems, answers))
        self.tokens = {number: token for token, number in self._numbers.items()}
        self._is_name = self._table(dict.fromkeys(filter(tokenizer.is_symbol, self._numbers), 1))

    @cached_property
    def census(self) -> Census:
        problems, answers, is_name = self.problems, self.answers, self._is_name
        occurrences, names = np.zeros((2, len(is_name)), int), np.zeros((2, len(problems)), int)
        _count(problems.arrays, answers.arrays, is_name, np.zeros_like(is_name), occurrences, names)
        in_problems, in_answers = (
            Counter({self.tokens[n]: int(found[n]) for n in np.flatnonzero(found).tolist()})
            for found in occurrences
        )
        longest = [int(side.lengths.max(initial=0)) for side in (problems, answers)]
        return Census(in_problems, in_answers, *longest, *names.max(axis=1, initial=0).tolist())

    def with_ids(self, ids: dict[str, int]) -> tuple[Rows, Rows]:
        """Give the problems and the answers, with these ids for their tokens."""
        table = self._table(ids).astype(ID)
        problems, answers = (Rows(table[x.values], x.bounds) for x in (self.problems, self.answers))
        return problems, answers

    def with_names_placed(
        self, ids: dict[str, int], tokenizer: Tokenizer, first_name: int, new_names: Sequence[int]
    ) -> tuple[Rows, Rows]:
        """Do as `with_ids`, but let each problem decide the ids of names, as `Words.rows` does.

        Their ids start at `first_name`. Those that only an answer has get `new_names`, in turn.
        """
        sides = self.problems, self.answers
        problems, answers = (Rows(np.empty(len(x.values), ID), x.bounds) for x in sides)
        rows = np.where(self._is_name, self._table(tokenizer.index, _NO_ROW), _NO_ROW)
        taken = np.zeros(len(tokenizer.symbols) + self.census.most_names + 1, int)
        by_token = (self._is_name, rows, self._table(ids), np.zeros_like(rows))
        new, out = np.array(new_names, int), (problems.values, answers.values)
        _place(self.problems.arrays, self.answers.arrays, by_token, taken, first_name, new, out)
        return problems, answers

    def _encode(self, lines: Sequence[str]) -> Rows:
        starts = range(0, len(lines) or 1, _LINES_AT_ONCE)
        return Rows.joined(self._encode_some(lines[at : at + _LINES_AT_ONCE]) for at in starts)

    def _encode_some(self, lines: Sequence[str]) -> Rows:
        if self._tokenizer is POLISH and (rows := encode_plain(lines)) is not None:
            return rows
        # Most runs recur, and so each distinct one is split and numbered once.
        runs, distinct = self._tokenizer.runs(lines), defaultdict[str, int](count().__next__)
        order = np.fromiter(map(distinct.__getitem__, chain.from_iterable(runs)), int)
        numbers = [[self._numbers[x] for x in self._tokenizer.split(run)] for run in distinct]
        is_narrow = len(ARITIES) + len(self._numbers) <= np.iinfo(TOKEN).max
        tokens = Rows.of(numbers, TOKEN if is_narrow else np.int32).take(order)
        return Rows(tokens.values, tokens.bounds[np.cumsum([0, *map(len, runs)])])

    def _table(self, values: Mapping[str, int], default: int = 0) -> Array:
        """Make an array that the tokens' numbers index."""
        table = np.zeros(max(self.tokens, default=0) + 1, int)
        table[list(self.tokens)] = [values.get(token, default) for token in self.tokens.values()]
        return table


@kernel
def _count(
    problems: Arrays,
    answers: Arrays,
    is_name: Array,
    last_seen: Array,
    occurrences: Array,
    names: Array,
) -> None:
    """Count each token, and each sample's names where they first appear, for both sides."""
    for row in range(names.shape[1]):
        names[0, row] = _count_line(problems, row, is_name, last_seen, occurrences[0])
        names[1, row] = _count_line(answers, row, is_name, last_seen, occurrences[1])


@helper
def _count_line(lines: Arrays, row: int, is_name: Array, last_seen: Array, counts: Array) -> int:
    (tokens, start, end), names = span(lines, row), 0
    for token in tokens[start:end]:
        counts[token] += 1
        names += is_name[token] * (last_seen[token] <= row)
        last_seen[token] = row + 1
    return names


@kernel
def _place(
    problems: Arrays,
    answers: Arrays,
    by_token: Arrays,
    taken: Array,
    first_name: int,
    new_names: Array,
    out: Arrays,
) -> None:
    """Write the ids of each sample. `taken` tells which sample last had each row of a model."""
    is_name, rows, ids, last_seen = by_token
    for sample in range(1, len(problems[1])):
        (tokens, start, end), free, new = span(problems, sample - 1), 0, 0
        for token in tokens[start:end]:
            if rows[token] != _NO_ROW:
                taken[rows[token]], ids[token] = sample, first_name + rows[token]
                last_seen[token] = sample
        for at in range(start, end):
            if is_name[tokens[at]] and last_seen[tokens[at]] != sample:
                while taken[free] == sample:
                    free += 1
                taken[free], ids[tokens[at]] = sample, first_name + free
                last_seen[tokens[at]] = sample
            out[0][at] = ids[tokens[at]]
        answer, start, end = span(answers, sample - 1)
        for at in range(start, end):
            if is_name[answer[at]] and last_seen[answer[at]] != sample:
                ids[answer[at]], last_seen[answer[at]] = new_names[new], sample
                new += 1
            out[1][at] = ids[answer[at]]
