"""`equivalent` grades a formula, such as a translation from English, against its reference."""

import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, overload

from ltlkit.api.arguments import (
    FormulaLike,
    as_list,
    formula_text,
    is_formula,
)
from ltlkit.api.solving import options_of
from ltlkit.records.record import EncodedAnswer, encode_answer
from ltlkit.solving.options import Engine, SolveOptions
from ltlkit.solving.session import compare, read_source
from solvers.logic.formula import Logic
from solvers.portfolio import DEFAULT_TIMEOUT, Portfolio
from solvers.specs.excerpts import Extraction
from solvers.specs.formula_lines import single
from solvers.specs.read import FormulaFile, read_excerpts
from solvers.support.errors import InputError

Side = FormulaLike | os.PathLike[str]
_log = logging.getLogger("ltlkit")


@dataclass(frozen=True)
class Equivalence:
    """This says whether two formulas mean the same. It is true, and 1.0, only if they do.

    If they are `different`, only the one that `holds` is true on the `counterexample`. The verdict
    is `malformed` if the first cannot be read, and `unknown` if undecided; `reason` says more.
    `opaque` lists the expressions whose meaning is not known.
    """

    verdict: Literal["equivalent", "different", "malformed", "unknown"]
    counterexample: EncodedAnswer = None
    holds: Literal["first", "second"] | None = None
    reason: str | None = None
    opaque: tuple[str, ...] = ()

    @property
    def equivalent(self) -> bool:
        return self.verdict == "equivalent"

    def __bool__(self) -> bool:
        return self.equivalent

    def __float__(self) -> float:
        return float(self.equivalent)


class _Keywords(TypedDict, total=False):
    logic: Literal["ltl", "ltlf", "prop"] | None
    syntax: str | None
    checker: Literal["auto", "spot", "builtin"]
    timeout: float


@overload
def equivalent(  # type: ignore[overload-overlap]  # A string is iterable too.
    first: Side | None, second: Side, **keywords: Unpack[_Keywords]
) -> Equivalence: ...
@overload
def equivalent(
    first: Iterable[Side | None], second: Side | Iterable[Side], **keywords: Unpack[_Keywords]
) -> list[Equivalence]: ...
def equivalent(
    first: Any,
    second: Any,
    *,
    logic: str | None = None,
    syntax: str | None = None,
    checker: str = "auto",
    timeout: float = DEFAULT_TIMEOUT,
) -> Equivalence | list[Equivalence]:
    """Decide whether `first` means the same as the reference `second`. A bad reference raises.

    A list of formulas gives a list, and takes a reference for each or one for all. A `Path` stands
    for the conjunction of the formulas in that file.

    >>> bool(equivalent("!(a U b)", "!a R !b"))
    True
    >>> [each.verdict for each in equivalent(["F F a", "G F a", "F"], "F a")]
    ['equivalent', 'different', 'malformed']
    """
    keywords = {"logic": logic, "syntax": syntax, "checker": checker, "timeout": timeout}
    options = options_of(keywords, engine=Engine.CLASSICAL)
    is_single = first is None or _is_one(first)
    candidates = [first] if is_single else as_list("first", first)
    if is_single or _is_one(second):
        references = [_read(second, "second", options)] * len(candidates)
    else:
        given = enumerate(as_list("second", second))
        references = [_read(each, f"second[{index}]", options) for index, each in given]
    if len(candidates) != len(references):
        raise InputError(
            f"there are {len(candidates):,} formulas, but {len(references):,} references"
        )
    with Portfolio(options.checker, options.solver_seconds) as portfolio:
        results = [
            _graded(candidate, reference, options, portfolio)
            for candidate, reference in zip(candidates, references, strict=True)
        ]
    return results[0] if is_single else results


def _is_one(side: object) -> bool:
    return is_formula(side) or isinstance(side, os.PathLike)


def _read(side: object, label: str, options: SolveOptions, context: str = "") -> FormulaFile:
    """Read one side. Text is one formula and never a model, which could include other files."""
    if isinstance(side, os.PathLike):
        file = read_source(Path(side), options, context=context)
    else:
        found = Extraction([single(formula_text(side), 1)])
        syntax = options.syntax if isinstance(side, str) else None
        file = read_excerpts(found, label, syntax, context, may_be_black=False, logic=options.logic)
    for problem in file.problems:
        problem.parsed()  # raises its error
    for note in file.notes:
        _log.warning("%s: %s", file.source, note)
    return file


def _graded(
    candidate: object, reference: FormulaFile, options: SolveOptions, portfolio: Portfolio
) -> Equivalence:
    # The reference shows what the names are, but is itself read without regard to the candidate.
    context = "\n".join(problem.text for problem in reference.problems)
    options = replace(options, logic=Logic.LTLF) if reference.logic.is_finite else options
    try:
        file = _read("" if candidate is None else candidate, "first", options, context)
        record, _ = compare(file, reference, options, portfolio)
    except InputError as error:
        if isinstance(error, TypeError) or isinstance(candidate, os.PathLike):
            raise
        return Equivalence("malformed", reason=str(error))
    verdict: Any = record.verdict
    holds: Any = record.holds
    example = encode_answer(record.answer)
    return Equivalence(verdict, example, holds, record.message, tuple(record.opaque))
