"""`verify SPEC LOG` checks a recorded run. This module reads the two for the monitor."""

from contextlib import suppress
from typing import TYPE_CHECKING

from solvers.logic.formula import Formula, Logic
from solvers.logs.formats import Need
from solvers.specs.formula_reader import bounds_kept
from solvers.specs.kinds import Kind, Role, UserFile
from solvers.specs.read import FormulaFile, formulas_in
from solvers.support.errors import InputError

if TYPE_CHECKING:
    from solvers.logs.monitor import Monitor


def is_log(file: UserFile) -> bool:
    """Tell whether a file is a log, whatever the formulas beside it are."""
    return file.roles is Role.LOG or file.kind in (Kind.XES_LOG, Kind.JSON_LOG, Kind.TABLE_LOG)


def specification_of(
    formulas: UserFile, other: UserFile, logic: Logic | None
) -> FormulaFile | None:
    """Read the formulas as being about finite traces if the other file is a log, or give None.

    Plain JSON objects are the steps of a log if a formula is temporal, and otherwise assignments.
    """
    specification = None
    with bounds_kept():
        if is_log(other):
            specification = formulas_in(formulas, Logic.LTLF)
        elif other.kind is Kind.JSON_VALUES and formulas.kind is not Kind.DIMACS:
            with suppress(InputError):
                read = formulas_in(formulas, Logic.LTLF)
                found = (problem.formula for problem in read.problems)
                if any(isinstance(formula, Formula) and formula.is_temporal for formula in found):
                    specification = read
    if specification and logic not in (None, Logic.LTLF):
        raise InputError(f"a log is a finite trace, so the logic is ltlf and not {logic}")
    return specification


def monitor(
    specification: FormulaFile, file: UserFile, case_column: str | None, time_column: str | None
) -> tuple["Monitor", list[str]]:
    """Read a log for a specification, and return its monitor with notes on the reading."""
    from solvers.logs.cases import Roles
    from solvers.logs.monitor import Monitor, variables_of
    from solvers.logs.table import Log

    given = dict.fromkeys(filter(None, (case_column, time_column)), Need.MAYBE)
    log = Log(file, given | variables_of(specification))
    found = Monitor(specification, log, Roles(case_column, time_column))
    notes = ['a bare last is read as the last step; the column is "last"'] * log.has("last")
    return found, [*log.notes, *notes]
