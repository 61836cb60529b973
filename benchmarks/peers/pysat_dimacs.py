"""Read a DIMACS file with PySAT's own reader, solve it with Glucose 4, and fetch the model."""

import sys

from pysat.formula import CNF
from pysat.solvers import Glucose4

if __name__ == "__main__":
    formula = CNF(from_file=sys.argv[1])
    with Glucose4(bootstrap_with=formula.clauses) as solver:
        print(solver.solve(), len(solver.get_model()))
