"""`verify_log` checks a recorded run against a specification."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from ltlkit.api.arguments import FormulaLike, PathLike, parse_choice, require_types
from ltlkit.api.solving import source_of
from ltlkit.solving.options import SolveOptions
from ltlkit.solving.session import read_source
from ltlkit.verification.logs import monitor
from solvers.logic.formula import Logic
from solvers.logs.monitor import Finding
from solvers.specs.detect import Syntax
from solvers.specs.formula_reader import bounds_kept
from solvers.specs.kinds import Role, UserFile

__all__ = ["Finding", "verify_log"]


def verify_log(
    formulas: FormulaLike | Iterable[FormulaLike] | os.PathLike[str],
    log: PathLike,
    *,
    syntax: str | None = None,
    case_column: str | None = None,
    time_column: str | None = None,
) -> list[Finding]:
    """Tell whether a log in CSV, JSON Lines or XES satisfies each formula of a list or `Path`.

    The two columns are found by their usual titles, unless they are given, or are `"none"`.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (log := Path(folder, "run.csv")).write_text("speed\\n3\\n7\\n")
    ...     [(x.verdict, x.row) for x in verify_log(["F(speed > 5)", "G(speed < 5)"], log)]
    [('satisfied', None), ('violated', 2)]
    """
    require_types(locals())
    options = SolveOptions(Logic.LTLF, parse_choice(Syntax, syntax) if syntax else None)
    with bounds_kept():
        specification = read_source(source_of(formulas), options)
    file = UserFile.open(Path(log), Role.LOG)
    checked, notes = monitor(specification, file, case_column, time_column)
    for note in (*specification.notes, *notes):
        logging.getLogger("ltlkit").warning("%s", note)
    return list(checked.findings())
