"""Telling whether a log, as a finite trace, satisfies each formula of a specification."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Literal

import numpy as np

from solvers.builtin.explain import descend
from solvers.builtin.semantics import Timeline, Value, values_of
from solvers.logic.comparisons import TESTS, Comparison, numeral
from solvers.logic.formula import Formula
from solvers.logic.subformulas import Subformulas
from solvers.logs.columns import Cells, Columns
from solvers.logs.expressions import Expression
from solvers.logs.table import Log
from solvers.specs.declare import ACTIVITY
from solvers.specs.detect import Syntax
from solvers.specs.read import FormulaFile, Problem
from solvers.support.budget import Budget
from solvers.support.errors import InputError
from solvers.syntax import infix
from solvers.syntax.dialects import FINITE

MAX_BITS = 1 << 34  # the rows times the distinct subformulas of one formula: 2 GB

# These are the titles that an event log has for its activities and for its cases.
_ACTIVITY_TITLES = (ACTIVITY, "concept:name", "activity name", "activity_name", "event", "task")
_CASE_TITLES = ("case:concept:name", "case id", "case_id", "caseid", "case")

_Atom = tuple[str, Comparison | Expression | None]  # a proposition, and what it is if not a flag


@dataclass(frozen=True)
class Finding:
    """This says whether a log satisfies one formula. It is true only if the log does.

    If it is `violated`, `reason` names a part of the formula that has the wrong value at `row`,
    which counts from 1 and stands on the log's `line`. `values` has that row's cells for the
    variables of that part. An event log with several cases also gets the first `case` that fails,
    and the number of `failed_cases`. After an `error`, `reason` is the message.
    """

    name: str | None
    formula: str
    verdict: Literal["satisfied", "violated", "error"]
    reason: str | None = None
    row: int | None = None
    line: int | None = None
    values: dict[str, str] = field(default_factory=dict)
    case: str | None = None
    failed_cases: int | None = None

    def __bool__(self) -> bool:
        return self.verdict == "satisfied"


def variables_of(specification: FormulaFile) -> set[str]:
    """Collect the names that a log for this specification may have as its titles."""
    names = set(_ACTIVITY_TITLES if specification.syntax == Syntax.DECLARE else ())
    for problem in specification.problems:
        for name in problem.formula.names if isinstance(problem.formula, Formula) else ():
            names.add(name)
            if name in problem.atoms:
                comparison = problem.atoms[name]
                names.update([comparison.variable] if comparison else Expression(name).names)
    return names


class Monitor:
    """A monitor reads the log once. It keeps one bit a row for each proposition."""

    def __init__(self, specification: FormulaFile, log: Log) -> None:
        self._specification, self._log = specification, log
        is_declare = specification.syntax == Syntax.DECLARE
        self._activity = next(filter(log.has, _ACTIVITY_TITLES), None) if is_declare else None
        self._case = next(filter(log.has, _CASE_TITLES), None) if is_declare else None
        self._expressions: dict[str, Expression] = {}
        problems = specification.problems
        self._atoms = [self._atoms_of(problem) for problem in problems]
        comparisons = [c for problem in problems for c in problem.atoms.values() if c]
        self._words = {c.value for c in comparisons if isinstance(c.value, str)}
        self._numbers = {c.variable for c in comparisons if not isinstance(c.value, str)}
        self._order: Cells | None = None  # of the rows, if they are grouped by case
        self._errors: dict[_Atom, InputError] = {}
        self._truths, self._timeline = self._read()
        self.rows, self.cases = self._timeline.length, self._timeline.starts.bit_count()

    def findings(self) -> Iterator[Finding]:
        """Yield a finding for each formula, in order."""
        for problem, atoms in zip(self._specification.problems, self._atoms, strict=True):
            text = " ".join(problem.text.split())  # as the user wrote it, with its bounds
            try:
                yield self._judged(Finding(problem.name, text, "satisfied"), problem, atoms)
            except InputError as error:
                message = str(problem.placed(error, self._specification.source))
                yield Finding(problem.name, text, "error", message)

    def _atoms_of(self, problem: Problem) -> list[_Atom]:
        def meaning(name: str) -> Comparison | Expression | None:
            if name not in problem.atoms:
                return None
            if (comparison := problem.atoms[name]) is None:
                return self._expressions.setdefault(name, Expression(name))
            if self._specification.syntax != Syntax.DECLARE:
                return comparison
            # Without a column of activities, each activity may have a column of its own.
            is_flag = not self._activity and self._log.has(name)
            return None if is_flag else replace(comparison, variable=self._activity or ACTIVITY)

        names = problem.formula.names if isinstance(problem.formula, Formula) else ()
        return [(name, meaning(name)) for name in names]

    def _read(self) -> tuple[dict[_Atom, int], Timeline]:
        """Find the rows at which each proposition holds, or the error that stands in the way."""
        atoms = dict.fromkeys(atom for own in self._atoms for atom in own)
        margin = max((expression.reach for expression in self._expressions.values()), default=0)
        pieces: dict[_Atom, list[tuple[Cells, int]]] = defaultdict(list)
        numbers: dict[str, int] = {}  # of the cases
        cases: list[int] = []
        for window in self._log.windows(margin):
            columns = Columns(self._log, window, self._words)
            for atom in (atom for atom in atoms if atom not in self._errors):
                try:
                    truths = self._truths_of(atom, columns)[window.own]
                    pieces[atom].append((np.packbits(truths), len(truths)))
                except InputError as error:
                    self._errors[atom] = error
            if self._case:
                own = Columns(self._log, window, ()).texts(self._case)[window.own]
                cases += (numbers.setdefault(case, len(numbers)) for case in own)
        timeline = Timeline(len(self._log.row_lines))
        if len(numbers) > 1:
            self._order = np.argsort(cases, kind="stable")
            timeline = replace(timeline, inner_ends=_mask(np.diff(np.sort(cases)) > 0))

        def rows_of(atom: _Atom) -> int:
            truths = np.concatenate([np.unpackbits(x, count=count) for x, count in pieces[atom]])
            return _mask(truths if self._order is None else truths[self._order])

        return {atom: rows_of(atom) for atom in atoms if atom not in self._errors}, timeline

    def _truths_of(self, atom: _Atom, columns: Columns) -> Cells:
        name, meaning = atom
        if isinstance(meaning, Expression):
            return meaning.truths(columns)
        if meaning is None and name not in self._numbers:
            return columns.truths(name)
        return self._compared(meaning or Comparison(name, "!=", 0), columns)

    def _compared(self, comparison: Comparison, columns: Columns) -> Cells:
        variable, value, test = comparison.variable, comparison.value, TESTS[comparison.sign]
        truths: Any
        if not isinstance(value, str):
            truths = test(columns.numbers(variable), Decimal(numeral(value)))
        elif variable == self._activity:
            truths = test(columns.texts(variable), value)
        elif columns.is_numeric(variable):  # A word is then another variable.
            truths = test(columns.numbers(variable), columns.numbers(value))
        else:
            truths = test(
                columns.texts(variable), columns.texts(value) if self._log.has(value) else value
            )
        return np.asarray(truths)

    def _judged(self, satisfied: Finding, problem: Problem, atoms: list[_Atom]) -> Finding:
        parts, timeline = Subformulas(problem.parsed()), self._timeline
        if error := next(filter(None, map(self._errors.get, atoms)), None):
            raise error
        if len(parts.rows) * timeline.length > MAX_BITS:
            raise InputError(
                f"its subformulas times the log's rows are past the limit of {MAX_BITS:,}"
            )
        given = {atom[0]: Value(self._truths[atom], self._truths[atom]) for atom in atoms}
        values = values_of(parts, given, timeline, Budget())
        if not (failed := timeline.starts & ~values[parts.root].sure):
            return satisfied
        part, step, is_true = descend(parts, values, timeline, (failed & -failed).bit_length() - 1)
        row = step if self._order is None else int(self._order[step])
        log, cells, names = self._log, self._log.cells_at(row), set(part.names)
        variables = (x for atom in atoms if atom[0] in names for x in _variables(*atom))
        return replace(
            satisfied,
            verdict="violated",
            reason=f"{infix.format_formula(part, FINITE)} is {str(is_true).lower()}",
            row=row + 1,
            line=log.row_lines[row],
            values={x: cells[log.column(x)] for x in variables if log.has(x)},
            case=cells[log.column(self._case)] if self._case and self.cases > 1 else None,
            failed_cases=failed.bit_count() if self.cases > 1 else None,
        )


def _variables(name: str, meaning: Comparison | Expression | None) -> list[str]:
    if isinstance(meaning, Comparison):
        return [meaning.variable, *[str(meaning.value)] * (name != meaning.value)]
    return meaning.names if meaning else [name]


def _mask(truths: Cells) -> int:
    return int.from_bytes(np.packbits(truths, bitorder="little").tobytes(), "little")
