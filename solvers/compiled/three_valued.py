"""The workspace's current trace, and three-valued evaluation on it.

The trace's literals are the entries of `sure` for the inputs: a bit for each step that has them.
"""

from solvers.compiled.rows import LOOP_CLOSE, LOOP_OPEN, MAX_NAMES, STEP_END, Array, constant_token
from solvers.compiled.workspace import MAX_LENGTH, Work
from solvers.logic.circuit import AND, FALSE, NEXT, TRUE
from solvers.logic.operators import Op
from solvers.support.jit import helper

MAX_ANSWER_TOKENS = MAX_LENGTH * (3 * MAX_NAMES + 2)


@helper
def start_trace(work: Work, length: int, loop_start: int) -> None:
    """A lasso of this shape that allows everything."""
    work.length, work.loop_start = length, loop_start
    for signal in range(2, 2 * work.name_count + 2):
        work.sure[signal] = 0
    for step in range(length):
        work.guide[step] = TRUE


@helper
def close_open_names(work: Work) -> None:
    """Set each name to false wherever the trace leaves it open."""
    for signal in range(2, 2 * work.name_count + 2, 2):
        work.sure[signal + 1] = work.sure[signal] ^ ((1 << work.length) - 1)


@helper
def evaluate(work: Work) -> None:
    """Work out `sure` for every other gate."""
    sure, last, loop_start = work.sure, work.length - 1, work.loop_start
    everywhere = (2 << last) - 1
    sure[TRUE], sure[FALSE] = everywhere, 0
    work.steps += work.formula_gates
    for index in range(work.name_count + 1, work.formula_gates):
        gate = work.gates[index]
        left, right = gate.left, gate.right
        if gate.kind == AND:
            holds, fails = sure[left] & sure[right], sure[left ^ 1] | sure[right ^ 1]
        elif gate.kind == NEXT:
            holds = _shifted(sure[left], last, loop_start)
            fails = _shifted(sure[left ^ 1], last, loop_start)
        else:
            holds = _until(sure[left], sure[right], last, loop_start)
            may_hold = everywhere ^ sure[left ^ 1], everywhere ^ sure[right ^ 1]
            fails = everywhere ^ _until(may_hold[0], may_hold[1], last, loop_start)
        sure[2 * index], sure[2 * index + 1] = holds, fails


@helper
def write_answer(work: Work, as_trace: bool, out: Array, at: int) -> int:
    """Write the trace in Polish tokens, or its first step as an assignment; returns the end."""
    if not as_trace:
        for index in range(work.name_count):
            if (work.sure[2 * index + 2] | work.sure[2 * index + 3]) & 1:
                out[at], out[at + 1] = (
                    work.names[index],
                    constant_token(work.sure[2 * index + 2] & 1),
                )
                at += 2
        return at
    for step in range(work.length):
        out[at] = LOOP_OPEN
        at += step == work.loop_start
        literals = 0
        for signal in range(2, 2 * work.name_count + 2):
            literals += work.sure[signal] >> step & 1
        for _ in range(abs(literals - 1)):
            out[at] = Op.AND.value if literals else Op.TRUE.value
            at += 1
        for signal in range(2, 2 * work.name_count + 2):
            if work.sure[signal] >> step & 1:
                out[at] = Op.NOT.value
                at += signal & 1
                out[at] = work.names[(signal >> 1) - 1]
                at += 1
        out[at] = STEP_END
        at += 1
    out[at - 1] = LOOP_CLOSE
    return at


@helper
def _shifted(steps: int, last: int, loop_start: int) -> int:
    return steps >> 1 | (steps >> loop_start & 1) << last


@helper
def _until(left: int, right: int, last: int, loop_start: int) -> int:
    reached = right
    while True:
        wider = right | left & _shifted(reached, last, loop_start)
        if wider == reached:
            return reached
        reached = wider
