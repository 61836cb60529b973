"""Computing an expression such as `abs(x - y) < 2` at every row of a log."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, Decimal
from functools import cached_property, partial
from typing import Any

import numpy as np

from solvers.logic import expressions
from solvers.logic.comparisons import TESTS
from solvers.logic.expressions import EQUALITIES, Call, subterms
from solvers.logs.columns import UNDEFINED, Cells, Columns
from solvers.support.errors import InputError

_ONE, _ZERO, _PAST_END = np.array(Decimal(1)), np.array(Decimal(0)), np.array(UNDEFINED)


def _holds(values: Cells) -> Cells:
    return np.asarray((values != 0) & (values == values))


def _compared(test: Callable[..., Any], a: Cells, b: Cells) -> Cells:
    return np.where(test(a, b) & (a == a) & (b == b), _ONE, _ZERO)


def _rounded(rounding: str, values: Cells) -> Cells:
    return np.array([value.to_integral_value(rounding) for value in values])


def _chosen(*cases: Cells) -> Cells:
    """Take the value after the first condition that holds, or else the last value."""
    chosen = cases[-1]
    for condition, value in reversed(list(zip(cases[:-2:2], cases[1::2], strict=False))):
        chosen = np.where(_holds(condition), value, chosen)
    return chosen


_FUNCTIONS: dict[str, Callable[..., Cells]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
    **{"%": operator.mod, "//": operator.floordiv},
    **{"abs": np.abs, "sqrt": np.sqrt, "min": np.minimum, "max": np.maximum, "case": _chosen},
    **{sign: partial(_compared, test) for sign, test in TESTS.items()},
    "floor": partial(_rounded, ROUND_FLOOR),
    "ceil": partial(_rounded, ROUND_CEILING),
    "toint": partial(_rounded, ROUND_DOWN),
}
# These read a neighbouring row of the same case, and are also told which rows start a case.
_SHIFTS: dict[str, Callable[..., Cells]] = {
    "next": lambda starts, x: np.append(np.where(starts, _PAST_END, x)[1:], _PAST_END),
    "pre": lambda starts, first, x: np.where(starts, first, np.roll(x, 1)),
}


@dataclass(frozen=True)
class Expression:
    """A proposition that is an expression, given by its text."""

    text: str

    @cached_property
    def _terms(self) -> list[expressions.Expression]:
        return list(subterms(expressions.parse(self.text)))

    @property
    def names(self) -> list[str]:
        """List its variables and named values, from left to right."""
        return [term for term in reversed(self._terms) if isinstance(term, str)]

    @property
    def ahead(self) -> int:
        """Bound how many rows ahead it reads."""
        return sum(isinstance(term, Call) and term.head == "next" for term in self._terms)

    @property
    def behind(self) -> int:
        return sum(isinstance(term, Call) and term.head == "pre" for term in self._terms)

    @property
    def reach(self) -> int:
        return self.ahead + self.behind

    def truths(self, columns: Columns) -> Cells:
        """Tell at which rows it holds. Where it divides 0 by 0 or reads past the end, it fails."""
        heads = {term.head for term in self._terms if isinstance(term, Call)}
        if not heads <= {*_FUNCTIONS, *_SHIFTS}:
            raise InputError(f"cannot compute '{self.text[:200]}' from a log")
        return _holds(_value(self._terms[0], columns))


def _value(term: expressions.Expression, columns: Columns, is_word: bool = False) -> Cells:
    if isinstance(term, str):
        return columns.texts(term) if is_word else columns.numbers(term)
    if not isinstance(term, Call):
        return np.full(len(columns.rows), Decimal(term.numerator) / term.denominator, object)
    if term.head in _SHIFTS:
        operands = (_value(operand, columns, is_word) for operand in term.operands)
        return _SHIFTS[term.head](columns.starts, *operands)
    are_words = term.head in EQUALITIES and all(_is_word(x, columns) for x in term.operands)
    return _FUNCTIONS[term.head](*(_value(x, columns, are_words) for x in term.operands))


def _is_word(term: expressions.Expression, columns: Columns) -> bool:
    """Tell whether one side of an equality reads a column of words, as `next(state)` may."""
    while isinstance(term, Call) and term.head in _SHIFTS:
        term = term.operands[-1]
    if not isinstance(term, str):
        return False
    contents = columns.survey.contents(term)
    return not (contents.is_numeric or contents.has_numerals)
