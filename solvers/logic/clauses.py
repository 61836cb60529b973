"""A formula in conjunctive normal form as one array, for DIMACS files with millions of clauses.

Import this module late, because numpy is slow to load.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from solvers.logic.answers import Assignment

Numbers = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Clauses:
    """The clauses of a file, with its variables numbered from 1 without gaps, as solvers like."""

    literals: Numbers  # 32-bit; as in DIMACS, a 0 closes each clause
    variables: Numbers  # each variable's number in the file, after a 0 that stands for none
    count: int
    name_of: Callable[[int], str]  # gives the proposition for a number in the file

    @classmethod
    def of(cls, numbers: Numbers, count: int, name_of: Callable[[int], str]) -> "Clauses":
        """Make clauses of the numbers in a file, which must end with 0 unless there are none."""
        magnitudes = np.abs(numbers)
        ranks: Numbers
        if (largest := magnitudes.max(initial=0)) > len(numbers):  # A table would be too large.
            variables, ranks = np.unique(magnitudes, return_inverse=True)
        else:
            is_used = np.zeros(largest + 1, np.bool_)
            is_used[0] = is_used[magnitudes] = True
            variables = np.flatnonzero(is_used)
            if len(variables) == len(is_used):
                return cls(numbers, variables, count, name_of)
            ranks = (np.cumsum(is_used, dtype=np.int32) - 1)[magnitudes]
        np.negative(ranks, out=ranks, where=numbers < 0)
        return cls(ranks.astype(np.int32, copy=False), variables, count, name_of)

    @property
    def size(self) -> int:
        """Count the operators and names that the clauses would have as a `Formula`."""
        is_end = self.literals == 0
        empty = np.count_nonzero(is_end[1:] & is_end[:-1]) + np.count_nonzero(is_end[:1])
        names, negations = len(is_end) - self.count, np.count_nonzero(self.literals < 0)
        return max(1, int(2 * names + negations + 2 * empty - 1))

    @cached_property
    def names(self) -> list[str]:
        """List the propositions that the clauses use, in the order of their numbers."""
        return list(map(self.name_of, self.variables[1:].tolist()))

    def assignment(self, values: bytes) -> Assignment:
        """Name a solver's model, which has a byte for each variable."""
        return Assignment(tuple(zip(self.names, map(bool, values), strict=True)))

    def violated(self, answer: Assignment) -> tuple[int, list[int]] | None:
        """Find a clause that some completion of `answer` makes false, or None if there is none.

        Return its number, counted from 1, and its literals as the file has them.
        """
        if not self.count:
            return None
        values: Iterable[int]
        if list(map(itemgetter(0), answer.literals)) == self.names:  # This spares a large table.
            values = map(itemgetter(1), answer.literals)
        else:
            values = map(dict(answer.literals).get, self.names, repeat(-1))
        given = np.fromiter(values, np.int8)
        is_true = np.concatenate([[False], given == 1, given[::-1] == 0])  # for -v too
        bounds = np.concatenate([[0], np.flatnonzero(self.literals == 0) + 1])
        is_satisfied = np.logical_or.reduceat(is_true[self.literals], bounds[:-1])
        for index in np.flatnonzero(~is_satisfied):
            clause = self.literals[bounds[index] : bounds[index + 1] - 1]
            if set(literals := clause.tolist()).isdisjoint(-literal for literal in literals):
                return int(index) + 1, (np.sign(clause) * self.variables[np.abs(clause)]).tolist()
        return None
