"""The search for assignments with the fewest literals, on truth tables held in 64-bit words.

Such an assignment is a smallest prime implicant. Row r gives the i-th proposition the value true
when bit i of r is 0, so that low rows prefer true.
"""

import numpy as np

from solvers.builtin.shortest import MAX_TABLE_NAMES
from solvers.compiled.results import EASY, SOLVED, UNDECIDED, UNSATISFIABLE
from solvers.compiled.rows import ARITIES, NAME, TOKEN, Array, Arrays, Rows, constant_token
from solvers.hardness import HARD_NAMES, HARD_ONE_IN
from solvers.logic.operators import Op
from solvers.support.jit import helper, kernel

_WORD_NAMES = 6  # the first names vary within a word, and the others from word to word
_WORDS = 1 << (MAX_TABLE_NAMES - _WORD_NAMES)
_COLUMNS = np.array(
    [((1 << 64) - 1) // ((1 << (1 << index)) + 1) for index in range(_WORD_NAMES)], np.int64
)
# A row of _TOKENS has a token's algebraic normal form, `c ^ (x & a) ^ (y & b) ^ (z & a & b)`, and
# how far it moves the stack. All are treated alike because the CPU would mispredict a branch.
_TERMS = {
    Op.TRUE: "c",
    Op.NOT: "cx",
    Op.AND: "z",
    Op.OR: "xyz",
    Op.IMPLIES: "cxz",
    Op.EQUIV: "cxy",
    Op.XOR: "xy",
}
_TOKENS = np.zeros((len(ARITIES), 5), np.int64)
_TOKENS[list(_TERMS), :4] = [[-(term in terms) for term in "cxyz"] for terms in _TERMS.values()]
_TOKENS[:, 4] = 1 - ARITIES


def smallest_assignments(formulas: Rows, hard: bool) -> tuple[Array, Rows]:
    """Return statuses and answers. A formula with too many propositions is left UNDECIDED."""
    statuses = np.empty(len(formulas), np.int8)
    bounds = np.zeros(len(formulas) + 1, np.int64)
    out = np.empty(2 * MAX_TABLE_NAMES * len(formulas), TOKEN)
    stack = np.zeros(formulas.lengths.max(initial=0) + 2, np.int64)
    tables = np.zeros((MAX_TABLE_NAMES + 1, _WORDS), np.int64)
    lists = np.zeros((2, MAX_TABLE_NAMES + 2), np.int64)
    scratch = (_TOKENS.copy(), np.zeros(len(ARITIES), np.int64), stack, tables, *lists)
    _label(formulas.arrays, hard, (statuses, out, bounds), scratch)
    return statuses, Rows(out[: bounds[-1]], bounds)


@kernel
def _label(formulas: Arrays, hard: bool, results: Arrays, scratch: Arrays) -> None:
    (tokens, bounds), (statuses, out, out_bounds) = formulas, results
    terms, last_seen, stack, tables, names, freed = scratch
    for row in range(len(statuses)):
        start, end, at = bounds[row], bounds[row + 1], out_bounds[row]
        statuses[row], out_bounds[row + 1] = UNDECIDED, at
        count = 0
        for position in range(start, end):
            token = np.uint16(tokens[np.uint64(position)])
            names[np.uint64(min(count, MAX_TABLE_NAMES))] = token
            count += (token >= NAME) & (last_seen[token] <= row)
            last_seen[token] = row + 1
        if count > MAX_TABLE_NAMES:
            continue

        words, models = 1 << max(0, count - _WORD_NAMES), 0
        for word in range(words):
            for index in range(count):
                inside = index < _WORD_NAMES
                column = _COLUMNS[index] if inside else (word >> (index - _WORD_NAMES) & 1) - 1
                terms[names[index], 0] = column
            tables[0, word] = _evaluate(tokens, start, end, terms, stack)
            models += _count_ones(tables[0, word])
        if not models:
            statuses[row] = UNSATISFIABLE
        elif hard and (count < HARD_NAMES or models * HARD_ONE_IN > 64 * words):
            statuses[row] = EASY
        else:
            free, values = _free_most(tables, words, count, freed)
            for index in range(count):
                out[at], out[at + 1] = names[index], constant_token(~values >> index & 1)
                at += 2 * (~free >> index & 1)
            statuses[row], out_bounds[row + 1] = SOLVED, at


@helper
def _evaluate(tokens: Array, start: int, end: int, terms: Array, stack: Array) -> int:
    top, a = 1, 0
    for position in range(end - 1, start - 1, -1):
        token, b = np.uint16(tokens[np.uint64(position)]), stack[np.uint64(top - 1)]
        a = terms[token, 0] ^ a & (terms[token, 1] ^ terms[token, 3] & b) ^ terms[token, 2] & b
        top += terms[token, 4]
        stack[np.uint64(top)] = a
    return a


@helper
def _free_most(tables: Array, words: int, count: int, freed: Array) -> tuple[int, int]:
    """Return the largest set of propositions that can be left open, and a row for the others.

    Both are sets of bits. The search is depth-first branch and bound, later propositions first.
    `tables[d]` has the rows that stay models whatever the first d propositions in `freed` are set
    to.
    """
    depth, best_depth, free, index = 0, -1, 0, count
    best = (0, 0)
    while True:
        if depth > best_depth:
            word = 0
            while not tables[depth, word]:
                word += 1
            zeros = np.int64(np.uint64(tables[depth, word]) - np.uint64(1)) & ~tables[depth, word]
            best_depth, best = depth, (free, 64 * word + _count_ones(int(zeros)))
        while depth + index <= best_depth:  # too few names are left to do better
            if not depth:
                return best
            depth -= 1
            index = freed[depth]
            free ^= 1 << index
        index -= 1
        remaining = 0
        for word in range(words):
            rows = tables[depth, word]
            if index < _WORD_NAMES:
                rows &= rows >> (1 << index) & _COLUMNS[index]
            else:
                other = word | 1 << (index - _WORD_NAMES)
                rows = rows & tables[depth, other] if other != word else 0
            tables[depth + 1, word] = rows
            remaining |= rows
        if remaining:
            freed[depth] = index
            free |= 1 << index
            depth += 1


@helper
def _count_ones(word: int) -> int:
    """Count the set bits in unsigned words, since the compiler assumes no signed overflow."""
    bits = np.uint64(word)
    for index in range(_WORD_NAMES):
        mask = np.uint64(_COLUMNS[index])
        bits = (bits & mask) + (bits >> np.uint64(1 << index) & mask)
    return int(np.int64(bits))
