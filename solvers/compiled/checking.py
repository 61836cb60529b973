"""The compiled version of `solvers.builtin.check`, which checks many answers at once.

Three-valued evaluation settles most answers. The rest go to a search for a counterexample of the
answer's own shape, and then to the tableau, so every verdict is exact.
"""

import numpy as np

from solvers.compiled.bmc import add_model_to_trace, has_model_of_shape
from solvers.compiled.circuit import (
    add_alive,
    add_formula,
    add_names,
    finish_circuit,
    start_circuit,
)
from solvers.compiled.propagate import GIVEN, hold, next_transition, start_search
from solvers.compiled.results import CORRECT, EMPTY, REFUTED, UNDECIDED
from solvers.compiled.rows import LOOP_CLOSE, LOOP_OPEN, NAME, STEP_END, Array, Arrays, Rows, span
from solvers.compiled.tableau import has_model
from solvers.compiled.three_valued import evaluate, start_finite_trace, start_trace
from solvers.compiled.workspace import MAX_LENGTH, Workspace, is_stuck, workspace
from solvers.logic.circuit import TRUE
from solvers.logic.operators import Op
from solvers.support.jit import helper, kernel

STEPS = 2_000_000  # for one answer: about a hundredth of a second

# How two traces compare as sets of literals per step.
DIFFERENT, SAME, NOT_ONLY_LITERALS = range(3)

_Span = tuple[Array, int, int]  # tokens, and where a row starts and ends among them


def check_traces(formulas: Rows, traces: Rows) -> Array:
    """Give the status of each well-formed pair. An assignment is given as a loop of one step.

    A wrong answer whose counterexamples all have another shape than itself is left UNDECIDED.
    """
    statuses = np.empty(len(formulas), np.int8)
    _check_all(workspace(), formulas.arrays, traces.arrays, statuses)
    return statuses


@kernel
def _check_all(records: Array, formulas: Arrays, traces: Arrays, statuses: Array) -> None:
    for row in range(len(statuses)):
        statuses[row] = check_trace(records[0], span(formulas, row), span(traces, row), STEPS)


@helper
def check_trace(work: Workspace, formula: _Span, trace: _Span, steps: int) -> int:
    """Return the status of one pair. If it is REFUTED, the current trace is the counterexample."""
    start_circuit(work, steps)
    add_names(work, *formula)
    add_names(work, *trace)
    if trace[0][trace[2] - 1] == STEP_END:
        add_alive(work)
    root, fits = add_formula(work, *formula), _add_steps(work, *trace)
    finish_circuit(work)
    status = _check(work, root) if fits and not is_stuck(work) else UNDECIDED
    return UNDECIDED if is_stuck(work) else status


@helper
def write_counterexample(work: Workspace, out: Array, at: int) -> int:
    """Write the current trace as numbers, and return where they end.

    They are its length, its loop start, and for each name a bit per step at which it is true. Names
    are in order of first appearance in the formula and then the answer. A finite trace has one more
    step and one more name, which mark its end.
    """
    out[at], out[at + 1] = work.length, work.loop_start
    for index in range(work.name_count):
        out[at + 2 + index] = work.certain[2 * index + 2]
    end: int = at + 2 + work.name_count
    return end


@helper
def _add_steps(work: Workspace, tokens: Array, start: int, end: int) -> bool:
    """Make the trace the current one, with its steps as constraints. Tell whether it fits."""
    length = loop_start = 0
    for position in range(start, end):
        if tokens[position] == LOOP_OPEN:
            loop_start = length
        length += tokens[position] == STEP_END or tokens[position] == LOOP_CLOSE
    if length + (work.alive != TRUE) > MAX_LENGTH:
        return False
    if work.alive == TRUE:
        start_trace(work, length, loop_start)
    else:
        start_finite_trace(work, length)
    for step in range(length):
        start += tokens[start] == LOOP_OPEN
        end = _step_end(tokens, start)
        work.constraints[step] = add_formula(work, tokens, start, end)
        start = end + 1
    return True


@helper
def _check(work: Workspace, root: int) -> int:
    for step in range(work.length):
        start_search(work)
        hold(work, work.constraints[step], GIVEN)
        if not next_transition(work):
            return EMPTY
        for signal in range(2, 2 * work.name_count + 2):
            if work.reasons[signal] == GIVEN:  # the step implies this literal
                work.certain[signal] |= 1 << step
    evaluate(work)
    if work.certain[root] & 1:
        return CORRECT
    if has_model_of_shape(work, root ^ 1):
        add_model_to_trace(work)
        return REFUTED
    return UNDECIDED if work.gates[root >> 1].temporal and has_model(work, root ^ 1) else CORRECT


@helper
def _step_end(tokens: Array, position: int) -> int:
    while tokens[position] != STEP_END and tokens[position] != LOOP_CLOSE:
        position += 1
    return position


@helper
def compare(first_trace: _Span, second_trace: _Span, marks: Array) -> int:
    """Compare two traces, giving DIFFERENT, SAME or NOT_ONLY_LITERALS.

    `marks` has room for every literal, and keeps the last stamp at its end from call to call.
    """
    (first, a, end), (second, b, _), result = first_trace, second_trace, SAME
    while a < end:
        a_end, b_end = _step_end(first, a), _step_end(second, b)
        if first[a_end] != second[b_end] or (first[a] == LOOP_OPEN) != (second[b] == LOOP_OPEN):
            return DIFFERENT
        marks[-1] += 3
        in_first = _mark_literals(first, a, a_end, marks, marks[-1])
        in_both = _mark_literals(second, b, b_end, marks, marks[-1] + 1)
        if in_first[0] < 0 or in_both[0] < 0:
            is_same = a_end - a == b_end - b
            for offset in range(min(a_end - a, b_end - b)):
                is_same &= first[a + offset] == second[b + offset]
            result = result if is_same else NOT_ONLY_LITERALS
        elif not in_first[0] == in_both[0] == in_both[1]:
            return DIFFERENT
        a, b = a_end + 1, b_end + 1
    return result


@helper
def _mark_literals(
    tokens: Array, start: int, end: int, marks: Array, stamp: int
) -> tuple[int, int]:
    """Mark the literals of a conjunction with `stamp`.

    Return how many distinct ones there are, or -1 if the step is no conjunction of literals, and
    how many of them had the previous stamp.
    """
    distinct = shared = 0
    is_negated = False
    for position in range(start, end):
        token = tokens[position]
        if token >= NAME or token == Op.FALSE.value:
            literal = 2 * token + is_negated
            distinct += marks[literal] != stamp
            shared += marks[literal] == stamp - 1
            marks[literal], is_negated = stamp, False
        elif token == Op.NOT.value and not is_negated:
            is_negated = True
        elif is_negated or not (
            token == Op.AND.value or token == Op.TRUE.value or token == LOOP_OPEN
        ):
            return -1, 0
    return distinct, shared
