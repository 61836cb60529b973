"""The structure of an arithmetic proposition, such as `abs(x - y) < 2`, read back from its name.

The parser spells such a name in one way for all dialects, with parentheses around every inner
formula. Python's parser can therefore find its structure. Nothing of the text is ever run.
"""

import ast
import re
from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import NamedTuple


class Call(NamedTuple):
    """An operator or a function with its operands. An array's `head` has `[]` for each index."""

    head: str
    operands: tuple["Expression", ...]


Expression = int | Fraction | str | Call  # A string is a variable or a symbolic constant.

UNREADABLE = Call("?", ())
EQUALITIES = ("=", "!=")
# The functions whose meaning is known, by their number of operands.
FUNCTIONS = {"abs": 1, "min": 2, "max": 2, "pre": 2, "sqrt": 1, "floor": 1, "ceil": 1, "toint": 1}
# Each of these is known exactly at one point, which is given as its argument and its value.
TRANSCENDENTAL = dict.fromkeys(("sin", "tan", "asin", "atan", "sinh", "tanh"), (0, 0))
TRANSCENDENTAL |= dict.fromkeys(("cos", "cosh", "exp"), (0, 1))
TRANSCENDENTAL |= dict.fromkeys(("acos", "ln", "log", "log2", "log10"), (1, 0))
# These have a meaning too, so they may not pass for functions of the user's.
_UNSUPPORTED = {"atan2", "pow", "round", "sign", "count", "bool"}
_UNSUPPORTED |= {"word1", "signed", "unsigned", "resize", "extend", "swconst", "uwconst"}
_SIGNS: dict[type, str] = {
    **{ast.Eq: "=", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.And: "&&", ast.Or: "||"},
}
_UNARY: dict[type, tuple[str, int]] = {
    ast.USub: ("-", 0),
    ast.Invert: ("-", -1),
    ast.UAdd: ("=", 0),
}
_AS_PYTHON = {"=": "==", "≠": "!=", "≤": "<=", "≥": ">=", "&&": " and ", "||": " or "}
_AS_PYTHON |= {"mod": "%", "div": "//", "case": "case(", ":": ",", ";": ",", "esac": ")"}
_AS_PYTHON |= {"!": "+"}  # Python's `not` binds too loosely, and no name has a unary plus.

_MAX_DEPTH = 150
_QUOTED = r'"(?:[^"\\]|\\.)+"'
_WORD = r"[^\W\d][\w.$#\u0300-\u036f]*+"
_INDEX = re.compile(r"\[((?:[^\[\]]|\[[^\[\]]*\])*+)\]")
_HYPHENATED = re.compile(rf"{_QUOTED}|{_WORD}(?:-\w[\w.$#]*+)*+")
_LEXEME = re.compile(
    rf"(?P<number>f'\d+/\d+|\d[\w.]*+(?:(?<=[eE])[-+]\d+)?)|(?P<quoted>{_QUOTED})"
    rf"|(?P<name>{_WORD}(?:{_INDEX.pattern}|[.@:]\w[\w.$#]*+)*+)(?P<call>\()?"
    r"|[=!<>]=|&&|\|\||\S"
)
_BRACKETED = re.compile(rf"{_QUOTED}|\([^()]*\)|\[[^\[\]]*\]")


def is_arithmetic(name: str) -> bool:
    """Tell an expression such as `x < y` from one that only names a fact, such as `on(a, b)`."""
    if (function := name.partition("(")[0]) != name and _head(function) in FUNCTIONS:
        return True
    for _ in range(_MAX_DEPTH):
        name, count = _BRACKETED.subn("", name)
        if not count:
            break
    return " " in name or name.startswith(("-", "~"))


def parse(text: str, known: Collection[str] = ()) -> Expression:
    """Read an expression, or give `UNREADABLE`. `known` are the names of the formula's variables.

    >>> parse("abs(x) <= y")
    Call(head='<=', operands=(Call(head='abs', operands=('x',)), 'y'))
    """
    try:
        return _Reader(known).read(text)
    except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError):
        return UNREADABLE


def number(text: str) -> int | Fraction:
    """Read a whole number, which may be hexadecimal, or a real one such as `1.5` or `f'3/2`."""
    if text.isdigit() or text[:2].lower() == "0x":
        return int(text, 10 if text.isdigit() else 16)
    return Fraction(text.removeprefix("f'"))


