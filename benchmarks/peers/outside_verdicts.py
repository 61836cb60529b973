"""Decide each formula of a file with Spot or PySAT alone, and print how many were decided.

    python benchmarks/peers/outside_verdicts.py ltl|prop FILE SECONDS

It builds no answer and checks nothing, so it does less than `solve` has to. Spot uses its quickest
translation, in a helper process that is ended after SECONDS on one formula.
"""

import sys
from contextlib import suppress
from pathlib import Path

from solvers.backends import pysat_backend
from solvers.backends.worker import Worker
from solvers.logic.formula import Logic
from solvers.specs.read import read_formulas
from solvers.support.budget import Undecided
from solvers.support.files import read_lines

logic, file, seconds = Logic(sys.argv[1]), sys.argv[2], float(sys.argv[3])
worker, decided = Worker(), 0
for problem in read_formulas(read_lines(Path(file)), file, None, logic).problems:
    with suppress(Undecided):
        if logic == Logic.LTL:
            worker.call(
                "solvers.backends.spot_backend", "is_satisfiable", problem.formula, seconds=seconds
            )
        else:
            pysat_backend.is_satisfiable(problem.formula)
        decided += 1
worker.close()
print(decided)
