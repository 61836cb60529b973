"""Finding formulas that follow one another, each on one line or several, perhaps with a name."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from solvers.logic.operators import ARITY
from solvers.specs.excerpts import C_COMMENT, Excerpt, Extraction, blank_out, from_latex, skipped
from solvers.specs.preprocessor import Preprocessor, has_directives
from solvers.support.files import content_lines
from solvers.syntax import latex
from solvers.syntax.dialects import BLACK, NUSMV, Dialect
from solvers.syntax.lexer import (
    ANY_QUOTES,
    BRACED,
    COMPARISONS,
    LETTERS,
    QUOTED,
    SIGNS,
    WORDS,
    unquote,
)

_COMMENT = rf"(?:(?<!\w)#|#(?!\w)|(?<!<)--(?!>)).*|{C_COMMENT}"
_COMMENT_IN_NUSMV = rf"(?:(?<![\w$#])#|(?<!<)--(?!>)).*|{C_COMMENT}"
_COMMENT_BESIDE_DIRECTIVES = rf"(?:(?<!#)#(?=\s)|(?<!<)--(?!>)).*|{C_COMMENT}"
_HASH_LABEL = re.compile(r"[ \t]*#[^\W\d]*+\d\w*+[ \t]*:.*(?:[&|>!]|\b[FGXU]\b)")
_LABEL = re.compile(rf"\s*(?:({QUOTED})|(\w[\w.\-/ ]{{0,200}}?))\s*:(?!:)=?")
_BINARY_SIGNS = (*(sign for sign, op in SIGNS.items() if ARITY[op] == 2), *COMPARISONS, "+")
_OPEN_ENDS = (*(sign for sign, op in SIGNS.items() if ARITY[op]), *COMPARISONS, "+", "(")
_BINARY_WORDS = "|".join(word for word, op in (WORDS | LETTERS).items() if ARITY[op] == 2)
# A word such as `R` is a name, and joins no lines, where an operator stands on its other side.
_FIRST_WORD = re.compile(rf"(?:{_BINARY_WORDS})(?:$|[\s(!~])(?!\s*(?:[-&|=>∧∨→↔]|<[^>]|[URW]\s))")
_LIKELY_NAMES = ("release", "releases", "equal", "equals", "equivalent")  # alone on a line
_UNARY_LETTERS = "".join(letter for letter, op in LETTERS.items() if ARITY[op] == 1)
_LAST_WORD = re.compile(rf"(?<![\w.])(?:({_BINARY_WORDS})|[{_UNARY_LETTERS}]+)$")
_WANTS_OPERAND = re.compile(rf"(?<![\w.])(?:[{_UNARY_LETTERS}]+|[URW]|not|and|or)$")


def find(lines: list[str], dialect: Dialect | None, source: str = "") -> Extraction:
    """Split lines into formulas, each perhaps written as `name: formula`.

    An infix formula, which has a `dialect`, continues where an operator or a parenthesis stands at
    a line break. It may use macros and LaTeX.
    """
    text, is_infix = "\n".join(lines), dialect is not None
    comment = _COMMENT_IN_NUSMV if dialect is NUSMV else _COMMENT if is_infix else "#.*"
    kept = f"{ANY_QUOTES}|{BRACED}" if dialect is BLACK else ANY_QUOTES
    notes = []
    hashed = (n for n, line in enumerate(lines, start=1) if "#" in line and _HASH_LABEL.match(line))
    if labels := list(hashed):
        notes.append(skipped(labels, "'#' starts a comment, also in a formula's name"))
    origins: Sequence[int] = range(1, len(lines) + 1)
    defined = frozenset[str]()
    if is_infix and has_directives(text):
        expanded = Preprocessor(text, source, _COMMENT_BESIDE_DIRECTIVES)
        text, origins, defined = expanded.text, expanded.origins, frozenset(expanded.macros.table)
        notes += ["its #define, #include and #if lines are obeyed", *expanded.notes]
    text = blank_out(text, comment, kept)
    if is_infix and dialect is not BLACK and latex.is_latex(text):
        notes += ["'~' is read as LaTeX's space; negation is \\neg"] * ("~" in text)
        text = from_latex(text)
    originals, lines = lines, text.split("\n")
    groups: list[list[Excerpt]] = []
    for number, line in content_lines(lines):
        excerpt = single(line, origins[number - 1])
        if len(line) != len(originals[excerpt.line - 1]):
            excerpt = replace(excerpt, column=None)
        if groups and not excerpt.name and _continues(groups[-1][-1].text, line, is_infix):
            groups[-1].append(excerpt)
        else:
            groups.append([excerpt])
    excerpts = [_with_pieces(group) if len(group) > 1 else group[0] for group in groups]
    return Extraction(excerpts, notes=notes, defined=defined)


def single(text: str, line: int) -> Excerpt:
    """Make an excerpt of a text that is one formula, perhaps with a name before it."""
    if (
        ":" not in text
        or not (label := _LABEL.match(text))
        or ("esac" in text and "case" in label[0])
    ):
        return Excerpt(text, line)
    return Excerpt(text[label.end() :], line, label.end() + 1, label[2] or unquote(label[1]))


def _continues(before: str, after: str, is_infix: bool) -> bool:
    before, after = before.rstrip(), after.lstrip()
    if not before or not is_infix:
        return not before  # A name alone on a line belongs to the next line.
    if before.endswith(";"):
        return False
    if before.endswith(_OPEN_ENDS):
        return True
    is_word_alone = before.strip() in _LIKELY_NAMES or after.strip() in _LIKELY_NAMES
    if not is_word_alone and (word := _LAST_WORD.search(before[-40:])):
        rest = before[-40:].removesuffix(word[0]).rstrip()
        if not word[1] or not (rest.endswith(_OPEN_ENDS) or _WANTS_OPERAND.search(rest)):
            return True
    is_binary = after.startswith(_BINARY_SIGNS) and not after.startswith(("<>", "[]"))
    return is_binary or after[0] in ");" or bool(not is_word_alone and _FIRST_WORD.match(after))


def _joined(group: list[Excerpt]) -> Excerpt:
    gaps = ("\n" * (b.line - a.line) or " " for a, b in pairwise(group))
    text = group[0].text + "".join(gap + b.text for gap, b in zip(gaps, group[1:], strict=True))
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