def subterms(expression: Expression) -> Iterator[Expression]:
    """Yield an expression and all the expressions inside it."""
    pending = [expression]
    while pending:
        yield (term := pending.pop())
        pending += term.operands if isinstance(term, Call) else ()


def is_unknown_function(term: Expression) -> bool:
    """Tell whether a term applies a function or an array of the user's, which may be any."""
    if not isinstance(term, Call) or not re.match(_WORD, term.head):
        return False
    return not any(term.head in known for known in (FUNCTIONS, TRANSCENDENTAL, ("next", "case")))


def _head(function: str) -> str:
    """Take off the type that FRET adds to a function's name, as in `absReal` and `preInt`."""
    plain = re.sub("(?:Int|Real)$", "", function)
    return plain if plain in FUNCTIONS else function


class _Reader:
    def __init__(self, known: Collection[str]) -> None:
        self._known = known
        self._leaves: list[Expression] = []

    def read(self, text: str) -> Expression:
        # A hyphen subtracts, unless it is in the name of a variable.
        text = _HYPHENATED.sub(
            lambda m: f'"{m[0]}"' if "-" in m[0] and m[0] in self._known else m[0], text
        )
        python = _LEXEME.sub(self._as_python, text)
        return self._expression(ast.parse(python.strip(), mode="eval").body, 0)

    def _as_python(self, match: re.Match[str]) -> str:
        if (name := match["name"]) in _AS_PYTHON:
            return _AS_PYTHON[name] + (match["call"] or "")
        if match["number"]:
            leaf: Expression = number(match[0])
        elif match["quoted"]:
            leaf = re.sub(r"\\(.)", r"\1", match[0][1:-1])
        elif name:
            leaf = {"true": 1, "false": 0}.get(name.lower(), self._reference(name))
        else:
            return _AS_PYTHON.get(match[0], match[0])
        self._leaves.append(leaf)
        return f"_{len(self._leaves) - 1}" + (match["call"] or "")

    def _reference(self, name: str) -> Expression:
        """Read `a[i]` as one of the elements that the formula names, or else as any value."""
        indices = tuple(map(self.read, _INDEX.findall(name)))
        if all(re.fullmatch(r"-?\d+", index) for index in _INDEX.findall(name)):
            return name
        array, cases = _INDEX.sub("[]", name), list[Expression]()
        for element in sorted(x for x in self._known if _INDEX.sub("[]", x) == array):
            places = map(self.read, _INDEX.findall(element))
            tests = (Call("=", pair) for pair in zip(indices, places, strict=True))
            cases += (Call("&&", tuple(tests)), element)
        other = Call(array, indices)
        return Call("case", (*cases, 1, other)) if cases else other

    def _expression(self, node: ast.expr, depth: int) -> Expression:
        def call(head: str, *operands: ast.expr) -> Call:
            return Call(head, tuple(self._expression(x, depth + 1) for x in operands))

        if depth > _MAX_DEPTH:
            raise RecursionError
        match node:
            case ast.Name(id=name):
                return self._leaves[int(name[1:])]
            case ast.UnaryOp(op=op, operand=operand):
                head, left = _UNARY[type(op)]
                return Call(head, (left, self._expression(operand, depth + 1)))
            case ast.BinOp(left=a, op=op, right=b) | ast.Compare(left=a, ops=[op], comparators=[b]):
                return call(_SIGNS[type(op)], a, b)
            case ast.BoolOp(op=op, values=operands):
                return call(_SIGNS[type(op)], *operands)
            case ast.Call(func=ast.Name(id="case"), args=operands):
                return call("case", *operands)
            case ast.Call(func=ast.Name(id=name), args=operands, keywords=[]):
                head = _head(function := str(self._leaves[int(name[1:])]))
                if head == "ite" and len(operands) == 3:  # FRET's conditional
                    return call("case", *operands[:2], operands[0], operands[2])
                count = 1 if head in TRANSCENDENTAL or head == "next" else FUNCTIONS.get(head)
                if head not in _UNSUPPORTED and count in (None, len(operands)):
                    found = call(head, *operands)
                    is_real = head != function and function.endswith("Real")
                    return Call("*", (Fraction(1), found)) if is_real else found
        raise SyntaxError
