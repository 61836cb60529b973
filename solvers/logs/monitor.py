"""Telling whether a log, as a finite trace, satisfies each formula of a specification."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal

from solvers.builtin.semantics import Value
from solvers.logic.formula import Formula
from solvers.logic.operators import PAST_OPERATORS, TEMPORAL
from solvers.logic.subformulas import ONE_STEP, Subformulas
from solvers.logs.cases import NONE, Roles, arrange
from solvers.logs.evaluation import Steps, bits_of, blame, evaluate, first_of
from solvers.logs.formats import XES_TRACE, Need
from solvers.logs.propositions import Atom, Propositions, atoms_of
from solvers.logs.table import Log
from solvers.logs.triggers import idle_triggers
from solvers.specs.excerpts import listed
from solvers.specs.read import FormulaFile, Problem
from solvers.support.errors import InputError
from solvers.support.files import inner_suffix
from solvers.syntax import infix
from solvers.syntax.dialects import FINITE
from solvers.syntax.lexer import quote

MAX_BITS = 1 << 34  # the rows times the distinct subformulas of one formula: 2 GB

_UNNAMED = Roles()


@dataclass(frozen=True)
class Finding:
    """This says whether a log satisfies one formula. It is true only if the log does.

    If it is `violated`, `reason` names a part of the formula that has the wrong value at `row`,
    which counts from 1 and stands on the log's `line`. `values` has that row's cells for the
    variables of that part. An event log with several cases also gets the first `case` that fails,
    and the number of `failed_cases`. After an `error`, `reason` is the message.

    `mark` is set where the verdict means little. It is `never_triggered` if the log satisfies the
    formula only because its `trigger` never came, and `cut_short` if more rows might still mend
    each violation. A formula of the past is checked `at_every_row`, and any other at the first.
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
    mark: Literal["never_triggered", "cut_short"] | None = None
    trigger: str | None = None
    at_every_row: bool = False

    def __bool__(self) -> bool:
        return self.verdict == "satisfied"


def variables_of(specification: FormulaFile) -> dict[str, Need]:
    """Collect the names that a log for this specification may have as its titles."""
    atoms = list(chain.from_iterable(map(atoms_of, specification.problems)))
    names = {name: Need.MAYBE for atom in atoms for name in (atom.name, *atom.variables)}
    names |= {name: Need.MAYBE for problem in specification.problems for name in problem.domains}
    for atom in atoms:  # The word in `mode = idle` is more likely a value.
        sure = atom.variables[:1] if atom.comparison else atom.variables
        names |= dict.fromkeys(sure, Need.SURE)
    return names


