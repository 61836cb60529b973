"""Turning known models into labels, by dropping every literal that a formula does not need."""

import numpy as np

from solvers.compiled.circuit import add_formula, add_names, finish_circuit, start_circuit
from solvers.compiled.results import LOOSE, REFUTED, SOLVED, Labelled
from solvers.compiled.rows import TOKEN, Array, Arrays, Rows, span
from solvers.compiled.shortest import drop_needless_literals, write_answer
from solvers.compiled.three_valued import evaluate, start_trace
from solvers.compiled.workspace import is_stuck, workspace
from solvers.support.jit import kernel


def thinned_traces(formulas: Rows, models: Rows, steps: int) -> Labelled:
    """Label each formula with what it needs of its model, or as REFUTED if that is no model.

    A row of `models` holds a lasso's length and loop start. Pairs follow, of a proposition's token
    and the bit mask of the steps at which it is true. The formulas must fit the workspace.
    """
    statuses = np.empty(len(formulas), np.int8)
    bounds = np.zeros(len(formulas) + 1, np.int64)
    # A step has at most three tokens for each proposition, and two more.
    out = np.empty(2 * models.values[models.bounds[:-1]] @ models.lengths, TOKEN)
    _thin(workspace(), formulas.arrays, models.arrays, steps, (statuses, out, bounds))
    return Labelled(statuses, Rows(out[: bounds[-1]], bounds))


@kernel
def _thin(records: Array, formulas: Arrays, models: Arrays, steps: int, results: Arrays) -> None:
    (statuses, out, bounds), work = results, records[0]
    for row in range(len(statuses)):
        start_circuit(work, steps)
        add_names(work, *span(formulas, row))
        root = add_formula(work, *span(formulas, row))
        finish_circuit(work)
        values, start, end = span(models, row)
        start_trace(work, values[start], values[start + 1])
        for at in range(start + 2, end, 2):
            signal = work.inputs[values[at]]
            if signal:
                work.certain[signal] = values[at + 1]
                work.certain[signal ^ 1] = values[at + 1] ^ ((1 << work.length) - 1)
        evaluate(work)
        statuses[row], bounds[row + 1] = REFUTED, bounds[row]
        if work.certain[root] & 1:
            drop_needless_literals(work, root)
            statuses[row] = LOOSE if is_stuck(work) else SOLVED
            bounds[row + 1] = write_answer(work, True, out, bounds[row])
