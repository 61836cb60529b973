"""The syntaxes that a file of formulas can have, and how to detect which one its formulas have."""

from enum import StrEnum

from solvers.specs import deepltl
from solvers.specs.excerpts import MAX_CHARACTERS
from solvers.support.errors import parses
from solvers.support.files import inner_suffix
from solvers.syntax import infix, lbt, polish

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

    @property
    def notation(self) -> "Syntax | None":
        """Give the syntax of each formula's text, unless this names only a kind of file."""
        if self in (*CONTAINERS, Syntax.DIMACS, Syntax.DECLARE):
            return None
        return Syntax.POLISH if self == Syntax.DEEPLTL else self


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


def by_suffix(path: str) -> Syntax | None:
    """Return the syntax that the file name's suffix stands for, if any."""
    return _SUFFIXES.get(inner_suffix(path))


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
