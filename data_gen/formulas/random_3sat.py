"""Random 3-SAT at the threshold, where half the formulas are satisfiable and they are hardest."""

import math
from random import Random

import numpy as np

from solvers.compiled.rows import NAME, TOKEN, Array, Rows
from solvers.logic.operators import Op

CLAUSES_PER_NAME = 4.3
_CLAUSE_TOKENS = 6  # `& | | a b c`, without negations; the last clause has no `&`
_PATIENCE = 100


def draw_cnf(names: range, wanted: Array, rng: Random) -> Rows:
    """`wanted[size]` formulas of each size that has any.

    The size sets the number of clauses, and that the number of names, as far as `names` allows.
    """
    generator = np.random.default_rng(rng.getrandbits(64))
    rows: list[list[int]] = []
    for size in np.flatnonzero(wanted).tolist():
        # A size fixes the negations, so each number of clauses is as likely as those are by chance.
        counts = range(-(-(size + 1) // (_CLAUSE_TOKENS + 3)), (size + 1) // _CLAUSE_TOKENS + 1)
        odds = [
            math.comb(3 * count, size + 1 - _CLAUSE_TOKENS * count) / 8**count for count in counts
        ]
        for clauses in rng.choices(counts, odds, k=wanted[size]) if counts else []:
            symbols = min(names[-1], max(3, names.start, round(clauses / CLAUSES_PER_NAME)))
            for _ in range(_PATIENCE):
                variables = generator.random((clauses, symbols)).argpartition(2, axis=1)[:, :3]
                if len(np.unique(variables)) >= names.start:
                    is_negated = (
                        generator.permutation(3 * clauses) <= size - _CLAUSE_TOKENS * clauses
                    )
                    rows.append(cnf_tokens(variables, is_negated.reshape(clauses, 3)))
                    break
    return Rows.of(rows)


def cnf_tokens(variables: Array, is_negated: Array) -> list[int]:
    """The formula of clauses that are given as two arrays (clauses, 3)."""
    table = np.full((len(variables), 8), Op.OR, TOKEN)
    table[:, 2::2], table[:, 3::2] = Op.NOT, NAME + variables
    is_kept = np.ones(table.shape, np.bool_)
    is_kept[:, 2::2] = is_negated
    return [*[Op.AND.value] * (len(variables) - 1), *table[is_kept].tolist()]
