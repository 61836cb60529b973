"""Batches of formulas and answers as arrays of tokens, which the kernels read and write.

A row holds one text in Polish notation. A token is the code of an operator, a punctuation mark of a
trace, or `NAME` plus the number of a proposition. These numbers enter the hashes that assign
formulas to splits, so they never change.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.logic.operators import ARITY, TEMPORAL, Op
from solvers.support.jit import helper, kernel

Array = NDArray[Any]
Arrays = tuple[Array, ...]  # how a kernel takes `Rows`, or its scratch space

STEP_END, LOOP_OPEN, LOOP_CLOSE, NO_ANSWER = range(15, 19)
PUNCTUATION = {STEP_END: ";", LOOP_OPEN: "{", LOOP_CLOSE: "}", NO_ANSWER: "-"}
NAME = 32
MAX_NAMES = 1000
TOKEN = np.int16


def token_table(values: Mapping[Op, int], default: int = 0) -> Array:
    """Make an array that kernels index by token. Tokens that `values` lacks get `default`."""
    table = np.full(NAME + MAX_NAMES, default, np.int8)
    table[list(values)] = list(values.values())
    return table


ARITIES = token_table(ARITY)
IS_TEMPORAL = token_table(dict.fromkeys(TEMPORAL, True))


@dataclass(frozen=True)
class Rows:
    """A ragged array, whose row i is `values[bounds[i] : bounds[i + 1]]`."""

    values: Array
    bounds: Array

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]], dtype: Any = TOKEN) -> "Rows":
        values = np.fromiter(chain.from_iterable(rows), dtype)
        return cls.of_lengths(values, np.fromiter(map(len, rows), np.int64))

    @classmethod
    def of_lengths(cls, values: Array, lengths: Array) -> "Rows":
        bounds = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=bounds[1:])
        return cls(values[: bounds[-1]], bounds)

    @classmethod
    def of_bytes(cls, texts: Sequence[bytes]) -> "Rows":
        values = np.frombuffer(bytearray().join(texts), np.uint8)
        return cls.of_lengths(values, np.fromiter(map(len, texts), np.int64))

    @classmethod
    def joined(cls, parts: Iterable["Rows"]) -> "Rows":
        values, lengths = zip(*((part.values, part.lengths) for part in parts), strict=True)
        return cls.of_lengths(np.concatenate(values), np.concatenate(lengths))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, row: int | np.integer[Any]) -> Array:
        return self.values[self.bounds[row] : self.bounds[row + 1]]

    @property
    def arrays(self) -> Arrays:
        return self.values, self.bounds

    @property
    def lengths(self) -> Array:
        return self.bounds[1:] - self.bounds[:-1]

    def take(self, rows: Array) -> "Rows":
        """Gather the rows that have these indices."""
        lengths = self.lengths[rows]
        taken = Rows.of_lengths(np.empty(lengths.sum(), self.values.dtype), lengths)
        width = self.values.itemsize
        source, target = self.values.view(np.uint8), taken.values.view(np.uint8)
        _gather(source, self.bounds[rows] * width, target, taken.bounds * width)
        return taken

    def with_rows(self, rows: Array, replacements: "Rows") -> "Rows":
        """Return a copy in which `replacements` stand at the indices `rows`."""
        order = np.arange(len(self))
        order[rows] = len(self) + np.arange(len(rows))
        return Rows.joined([self, replacements]).take(order)

    def updated(self, changes: Mapping[int, Sequence[int]]) -> "Rows":
        """Return these rows, with new contents at the indices that `changes` has."""
        if not changes:
            return self
        replacements = Rows.of(list(changes.values()), self.values.dtype)
        return self.with_rows(np.array(list(changes)), replacements)


@helper
def copy(source: Array, start: int, count: int, target: Array, at: int) -> None:
    """Copy `count` values, first to last.

    Unsigned indices spare numba's test for negative ones, which lets the loop be vectorised.
    """
    for offset in range(count):
        target[np.uint64(at + offset)] = source[np.uint64(start + offset)]


@helper
def span(rows: Arrays, row: int) -> tuple[Array, int, int]:
    """Return the values of all rows, and where this row starts and ends among them."""
    return rows[0], rows[1][row], rows[1][row + 1]


@helper
def constant_token(value: int) -> int:
    """Return the token of the constant that has this truth value."""
    return Op.TRUE.value if value else Op.FALSE.value


@kernel
def _gather(source: Array, starts: Array, target: Array, bounds: Array) -> None:
    for row in range(len(starts)):
        copy(source, starts[row], bounds[row + 1] - bounds[row], target, bounds[row])
