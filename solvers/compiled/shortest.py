"""The compiled version of `solvers.builtin.shortest`, which labels formulas with answers.

An answer has the fewest steps and no needless literal. It depends on a proposition only through
where that first appears, and never on a clock.
"""

import numpy as np

from solvers.compiled import rows
from solvers.compiled.bmc import add_model_to_trace, has_model_of_shape
from solvers.compiled.circuit import (
    add_alive,
    add_formula,
    add_names,
    both,
    ends_some_time,
    finish_circuit,
    start_circuit,
)
from solvers.compiled.results import EASY, LOOSE, SOLVED, UNDECIDED, UNSATISFIABLE, Labelled
from solvers.compiled.rows import TOKEN, Array, Arrays, Rows, constant_token, span
from solvers.compiled.tableau import has_model
from solvers.compiled.three_valued import evaluate, start_finite_trace, start_trace
from solvers.compiled.truth_tables import smallest_assignments
from solvers.compiled.workspace import MAX_LENGTH, Workspace, is_stuck, workspace
from solvers.logic.circuit import TRUE
from solvers.logic.formula import Logic
from solvers.logic.operators import Op
from solvers.support.jit import helper, kernel

STEPS = 20_000_000  # for one formula: about a tenth of a second
_FIRST_TABLEAU_STEPS = 2000
_MAX_ANSWER_TOKENS = MAX_LENGTH * (3 * rows.MAX_NAMES + 2)


def shortest_answers(
    formulas: Rows, logic: Logic, hard: bool = False, steps: int = STEPS
) -> Labelled:
    """Label well-formed formulas. With `hard`, those that are not hard get the status EASY."""
    if logic.is_temporal:
        return _searched(formulas, logic, hard, steps)
    statuses, answers = smallest_assignments(formulas, hard)
    too_wide = np.flatnonzero(statuses == UNDECIDED)
    if len(too_wide) and not hard:
        statuses[too_wide], found = _searched(formulas.take(too_wide), logic, False, steps)
        answers = answers.with_rows(too_wide, found)
    return Labelled(statuses, answers)


def _searched(formulas: Rows, logic: Logic, hard: bool, steps: int) -> Labelled:
    statuses = np.empty(len(formulas), np.int8)
    bounds = np.zeros(len(formulas) + 1, np.int64)
    out = np.empty(len(formulas.values) + _MAX_ANSWER_TOKENS, TOKEN)
    options = (logic.is_temporal, logic.is_finite, hard, steps)
    while not _label(workspace(), formulas.arrays, options, (statuses, out, bounds)):
        out = np.empty(4 * len(out), TOKEN)
    return Labelled(statuses, Rows(out[: bounds[-1]], bounds))


@kernel
def _label(
    records: Array, formulas: Arrays, options: tuple[bool, bool, bool, int], results: Arrays
) -> bool:
    """Label each formula, and tell whether `out` had room for all the answers."""
    (as_trace, is_finite, hard, steps), (statuses, out, out_bounds) = options, results
    work = records[0]
    for row in range(len(statuses)):
        at = out_bounds[row]
        if at + _MAX_ANSWER_TOKENS > len(out):
            return False
        start_circuit(work, steps)
        add_names(work, *span(formulas, row))
        if is_finite:
            add_alive(work)
        root = add_formula(work, *span(formulas, row))
        if is_finite:
            root = both(work, root, ends_some_time(work))
        finish_circuit(work)
        status = UNDECIDED if is_stuck(work) else _find_shortest(work, root)
        if status == SOLVED and hard and work.length == 1 + is_finite:
            status = EASY
        elif status == SOLVED:
            drop_needless_literals(work, root)
            status = LOOSE if is_stuck(work) else SOLVED
            at = write_answer(work, as_trace, out, at)
        statuses[row], out_bounds[row + 1] = status, at
    return True


