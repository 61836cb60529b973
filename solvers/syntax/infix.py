"""The reader and writer of infix formulas and traces, by default in Spot's dialect.

A formula looks like `G(req -> F grant)`, and a trace like `a; cycle{!a & b}`.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

from solvers.logic.answers import Trace
from solvers.logic.formula import Formula
from solvers.logic.operators import ARITY, Op
from solvers.support.errors import InputError
from solvers.syntax.dialects import SPOT, Dialect
from solvers.syntax.lexer import ANY_QUOTES, CONSTANTS, LETTERS, quote
from solvers.syntax.parser import ParsedFormula, Parser
from solvers.syntax.references import Scope

NO_LOOP = "a trace must end with its loop, as in 'a; cycle{b}'; finite ones are not supported"

# Spot reads any other word that starts with F, G or X as an operator and its operand.
_BARE_NAME = re.compile(r"(?:[a-zA-EH-WYZ_]|[FGX][0-9])[a-zA-Z0-9_.]*")
_MARK = re.compile(rf"{ANY_QUOTES}|#(?:(?<!\w#)|(?!\w)).*|(?P<mark>[;}}]|\bcycle\s*\{{)")
_NOTHING = re.compile(r"(?:\s|#.*)*+")
_RESERVED = frozenset({*LETTERS, "xor", "first_match", "esac"})


def read_formula(text: str, dialect: Dialect = SPOT, scope: Scope | None = None) -> ParsedFormula:
    """Read a formula, with its comparisons and the places that other tools would read otherwise."""
    return Parser(text, dialect, scope).formula()


def parse_formula(text: str, dialect: Dialect = SPOT) -> Formula:
    """Read a formula alone. An expression such as `x < 3` becomes a proposition.

    >>> format_formula(parse_formula("GFa -> Grant"))
    'G F a -> "Grant"'
    """
    return read_formula(text, dialect).formula


@lru_cache(2)  # `verify` reads a wrong trace again to explain it, and it may be very long
def parse_trace(text: str) -> Trace:
    """Read a lasso such as `a & !b; cycle{b; 1}`."""
    parts: list[list[Formula]] = [[]]  # the prefix, then the loop
    start = 0
    for mark in _MARK.finditer(text):
        if not mark["mark"]:
            continue
        before, column = text[start : mark.start()], mark.start() + 1
        if mark[0] == ";" or (mark[0] == "}" and len(parts) == 2):
            try:
                parts[-1].append(_step(before))
            except InputError as error:
                raise InputError(error.cause, column=start + (error.column or 1)) from None
        elif mark[0] != "}" and len(parts) == 1 and _NOTHING.fullmatch(before):
            parts.append([])
        else:
            raise InputError(f"unexpected '{mark[0]}'", column=column)
        start = mark.end()
        if mark[0] == "}":
            if not _NOTHING.fullmatch(text, start):
                raise InputError("nothing may follow the loop", column=column + 1)
            return Trace(tuple(parts[0]), tuple(parts[1]))
    raise InputError(NO_LOOP)


@lru_cache(4096)  # a long trace, and a file of traces, has few distinct steps
def _step(text: str) -> Formula:
    if (formula := parse_formula(text)).is_temporal:
        raise InputError("a step cannot hold a temporal operator")
    return formula


def format_name(name: str) -> str:
    """Write a name, in quotes only if this parser or Spot's would otherwise misread it."""
    reserved = name in _RESERVED or name.lower() in CONSTANTS
    return name if _BARE_NAME.fullmatch(name) and not reserved else quote(name)


def format_formula(
    formula: Formula, dialect: Dialect = SPOT, name_text: Callable[[str], str] = format_name
) -> str:
    """Print with parentheses wherever two tools might group differently."""
    spelling = dialect.spelling
    pieces: list[str] = []
    # What is still to be printed: fixed text, or a slot for an operand of an operator.
    pending: list[str | tuple[Op | None, bool]] = [(None, False)]
    for node in formula.nodes:
        while isinstance(slot := pending.pop(), str):
            pieces.append(slot)
        parent, is_left = slot
        if isinstance(node, str):
            pieces.append(name_text(node))
        elif ARITY[node] == 0:
            pieces.append(spelling[node])
        elif ARITY[node] == 1:
            pieces.append(spelling[node] + " " * (node != Op.NOT))
            pending.append((node, False))
        else:
            continues_chain = parent == node and is_left and node in (Op.AND, Op.OR)
            if parent is not None and not continues_chain:
                if pieces and ARITY[parent] == 1:
                    pieces[-1] = pieces[-1].rstrip()
                pieces.append("(")
                pending.append(")")
            pending += [(node, False), f" {spelling[node]} ", (node, True)]
    return "".join(pieces) + "".join(map(str, reversed(pending)))


def format_trace(trace: Trace) -> str:
    text = cache(format_formula)
    return join_steps(map(text, trace.prefix), map(text, trace.loop))


def join_steps(prefix: Iterable[str], loop: Iterable[str]) -> str:
    """Write a trace from the texts of its steps."""
    return "; ".join([*prefix, "cycle{" + "; ".join(loop) + "}"])
