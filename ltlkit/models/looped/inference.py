"""Iterating until the network predicts that its answer is right. No formula is evaluated here."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from ltlkit.models.looped.compiled.unrolling import VARIABLE, Circuits, next_depths, unroll
from ltlkit.models.looped.network import Graph, LoopedNetwork
from solvers.compiled.rows import Array, Rows

MAX_DEPTH = 1000  # of a circuit: an iteration takes its levels one at a time
_HALTING_LOGIT = 3.0  # the logit of the root at which an answer stands
_BATCH_SIZE = 1 << 15  # tokens times steps; a larger batch falls out of the cache
_LARGEST_SIZE = 1 << 18  # of one formula
_BEAM_STRIDE = 12_347  # between the tie-breakers of two candidates
_LEAST_BUSY = 0.7  # when fewer of a batch's nodes are still at work, it is laid out anew


@dataclass(frozen=True)
class Stage:
    """A shape of lasso to try, and its share of the iterations."""

    spare_steps: int  # of the prefix, beyond the depth of `X`
    loop: int
    share: float
    follows_depth: bool = True  # If not, `spare_steps` is the whole prefix.


# The few formulas that outlast a short try start over together, so that no batch waits for its own.
ASSIGNMENT_STAGES = (Stage(0, 1, 1 / 128, follows_depth=False), Stage(0, 1, 1, follows_depth=False))
# Short answers first. A loop of 6 or 12 steps can also hold one of any length that divides it.
LASSO_STAGES = (
    Stage(0, 1, 1 / 256, follows_depth=False),
    Stage(1, 2, 1 / 64),
    Stage(4, 6, 1 / 16),
    Stage(2, 2, 1 / 4),
    Stage(10, 12, 2 / 3),
)
# No finite trace can stand in for a shorter one, so each length is tried, and then for longer.
FINITE_STAGES = (
    *(Stage(length, 0, 1 / 128, follows_depth=False) for length in range(1, 13)),
    *(Stage(length, 0, 1 / 16, follows_depth=False) for length in range(1, 13)),
    Stage(1, 0, 1 / 16),
    Stage(12, 0, 1 / 16),
)
_LEAST_ITERATIONS = 3


@dataclass(frozen=True)
class Candidate:
    """A lasso that gives each proposition a value at the steps where the formula reads it."""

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
    stages: tuple[Stage, ...],
    iterations: int,
    beam: int,
    halts: bool = True,
) -> list[list[Candidate]]:
    """Give each formula `beam` answers from as many sets of tie-breakers, the most confident first.

    A formula that is too deep has none. Without `halts`, all iterations are spent and the last
    values stand, whatever the network predicts of them.
    """
    copies = formulas.take(np.repeat(np.arange(len(formulas)), beam))
    clocks = _BEAM_STRIDE * np.tile(np.arange(beam), len(formulas))
    depths = next_depths(copies)
    best: list[Candidate | None] = [None] * len(copies)
    rows = np.arange(len(copies))
    for stage in stages:
        prefixes = depths * stage.follows_depth + stage.spare_steps
        budget = max(_LEAST_ITERATIONS, round(stage.share * iterations))
        for batch in _batches(rows, copies.lengths * (prefixes + stage.loop)):
            attempt = _Attempt(copies.take(batch), prefixes[batch], stage.loop, clocks[batch])
            for row, lasso in attempt.run(network, budget, halts):
                earlier = best[batch[row]]
                if earlier is None or lasso.confidence > earlier.confidence:
                    best[batch[row]] = lasso
        rows = np.flatnonzero([not found or found.confidence < _HALTING_LOGIT for found in best])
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

    def run(
        self, network: LoopedNetwork, budget: int, halts: bool
    ) -> Iterator[tuple[int, Candidate]]:
        """Yield for each row the values in which the network was most confident."""
        device = next(network.parameters()).device
        rows = np.arange(len(self.formulas))
        circuits = self._circuits(rows)
        memory = network.initial_memory(len(circuits.kinds))
        kept = np.zeros(len(memory), np.bool_)
        confidences = np.full(len(rows), -np.inf)
        is_busy, clock = circuits.levels[circuits.roots] <= MAX_DEPTH, 0
        while is_busy.any():
            if not is_busy.all():
                nodes = is_busy[circuits.owners]
                rows, confidences = rows[is_busy], confidences[is_busy]
                circuits, memory, kept = self._circuits(rows), memory[nodes], kept[nodes]
            graph, owners = Graph(circuits, device), circuits.owners
            state, positions = graph.tensor(memory), graph.positions(self.clocks[rows])
            is_busy = np.ones(len(rows), np.bool_)
            while is_busy[owners].mean() >= _LEAST_BUSY:
                values = state[:, -1]
                state, truth_logits, _ = network(graph, state, positions + clock)
                if clock:  # an iteration judges the values of the one before
                    scores = np.nan_to_num(graph.array(truth_logits)[circuits.roots])
                    is_better = is_busy & ((scores > confidences) | (not halts))
                    confidences = np.where(is_better, scores, confidences)
                    kept = np.where(is_better[owners], graph.array(values) > 0, kept)
                is_busy = ((confidences < _HALTING_LOGIT) | (not halts)) & (clock < budget)
                clock += 1
            memory = graph.array(state)
            yield from self._lassos(rows, circuits, ~is_busy, kept, confidences)

    def _circuits(self, rows: Array) -> Circuits:
        return unroll(self.formulas.take(rows), self.prefixes[rows], np.full(len(rows), self.loop))

    def _lassos(
        self, rows: Array, circuits: Circuits, is_done: Array, values: Array, confidences: Array
    ) -> Iterator[tuple[int, Candidate]]:
        nodes = np.flatnonzero((circuits.kinds == VARIABLE) & is_done[circuits.owners])
        nodes = nodes[np.lexsort((circuits.places[nodes], circuits.owners[nodes]))]
        names, steps, chosen = (a[nodes].tolist() for a in (circuits.names, circuits.steps, values))
        bounds = np.searchsorted(circuits.owners[nodes], np.arange(len(rows) + 1)).tolist()
        for index in np.flatnonzero(is_done).tolist():
            row, own = rows[index], slice(bounds[index], bounds[index + 1])
            shape, confidence = (int(self.prefixes[row]), self.loop), float(confidences[index])
            yield row, Candidate(*shape, names[own], steps[own], chosen[own], confidence)
