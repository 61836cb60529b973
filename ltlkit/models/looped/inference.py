"""Looping until the network itself is sure of its answer. Nothing here evaluates a formula."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from ltlkit.models.looped.compiled.unrolling import VARIABLE, Circuits, next_depths, unroll
from ltlkit.models.looped.network import Graph, LoopedNetwork
from solvers.compiled.rows import Array, Rows

MAX_DEPTH = 1000  # of a circuit: a loop takes its levels one at a time
_SURE = 3.0  # the logit of the root at which an answer stands
_BATCH_SIZE = 1 << 15  # tokens times steps; a larger batch falls out of the cache
_LARGEST_SIZE = 1 << 18  # of one formula
_BEAM_STRIDE = 12_347  # between the tie-breakers of two candidates
_LEAST_BUSY = 0.7  # when fewer of a batch's cells are still at work, it is laid out anew


@dataclass(frozen=True)
class Rung:
    """A shape of lasso to try, and its share of the loops."""

    spare_steps: int | None  # of the prefix, beyond the depth of `X`; None for no prefix
    loop: int
    share: float


# The few formulas that outlast a short try start over together, so that no batch waits for its own.
ONE_STEP = (Rung(None, 1, 1 / 128), Rung(None, 1, 1))
# Short answers first. A loop of 6 or 12 steps can also hold one of any length that divides it.
LADDER = (
    Rung(None, 1, 1 / 256),
    Rung(1, 2, 1 / 64),
    Rung(4, 6, 1 / 16),
    Rung(2, 2, 1 / 4),
    Rung(10, 12, 2 / 3),
)
_LEAST_LOOPS = 3


@dataclass(frozen=True)
class Lasso:
    """Values for the names at the steps where the formula reads them."""

    prefix: int
    loop: int
    names: list[int]
    steps: list[int]
    values: list[bool]
    confidence: float  # the network's logit that the formula holds


@torch.no_grad()
def search(
    network: LoopedNetwork,
    formulas: Rows,
    ladder: tuple[Rung, ...],
    loops: int,
    beam: int,
    halts: bool = True,
) -> list[list[Lasso]]:
    """For each formula, `beam` answers from as many sets of tie-breakers, the surest first.

    A formula that is too deep has none. Without `halts`, all loops are spent and the last values
    stand, whatever the network makes of them.
    """
    copies = formulas.take(np.repeat(np.arange(len(formulas)), beam))
    clocks = _BEAM_STRIDE * np.tile(np.arange(beam), len(formulas))
    depths = next_depths(copies)
    best: list[Lasso | None] = [None] * len(copies)
    rows = np.arange(len(copies))
    for rung in ladder:
        prefixes = depths * 0 if rung.spare_steps is None else depths + rung.spare_steps
        budget = max(_LEAST_LOOPS, round(rung.share * loops))
        for batch in _batches(rows, copies.lengths * (prefixes + rung.loop)):
            attempt = _Attempt(copies.take(batch), prefixes[batch], rung.loop, clocks[batch])
            for row, lasso in attempt.run(network, budget, halts):
                earlier = best[batch[row]]
                if earlier is None or lasso.confidence > earlier.confidence:
                    best[batch[row]] = lasso
        rows = np.flatnonzero([found is None or found.confidence < _SURE for found in best])
    groups = (best[start : start + beam] for start in range(0, len(best), beam))
    return [sorted(filter(None, group), key=lambda lasso: -lasso.confidence) for group in groups]


def _batches(rows: Array, sizes: Array) -> list[Array]:
    rows = rows[sizes[rows] <= _LARGEST_SIZE]
    cuts = np.flatnonzero(np.diff(sizes[rows].cumsum() // _BATCH_SIZE)) + 1
    return np.split(rows, cuts) if len(rows) else []


@dataclass(frozen=True)
class _Attempt:
    formulas: Rows
    prefixes: Array
    loop: int
    clocks: Array

    def run(self, network: LoopedNetwork, budget: int, halts: bool) -> Iterator[tuple[int, Lasso]]:
        """For each row, the values that the network was surest of."""
        device = next(network.parameters()).device
        rows = np.arange(len(self.formulas))
        circuits = self._circuits(rows)
        memory, kept = network.blank(len(circuits.kinds)), np.zeros(len(circuits.kinds), np.bool_)
        confidences = np.full(len(rows), -np.inf)
        is_busy, clock = circuits.levels[circuits.roots] <= MAX_DEPTH, 0
        while is_busy.any():
            if not is_busy.all():
                cells = is_busy[circuits.owners]
                rows, confidences = rows[is_busy], confidences[is_busy]
                circuits, memory, kept = self._circuits(rows), memory[cells], kept[cells]
            graph, owners = Graph(circuits, device), circuits.owners
            state, positions = graph.tensor(memory), graph.positions(self.clocks[rows])
            is_busy = np.ones(len(rows), np.bool_)
            while is_busy[owners].mean() >= _LEAST_BUSY:
                values = state[:, -1]
                state, judged, _ = network(graph, state, positions + clock)
                if clock:  # a loop judges the values of the one before
                    scores = np.nan_to_num(graph.array(judged)[circuits.roots])
                    is_better = is_busy & ((scores > confidences) | (not halts))
                    confidences = np.where(is_better, scores, confidences)
                    kept = np.where(is_better[owners], graph.array(values) > 0, kept)
                is_busy = ((confidences < _SURE) | (not halts)) & (clock < budget)
                clock += 1
            memory = graph.array(state)
            yield from self._lassos(rows, circuits, ~is_busy, kept, confidences)

    def _circuits(self, rows: Array) -> Circuits:
        return unroll(self.formulas.take(rows), self.prefixes[rows], np.full(len(rows), self.loop))

    def _lassos(
        self, rows: Array, circuits: Circuits, is_done: Array, values: Array, confidences: Array
    ) -> Iterator[tuple[int, Lasso]]:
        cells = np.flatnonzero((circuits.kinds == VARIABLE) & is_done[circuits.owners])
        cells = cells[np.lexsort((circuits.places[cells], circuits.owners[cells]))]
        names, steps, chosen = (a[cells].tolist() for a in (circuits.names, circuits.steps, values))
        bounds = np.searchsorted(circuits.owners[cells], np.arange(len(rows) + 1)).tolist()
        for index in np.flatnonzero(is_done).tolist():
            row, own = rows[index], slice(bounds[index], bounds[index + 1])
            shape, confidence = (int(self.prefixes[row]), self.loop), float(confidences[index])
            yield row, Lasso(*shape, names[own], steps[own], chosen[own], confidence)
