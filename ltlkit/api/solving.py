"""`solve` and `solve_each` find answers to formulas."""

import json
import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ltlkit.api.arguments import (
    FormulaLike,
    PathLike,
    formula_text,
    is_formula,
    parse_choice,
    positive,
    require_types,
)
from ltlkit.config.metadata import MAX_SOLUTIONS, Decoding
from ltlkit.records.record import ClashMember, EncodedAnswer, Record, RecordFields, VacuousMember
from ltlkit.solving.session import FormulaSource, InlineFormulas, Session
from ltlkit.solving.solver import Engine, SolveOptions
from solvers.logic.formula import Logic
from solvers.portfolio import DEFAULT_TIMEOUT, Checker
from solvers.specs.detect import Syntax
from solvers.support.errors import InputError

Formulas = FormulaLike | Iterable[FormulaLike] | os.PathLike[str]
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


def solve(
    formula: Formulas,
    *,
    valid: bool = False,
    logic: Literal["ltl", "ltlf", "prop"] | None = None,
    syntax: str | None = None,
    column: str | None = None,
    engine: Literal["auto", "model", "classical"] = "auto",
    model: PathLike | None = None,
    beam: int | None = None,
    timeout: float | None = None,
    solutions: int = 1,
    partial: bool = False,
    loops: int | None = None,
    renamings: int = 0,
    complete: bool = False,
    checker: Literal["auto", "spot", "builtin"] = "auto",
    device: str = "auto",
) -> Result:
    """Solve one formula, or the conjunction of several, given as strings or as a file's `Path`.

    >>> solve("request & X !request & G(request -> X grant)").answer
    'request; cycle{!request & grant}'
    >>> solve("x < 3 -> x < 5", valid=True).verdict
    'valid'
    >>> result = solve(["safe: G !fault", "live: G F tick", "test: F fault"])
    >>> result.status, [member["name"] for member in result.clash]
    ('unsat', ['safe', 'test'])
    """
    require_types(locals(), optional="timeout")
    options = replace(_options(locals()), together=not is_formula(formula))
    session = Session(source_of(formula), options)
    for record in session.pending:
        if record.status == "error":
            raise InputError(str(record.message))
    if len(session.pending) > 1:
        raise InputError("this text holds several formulas; give it to solve_each")
    return _results(session)[0]


def solve_each(
    formulas: Formulas,
    *,
    valid: bool = False,
    logic: Literal["ltl", "ltlf", "prop"] | None = None,
    syntax: str | None = None,
    column: str | None = None,
    engine: Literal["auto", "model", "classical"] = "auto",
    model: PathLike | None = None,
    beam: int | None = None,
    timeout: float | None = None,
    solutions: int = 1,
    partial: bool = False,
    loops: int | None = None,
    renamings: int = 0,
    complete: bool = False,
    checker: Literal["auto", "spot", "builtin"] = "auto",
    device: str = "auto",
) -> list[Result]:
    """Solve each formula by itself. One that cannot be read has the status `error`.

    >>> [result.status for result in solve_each(["a & !b", "a & !a", "a &"])]
    ['sat', 'unsat', 'error']
    """
    require_types(locals(), optional="timeout")
    options = _options(locals())
    return _results(Session(source_of(formulas), options))


def source_of(formulas: Any) -> FormulaSource:
    """Take a `Path` as a file, and anything else as one formula or several."""
    if isinstance(formulas, os.PathLike):
        return Path(formulas)
    is_one = is_formula(formulas) or isinstance(formulas, bytes)
    if not (texts := list(map(formula_text, [formulas] if is_one else formulas))):
        raise InputError("there are no formulas")
    return InlineFormulas(texts, "formula" if is_one else "formulas")


def _options(arguments: Mapping[str, Any]) -> SolveOptions:
    """Make options from the keyword arguments that `solve` and `solve_each` share."""
    logic, syntax, model, timeout = map(arguments.get, ("logic", "syntax", "model", "timeout"))
    beam, loops, solutions = (
        None if arguments[key] is None else int(positive(key, arguments[key]))
        for key in ("beam", "loops", "solutions")
    )
    if (solutions or 1) > MAX_SOLUTIONS:
        raise InputError(f"solutions is past the limit of {MAX_SOLUTIONS:,}")
    if (renamings := int(arguments["renamings"])) < 0:
        raise InputError(f"renamings must be at least 0, not {renamings}")
    return SolveOptions(
        logic=parse_choice(Logic, logic) if logic else None,
        syntax=parse_choice(Syntax, syntax) if syntax else None,
        column=None if arguments["column"] is None else str(arguments["column"]),
        valid=arguments["valid"],
        engine=parse_choice(Engine, arguments["engine"]),
        model=None if model is None else os.fspath(model),
        decoding=Decoding(beam, loops, bool(arguments["complete"])),
        renamings=renamings,
        solutions=solutions or 1,
        partial=bool(arguments["partial"]),
        device=arguments["device"],
        checker=parse_choice(Checker, arguments["checker"]),
        timeout=DEFAULT_TIMEOUT if timeout is None else positive("timeout", timeout),
        times_model=timeout is not None,
    )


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
