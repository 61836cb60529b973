"""Many Polish texts in one array, as the kernels read and write them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.support.jit import helper, kernel

Array = NDArray[Any]

# A token is the value of an `Op`, a piece of punctuation, or NAME plus the number of a name.
STEP_END, LOOP_OPEN, LOOP_CLOSE, NO_ANSWER = range(15, 19)
NAME = 32
MAX_NAMES = 1000
TOKEN = np.int16


@dataclass(frozen=True)
class Rows:
    """Row i is `values[bounds[i] : bounds[i + 1]]`."""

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
    def lengths(self) -> Array:
        return self.bounds[1:] - self.bounds[:-1]

    def take(self, rows: Array) -> "Rows":
        lengths = self.lengths[rows]
        taken = Rows.of_lengths(np.empty(lengths.sum(), self.values.dtype), lengths)
        width = self.values.itemsize
        source, target = self.values.view(np.uint8), taken.values.view(np.uint8)
        _gather(source, self.bounds[rows] * width, target, taken.bounds * width)
        return taken

    def with_rows(self, rows: Array, replacements: "Rows") -> "Rows":
        """A copy in which `replacements` take the places that `rows` lists."""
        order = np.arange(len(self))
        order[rows] = len(self) + np.arange(len(rows))
        return Rows.joined([self, replacements]).take(order)

    def updated(self, changes: Mapping[int, Sequence[int]]) -> "Rows":
        if not changes:
            return self
        replacements = Rows.of(list(changes.values()), self.values.dtype)
        return self.with_rows(np.array(list(changes)), replacements)


@helper
def copy(source: Array, start: int, count: int, target: Array, at: int) -> None:
    """Copy upwards. Unsigned indices spare the test for negative ones, and so it vectorises."""
    for offset in range(count):
        target[np.uint64(at + offset)] = source[np.uint64(start + offset)]


@kernel
def _gather(source: Array, starts: Array, target: Array, bounds: Array) -> None:
    for row in range(len(starts)):
        copy(source, starts[row], bounds[row + 1] - bounds[row], target, bounds[row])
