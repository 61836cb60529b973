"""The reader and writer of LBT's prefix syntax, as in `& G p0 U t "door open"`."""

import re

from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula, Node
from solvers.logic.operators import ARITY, OPERATORS, PAST, TABLE, Op
from solvers.support.errors import InputError
from solvers.syntax.lexer import QUOTED, quote, unquote

_SPELLINGS = {
    op: row.lbt.split() or [row.spelling] for op, row in TABLE.items() if row.fragment != PAST
}
_OPERATORS = {text: op for op, texts in _SPELLINGS.items() for text in texts}
_OPERATORS |= {s: OPERATORS[s] for s in ("->", "<->", "xor")} | {"true": Op.TRUE, "false": Op.FALSE}
_TOKEN = re.compile(rf"{QUOTED}|#.*|\w[\w.]*|<?->|\S")
_NUMBERED = re.compile(r"p[0-9]+")


def parse_formula(text: str) -> Formula:
    """Read a formula whose tokens are separated by spaces.

    >>> parse_formula("i p0 X t").nodes
    (<Op.IMPLIES: 8>, 'p0', <Op.NEXT: 3>, <Op.TRUE: 1>)
    """
    nodes: list[Node] = []
    missing = 1
    for match in _TOKEN.finditer(text):
        word, column = match[0], match.start() + 1
        if word[0] == "#":
            continue
        op = _OPERATORS.get(word)
        if op is None and not (word[0].isalpha() or word[0] == "_" or word[1:].endswith('"')):
            raise InputError(f"unexpected {word!r} in an LBT formula", column=column)
        if not missing:
            raise InputError(f"the LBT formula is complete before {word!r}", column=column)
        if len(nodes) == MAX_SIZE:
            raise InputError(TOO_LARGE)
        nodes.append(op if op is not None else unquote(word) if word[0] == '"' else word)
        missing += -1 if op is None else ARITY[op] - 1
    if missing:
        raise InputError(f"the LBT formula lacks {missing} operand{'s' * (missing > 1)}")
    return Formula(tuple(nodes))


def needs_spot(formula: Formula) -> bool:
    """Tell whether a formula needs Spot's extension of LBT: quoted names, `W` or `M`."""
    has_operator = Op.WEAK_UNTIL in formula.nodes or Op.STRONG_RELEASE in formula.nodes
    return has_operator or not all(map(_NUMBERED.fullmatch, formula.names))


def format_formula(formula: Formula) -> str:
    """Write a formula. Names other than LBT's own `p0`, `p1`, ... are quoted, as Spot does."""
    if formula.has_past:
        raise InputError("LBT's syntax has no past operators")
    return " ".join(
        _SPELLINGS[n][0] if isinstance(n, Op) else n if _NUMBERED.fullmatch(n) else quote(n)
        for n in formula.nodes
    )
