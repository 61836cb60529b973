"""The workspace's current trace, and the evaluation of a circuit on it in Kleene's logic.

`certain[signal]` has a bit for each step at which the signal holds however the trace is filled in.
The entries of the inputs are the trace's own literals.
"""

from solvers.compiled.workspace import Workspace
from solvers.logic.circuit import AND, FALSE, NEXT, TRUE
from solvers.support.jit import helper


@helper
def start_trace(work: Workspace, length: int, loop_start: int) -> None:
    """Make the current trace a lasso of this shape that allows everything."""
    work.length, work.loop_start = length, loop_start
    for signal in range(2, 2 * work.name_count + 2):
        work.certain[signal] = 0
    for step in range(length):
        work.constraints[step] = TRUE


@helper
def start_finite_trace(work: Workspace, length: int) -> None:
    """Make the current trace a finite one that allows everything. Its loop stands for its end."""
    start_trace(work, length + 1, length)
    work.certain[work.alive], work.certain[work.alive ^ 1] = (1 << length) - 1, 1 << length


@helper
def evaluate(work: Workspace) -> None:
    """Compute `certain` for every gate from the entries of the inputs."""
    certain, last, loop_start = work.certain, work.length - 1, work.loop_start
    everywhere = (2 << last) - 1
    certain[TRUE], certain[FALSE] = everywhere, 0
    work.steps += work.formula_gates
    for index in range(work.name_count + 1, work.formula_gates):
        gate = work.gates[index]
        left, right = gate.left, gate.right
        if gate.kind == AND:
            holds, fails = certain[left] & certain[right], certain[left ^ 1] | certain[right ^ 1]
        elif gate.kind == NEXT:
            holds = _shifted(certain[left], last, loop_start)
            fails = _shifted(certain[left ^ 1], last, loop_start)
        else:
            holds = _until(certain[left], certain[right], last, loop_start)
            may_hold = everywhere ^ certain[left ^ 1], everywhere ^ certain[right ^ 1]
            fails = everywhere ^ _until(may_hold[0], may_hold[1], last, loop_start)
        certain[2 * index], certain[2 * index + 1] = holds, fails


@helper
def _shifted(steps: int, last: int, loop_start: int) -> int:
    """Apply `X` to a set of steps."""
    return steps >> 1 | (steps >> loop_start & 1) << last


@helper
def _until(left: int, right: int, last: int, loop_start: int) -> int:
    """Apply `U` to two sets of steps, as a least fixed point."""
    reached = right
    while True:
        wider = right | left & _shifted(reached, last, loop_start)
        if wider == reached:
            return reached
        reached = wider
