"""Choosing the column of a table, or the key of a record, that holds the formulas."""

import re
from collections import Counter
from collections.abc import Sequence

from solvers.support.errors import InputError

FORMULA_TITLE = re.compile(
    r"(?:.*[\W_])?(?:formula[es]?|ltl|propert(?:y|ies)|specs?|specifications?)(?:[\W_].*)?", re.I
)
_NAME_TITLES = (
    re.compile(r"name|label", re.I),
    re.compile(r"(?:.*[\W_])?(?:id|key|ref|reqid)", re.I),
)


def formula_column(
    scores: Counter[int], titles: Sequence[str], column: str | None, noun: str = "column"
) -> int:
    """Return the index of the column of formulas, or raise if the choice is ambiguous.

    `scores` counts the formulas in each column, and `column` is the user's choice, if any.
    """
    has_numbers = noun == "column"
    if column is not None:
        if column in titles:
            return titles.index(column)
        if column.lower() in (lower := [title.lower() for title in titles]):
            return lower.index(column.lower())
        if has_numbers and re.fullmatch("[1-9][0-9]{0,5}", column):
            return int(column) - 1
        known = f"{'titles' if has_numbers else 'keys'} are: {', '.join(titles[:50]) or 'none'}"
        raise InputError(f"has no {noun} '{column}'; its {known}")
    titled = [i for i, title in enumerate(titles) if FORMULA_TITLE.fullmatch(title)]
    best = max(scores.values(), default=0)
    likely = sorted(i for i, score in scores.items() if 2 * score >= best)
    choices = [i for i in likely if i in titled] or likely or titled
    if len(choices) != 1:
        found = (f"'{titles[i]}'" if i < len(titles) else str(i + 1) for i in choices[:10])
        cause = f"the {noun}s {' and '.join(found)} hold" if choices else f"no {noun} holds"
        flags = "--column TITLE or --column NUMBER" if has_numbers else "--column KEY"
        raise InputError(f"{cause} formulas; choose one with {flags}")
    return choices[0]


def name_column(titles: Sequence[str], formulas: int) -> int | None:
    """Return the index of the column that names the formulas, if there is one."""
    matches = (i for t in _NAME_TITLES for i, title in enumerate(titles) if t.fullmatch(title))
    return next((index for index in matches if index != formulas), None)
