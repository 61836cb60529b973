"""Finding formulas that follow one another, each on one line or several, perhaps with a name."""

import re
from dataclasses import replace
from itertools import accumulate

from solvers.logic.operators import ARITY
from solvers.specs.excerpts import C_COMMENT, Excerpt, Extraction, blank_out
from solvers.support.files import content_lines
from solvers.syntax.lexer import COMPARISONS, LETTERS, QUOTED, SIGNS, WORDS, unquote

_COMMENT = rf"(?:#|(?<!<)--(?!>)).*|{C_COMMENT}"
_LABEL = re.compile(rf"\s*(?:({QUOTED})|(\w[\w.\-/ ]{{0,200}}?))\s*:(?!:)=?")
_BINARY_SIGNS = (*(sign for sign, op in SIGNS.items() if ARITY[op] == 2), *COMPARISONS, "+")
_OPEN_ENDS = (*(sign for sign, op in SIGNS.items() if ARITY[op]), *COMPARISONS, "+", "(")
_BINARY_WORDS = "|".join(word for word, op in (WORDS | LETTERS).items() if ARITY[op] == 2)
_FIRST_WORD = re.compile(rf"(?:{_BINARY_WORDS})(?:$|[\s(!~])")
_UNARY_LETTERS = "".join(letter for letter, op in LETTERS.items() if ARITY[op] == 1)
_LAST_WORD = re.compile(rf"(?<![\w.])(?:{_BINARY_WORDS}|[{_UNARY_LETTERS}]+)$")


def find(lines: list[str], is_infix: bool) -> Extraction:
    """Split lines into formulas, each perhaps written as `name: formula`.

    An infix formula continues where an operator or a parenthesis stands at a line break.
    """
    lines = blank_out("\n".join(lines), _COMMENT if is_infix else "#.*").split("\n")
    groups: list[list[Excerpt]] = []
    for number, line in content_lines(lines):
        excerpt = single(line, number)
        if groups and not excerpt.name and _continues(groups[-1][-1].text, line, is_infix):
            groups[-1].append(excerpt)
        else:
            groups.append([excerpt])
    return Extraction([_with_pieces(group) if len(group) > 1 else group[0] for group in groups])


def single(text: str, line: int) -> Excerpt:
    """Make an excerpt of a text that is one formula, perhaps with a name before it."""
    if ":" not in text or not (label := _LABEL.match(text)):
        return Excerpt(text, line)
    return Excerpt(text[label.end() :], line, label.end() + 1, label[2] or unquote(label[1]))


def _continues(before: str, after: str, is_infix: bool) -> bool:
    before, after = before.rstrip(), after.lstrip()
    if not before or not is_infix:
        return not before  # A name alone on a line belongs to the next line.
    if before.endswith(";"):
        return False
    if before.endswith(_OPEN_ENDS) or _LAST_WORD.search(before[-20:]):
        return True
    is_binary = after.startswith(_BINARY_SIGNS) and not after.startswith(("<>", "[]"))
    return is_binary or after[0] in ");" or bool(_FIRST_WORD.match(after))


def _joined(group: list[Excerpt]) -> Excerpt:
    breaks = (b.line - a.line for a, b in zip([group[0], *group], group, strict=False))
    text = "".join("\n" * count + part.text for count, part in zip(breaks, group, strict=True))
    return Excerpt(text, group[0].line, group[0].column, group[0].name)


def _with_pieces(group: list[Excerpt]) -> Excerpt:
    """Join lines into one excerpt, and keep as its pieces those that may stand by themselves.

    That way a stray operator at the end of a line does not spoil the next line.
    """
    depths = list(accumulate(part.text.count("(") - part.text.count(")") for part in group))
    pieces = [[group[0]]]
    for part, depth in zip(group[1:], depths, strict=False):
        is_inside = depth > 0 and depths[-1] == 0
        if part.text[0].isspace() or is_inside or not pieces[-1][-1].text.strip():
            pieces[-1].append(part)
        else:
            pieces.append([part])
    return replace(_joined(group), pieces=tuple(map(_joined, pieces)) if len(pieces) > 1 else ())
