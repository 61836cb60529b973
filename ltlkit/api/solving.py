"""`solve` and `solve_each` find answers to formulas."""

import inspect
import json
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypedDict, TypeVar, Unpack

from ltlkit.api.arguments import (
    FormulaLike,
    PathLike,
    formula_text,
    is_formula,
    require_types,
)
from ltlkit.records.record import ClashMember, EncodedAnswer, Record, RecordFields, VacuousMember
from ltlkit.solving.options import SolveOptions
from ltlkit.solving.session import FormulaSource, InlineFormulas, Session
from solvers.support.errors import ArgumentError, InputError
from solvers.support.options import as_plain, unknown_key

Formulas = FormulaLike | Iterable[FormulaLike] | os.PathLike[str]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_log = logging.getLogger("ltlkit")


@dataclass(frozen=True)
class Result:
    """A result is the outcome for one formula, or for several that were solved together.

    `verdict` is the status, or `valid` or `invalid` if that was the question. `answer` is a trace
    as text, or an assignment. `opaque` lists the expressions whose meaning is not known.
    `clash` is a subset of the formulas that cannot hold together, and `record` is the whole record
    as `ltlkit solve --json` prints it. `more` has the records that follow it: those of further
    `solutions`, or of renamed variants.
    """

    formula: str
    status: Literal["sat", "unsat", "unknown", "error"]
    verdict: str
    answer: EncodedAnswer
    verified: bool
    name: str | None
    message: str | None
    opaque: list[str]
    clash: list[ClashMember]
    record: RecordFields
    more: list[RecordFields] = field(default_factory=list)

    @property
    def vacuous(self) -> list[VacuousMember]:
        """List the formulas that never trigger beside the others, or that the others imply."""
        return self.record.get("vacuous", [])

    @property
    def records(self) -> list[RecordFields]:
        """List all the records of this formula, as a predictions file would hold them."""
        return [self.record, *self.more]

    @property
    def answers(self) -> list[EncodedAnswer]:
        """List the formula's verified answers, of which there are at most `solutions`."""
        return [r["answer"] for r in self.records if r["verified"] and "renaming" not in r]


class SolveKeywords(TypedDict, total=False):
    """These types are for editors and type checkers. `SolveOptions` has the defaults and help."""

    valid: bool
    logic: Literal["ltl", "ltlf", "prop"] | None
    syntax: str | None
    column: str | None
    engine: Literal["auto", "model", "classical"]
    model: PathLike | None
    beam: int | None
    timeout: float | None
    solutions: int
    partial: bool
    loops: int | None
    renamings: int
    complete: bool
    checker: Literal["auto", "spot", "builtin"]
    device: str


def _listing_keywords(function: _Function) -> _Function:
    """Have `help` and `inspect` show each keyword with its default, in place of `**keywords`."""
    signature, defaults = inspect.signature(function), as_plain(SolveOptions())
    first, rest = signature.parameters.values()
    keywords = [
        rest.replace(name=name, kind=rest.KEYWORD_ONLY, default=defaults[name], annotation=kind)
        for name, kind in SolveKeywords.__annotations__.items()
    ]
    vars(function)["__signature__"] = signature.replace(parameters=[first, *keywords])
    return function


@_listing_keywords
def solve(formula: Formulas, **keywords: Unpack[SolveKeywords]) -> Result:
    """Solve one formula, or the conjunction of several, given as strings or as a file's `Path`.

    >>> solve("request & X !request & G(request -> X grant)").answer
    'request; cycle{!request & grant}'
    >>> solve("x < 3 -> x < 5", valid=True).verdict
    'valid'
    >>> result = solve(["safe: G !fault", "live: G F tick", "test: F fault"])
    >>> result.status, [member["name"] for member in result.clash]
    ('unsat', ['safe', 'test'])
    """
    require_types(locals())
    session = Session(source_of(formula), options_of(keywords, together=not is_formula(formula)))
    for record in session.pending:
        if record.status == "error":
            raise InputError(str(record.message))
    if len(session.pending) > 1:
        raise InputError("this text holds several formulas; give it to solve_each")
    return _results(session)[0]


@_listing_keywords
def solve_each(formulas: Formulas, **keywords: Unpack[SolveKeywords]) -> list[Result]:
    """Solve each formula by itself. One that cannot be read has the status `error`.

    >>> [result.status for result in solve_each(["a & !b", "a & !a", "a &"])]
    ['sat', 'unsat', 'error']
    """
    require_types(locals())
    return _results(Session(source_of(formulas), options_of(keywords)))


def source_of(formulas: Any) -> FormulaSource:
    """Take a `Path` as a file, and anything else as one formula or several."""
    if isinstance(formulas, os.PathLike):
        return Path(formulas)
    is_one = is_formula(formulas) or isinstance(formulas, bytes)
    if not (texts := list(map(formula_text, [formulas] if is_one else formulas))):
        raise InputError("there are no formulas")
    return InlineFormulas(texts, "formula" if is_one else "formulas")


def options_of(keywords: Mapping[str, Any], **fixed: Any) -> SolveOptions:
    """Make options from a function's keyword arguments, and from those that it has `fixed`."""
    require_types(keywords, optional="timeout")
    for key, value in keywords.items():
        if key not in (known := SolveKeywords.__annotations__):
            raise ArgumentError(unknown_key(key, known))
        if isinstance(getattr(SolveOptions, key), bool):
            value = bool(value)
        fixed[key] = os.fspath(value) if isinstance(value, os.PathLike) else value
    return SolveOptions(**fixed)


def _results(session: Session) -> list[Result]:
    for note in session.notes:
        _log.warning("%s", note)
    results: list[Result] = []
    with closing(session.records()) as records:
        for record in records:
            if record.is_first:
                results.append(_result(record))
            else:
                results[-1].more.append(json.loads(record.to_json()))
    return results


def _result(record: Record) -> Result:
    written: RecordFields = json.loads(record.to_json())
    return Result(
        formula=written["formula"],
        status=written["status"],
        verdict=record.verdict,
        answer=written["answer"],
        verified=record.verified,
        name=record.name,
        message=record.message,
        opaque=written.get("opaque", []),
        clash=written.get("clash", []),
        record=written,
    )
