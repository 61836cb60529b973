"""The reader and writer of infix formulas and traces, by default in Spot's dialect.

A formula looks like `G(req -> F grant)`, a trace like `a; cycle{!a & b}`, and a finite trace like
`a; !a & b`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import repeat

from solvers.logic.answers import Trace
from solvers.logic.formula import Formula, Logic, Node
from solvers.logic.operators import ARITY, Op
from solvers.logic.subformulas import BoundedFormula
from solvers.support.errors import InputError
from solvers.syntax.dialects import FINITE, SPOT, Dialect
from solvers.syntax.lexer import ANY_QUOTES, CONSTANTS, LETTERS, quote
from solvers.syntax.parser import ParsedFormula, Parser
from solvers.syntax.references import Scope

NO_LOOP = "a trace must end with its loop, as in 'a; cycle{b}', unless the logic is ltlf"
NEEDLESS_LOOP = "a finite trace has no loop: it is just its steps, as in 'a; b'"
EMPTY_TRACE = "a finite trace needs at least one step"

# Spot reads any other word that starts with F, G or X as an operator and its operand.
_BARE_NAME = re.compile(r"(?:[a-zA-EH-WYZ_]|[FGX][0-9])[a-zA-Z0-9_.]*")
_MARK = re.compile(rf"{ANY_QUOTES}|#(?:(?<!\w#)|(?!\w)).*|(?P<mark>[;}}]|\bcycle\s*\{{)")
_NOTHING = re.compile(r"(?:\s|#.*)*+")
_RESERVED = frozenset({*LETTERS, "xor", "first_match", "esac"})

_NOT, _CHAINED = Op.NOT, (Op.AND, Op.OR)  # Looking up a member of an enum is slow.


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
            parts[-1].append(_step_at(before, start))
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


@lru_cache(2)
def parse_finite_trace(text: str) -> Trace:
    """Read steps such as `a & !b; b`. A last `;` may follow."""
    steps, start = [], 0
    marks = [mark for mark in _MARK.finditer(text) if mark["mark"]]
    if any(mark[0] != ";" for mark in marks):
        raise InputError(NEEDLESS_LOOP)
    for end in (*(mark.start() for mark in marks), len(text)):
        if end < len(text) or not _NOTHING.fullmatch(text, start):
            steps.append(_step_at(text[start:end], start))
        start = end + 1
    if not steps:
        raise InputError(EMPTY_TRACE)
    return Trace(tuple(steps), ())


def _step_at(text: str, start: int) -> Formula:
    """Read a step that stands at `start` in its trace, from where an error's column counts."""
    try:
        return _step(text)
    except InputError as error:
        raise InputError(error.cause, column=start + (error.column or 1)) from None


@lru_cache(4096)  # a long trace, and a file of traces, has few distinct steps
def _step(text: str) -> Formula:
    if (formula := parse_formula(text)).is_temporal:
        raise InputError("a step cannot hold a temporal operator")
    return formula


@lru_cache(4096)
def format_name(name: str) -> str:
    """Write a name, in quotes only if this parser or Spot's would otherwise misread it."""
    reserved = name in _RESERVED or name.lower() in CONSTANTS
    return name if _BARE_NAME.fullmatch(name) and not reserved else quote(name)


def dialect_of(logic: Logic | None) -> Dialect:
    """Return the dialect in which our own records hold a formula of this logic."""
    return FINITE if logic and logic.is_finite else SPOT


def format_formula(
    formula: Formula, dialect: Dialect = SPOT, name_text: Callable[[str], str] = format_name
) -> str:
    """Print with parentheses wherever two tools might group differently."""
    spelling = dialect.spelling
    pieces: list[str] = []
    # What is still to be printed: fixed text, or a slot for an operand of an operator.
    pending: list[str | tuple[Op | None, bool]] = [(None, False)]
    for node, text in (
        _with_finite_words(formula) if dialect.is_finite else zip(formula.nodes, repeat(""))
    ):
        while isinstance(slot := pending.pop(), str):
            pieces.append(slot)
        parent, is_left = slot
        if isinstance(node, str):
            pieces.append(text or name_text(node))
        elif (arity := ARITY[node]) == 0:
            pieces.append(spelling[node])
        elif arity == 1:
            pieces.append((text or spelling[node]) + " " * (node != _NOT))
            pending.append((node, False))
        else:
            continues_chain = parent == node and is_left and node in _CHAINED
            if parent is not None and not continues_chain:
                if pieces and ARITY[parent] == 1:
                    pieces[-1] = pieces[-1].rstrip()
                pieces.append("(")
                pending.append(")")
            pending += [(node, False), f" {text or spelling[node]} ", (node, True)]
    return "".join(pieces) + "".join(map(str, reversed(pending)))


def _with_finite_words(formula: Formula) -> Iterator[tuple[Node, str]]:
    """Yield each node with any special text, so that `!X 1` is `last` and `!X !a` is `WX a`."""
    nodes, index = formula.nodes, 0
    windows = formula.windows if isinstance(formula, BoundedFormula) else {}
    while index < len(nodes):
        node, ahead = nodes[index], () if index + 1 in windows else nodes[index : index + 4]
        if isinstance(node, Op) and index in windows:
            yield node, windows[index].spelled(node)
            index += 1
        elif ahead[:3] == (Op.NOT, Op.NEXT, Op.TRUE):
            yield "last", "last"
            index += 3
        elif ahead[:3] == (Op.NOT, Op.NEXT, Op.NOT) and ahead[3] not in (Op.NOT, Op.TRUE, Op.FALSE):
            yield Op.NEXT, "WX"
            index += 3
        else:
            yield node, quote(node) if isinstance(node, str) and node.lower() == "last" else ""
            index += 1


def format_trace(trace: Trace) -> str:
    text = cache(format_formula)
    if trace.is_finite:
        return "; ".join(map(text, trace.steps))
    return join_steps(map(text, trace.prefix), map(text, trace.loop))


def join_steps(prefix: Iterable[str], loop: Iterable[str]) -> str:
    """Write a trace from the texts of its steps."""
    return "; ".join([*prefix, "cycle{" + "; ".join(loop) + "}"])
