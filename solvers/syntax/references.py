"""The value of a name with its fields, indices and arguments, such as `queue[n - 1].length`.

A *scope* says what the names of a model stand for. Without one, a name is just a proposition.
"""

import re
from collections.abc import Callable, Sequence
from itertools import product
from math import prod
from typing import Protocol

from solvers.logic.operators import Op
from solvers.support.errors import InputError
from solvers.syntax import terms
from solvers.syntax.lexer import QUOTED, closing
from solvers.syntax.trees import TRUE, Term, Tree, Value, joined

Path = Sequence[str]  # `a.b[2]` is ("a", "b", "[2]")

_MAX_NESTING = 20  # of indices
_MOST_ELEMENTS = 64  # among which an index that is no constant may choose
_CONSTANT_INDEX = re.compile(r"\[[\d\s()+\-*/%]+\]")
_FIELD = re.compile(rf"\s*\.?({QUOTED}|[^\s.\[(@?:]+)")
_LEXEME = re.compile(rf"({QUOTED}|(?<![\w.$#])[^\W\d][\w.$#]*(?:-\w[\w.$#]*)*)|[\w.$#]+|\S")


class Scope(Protocol):
    """The declarations and definitions of a model, as they are seen from one place in it."""

    def lookup(self, path: Path) -> Value | None:
        """Return what the path stands for, or None if it is an ordinary proposition."""


def path_text(path: Path) -> str:
    return "".join(part if part[0] == "[" else f".{part}" for part in path).removeprefix(".")


def split_path(text: str) -> list[str] | None:
    """Split a name into its fields and indices, or give None if it has any other suffix."""
    parts, position = [], 0
    while position < len(text):
        if text[position] == "[":
            end = closing(text, position)
            parts.append(text[position:end])
        elif field := _FIELD.match(text, position):
            end = field.end()
            parts.append(field[1])
        else:
            return None
        position = end
    return parts


def resolved(text: str, scope: Scope | None, evaluate: Callable[[str], Value]) -> Value:
    """Return the value of a name with suffixes. `evaluate` parses an index."""
    depth = 0
    for bracket in re.findall(r"[\[\]]", text):
        if (depth := depth + (1 if bracket == "[" else -1)) > _MAX_NESTING:
            raise InputError(f"indices are nested deeper than the limit of {_MAX_NESTING}")
    path = split_path(text)
    choices = [_choices(part, evaluate) for part in path or ()]
    if not path or not 0 < prod(map(len, choices)) <= _MOST_ELEMENTS:
        # A macro may leave `P[(3 - 1)]@done`, which is `P[2]@done`.
        computed = _CONSTANT_INDEX.sub(
            lambda i: [*_choices(i[0], evaluate), (TRUE, i[0])][0][1], text
        )
        return opaque(computed, scope)
    cases: list[tuple[Value, Value]] = []
    for choice in product(*choices):
        when, parts = TRUE, [part for _, part in choice]
        for condition, _ in choice:
            when = joined(Op.AND, when, condition)
        value = scope.lookup(parts) if scope else None
        cases.append((when, value or Tree(path_text(parts), path_text(parts))))
    return cases[0][1] if len(cases) == 1 else terms.conditional(cases)


def _choices(part: str, evaluate: Callable[[str], Value]) -> list[tuple[Tree, str]]:
    """List the constant forms of a path's part, each with its condition, or none if unknown."""
    if part[0] != "[":
        return [(TRUE, part)]
    if re.search(r"[,:]", part) and "?" not in part:  # a selection of bits, or a tuple
        return []
    try:
        index = terms.as_term(evaluate(part[1:-1]), "[")
    except InputError as error:
        if error.column is None:  # a limit, and not text that we cannot read
            raise
        return []
    cases = terms.cases_of(terms.split(index))
    if not all(isinstance(case.constant, int) for _, case in cases):
        return []
    return [(when, f"[{case.constant}]") for when, case in cases]


def opaque(text: str, scope: Scope | None) -> Term:
    """Spell an expression with uniform spacing, and with the full form of each name in it."""
    pieces: list[str | Value] = []
    is_word = was_name = False
    for match in _LEXEME.finditer(text):
        if match[0] == "\\":  # Once written out, it would pass for LaTeX.
            raise InputError("unexpected '\\' in an index or an argument")
        is_name = match[0][-1].isalnum() or match[0][-1] in '_"'
        pieces += " " * (was_name and is_name and match[0][0] != ".")
        is_function = text.startswith("(", match.end())
        path = split_path(match[1]) if scope and match[1] and not is_function else None
        value = scope.lookup(path) if scope and path else None
        pieces.append(value or (", " if match[0] == "," else match[0]))
        is_word, was_name = is_word or (value is not None and terms.is_word(value)), is_name
    return Term((Term(tuple(pieces)),), domain=terms.WORD if is_word else None)
