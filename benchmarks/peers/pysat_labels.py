"""Label each formula of a data file with one PySAT model, shrunk to an unsat core.

    python benchmarks/peers/pysat_labels.py DATA_FILE... OUT

It is given formulas that are drawn already, distinct and satisfiable, so it does less than a
generator has to.
"""

import sys
from pathlib import Path

from solvers.backends import pysat_backend
from solvers.syntax import polish

*files, out = map(Path, sys.argv[1:])
with out.open("w") as labelled:
    for file in files:
        for line in file.read_text().splitlines()[::2]:
            answer = pysat_backend.solve(polish.parse_formula(line))
            assert answer is not None
            labelled.write(f"{line}\n{polish.format_answer(answer)}\n")
