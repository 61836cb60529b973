"""This module draws random 3-SAT formulas at the satisfiability threshold.

At 4.3 clauses per variable about half of them are satisfiable, and they are hardest to solve
(Mitchell, Selman and Levesque, AAAI 1992).
"""

import math
from random import Random

import numpy as np

from solvers.compiled.rows import NAME, TOKEN, Array, Rows
from solvers.logic.operators import Op

CLAUSES_PER_VARIABLE = 4.3
_CLAUSE_TOKENS = 6  # `& | | a b c`, without negations; the last clause has no `&`
_MAX_ATTEMPTS = 100


def draw_cnf(symbol_counts: range, wanted: Array, rng: Random) -> Rows:
    """Draw `wanted[size]` formulas of each size for which there are any.

    The size sets the number of clauses. That sets the number of variables, as far as
    `symbol_counts` allows.
    """
    generator = np.random.default_rng(rng.getrandbits(64))
    least, most = symbol_counts.start, symbol_counts[-1]
    rows: list[list[int]] = []
    for size in np.flatnonzero(wanted).tolist():
        # The size and the clause count fix the number of negations, whose binomial
        # probability is therefore the weight of that clause count.
        counts = range(-(-(size + 1) // (_CLAUSE_TOKENS + 3)), (size + 1) // _CLAUSE_TOKENS + 1)
        weights = [
            math.comb(3 * count, size + 1 - _CLAUSE_TOKENS * count) / 8**count for count in counts
        ]
        for clauses in rng.choices(counts, weights, k=wanted[size]) if counts else []:
            symbols = min(most, max(3, least, round(clauses / CLAUSES_PER_VARIABLE)))
            for _ in range(_MAX_ATTEMPTS):
                variables = generator.random((clauses, symbols)).argpartition(2, axis=1)[:, :3]
                if len(np.unique(variables)) >= least:
                    negations = size + 1 - _CLAUSE_TOKENS * clauses
                    is_negated = generator.permutation(3 * clauses) < negations
                    rows.append(cnf_tokens(variables, is_negated.reshape(clauses, 3)))
                    break
    return Rows.of(rows)


def cnf_tokens(variables: Array, is_negated: Array) -> list[int]:
    """Return the Polish tokens of clauses that are given as two arrays of shape (clauses, 3)."""
    table = np.full((len(variables), 8), Op.OR, TOKEN)
    table[:, 2::2], table[:, 3::2] = Op.NOT, NAME + variables
    is_kept = np.ones(table.shape, np.bool_)
    is_kept[:, 2::2] = is_negated
    return [*[Op.AND.value] * (len(variables) - 1), *table[is_kept].tolist()]
