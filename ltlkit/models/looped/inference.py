"""Iterating until the network predicts that its answer is right. No formula is evaluated here."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import monotonic

import numpy as np

from ltlkit.config.settings import LoopedSettings
from ltlkit.models.looped.compiled.halting import HALTING_LOGIT, Progress, advance
from ltlkit.models.looped.compiled.sweeps import Activations
from ltlkit.models.looped.compiled.unrolling import VARIABLE, Circuits, next_depths, unroll
from ltlkit.models.looped.layout import Layout
from ltlkit.models.looped.parameters import Weights, initial_memory, random_states, tie_positions
from ltlkit.models.looped.schedules import Stage
from solvers.compiled.rows import Array, Rows

_BATCH_SIZE = 1 << 13  # tokens times steps; a larger batch falls out of the cache
_BATCH_WORK = 1 << 20  # that times iterations, so that answers come out every second or so
_SLICE_WORK = 1 << 16  # nodes times iterations between two looks at the clock, or for an interrupt
_BEAM_STRIDE = 12_347  # between the tie-breakers of two candidates
_SETTLING = 5  # iterations after a random start, in which the network misjudges its values
_LEAST_BUSY = 0.7  # when fewer of a batch's nodes are still at work, it is laid out anew


@dataclass(frozen=True)
class Candidate:
    """A lasso that gives each proposition a value at the steps where the formula reads it."""

    prefix: int
    loop: int
    names: Array
    steps: Array
    values: Array
    confidence: float  # the network's logit that the formula holds


@dataclass(frozen=True)
class Limits:
    """What a search may spend on each formula."""

    stages: Sequence[Stage]
    iterations: Array | None = None  # per formula, for each candidate; None allows all stages
    seconds: float = math.inf  # A batch's time is shared out by the sizes of its circuits.
    halts: bool = True  # If not, the last values stand, whatever the network predicts of them.


def search(
    weights: Weights, settings: LoopedSettings, formulas: Rows, limits: Limits, beam: int = 1
) -> Iterator[list[Candidate]]:
    """Yield for each formula `beam` answers from as many sets of tie-breakers, the surest first.

    A batch goes through all its stages before the next one starts, so answers come out early.
    """
    state, done = _Search(weights, settings, formulas, limits, beam), 0
    pending = [(0, np.arange(len(formulas) * beam))] if len(formulas) else []
    while pending:
        number, rows = pending.pop()
        stage = limits.stages[number]
        prefixes = state.depths[rows] * stage.follows_depth + stage.spare_steps
        sizes = state.lengths[rows] * (prefixes + stage.loop)
        room = max(1, min(_BATCH_SIZE, _BATCH_WORK // stage.iterations))
        if len(cuts := np.flatnonzero(np.diff((sizes.cumsum() - sizes) // room)) + 1):
            pending += [(number, part) for part in reversed(np.split(rows, cuts))]
            continue
        fits = sizes <= stage.largest
        state.attempt(stage, rows[fits], prefixes[fits])
        if len(rows := rows[state.is_open(rows)]) and number + 1 < len(limits.stages):
            pending.append((number + 1, rows))
        finished = pending[-1][1][0] // beam if pending else len(formulas)
        for index in range(done, finished):
            found = (state.best.pop(row, None) for row in range(index * beam, (index + 1) * beam))
            yield sorted(filter(None, found), key=lambda lasso: -lasso.confidence)
        done = finished


class _Search:
    """The best answer so far, and the budget left, for each *row*: one candidate of a formula."""

    def __init__(
        self, weights: Weights, settings: LoopedSettings, formulas: Rows, limits: Limits, beam: int
    ) -> None:
        self._weights, self._settings, self._formulas = weights, settings, formulas
        self._beam, self._halts = beam, limits.halts
        self.lengths, self.depths = (
            formulas.lengths.repeat(beam),
            next_depths(formulas).repeat(beam),
        )
        self.best: dict[int, Candidate] = {}
        allowed = (
            np.full(len(formulas), 1 << 62) if limits.iterations is None else limits.iterations
        )
        self._iterations = allowed.repeat(beam)
        self._seconds = np.full(len(self.lengths), limits.seconds / beam)
        self._confidences = np.full(len(self.lengths), -np.inf)

    def is_open(self, rows: Array) -> Array:
        is_unsure: Array = self._confidences[rows] < HALTING_LOGIT
        return is_unsure & (self._iterations[rows] > 0) & (self._seconds[rows] > 0)

    def attempt(self, stage: Stage, rows: Array, prefixes: Array) -> None:
        """Run one stage on these rows, and keep any values that beat their earlier ones."""
        remaining = np.minimum(self._iterations[rows], stage.iterations)
        self._iterations[rows] -= remaining
        confidences, clock = np.full(len(rows), -np.inf), 0
        streaks, memory, kept = np.zeros(len(rows), np.int64), np.zeros(0), np.zeros(0)
        while len(rows):
            started = monotonic()
            formulas = self._formulas.take(rows // self._beam)
            circuits = unroll(formulas, prefixes, np.full(len(rows), stage.loop))
            layout, owners, sizes = Layout.of(circuits), circuits.owners, np.diff(circuits.bounds)
            order, clocks = layout.order, stage.clock + _BEAM_STRIDE * (rows % self._beam)
            positions = tie_positions(circuits, clocks)[order]
            if not clock:
                memory, width = initial_memory(self._settings, len(owners)), self._settings.width
                if stage.noise:
                    memory[:, :width] = stage.noise * random_states(positions, width)
                kept = np.zeros(len(owners), np.bool_)
            work = Activations.of(self._weights, memory[order] if clock else memory, positions)
            roots, settled = layout.rank[circuits.roots], _SETTLING * bool(stage.noise)
            by_row = roots, sizes, remaining, confidences, streaks
            progress = Progress(*by_row, owners[order], kept[order], settled, stage.confirmations)
            least_busy = math.ceil(_LEAST_BUSY * len(owners))
            while (busy := sizes * (remaining > 0)).sum() >= least_busy:
                span = (clock, clock + 1 + _SLICE_WORK // len(owners))
                clock = advance(
                    layout, self._weights, work, progress, span, least_busy, self._halts
                )
                self._seconds[rows] -= (monotonic() - started) * busy / busy.sum()
                remaining[self._seconds[rows] <= 0], started = 0, monotonic()

            kept, is_busy = progress.kept[layout.rank], remaining > 0
            for index in np.flatnonzero(
                ~is_busy & (confidences > self._confidences[rows])
            ).tolist():
                row, shape = int(rows[index]), (int(prefixes[index]), stage.loop)
                self._confidences[row] = confidence = float(confidences[index])
                self.best[row] = Candidate(*shape, *_literals(circuits, index, kept), confidence)
            if is_busy.any():
                work.remember(self._weights, memory, 2)
                memory, kept = memory[layout.rank[is_busy[owners]]], kept[is_busy[owners]]
            rows, prefixes, streaks = rows[is_busy], prefixes[is_busy], streaks[is_busy]
            remaining, confidences = remaining[is_busy], confidences[is_busy]


def _literals(circuits: Circuits, index: int, values: Array) -> tuple[Array, Array, Array]:
    """Give the names, steps and values of a circuit's variables, in the order of the formula."""
    start, end = circuits.bounds[index : index + 2]
    nodes = start + np.flatnonzero(circuits.kinds[start:end] == VARIABLE)
    nodes = nodes[np.argsort(circuits.places[nodes], kind="stable")]
    return circuits.names[nodes], circuits.steps[nodes], values[nodes]
