"""DPLL for formulas that are clauses of three literals each.

The general search is far too slow on these, and the generator has to work without PySAT.
"""

import numpy as np

from solvers.compiled.results import LOOSE, UNSATISFIABLE, Labelled
from solvers.compiled.rows import MAX_NAMES, NAME, TOKEN, Array, Rows, constant_token
from solvers.logic.operators import Op
from solvers.support.jit import helper, kernel

_CONFLICT, _SATISFIED, _PROPAGATED = -1, -2, -3
_BINARY_WEIGHT = 8  # of a clause with two open literals, against one with three


def solve_clauses(formulas: Rows) -> Labelled:
    """An assignment for each satisfiable formula, which need not be the shortest."""
    statuses, lengths = np.empty(len(formulas), np.int8), np.zeros(len(formulas), np.int64)
    answers = np.empty(2 * len(formulas.values), TOKEN)
    literals = np.empty(formulas.lengths.max(initial=0), np.int64)
    holds, scores, trail, is_guess = np.zeros((4, 2 * (NAME + MAX_NAMES)), np.int64)
    scratch = (literals, holds, scores, trail, is_guess)
    _solve(formulas.values, formulas.bounds, *scratch, statuses, answers, lengths)
    return Labelled(statuses, Rows.of_lengths(answers, lengths))


@kernel
def _solve(
    tokens: Array,
    bounds: Array,
    literals: Array,
    holds: Array,
    scores: Array,
    trail: Array,
    is_guess: Array,
    statuses: Array,
    answers: Array,
    lengths: Array,
) -> None:
    """A literal is twice its token, plus one if negated. `trail[0]` is the trail's length."""
    written = 0
    for row in range(len(statuses)):
        count = 0
        for place in range(bounds[row], bounds[row + 1]):
            if tokens[place] >= NAME:
                literals[count] = 2 * tokens[place] + (tokens[place - 1] == Op.NOT)
                count += 1
        while True:
            literal = _scan(literals[:count], holds, scores, trail, is_guess)
            if literal >= 0:
                _assign(literal, 1, holds, trail, is_guess)
            elif literal == _SATISFIED or (
                literal == _CONFLICT and not _backtrack(holds, trail, is_guess)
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
def _scan(literals: Array, holds: Array, scores: Array, trail: Array, is_guess: Array) -> int:
    """Assign the literals that are forced. If there are none, pick one, the earliest on a tie."""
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
                    _assign(literal, 0, holds, trail, is_guess)
    if trail[0] > before:
        return _PROPAGATED
    best, choice = 0, _SATISFIED
    for literal in literals:
        if scores[literal] * (scores[literal ^ 1] + 1) > best:
            best, choice = scores[literal] * (scores[literal ^ 1] + 1), literal
    return choice


@helper
def _assign(literal: int, guessed: int, holds: Array, trail: Array, is_guess: Array) -> None:
    trail[0] += 1
    holds[literal], trail[trail[0]], is_guess[trail[0]] = 1, literal, guessed


@helper
def _backtrack(holds: Array, trail: Array, is_guess: Array) -> bool:
    """Turn the last guess round. False if there is none."""
    while trail[0]:
        literal, guessed = trail[trail[0]], is_guess[trail[0]]
        holds[literal] = 0
        trail[0] -= 1
        if guessed:
            _assign(literal ^ 1, 0, holds, trail, is_guess)
            return True
    return False