@helper
def _find_shortest(work: Workspace, root: int) -> int:
    """Try lasso shapes by length, the shortest loop first, and leave the first model as the trace.

    Bounded model checking cannot show that there is no model, and the tableau can be slow where
    there is one. So they take turns, the tableau with more steps each time.
    """
    turn, is_satisfiable = _FIRST_TABLEAU_STEPS, False
    is_finite = work.alive != TRUE
    for length in range(1, MAX_LENGTH + 1 - is_finite):
        for loop_start in range(0 if is_finite else length - 1, -1, -1):
            if is_finite:
                start_finite_trace(work, length)
            else:
                start_trace(work, length, loop_start)
            evaluate(work)
            if has_model_of_shape(work, root):
                add_model_to_trace(work)
                return SOLVED
            if is_stuck(work):
                return UNDECIDED
        if not work.gates[root >> 1].temporal:
            return UNSATISFIABLE
        if not is_satisfiable and 4 * turn < work.limit:
            # Often it is the goal of an `until` that cannot be met, whatever leads up to it.
            if length > 1 and _ask_tableau(work, root, turn, True) == UNSATISFIABLE:
                return UNSATISFIABLE
            verdict = _ask_tableau(work, root, turn, False)
            if verdict == UNSATISFIABLE:
                return UNSATISFIABLE
            is_satisfiable, turn = verdict == SOLVED, 3 * turn
    return UNDECIDED


@helper
def _ask_tableau(work: Workspace, root: int, steps: int, is_lenient: bool) -> int:
    """Decide satisfiability within `steps`. If `is_lenient`, `a U b` is weakened to `F b`."""
    limit = work.limit
    start_trace(work, 1, 0)
    evaluate(work)
    work.limit, work.is_lenient = min(limit, work.steps + steps), is_lenient
    verdict = SOLVED if has_model(work, root) else UNDECIDED if is_stuck(work) else UNSATISFIABLE
    work.steps, work.limit, work.is_lenient = min(work.steps, work.limit), limit, False
    return verdict


@helper
def drop_needless_literals(work: Workspace, root: int) -> None:
    """Thin out the trace, last literal first. Once stuck, drop only what evaluation allows."""
    certain, last_literal = work.certain, _last_literal(work)
    evaluate(work)
    if not certain[root] & 1:  # Unrolling assumed that an open name repeats, so make it false.
        for signal in range(2, last_literal, 2):
            certain[signal + 1] = certain[signal] ^ ((1 << work.length) - 1)
    for step in range(work.length - 1, -1, -1):
        bit = 1 << step
        for signal in range(last_literal, 1, -1):
            if not certain[signal] & bit:
                continue
            # Most literals are needed, and the opposite literal shows that at once.
            certain[signal] ^= bit
            certain[signal ^ 1] ^= bit
            evaluate(work)
            certain[signal ^ 1] ^= bit
            if certain[root ^ 1] & 1 or _may_fail(work, root):
                certain[signal] ^= bit


@helper
def _last_literal(work: Workspace) -> int:
    """Return the highest signal of the formula's own propositions."""
    return int(2 * work.name_count + 1 - 2 * (work.alive != TRUE))


@helper
def _may_fail(work: Workspace, root: int) -> bool:
    """Tell whether the current trace may allow a sequence that violates `root`."""
    evaluate(work)
    if work.certain[root] & 1:
        return False
    if is_stuck(work) or has_model_of_shape(work, root ^ 1):
        return True
    has_loop = work.gates[root >> 1].temporal != 0 and work.alive == TRUE
    return (has_loop and has_model(work, root ^ 1)) or is_stuck(work)


@helper
def write_answer(work: Workspace, as_trace: bool, out: Array, at: int) -> int:
    """Write the trace in Polish tokens, or its first step as an assignment, and return the end."""
    if not as_trace:
        for index in range(work.name_count):
            if (work.certain[2 * index + 2] | work.certain[2 * index + 3]) & 1:
                out[at] = work.names[index]
                out[at + 1] = constant_token(work.certain[2 * index + 2] & 1)
                at += 2
        return at
    is_finite, last_literal = work.alive != TRUE, _last_literal(work)
    for step in range(work.length - is_finite):
        out[at] = rows.LOOP_OPEN
        at += step == work.loop_start
        literals = 0
        for signal in range(2, last_literal + 1):
            literals += work.certain[signal] >> step & 1
        for _ in range(abs(literals - 1)):
            out[at] = Op.AND.value if literals else Op.TRUE.value
            at += 1
        for signal in range(2, last_literal + 1):
            if work.certain[signal] >> step & 1:
                out[at] = Op.NOT.value
                at += signal & 1
                out[at] = work.names[(signal >> 1) - 1]
                at += 1
        out[at] = rows.STEP_END
        at += 1
    out[at - 1] = rows.STEP_END if is_finite else rows.LOOP_CLOSE
    return at
