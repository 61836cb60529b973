"""A SAT solver corrects the network's answer to a nearby one that is right, for training only.

A fixed label is one answer of many, and mostly one that the network had no way to guess. A
correction keeps the values of which the network is surest, so it teaches what follows from them.
Having an expert label the learner's own states is DAgger (Ross, Gordon and Bagnell, 2011).
"""

from collections.abc import Iterator

import numpy as np

from ltlkit.models.looped.compiled.unrolling import VARIABLE, XOR, Circuits
from solvers.compiled.rows import Array

_MOST_CONFLICTS = 2000  # for one correction


class Corrector:
    """A solver for one circuit of a batch. It keeps what it learns from one call to the next."""

    def __init__(self, circuits: Circuits, index: int) -> None:
        from pysat.solvers import Minisat22  # No other training needs it.

        kinds = circuits.kinds[slice(*circuits.bounds[index : index + 2])]
        self._variables = np.flatnonzero(kinds == VARIABLE)
        self._solver = Minisat22(bootstrap_with=tseitin_clauses(circuits, index))

    def correct(self, logits: Array) -> Array:
        """Give each node's value in a right answer as 1 or -1, or all as 0 if none was found.

        Of each set of the network's values that cannot hold together, the least sure is given up.
        """
        solver = self._solver
        order = self._variables[np.argsort(-np.abs(logits[self._variables]), kind="stable")]
        kept = ((order + 1) * np.where(logits[order] > 0, 1, -1)).tolist()
        ranks = {literal: rank for rank, literal in enumerate(kept)}
        solver.conf_budget(_MOST_CONFLICTS)
        while (found := solver.solve_limited(kept)) is False and (core := solver.get_core()):
            kept.remove(max(core, key=ranks.__getitem__))
        values: Array = np.sign(solver.get_model()) if found else np.zeros(len(logits))
        return values


def tseitin_clauses(circuits: Circuits, index: int) -> Iterator[list[int]]:
    """Say in clauses that a circuit is true. Its nodes are the variables, counted from 1."""
    first, end = circuits.bounds[index : index + 2]
    bounds = circuits.operand_bounds[first : end + 1]
    operands, starts = circuits.operands[bounds[0] : bounds[-1]], (bounds - bounds[0]).tolist()
    literals = (((operands >> 1) - first + 1) * (1 - 2 * (operands & 1))).tolist()
    for gate, kind in enumerate(circuits.kinds[first:end].tolist(), start=1):
        own = literals[starts[gate - 1] : starts[gate]]
        if kind == XOR:
            for left, right in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
                yield [-left * right * gate, left * own[0], right * own[1]]
        elif kind != VARIABLE:
            for literal in own:
                yield [-gate, literal]
            yield [gate, *(-literal for literal in own)]
    yield [int(end - first)]
