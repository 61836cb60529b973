"""Evaluating a circuit on a lasso that is given by its length and the start of its loop."""

from solvers.builtin import semantics
from solvers.logic.circuit import Circuit
from solvers.support.budget import Budget


def sure_steps(
    circuit: Circuit, root: int, given: dict[int, int], length: int, loop_start: int, budget: Budget
) -> list[int]:
    """Return, for each signal up to `root`, a bit mask of the steps at which it surely holds."""
    timeline = semantics.Timeline(length, loop_start)
    return semantics.sure_steps(circuit, root, given, timeline, budget)
