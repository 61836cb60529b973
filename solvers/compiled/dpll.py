"""A DPLL solver (Davis, Putnam, Logemann and Loveland) for clauses of three literals each.

The general search is far too slow on random 3-SAT, and the generator has to work without PySAT.
"""

import numpy as np

from solvers.compiled.results import LOOSE, UNSATISFIABLE, Labelled
from solvers.compiled.rows import MAX_NAMES, NAME, TOKEN, Array, Arrays, Rows, constant_token
from solvers.logic.operators import Op
from solvers.support.jit import helper, kernel

_CONFLICT, _SATISFIED, _PROPAGATED = -1, -2, -3
_BINARY_WEIGHT = 8  # of a clause with two open literals, against one with three


def solve_clauses(formulas: Rows) -> Labelled:
    """Find an assignment for each satisfiable formula. It need not be the shortest."""
    statuses, lengths = np.empty(len(formulas), np.int8), np.zeros(len(formulas), np.int64)
    answers = np.empty(2 * len(formulas.values), TOKEN)
    literals = np.empty(formulas.lengths.max(initial=0), np.int64)
    scratch = (literals, *np.zeros((4, 2 * (NAME + MAX_NAMES)), np.int64))
    _solve(formulas.arrays, (statuses, answers, lengths), scratch)
    return Labelled(statuses, Rows.of_lengths(answers, lengths))


@kernel
def _solve(formulas: Arrays, results: Arrays, scratch: Arrays) -> None:
    """Solve each formula.

    A literal is twice its token, plus one if negated. `trail[0]` is the length of the trail.
    """
    (tokens, bounds), (statuses, answers, lengths) = formulas, results
    literals, holds, scores, trail, is_decision = scratch
    written = 0
    for row in range(len(statuses)):
        count = 0
        for place in range(bounds[row], bounds[row + 1]):
            if tokens[place] >= NAME:
                literals[count] = 2 * tokens[place] + (tokens[place - 1] == Op.NOT)
                count += 1
        while True:
            literal = _scan(literals[:count], holds, scores, trail, is_decision)
            if literal >= 0:
                _assign(literal, 1, holds, trail, is_decision)
            elif literal == _SATISFIED or (
                literal == _CONFLICT and not _backtrack(holds, trail, is_decision)
            ):
                break
        statuses[row] = LOOSE if trail[0] else UNSATISFIABLE
        lengths[row] = 2 * trail[0]
        for literal in trail[1 : trail[0] + 1]:
            answers[written], answers[written + 1] = literal >> 1, constant_token(~literal & 1)
            holds[literal] = 0
            written += 2
        trail[0] = 0


@helper
def _scan(literals: Array, holds: Array, scores: Array, trail: Array, is_decision: Array) -> int:
    """Propagate unit clauses. If there are none, choose a literal, the earliest on a tie."""
    before = trail[0]
    for literal in literals:
        scores[literal], scores[literal ^ 1] = 0, 0
    for start in range(0, len(literals), 3):
        a, b, c = literals[start], literals[start + 1], literals[start + 2]
        if holds[a] | holds[b] | holds[c]:
            continue
        still_open = 3 - holds[a ^ 1] - holds[b ^ 1] - holds[c ^ 1]
        if not still_open:
            return _CONFLICT
        for literal in (a, b, c):
            if not holds[literal ^ 1]:
                scores[literal] += _BINARY_WEIGHT if still_open == 2 else 1
                if still_open == 1:
                    _assign(literal, 0, holds, trail, is_decision)
    if trail[0] > before:
        return _PROPAGATED
    best, choice = 0, _SATISFIED
    for literal in literals:
        if scores[literal] * (scores[literal ^ 1] + 1) > best:
            best, choice = scores[literal] * (scores[literal ^ 1] + 1), literal
    return choice


@helper
def _assign(literal: int, decided: int, holds: Array, trail: Array, is_decision: Array) -> None:
    trail[0] += 1
    holds[literal], trail[trail[0]], is_decision[trail[0]] = 1, literal, decided


@helper
def _backtrack(holds: Array, trail: Array, is_decision: Array) -> bool:
    """Flip the last decision, and tell whether there was one."""
    while trail[0]:
        literal, decided = trail[trail[0]], is_decision[trail[0]]
        holds[literal] = 0
        trail[0] -= 1
        if decided:
            _assign(literal ^ 1, 0, holds, trail, is_decision)
            return True
    return False
