"""The reader and writer of DeepLTL's Polish (prefix) notation.

A formula looks like `&!cU1a`, a trace like `&a!c;{1}`, and an assignment like `a1b0`. DeepLTL's
names are single lower-case letters. Here any other name is written in double quotes. A finite trace
ends each step with `;`, as in `a;!b;`, so that it never looks like a formula.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from solvers.logic.answers import Answer, Assignment, Trace
from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula, Logic, Node
from solvers.logic.operators import ARITY, OPERATORS, SPELLING, TABLE
from solvers.support.errors import InputError, parses
from solvers.syntax import infix
from solvers.syntax.lexer import QUOTED, quote, unquote

_TOKEN = re.compile(rf"xor|<->|->|{QUOTED}|\S")
_NOT_A_TOKEN = re.compile(r'[\s"#>x]')  # without these, each character is one
POLISH_OPERATORS = OPERATORS | {
    sign: op for op, row in TABLE.items() for sign in row.polish.split()
}
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz")


def tokenize(text: str) -> list[str]:
    """Split any Polish text into tokens, up to a comment. `join` undoes it."""
    if not _NOT_A_TOKEN.search(text):
        return list(text)
    tokens: list[str] = _TOKEN.findall(text)
    if "#" in tokens:
        del tokens[tokens.index("#") :]
    return ["x" if token == '"x"' else token for token in tokens] if '"x"' in text else tokens


def join(tokens: Iterable[str]) -> str:
    """Write tokens without spaces, quoting an `x` that would spell `xor` with the next two."""
    # The markers keep the operator `xor`, and those letters inside a quoted name, from matching.
    return ("\0" + "\0".join(tokens)).replace("\0x\0o\0r", '"x"or').replace("\0", "")


def spell_out_xor(tokens: Iterable[str]) -> list[str]:
    """Replace each token `xor` by the three names `x`, `o` and `r`."""
    return [part for token in tokens for part in (token if token == "xor" else [token])]


def is_name(token: str) -> bool:
    return token in _LETTERS or (token[0] == '"' and len(token) > 1)


def name_of(token: str) -> str:
    """Return the name of the proposition that a token stands for."""
    return token if token in _LETTERS else unquote(token)


def token_of(name: str) -> str:
    """Return the token of a proposition, which is its name in quotes unless that is one letter."""
    return name if name in _LETTERS else quote(name)


def names_in(text: str) -> list[str]:
    """List the distinct propositions of any Polish text, in order of first appearance."""
    return [name_of(token) for token in dict.fromkeys(tokenize(text)) if is_name(token)]


def rename(text: str, renaming: Mapping[str, str]) -> str:
    """Rename within any Polish text, well-formed or not."""
    tokens = {token_of(old): token_of(new) for old, new in renaming.items()}
    return join(tokens.get(token, token) for token in tokenize(text))


def parse_formula(text: str) -> Formula:
    """Read a formula. `xor` is three names only where it cannot be the operator.

    >>> parse_formula("&&xor").names
    ('x', 'o', 'r')
    """
    if len(text) > MAX_SIZE and next(islice(_TOKEN.finditer(text), MAX_SIZE, None), None):
        raise InputError(TOO_LARGE)  # without splitting all of it first
    return _formula(tokenize(text))


def parse_trace(text: str) -> Trace:
    tokens = tokenize(text)
    if tokens.count("{") != 1 or tokens.count("}") != 1 or tokens[-1] != "}":
        raise InputError("a trace must end with one loop in braces, as in 'a;{b}'")
    start = tokens.index("{")
    if start and tokens[start - 1] != ";":
        raise InputError("expected ';' before the loop")
    return Trace(_steps(tokens[:start]), _steps([*tokens[start + 1 : -1], ";"]))


def parse_finite_trace(text: str) -> Trace:
    if not (tokens := tokenize(text)):
        raise InputError(infix.EMPTY_TRACE)
    if "{" in tokens:
        raise InputError(infix.NEEDLESS_LOOP)
    return Trace(_steps(tokens if tokens[-1] == ";" else [*tokens, ";"]), ())


def parse_assignment(text: str) -> Assignment:
    tokens = tokenize(text)
    names, values = tokens[::2], tokens[1::2]
    if len(names) != len(values) or not all(map(is_name, names)) or set(values) - {"0", "1"}:
        raise InputError("an assignment must be pairs of a name and 0 or 1, as in 'a1b0'")
    cube: dict[str, bool] = {}
    for name, value in zip(names, values, strict=True):
        if cube.setdefault(name_of(name), value == "1") != (value == "1"):
            raise InputError(f"the assignment sets {name} to both 0 and 1")
    return Assignment.of(cube)


def parse_answer(text: str, logic: Logic) -> Answer:
    """Read a trace if the logic is temporal, and otherwise an assignment."""
    if logic.is_finite:
        return parse_finite_trace(text)
    return parse_trace(text) if logic.is_temporal else parse_assignment(text)


def format_formula(formula: Formula) -> str:
    if formula.has_past:
        raise InputError("datasets, models and Polish notation have no past operators")
    return join(token_of(n) if isinstance(n, str) else SPELLING[n] for n in formula.nodes)


def format_answer(answer: Answer) -> str:
    if isinstance(answer, Assignment):
        return "".join(f"{token_of(name)}{value:d}" for name, value in answer.literals)
    if answer.is_finite:
        return "".join(f"{format_formula(step)};" for step in answer.steps)
    loop = "{" + ";".join(map(format_formula, answer.loop)) + "}"
    return ";".join([*map(format_formula, answer.prefix), loop])


def _steps(tokens: Sequence[str]) -> tuple[Formula, ...]:
    """Read steps that each end with `;`."""
    steps: list[Formula] = []
    start = 0
    for index, token in enumerate(tokens):
        if token == ";":
            try:
                steps.append(_formula(tokens[start:index]))
            except InputError:
                if parses(infix.parse_formula, " ".join(tokens[start:index])):
                    raise InputError("infix steps in a Polish trace are not supported") from None
                raise
            start = index + 1
    if any(step.is_temporal for step in steps):
        raise InputError("a step cannot hold a temporal operator")
    return tuple(steps)


def _formula(tokens: Sequence[str]) -> Formula:
    if len(tokens) > MAX_SIZE:
        raise InputError(TOO_LARGE)
    try:
        return Formula(_nodes(tokens))
    except InputError as as_operator:
        if "xor" not in tokens:
            raise
        try:
            return Formula(_nodes(spell_out_xor(tokens)))
        except InputError:
            raise as_operator from None


def _nodes(tokens: Sequence[str]) -> tuple[Node, ...]:
    nodes: list[Node] = []
    missing = 1
    for token in tokens:
        op = POLISH_OPERATORS.get(token)
        if op is None and not is_name(token):
            raise InputError(f"unexpected {token!r} at token {len(nodes) + 1} of a Polish formula")
        if not missing:
            raise InputError(f"the Polish formula is complete before token {len(nodes) + 1}")
        nodes.append(name_of(token) if op is None else op)
        missing += -1 if op is None else ARITY[op] - 1
    if missing:
        raise InputError(f"the Polish formula lacks {missing} operand{'s' * (missing > 1)}")
    return tuple(nodes)
