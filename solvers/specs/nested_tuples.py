"""Reading formulas that are nested tuples, as in LTL2Action: `('until', ('not', 'lava'), 'key')`.

Each tuple starts with its operator's word. JSON, which has no tuples, writes them as lists.
"""

import re
from dataclasses import dataclass, replace
from itertools import dropwhile

from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula, Node
from solvers.logic.operators import ARITY, TABLE, Op
from solvers.specs.excerpts import Excerpt, Extraction, Places, blank_out
from solvers.support.errors import InputError

OPERATORS = {
    word: op
    for op, row in TABLE.items()
    for word in (row.spelling, *row.infix.split())
    if word.islower() and len(word) > 1 and ARITY[op]
}
_CONSTANTS = {"true": Op.TRUE, "false": Op.FALSE}
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_HEAD = rf"""[(\[]\s*+['"](?i:{"|".join(OPERATORS)})['"]\s*+,"""
_LABEL = r"(?:(?P<name>\w[\w.\-]{0,200}+)[ \t]*+[:=][ \t]*+)?"
_STARTS = re.compile(rf"\s*+{_LABEL}(?:\[\s*+)?{_HEAD}")
_LEXEME = re.compile(
    rf"[\s,]*+(?:(?P<open>[(\[])\s*+(?P<operator>{_STRING})?|(?P<close>[)\]])"
    rf"|(?P<string>{_STRING})|(?P<constant>(?i:true|false))\b|(?P<other>\S|\Z))"
)
_NO_OPERATOR = re.compile(rf"```.*|\s*+{_LABEL}(?:{_STRING})\s*+")
_LINES_TO_LOOK_AT = 50
_NEXT = re.compile(rf"[\s,;]*+{_LABEL}(?P<list>\[(?!\s*+['\"])|\])?")
_UNINDENTED = re.compile(r"\n(?=[^\s)\]])")


@dataclass
class _Open:
    """A tuple whose end is still to come."""

    bracket: str
    word: str
    column: int
    index: int  # of its operator among the nodes
    operands: int = 0


def is_tuple(text: str) -> bool:
    """Tell whether a text starts with a formula as a tuple, or with a list of such."""
    return _STARTS.match(text) is not None


def is_file_of_tuples(texts: list[str]) -> bool:
    """Tell whether the first formula that has an operator, in these lines, is a tuple."""
    return is_tuple("\n".join(dropwhile(_NO_OPERATOR.fullmatch, texts[:_LINES_TO_LOOK_AT])))


def find(lines: list[str]) -> Extraction:
    """Split a text into its tuples, which may span lines, have names and stand in a list."""
    text = blank_out("\n".join("" if x.startswith("```") else x for x in lines), "#.*", _STRING)
    places, excerpts, position = Places(text, None, text), list[Excerpt](), 0
    end = len(text)
    while (found := _NEXT.match(text, position)) and (found["list"] or found.end() < len(text)):
        position = start = found.end()
        if found["list"]:
            continue
        # After a mistake, each line that is not indented starts afresh.
        if end <= start:
            end = _next_line(text, start)
        try:
            position = _read(text, start, end)[1]
        except InputError:
            position = end = _next_line(text, start)
        excerpts.append(places.excerpt(start, position, found["name"]))
    return Extraction([replace(excerpt, text=excerpt.text.rstrip()) for excerpt in excerpts])


def parse_formula(text: str) -> Formula:
    """Read one formula. `and` and `or` may have more than two operands.

    >>> from solvers.syntax.infix import format_formula
    >>> format_formula(parse_formula("('until', 'True', ('and', 'a', 'b', ('next', 'c')))"))
    '1 U (a & b & X c)'
    """
    if text.isidentifier():  # In a cell, a lone name has lost its quotes.
        return Formula((_CONSTANTS.get(text.lower(), text),))
    formula, end = _read(text, 0, len(text))
    if rest := text[end:].lstrip(" \t\n,;"):
        raise InputError("expected the end of the formula", column=len(text) - len(rest) + 1)
    return formula


def _next_line(text: str, start: int) -> int:
    found = _UNINDENTED.search(text, start)
    return found.start() if found else len(text)


def _read(text: str, start: int, end: int) -> tuple[Formula, int]:
    """Read the formula that begins at `start`, and tell where it ends."""
    pieces: list[list[Node]] = []  # An operator's piece is filled once its operands are counted.
    opened: list[_Open] = []
    for lexeme in _LEXEME.finditer(text, start, end):
        column = lexeme.end() - len(lexeme[0].lstrip(" \t\n,")) + 1
        if len(pieces) > MAX_SIZE:
            raise InputError(TOO_LARGE)
        if lexeme["open"]:
            word = (lexeme["operator"] or "")[1:-1]
            if word.lower() not in OPERATORS:
                cause = (
                    f"'{word}' is not an operator" if word else "a tuple starts with its operator"
                )
                raise InputError(f"{cause}, such as 'and' or 'until'", column=column)
            opened.append(_Open(lexeme["open"], word, column, len(pieces)))
            pieces.append([])
            continue
        if opened and lexeme["close"] == {"(": ")", "[": "]"}[opened[-1].bracket]:
            pieces[opened[-1].index] += _operators(opened.pop())
        elif leaf := lexeme["constant"] or re.sub(r"\\(.)", r"\1", (lexeme["string"] or "")[1:-1]):
            if "\ufffd" in leaf:
                raise InputError("this is not UTF-8 text; save the file as UTF-8", column=column)
            pieces.append([_CONSTANTS.get(leaf.lower(), leaf)])
        elif opened and lexeme["other"] == "":
            break
        else:
            raise InputError("expected a tuple, or a name in quotes", column=column)
        if not opened:
            return Formula(tuple(node for piece in pieces for node in piece)), lexeme.end()
        opened[-1].operands += 1
    raise InputError(f"this '{opened[-1].bracket}' is never closed", column=opened[-1].column)


def _operators(closed: _Open) -> list[Op]:
    op = OPERATORS[closed.word.lower()]
    if op in (Op.AND, Op.OR) and closed.operands:
        return [op] * (closed.operands - 1)
    if closed.operands != ARITY[op]:
        wanted = "one operand" if ARITY[op] == 1 else "two operands"
        cause = f"'{closed.word}' takes {wanted}, not {closed.operands}"
        raise InputError(cause, column=closed.column)
    return [op]
