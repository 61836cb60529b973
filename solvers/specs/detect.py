"""The syntaxes that a file of formulas can have, and how to detect which one it has."""

import re
from enum import StrEnum
from itertools import islice

from solvers.specs import declare, deepltl, json_records, nusmv, promela
from solvers.specs.excerpts import MAX_CHARACTERS
from solvers.support.errors import InputError, parses
from solvers.support.files import content_lines, inner_suffix
from solvers.syntax import dimacs, infix, lbt, polish
from solvers.syntax.lexer import CONSTANTS, LETTERS

LINES_TO_GUESS_FROM = 200


class Syntax(StrEnum):
    """A way of writing formulas, as the flag `--syntax` names it."""

    SPOT = "spot"
    SPIN = "spin"
    NUSMV = "nusmv"
    BLACK = "black"
    AALTA = "aalta"
    UNICODE = "unicode"
    MLTL = "mltl"
    LBT = "lbt"
    POLISH = "polish"
    DEEPLTL = "deepltl"  # Polish, with each formula's answer on the next line
    DIMACS = "dimacs"
    CSV = "csv"  # These four hold Spot's syntax, unless another is given.
    TSV = "tsv"
    JSON = "json"
    JSONL = "jsonl"
    DECLARE = "declare"


TABLE_SEPARATORS = {Syntax.CSV: ",", Syntax.TSV: "\t"}
JSON_SYNTAXES = (Syntax.JSON, Syntax.JSONL)
CONTAINERS = (*TABLE_SEPARATORS, *JSON_SYNTAXES)  # Their formulas have a syntax of their own.
_SUFFIXES = {
    **dict.fromkeys((".jsonl", ".ndjson"), Syntax.JSONL),
    ".json": Syntax.JSON,
    **dict.fromkeys((".pml", ".prom", ".promela"), Syntax.SPIN),
    **dict.fromkeys((".cnf", ".dimacs"), Syntax.DIMACS),
    ".decl": Syntax.DECLARE,
    ".smv": Syntax.NUSMV,
    ".pltl": Syntax.BLACK,
    ".mltl": Syntax.MLTL,
    ".lbt": Syntax.LBT,
    ".csv": Syntax.CSV,
    ".tsv": Syntax.TSV,
}
_TLSF = re.compile(r"^[ \t]*(?:INFO|MAIN|GLOBAL)\s*\{", re.MULTILINE)
_WORD = re.compile(r'#.*|"|\w[\w.]*')
_GLUED_OPERAND = re.compile(r"[FGX]\([FGX]+[a-z]\w*\)")  # BLACK would put a space in `G(Fa)`.
_NO_ATOMS = {*CONSTANTS, "xor"}


def by_suffix(path: str) -> Syntax | None:
    """Return the syntax that the file name's suffix stands for, if any."""
    return _SUFFIXES.get(inner_suffix(path))


def by_structure(lines: list[str]) -> Syntax | None:
    """Return the syntax that a header or a keyword gives away, if any. TLSF is refused."""
    texts = (text for _, text in content_lines(lines) if not re.match(r"\s*[cC](?!\S)", text))
    first = list(islice(texts, 3))
    if first and (dimacs.HEADER.match(first[0]) or all(map(dimacs.CLAUSE.fullmatch, first))):
        return Syntax.DIMACS
    if json_records.is_json("\n".join(first)):
        return Syntax.JSON
    if declare.is_declare([text for _, text in islice(content_lines(lines), LINES_TO_GUESS_FROM)]):
        return Syntax.DECLARE
    text = "\n".join(lines)
    if "{" in text and (tlsf := _TLSF.search(text)):
        cause = "TLSF is not supported; SyFCo can turn it into LTL (syfco -f ltlxba)"
        raise InputError(cause, line=text.count("\n", 0, tlsf.end()) + 1)
    if nusmv.is_nusmv(text):
        return Syntax.NUSMV
    return Syntax.SPIN if promela.is_promela(text) else None


def by_vote(texts: list[str]) -> Syntax:
    """Return the syntax in which the most lines parse. Infix wins a tie, so `Run` is one word."""
    texts = [text for text in texts[:LINES_TO_GUESS_FROM] if len(text) <= MAX_CHARACTERS]
    is_polish = [parses(polish.parse_formula, text) for text in texts]
    answers = sum(
        follows_formula and deepltl.task_of_answer(text) is not None
        for follows_formula, text in zip(is_polish, texts[1:], strict=False)
    )
    votes = {
        Syntax.DEEPLTL if answers else Syntax.POLISH: sum(is_polish) + answers,
        Syntax.LBT: sum(" " in text.strip() and parses(lbt.parse_formula, text) for text in texts),
    }
    best = max(votes, key=votes.__getitem__)
    wins = votes[best] and votes[best] > sum(parses(infix.parse_formula, text) for text in texts)
    return best if wins else Syntax.SPOT


def parenthesises_every_atom(texts: list[str]) -> bool:
    """Tell whether the texts have BLACK's style, `(a) & X (Xu)`, in which no word is split."""
    found = False
    for text in texts:
        if _GLUED_OPERAND.search(text) or not text.isascii():
            return False
        for match in _WORD.finditer(text):
            word = match[0]
            if word[0] not in '#"01' and word not in LETTERS and word.lower() not in _NO_ATOMS:
                if text[match.start() - 1 : match.end() + 1] != f"({word})":
                    return False
                found = True
    return found