class Monitor:
    """A monitor checks each formula of a specification on each case of a log."""

    def __init__(self, specification: FormulaFile, log: Log, roles: Roles = _UNNAMED) -> None:
        self._specification, self._log = specification, log
        self._atoms = list(map(atoms_of, specification.problems))
        atoms = list(chain.from_iterable(self._atoms))
        stepped = {name for atom in atoms if atom.ahead or atom.behind for name in atom.variables}
        self._cases = cases = arrange(log, roles, variables_of(specification), stepped)
        self._tick = None  # holds where the next row is one unit of time later
        if cases.time and inner_suffix(specification.source) == ".stl":
            self._tick = Atom.of_expression(f"next({quote(cases.time)}) - {quote(cases.time)} = 1")
            atoms.append(self._tick)
        if early := [p.line for p in specification.problems if _looks_back_from_the_start(p)]:
            log.notes.append(
                f"{specification.source}, line {listed(early)}: a formula that also looks ahead is "
                "checked at the first row, which has no past; put G before it for every row"
            )
        self._propositions = Propositions(specification, atoms, log, cases)
        self._steps = Steps(len(log), None, bits_of(cases.starts[1:]))
        self.case_column = None if cases.case == XES_TRACE else cases.case
        self.rows, self.cases = len(log), self._steps.starts.bit_count()

    def findings(self) -> Iterator[Finding]:
        """Yield a finding for each formula, in order."""
        for problem, atoms in zip(self._specification.problems, self._atoms, strict=True):
            text = " ".join(problem.text.split())  # as the user wrote it
            try:
                yield self._judged(Finding(problem.name, text, "satisfied"), problem, atoms)
            except InputError as error:
                message = str(problem.placed(error, self._specification.source))
                yield Finding(problem.name, text, "error", message)

    def _judged(self, finding: Finding, problem: Problem, atoms: list[Atom]) -> Finding:
        parts, steps = Subformulas(problem.parsed()), self._steps
        given = self._propositions.values(atoms, problem.domains)
        if len(parts.rows) * steps.length > MAX_BITS:
            cause = f"its subformulas times the log's rows are past the limit of {MAX_BITS:,}"
            raise InputError(cause)
        self._require_unit_steps(parts)
        finding = replace(finding, at_every_row=_is_of_the_past(parts, atoms))
        applies = steps.everywhere if finding.at_every_row else steps.starts
        values = evaluate(parts, given, steps)
        if not (failed := applies & ~values[-1].sure):
            idle = [_text(parts.formula(x)) for x in idle_triggers(parts, values, steps, applies)]
            if idle:
                return replace(finding, mark="never_triggered", trigger=" or ".join(idle))
            return finding
        if any(value.sure != value.possible for value in given.values()):
            if not (surely := applies & ~values[-1].possible):
                raise self._gap_error(atoms, blame(parts, values, steps, first_of(failed)).step)
            # With their two sets swapped, `blame` passes over the values that are open.
            failed, values = surely, [Value(x.possible, x.sure) for x in values]
        part, step, is_true = blame(parts, values, steps, first_of(failed))
        del values  # The next evaluation needs as much memory again.
        log, row, names = self._log, int(self._cases.rows[step]), set(part.names)
        variables = (x for a in atoms if a.name in names for x in self._propositions.variables[a])
        failed_cases = (steps.until(steps.everywhere, failed) & steps.starts).bit_count()
        is_cut_short = not finding.at_every_row and self._may_be_mended(parts, atoms, given)
        return replace(
            finding,
            verdict="violated",
            reason=f"{_text(part)} is {str(is_true).lower()}",
            row=row + 1,
            line=log.row_lines[row],
            values={name: log.cell(name, row) for name in variables},
            case=self._cases.name(log, row) if self.cases > 1 else None,
            failed_cases=failed_cases if self.cases > 1 else None,
            mark="cut_short" if is_cut_short else None,
        )

    def _may_be_mended(
        self, parts: Subformulas, atoms: list[Atom], given: Mapping[str, Value]
    ) -> bool:
        """Tell whether the formula might hold of each case, if only that went on."""
        steps, opened = self._steps, {}
        for atom in atoms:
            sure, possible = given[atom.name]
            if atom.ahead:  # It has read past the end, where more rows would give it a value.
                possible |= steps.reach(steps.everywhere, steps.ends, 0, atom.ahead - 1, False)
            opened[atom.name] = Value(
                steps.with_open_steps(sure, False), steps.with_open_steps(possible, True)
            )
        longer = steps.opened()
        return not longer.starts & ~evaluate(parts, opened, longer)[-1].possible

    def _gap_error(self, atoms: list[Atom], step: int) -> InputError:
        """Name the missing value that is nearest to the step at which the verdict is open."""
        gaps = [gap for atom in atoms for gap in self._propositions.gaps(atom) if gap[1]]
        later = [(first_of(steps >> step << step), name) for name, steps in gaps if steps >> step]
        step, name = min(later) if later else max((x.bit_length() - 1, name) for name, x in gaps)
        cause = f"the column '{name}' has an empty cell, and the verdict depends on it"
        return self._log.error(cause, int(self._cases.rows[step]))

    def _require_unit_steps(self, parts: Subformulas) -> None:
        """Refuse a bound of Signal Temporal Logic, which is a time, unless it counts rows too."""
        if self._tick and any(parts.rows[part][0] not in ONE_STEP for part in parts.windows):
            steps = self._steps
            try:
                [ticks] = self._propositions.values([self._tick], {}).values()
                uneven = steps.everywhere & ~steps.ends & ~ticks.sure
            except InputError:
                uneven = 1
            if uneven:
                cause = (
                    f"a bound of STL is a time, but '{self._cases.time}' does not advance by 1 a "
                    f"row; write the bounds in rows, and give --time-column {NONE}"
                )
                raise self._log.error(cause, int(self._cases.rows[first_of(uneven)]))


def _is_of_the_past(parts: Subformulas, atoms: list[Atom]) -> bool:
    """Tell whether a formula looks back and never ahead. The first row would tell nothing of it."""
    operators = TEMPORAL.intersection(node for node, _ in parts.rows)
    looks_back = bool(operators) or any(atom.behind for atom in atoms)
    return looks_back and operators <= PAST_OPERATORS and not any(atom.ahead for atom in atoms)


def _looks_back_from_the_start(problem: Problem) -> bool:
    """Tell whether a formula that looks ahead also has a past operator outside every future one."""
    formula = problem.formula
    if not isinstance(formula, Formula) or TEMPORAL.intersection(formula.nodes) <= PAST_OPERATORS:
        return False
    return formula.fold(
        lambda _: False, lambda op, *inner: op in PAST_OPERATORS if op in TEMPORAL else any(inner)
    )


def _text(formula: Formula) -> str:
    return infix.format_formula(formula, FINITE)
