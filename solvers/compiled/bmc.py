"""Bounded model checking: the search for a model that is a lasso of one given shape.

A shape is a length and a loop start. The formula is unrolled over the current trace into a
propositional circuit, which `propagate` then solves. The method is that of Biere, Cimatti, Clarke
and Zhu, "Symbolic Model Checking without BDDs" (1999).
"""

from solvers.compiled.circuit import both, gate, remove_gates
from solvers.compiled.propagate import GIVEN, hold, next_transition, start_search
from solvers.compiled.workspace import Workspace
from solvers.logic.circuit import AND, FALSE, INPUT, NEXT, TRUE
from solvers.support.jit import helper


@helper
def has_model_of_shape(work: Workspace, root: int) -> bool:
    """Tell whether the current trace can be filled in so that `root` holds.

    The trace must have been evaluated. A proposition gets the same value on each pass through the
    loop. The result is also False if the search is stuck.
    """
    remove_gates(work, work.formula_gates)
    work.steps += work.formula_gates * work.length
    for index in range(work.formula_gates):
        _unroll(work, index)
    start_search(work)
    hold(work, _at(work, root, 0), GIVEN)
    for step in range(work.length):
        hold(work, _at(work, work.constraints[step], step), GIVEN)
    return next_transition(work)


@helper
def add_model_to_trace(work: Workspace) -> None:
    """Give the trace the literals that `has_model_of_shape` has just found."""
    for index in range(work.held_count):
        signal = work.held[index]
        held = work.gates[signal >> 1]
        if held.kind == INPUT:
            work.certain[2 * held.left + 2 + (signal & 1)] |= 1 << held.right


@helper
def _at(work: Workspace, signal: int, step: int) -> int:
    return int(work.unrolled[(signal >> 1) * work.length + step] ^ (signal & 1))


@helper
def _unroll(work: Workspace, index: int) -> None:
    """Find the gate's signal at each step."""
    length, loop_start = work.length, work.loop_start
    kind, left, right = work.gates[index].kind, work.gates[index].left, work.gates[index].right
    # An `until` goes round the loop twice, so that its last steps see a goal in its first ones.
    extra = length - 1 - loop_start if kind > NEXT else 0
    value = FALSE
    for time in range(length + extra - 1, -1, -1):
        step = time if time < length else time - length + loop_start
        if work.certain[2 * index] >> step & 1:
            value = TRUE
        elif work.certain[2 * index + 1] >> step & 1:
            value = FALSE
        elif kind == INPUT:
            value = gate(work, INPUT, left, step, 0)
        elif kind == AND:
            value = both(work, _at(work, left, step), _at(work, right, step))
        elif kind == NEXT:
            value = _at(work, left, step + 1 if step + 1 < length else loop_start)
        else:
            waits = both(work, _at(work, left, step), value)
            value = both(work, _at(work, right, step) ^ 1, waits ^ 1) ^ 1
        work.unrolled[index * length + step] = value
