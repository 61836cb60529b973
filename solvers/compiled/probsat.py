"""The local search probSAT (Balint and Schöning, SAT 2012), for formulas given as clauses.

It picks a false clause at random, and flips one of its variables. The fewer true clauses a flip
would *break*, the likelier it is.
"""

from collections.abc import Sequence

import numpy as np

from solvers.compiled.rows import Array, Arrays, Rows
from solvers.support.jit import helper, kernel

# The authors' constants: (1 + break) ** -2.38 for three literals, and base ** -break for more.
_EXPONENT, _BASES = 2.38, {4: 3.0, 5: 3.7, 6: 5.1, 7: 5.4}
_MOST_BREAKS = 63
_MULTIPLIER = np.uint64(0xD1342543DE82EF95)


def probsat(clauses: Sequence[Sequence[int]], flips: int, seed: int) -> Array | None:
    """Search for a value for each variable. A literal is twice its variable, plus one if negated.

    No clause may be empty. The result is None if so many flips found nothing.
    """
    rows = Rows.of(clauses, np.int64)
    variables = int(rows.values.max()) // 2 + 1
    owners = np.repeat(np.arange(len(rows)), rows.lengths)
    counts = np.bincount(rows.values, minlength=2 * variables)
    occurrences = Rows.of_lengths(owners[np.argsort(rows.values, kind="stable")], counts)
    breaks, longest = np.arange(_MOST_BREAKS + 1.0), int(rows.lengths.max())
    odds = (1 + breaks) ** -_EXPONENT if longest <= 3 else _BASES[min(longest, 7)] ** -breaks

    rng = np.random.default_rng(seed)
    values = rng.random(variables) < 0.5
    true_counts = np.bincount(owners[values[rows.values >> 1] != rows.values & 1], None, len(rows))
    state = (values, true_counts, *np.empty((2, len(rows)), np.int64), np.empty(longest))
    found = _walk(rows.arrays, occurrences.arrays, odds, state, flips, int(rng.integers(1 << 62)))
    return values if found else None


@kernel
def _walk(
    clauses: Arrays, occurrences: Arrays, odds: Array, state: Arrays, flips: int, seed: int
) -> bool:
    (literals, bounds), (holders, starts) = clauses, occurrences
    values, true_counts, false_clauses, places, sums = state
    count, bits = 0, np.uint64(seed)
    for clause in range(len(true_counts)):
        if not true_counts[clause]:
            false_clauses[count], places[clause] = clause, count
            count += 1
    for _ in range(flips):
        if not count:
            break
        bits = bits * _MULTIPLIER + np.uint64(1)
        chosen, total = false_clauses[int(_fraction(bits) * count)], 0.0
        own = literals[bounds[chosen] : bounds[chosen + 1]]
        for index, literal in enumerate(own):
            broken = 0
            for clause in holders[starts[literal ^ 1] : starts[(literal ^ 1) + 1]]:
                broken += true_counts[clause] == 1
            total += odds[min(broken, _MOST_BREAKS)]
            sums[index] = total
        bits = bits * _MULTIPLIER + np.uint64(1)
        index = 0
        while sums[index] < _fraction(bits) * total:
            index += 1
        literal = own[index]
        values[literal >> 1] = not literal & 1
        for clause in holders[starts[literal] : starts[literal + 1]]:
            true_counts[clause] += 1
            if true_counts[clause] == 1:
                count -= 1
                last = false_clauses[count]
                false_clauses[places[clause]], places[last] = last, places[clause]
        for clause in holders[starts[literal ^ 1] : starts[(literal ^ 1) + 1]]:
            true_counts[clause] -= 1
            if not true_counts[clause]:
                false_clauses[count], places[clause] = clause, count
                count += 1
    return count == 0


@helper
def _fraction(bits: np.uint64) -> float:
    """Turn the good half of a linear congruential generator's word into a number below 1."""
    return float(bits >> np.uint64(32)) / 2.0**32
