"""The statuses that the kernels give to a formula, or to an answer to one."""

from typing import NamedTuple

from solvers.compiled.rows import Array, Rows

UNDECIDED = 0  # past a limit or the step budget

# Labelling
SOLVED = 1
LOOSE = 2  # correct, but the step budget ran out before it was shown to be shortest
UNSATISFIABLE = 3
EASY = 4  # satisfiable, but not hard

# Checking
CORRECT = 5
REFUTED = 6  # by a counterexample
EMPTY = 7  # the answer allows nothing at all


class Labelled(NamedTuple):
    """The status of each formula of a batch, and its answer."""

    statuses: Array
    answers: Rows  # empty unless the status is SOLVED or LOOSE
