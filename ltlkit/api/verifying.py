"""`verify` checks many records, and counts their outcomes."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal

from ltlkit.api.arguments import PathLike, parse_choice, positive, require_types
from ltlkit.api.solving import Result
from ltlkit.records.parse import Entry
from ltlkit.records.record import Line
from ltlkit.records.spellings import Rules
from ltlkit.verification.scoreboard import Failure, Tally, Verdicts
from ltlkit.verification.verify import read_records, score
from solvers.logic.formula import Logic
from solvers.portfolio import DEFAULT_TIMEOUT, Checker, Portfolio
from solvers.support.errors import ArgumentError, InputError, require_type
from solvers.support.files import describe


@dataclass(frozen=True)
class Report:
    """A report counts the outcomes of `verify`, as `ltlkit verify --json` prints them.

    `exact` counts the correct answers that equal their reference. `failures` describes each record
    that is not correct, and `errors` each line that could not be read. `renamed` counts the
    formulas that `alpha_covariance` is over. `by_engine` has the counts for each engine that the
    records name, and `model_alone` counts the correct answers that were a model's first candidate.
    `lenient` counts the correct answers that `strict` would not accept, and `verdicts` the bare
    claims `sat` and `unsat`, and how many are true.
    """

    total: int
    correct: int
    exact: int
    incorrect: int
    malformed: int
    unknown: int
    alpha_covariance: float | None
    failures: list[Failure]
    errors: list[str]
    renamed: int
    by_engine: dict[str, Tally]
    model_alone: int | None
    lenient: int
    verdicts: Verdicts | None


def verify(
    predictions: PathLike | Result | Mapping[str, Any] | Iterable[Result | Mapping[str, Any]],
    answers: PathLike | None = None,
    *,
    checker: Literal["auto", "spot", "builtin"] = "auto",
    timeout: float = DEFAULT_TIMEOUT,
    strict: bool | None = None,
    extract: bool = False,
    logic: Literal["ltl", "ltlf", "prop"] | None = None,
) -> Report:
    """Check the answers in results, records or a predictions file, and count the outcomes.

    With `answers`, the first file holds formulas and the second has an answer for each. `strict`
    and `extract` are as for `check`, but by default a step may also list alternatives, as Spot's
    labels do. With `logic="ltlf"`, the traces of records that name no logic are finite.

    >>> from ltlkit import solve
    >>> verify(solve("F a")).correct
    1
    >>> verify({"formula": "G a", "answer": "a; cycle{!a}"}).failures[0]["counterexample"]
    'a; !a; cycle{!a}'
    """
    require_types(locals(), optional="strict")
    kinds = (os.PathLike, Result, Iterable)
    require_type(kinds, "a path, a result, a record or a list of those", predictions=predictions)
    lines: Sequence[Entry]
    errors: list[InputError] = []
    named = parse_choice(Logic, logic) if logic else None
    rules = Rules(None if strict is None else bool(strict), bool(extract), named == Logic.LTLF)
    if isinstance(predictions, str | os.PathLike):
        path, other = Path(predictions), None if answers is None else Path(answers)
        lines, errors = read_records(path, other, None, named, rules)
        source = describe(path)
    elif answers is not None:
        raise InputError("`answers` goes with the path of a file of formulas")
    else:
        items = [predictions] if isinstance(predictions, Result | Mapping) else predictions
        lines, source = numbered_lines(items), "predictions"
    with Portfolio(parse_choice(Checker, checker), positive("timeout", timeout)) as portfolio:
        scores, _ = score(lines, source, portfolio, errors.append, rules=rules)
    report: dict[str, Any] = {**scores, "errors": list(map(str, errors))}
    return Report(**{each.name: report[each.name] for each in fields(Report)})


def numbered_lines(items: Iterable[Result | Mapping[str, Any]]) -> list[Line]:
    """Write results and records as the lines of a predictions file."""
    records = (x for item in items for x in (item.records if isinstance(item, Result) else [item]))
    return list(enumerate(map(_json_line, records), start=1))


def _json_line(record: Mapping[str, Any]) -> str:
    try:
        return json.dumps(dict(record), default=_plain)
    except (TypeError, ValueError) as error:
        cause = "a prediction must be a Result, or a dictionary of what JSON can hold"
        raise ArgumentError(f"{cause}, and this {type(record).__name__} is not: {error}") from None


def _plain(value: Any) -> Any:
    """Convert a value of numpy's, as pandas leaves them in a record."""
    return value.tolist() if hasattr(value, "tolist") else json.JSONEncoder().default(value)
