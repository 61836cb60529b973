"""Computing an expression such as `abs(x - y) < 2` at every row of a log.

Python's parser finds the expression's structure, and nothing of its text is ever run.
"""

import ast
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np

from solvers.logs.columns import UNDEFINED, Cells, Columns
from solvers.support.errors import InputError
from solvers.syntax.lexer import COMPARISONS, QUOTED, unquote

_LEXEME = re.compile(
    rf"(?P<name>{QUOTED}|[^\W\d][\w.$#]*+(?:\[-?\d+\][\w.]*+)*+)(?P<call>\s*\()?"
    r"|(?P<number>\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?!\w))|(?P<sign>[=!<>]=?|[≠≤≥])"
)
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
# By name and number of arguments. FRET adds `Int` or `Real` to the names.
_FUNCTIONS: dict[tuple[str, int], Callable[..., Cells]] = {
    ("abs", 1): np.abs,
    ("sqrt", 1): np.sqrt,
    ("min", 2): np.minimum,
    ("max", 2): np.maximum,
}
_PAST_END = np.array(UNDEFINED)
# These read a neighbouring row of the same case, and are also told which rows start a case.
_SHIFTS: dict[tuple[str, int], Callable[..., Cells]] = {
    ("next", 1): lambda starts, x: np.append(np.where(starts, _PAST_END, x)[1:], _PAST_END),
    ("pre", 2): lambda starts, first, x: np.where(starts, first, np.roll(x, 1)),
}


class Expression:
    """`names` are its variables and named values, and `reach` bounds how far off it reads rows."""

    def __init__(self, text: str) -> None:
        self._text, self._leaves = text, list[str | Decimal]()
        self._python = _LEXEME.sub(self._as_python, text)
        self.names = [leaf for leaf in self._leaves if isinstance(leaf, str)]
        self.ahead, self.behind = (len(re.findall(rf"\b{x}\(", self._python)) for x, _ in _SHIFTS)
        self.reach = self.ahead + self.behind

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def truths(self, columns: Columns) -> Cells:
        """Tell at which rows it holds. Where it divides 0 by 0 or reads past the end, it fails."""
        try:
            values = self._value(ast.parse(self._python.strip(), mode="eval").body, columns)
            return np.asarray((values != 0) & (values == values))
        except (SyntaxError, RecursionError, MemoryError, LookupError):
            raise InputError(f"cannot compute '{self._text[:200]}' from a log") from None

    def _as_python(self, match: re.Match[str]) -> str:
        if sign := match["sign"]:
            return "==" if COMPARISONS.get(sign) == "=" else COMPARISONS.get(sign, sign)
        if (name := match["name"]) == "mod":
            return "%" + (match["call"] or "")
        if match["call"]:
            return re.sub("(?:Int|Real)$", "", name if name.isalpha() else "unknown") + "("
        is_quoted = bool(name) and name[0] == '"'
        self._leaves.append(unquote(name) if is_quoted else name or Decimal(match["number"]))
        return f"_{len(self._leaves) - 1}"

    def _value(self, node: ast.expr, columns: Columns) -> Any:
        match node:
            case ast.Name(id=name):
                if isinstance(leaf := self._leaves[int(name[1:])], str):
                    return columns.numbers(leaf)
                return np.full(len(columns.rows), leaf, object)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return -self._value(operand, columns)
            case ast.BinOp(left=left, op=op, right=right):
                return _OPERATORS[type(op)](self._value(left, columns), self._value(right, columns))
            case ast.Compare(left=left, ops=[op], comparators=[right]):
                read = self._words if self._are_words(left, op, columns) else self._value
                a, b = read(left, columns), read(right, columns)
                holds = _OPERATORS[type(op)](a, b) & (a == a) & (b == b)
                return np.where(holds, Decimal(1), Decimal(0))  # type: ignore[call-overload]
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                values = [self._value(argument, columns) for argument in arguments]
                if shift := _SHIFTS.get((name, len(values))):
                    return shift(columns.starts, *values)
                return _FUNCTIONS[name, len(values)](*values)
        raise SyntaxError

    def _are_words(self, left: ast.expr, op: ast.cmpop, columns: Columns) -> bool:
        """Tell whether a comparison is one of words, as `next(state) = state` is."""
        while isinstance(left, ast.Call) and len(left.args) == 1:
            left = left.args[0]
        if not isinstance(left, ast.Name) or not isinstance(op, ast.Eq | ast.NotEq):
            return False
        leaf = self._leaves[int(left.id[1:])]
        if not isinstance(leaf, str):
            return False
        contents = columns.survey.contents(leaf)
        return not (contents.is_numeric or contents.has_numerals)

    def _words(self, node: ast.expr, columns: Columns) -> Cells:
        match node:
            case ast.Name(id=name) if isinstance(leaf := self._leaves[int(name[1:])], str):
                return columns.texts(leaf)
            case ast.Call(func=ast.Name(id="next"), args=[argument]):
                return _SHIFTS["next", 1](columns.starts, self._words(argument, columns))
        raise SyntaxError
