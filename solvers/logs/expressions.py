"""Computing an expression such as `abs(x - y) < 2` at every row of a log."""

import operator
from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_DOWN, ROUND_FLOOR, Decimal
from functools import partial
from typing import Any

import numpy as np

from solvers.logic.comparisons import TESTS
from solvers.logic.expressions import EQUALITIES, Call, Expression, subterms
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


def truths(text: str, expression: Expression, columns: Columns) -> Cells:
    """Tell where an expression holds. It fails where it divides 0 by 0 or reads past the end."""
    heads = {term.head for term in subterms(expression) if isinstance(term, Call)}
    if not heads <= {*_FUNCTIONS, *_SHIFTS}:
        raise InputError(f"cannot compute '{text[:200]}' from a log")
    return _holds(_value(expression, columns))


def _value(term: Expression, columns: Columns, is_word: bool = False) -> Cells:
    if isinstance(term, str):
        return columns.texts(term) if is_word else columns.numbers(term)
    if not isinstance(term, Call):
        return np.full(len(columns.rows), Decimal(term.numerator) / term.denominator, object)
    if term.head in _SHIFTS:
        operands = (_value(operand, columns, is_word) for operand in term.operands)
        return _SHIFTS[term.head](columns.starts, *operands)
    are_words = term.head in EQUALITIES and all(_is_word(x, columns) for x in term.operands)
    return _FUNCTIONS[term.head](*(_value(x, columns, are_words) for x in term.operands))


def _is_word(term: Expression, columns: Columns) -> bool:
    """Tell whether one side of an equality reads a column of words, as `next(state)` may."""
    while isinstance(term, Call) and term.head in _SHIFTS:
        term = term.operands[-1]
    if not isinstance(term, str):
        return False
    contents = columns.survey.contents(term)
    return not (contents.is_numeric or contents.has_numerals)
