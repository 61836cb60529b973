"""Whether a local search or an exact solver satisfies a formula within so many seconds.

The time for turning the formula into clauses is not counted, except in the lasso search.
"""

import signal
import time
from threading import Timer

import numpy as np
from pysat.solvers import Glucose4

from ltlkit.models.looped.answering import rows_of
from ltlkit.models.looped.compiled.unrolling import AND, VARIABLE, unroll
from ltlkit.models.looped.corrections import tseitin_clauses
from solvers.backends import lasso_backend
from solvers.compiled.probsat import probsat
from solvers.logic.answers import Answer, Trace
from solvers.logic.formula import Formula, Logic

TRIAL_FLIPS = 20_000  # to learn how many fit into the time


def clauses_of(formula: Formula, prefix: int = 0, loop: int = 1) -> list[list[int]]:
    """Give the formula's own clauses if it has that form, and else those of its circuit."""
    circuit = unroll(rows_of([formula]), np.array([prefix]), np.array([loop]))
    signed = ((circuit.operands >> 1) + 1) * (1 - 2 * (circuit.operands & 1))
    *operands, conjuncts = np.split(signed, circuit.operand_bounds[1:-1])
    is_variable, clauses = circuit.kinds == VARIABLE, []
    for literal in conjuncts.tolist():
        if is_variable[abs(literal) - 1]:
            clauses.append([literal])
        elif (
            literal < 0 and circuit.kinds[-literal - 1] == AND and circuit.levels[-literal - 1] == 1
        ):
            clauses.append((-operands[-literal - 1]).tolist())
        else:
            return list(tseitin_clauses(circuit, 0))
    return clauses


def by_probsat(formula: Formula, answer: Answer | None, seconds: float) -> bool:
    """For LTL it searches the lassos that have the shape of the network's `answer`."""
    shape = (len(answer.prefix), len(answer.loop)) if isinstance(answer, Trace) else (0, 1)
    clauses = [[2 * abs(x) + (x < 0) for x in clause] for clause in clauses_of(formula, *shape)]
    times = []
    for flips in (
        0,
        0,
        TRIAL_FLIPS,
    ):  # The first call loads the kernel, and the second only sets up.
        started = time.perf_counter()
        found = probsat(clauses, flips, 0)
        times.append(time.perf_counter() - started)
    if found is not None:
        return times[2] <= seconds
    flips = TRIAL_FLIPS * (seconds - times[1]) / max(times[2] - times[1], times[2] / 10)
    return probsat(clauses, max(0, int(flips)), 0) is not None


def by_exact_solver(formula: Formula, logic: Logic, seconds: float) -> bool:
    if logic.is_temporal:
        return _by_lasso_search(formula, seconds)
    with Glucose4(bootstrap_with=clauses_of(formula)) as solver:
        (timer := Timer(seconds, solver.interrupt)).start()
        found = solver.solve_limited(expect_interrupt=True)
        timer.cancel()
        timer.join()
    return bool(found)


def _by_lasso_search(formula: Formula, seconds: float) -> bool:
    def stop(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, stop)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        found = lasso_backend.is_satisfiable(formula)
        signal.setitimer(signal.ITIMER_REAL, 0)
    except TimeoutError:
        return False
    return found
