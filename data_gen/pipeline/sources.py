"""A dataset's samples come from a source. These draw them, and `file_sources` reads a user's.

A source works in rounds of seeded jobs whose results are taken in a fixed order, so the number of
worker processes changes only the speed. Between two rounds, `state()` is all that it takes to
resume. Its keys are stored in the checkpoint of an unfinished dataset.
"""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from random import Random
from typing import Any, cast

import numpy as np

from data_gen.compiled.fingerprints import KeySet
from data_gen.formulas.templates import Templates
from data_gen.pipeline import candidates
from data_gen.pipeline.candidates import SHARED_SIZE, Candidates, DrawJob, SampleBatch
from data_gen.pipeline.quotas import Quotas, RoundCounts
from data_gen.pipeline.replacements import Replacements
from data_gen.pipeline.verdicts import VerdictBalance
from data_gen.settings import DataSettings
from data_gen.splits import SPLITS
from data_gen.task import RowTask, SequenceTask, Task
from solvers.compiled.results import UNSATISFIABLE
from solvers.compiled.rows import Array
from solvers.support.processes import Map

JOB_CANDIDATES = 4096
_TEMPLATE_PATIENCE = 500  # Long conjunctions of a user's templates may all be unsatisfiable.
_SEQUENCES_PER_JOB, _SEQUENCE_JOBS_PER_ROUND = 1000, 32


class RowSource:
    """This source draws distinct, satisfiable problems, spread evenly over the quotas' cells."""

    _SCALE = 1.0  # the size of its jobs and rounds, relative to the usual ones

    def __init__(
        self,
        task: RowTask,
        draw: Callable[[DrawJob], Candidates],
        settings: DataSettings,
        counts: Sequence[int],
    ) -> None:
        self.total = sum(counts)
        self._settings, self._draw = settings, draw
        self._patience = _TEMPLATE_PATIENCE if settings.templates else None
        is_possible, shards = self._cells(task)
        self._shape = is_possible.shape
        self._shards = np.tile(shards, len(is_possible))
        self._quotas = Quotas.of(counts, is_possible.ravel())
        self._seen = KeySet(self.total)
        self._round = 0
        self._plan = self._quotas.plan(np.zeros(is_possible.size), self._SCALE)
        self._replacements = Replacements(is_possible.size)

    def _cells(self, task: RowTask) -> tuple[Array, Array]:
        """Say which cells can hold a problem, and how many shards divide those of each size."""
        settings = self._settings
        sizes = np.arange(settings.sizes.stop)
        least_symbols = np.array([[group.start] for group in settings.symbol_count_groups])
        least_sizes = 2 * least_symbols - 1 if task.is_tree else least_symbols
        is_possible = (sizes >= least_sizes) & (sizes >= settings.sizes.start)  # (groups, sizes)
        return is_possible, np.where(sizes > SHARED_SIZE, 1, settings.shard_position[1])

    def state(self) -> dict[str, Any]:
        return {
            "round": self._round,
            "plan": self._plan.tolist(),
            "quotas": self._quotas.state(),
            "replacements": self._replacements.state(),
        }

    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        self._round, self._plan = state["round"], np.array(state["plan"])
        self._quotas = Quotas(**{key: np.array(values) for key, values in state["quotas"].items()})
        self._replacements = Replacements(len(self._plan), state.get("replacements"))
        self._seen = KeySet(self.total + len(self._replacements.keys))
        for block in chain(keys, [np.array(self._replacements.keys, np.uint64)]):
            self._seen.add(block)

    @property
    def can_replace(self) -> bool:
        return self._replacements.are_possible(self.total)

    def replace(self, keys: Array) -> None:
        """Take back these samples of the latest batch, and draw others for them in the end."""
        latest, places = self._latest
        self._replacements.add(keys, places[np.isin(latest, keys)])

    def batches(self, run: Map) -> Iterator[SampleBatch]:
        """Yield a batch per round. The next round is started first, so that no worker waits."""
        results = self._start(run, self._round, self._plan)
        while self._has_room():
            next_plan = self._quotas.plan(self._plan, self._SCALE, self._patience)
            next_results = self._start(run, self._round + 1, next_plan)
            batch = self._collect(results) if self._plan.any() else None
            self._round, self._plan, results = self._round + 1, next_plan, next_results
            if batch is not None:
                yield batch

    def _has_room(self) -> bool:
        """Tell whether samples are missing, among them those that were taken back."""
        if not self._quotas.room().any() and self._replacements.are_due:
            self._reopen(self._replacements.begin_pass())
        return bool(self._quotas.room().any())

    def _reopen(self, places: Array) -> None:
        self._quotas.filled -= places
        self._seen.grow(self.total + len(self._replacements.keys))

    def _start(self, run: Map, number: int, plan: Array) -> Iterator[tuple[DrawJob, Candidates]]:
        settings, jobs = self._settings, []
        for group, wanted in enumerate(plan.reshape(self._shape)):
            count = math.ceil(wanted.sum() / (JOB_CANDIDATES * self._SCALE))
            for index in range(count):
                share = (wanted + (index + np.arange(len(wanted))) % count) // count
                seed = f"{settings.seed}/{settings.shard_position}/{number}/{group}/{index}"
                # Keep twice the job's part of the audit, as some candidates will not be needed.
                rejections = 2 * settings.audit_size * max(1, share.sum()) / self.total
                jobs.append(DrawJob(group, share, seed, rejections))
        return zip(jobs, run(self._draw, jobs), strict=True)

    def _collect(self, results: Iterator[tuple[DrawJob, Candidates]]) -> SampleBatch:
        """Keep those of a round's candidates that are new and whose cell still has room."""
        drawn, owned = np.zeros((2, *self._shape), np.int64)
        parts, cells = [], []
        for job, found in results:
            drawn[job.group] += found.drawn
            owned[job.group] += found.owned
            parts.append(found.batch)
            cells.append(job.group * self._shape[1] + found.sizes)
        batch, cell = SampleBatch.joined(parts), np.concatenate(cells)

        room = self._quotas.room()
        added, usable, fresh = self._admit(batch, cell, room)
        groups = cell[added] * len(SPLITS) + batch.splits[added]
        accepted = np.bincount(groups, minlength=room.size).reshape(room.shape)
        result = RoundCounts(self._plan, drawn.ravel(), owned.ravel(), usable, fresh, accepted)
        self._quotas.record(result, self._shards, self._patience)
        self._latest = batch.keys[added], groups
        return batch.sorted(added)

    def _admit(self, batch: SampleBatch, cell: Array, room: Array) -> tuple[Array, Array, Array]:
        """Return the rows to keep, and `usable` and `fresh` as `RoundCounts` has them."""
        groups, fresh = cell * len(SPLITS) + batch.splits, np.zeros_like(room)
        is_added = self._seen.admit(batch.keys, groups, room.flatten(), fresh.ravel())
        return np.flatnonzero(is_added), np.bincount(cell, minlength=len(room)), fresh


class MatchedSource(RowSource):
    """This source keeps unsatisfiable formulas too, with the same share of them in every cell."""

    @cached_property
    def _balance(self) -> VerdictBalance:
        return VerdictBalance(self._settings.unsat, len(self._plan))

    def state(self) -> dict[str, Any]:
        return super().state() | {"verdicts": self._balance.kept.tolist()}

    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        super().restore(state, keys)
        self._balance.kept = np.array(state["verdicts"])

    def _reopen(self, places: Array) -> None:
        super()._reopen(places)
        self._balance.kept[..., 0] -= places  # An unsatisfiable formula is never taken back.

    def _admit(self, batch: SampleBatch, cell: Array, room: Array) -> tuple[Array, Array, Array]:
        is_unsat = batch.statuses == UNSATISFIABLE
        usable = np.bincount(2 * cell + is_unsat, minlength=2 * len(room)).reshape(-1, 2)
        rows = np.sort(np.unique(batch.keys, return_index=True)[1])
        keys, groups = batch.keys[rows], (2 * (cell * len(SPLITS) + batch.splits) + is_unsat)[rows]
        no_room, fresh = np.zeros((2, *room.shape, 2), np.int64)
        self._seen.admit(keys, groups, no_room.ravel(), fresh.ravel())  # This only counts.
        taken = self._balance.take(fresh, room)
        is_added = self._seen.admit(keys, groups, taken.ravel(), np.zeros(fresh.size, np.int64))
        return rows[is_added], self._balance.matched(usable), self._balance.matched(fresh)


class TraceLengthSource(RowSource):
    """This source builds formulas, spread evenly over the lengths of their shortest traces."""

    _SCALE = 1 / 16  # Building is slow, and small rounds keep checkpoints frequent.

    def _cells(self, task: RowTask) -> tuple[Array, Array]:
        lengths = np.arange(self._settings.trace_lengths.stop)
        return lengths[None] >= self._settings.trace_lengths.start, np.ones_like(lengths)

    def batches(self, run: Map) -> Iterator[SampleBatch]:
        yield from super().batches(run)
        filled, is_open = self._quotas.filled, self._quotas.is_open
        lengths = self._settings.trace_lengths
        empty = [str(n) for n in lengths if not (filled[n].any() or is_open[n].all())]
        if empty and filled.any():
            message = "no formula with a trace length of %s fits --size and --aps"
            logging.getLogger("ltlkit").warning(message, ", ".join(empty))


class FamilySource(RowSource):
    """This source builds a family's problems, spread evenly over their scales."""

    _SCALE = 1 / 64

    def _cells(self, task: RowTask) -> tuple[Array, Array]:
        scales = np.arange(self._settings.scales.stop)
        return scales[None] >= self._settings.scales.start, np.ones_like(scales)


class SequenceSource:
    """This source draws distinct problems until every split is full or none is new."""

    def __init__(
        self, task: SequenceTask, settings: DataSettings, counts: Sequence[int], rule: int
    ) -> None:
        self.total = sum(counts)
        self._draw = partial(_draw_sequences, task, settings, rule)
        self._seen, self._room, self._round = KeySet(self.total), np.array(counts), 0

    def state(self) -> dict[str, Any]:
        return {"round": self._round, "room": self._room.tolist()}

    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        self._round, self._room = state["round"], np.array(state["room"])
        for block in keys:
            self._seen.add(block)

    def batches(self, run: Map) -> Iterator[SampleBatch]:
        while self._room.any():
            jobs = min(_SEQUENCE_JOBS_PER_ROUND, self._room.sum() // _SEQUENCES_PER_JOB + 1)
            seeds = [f"{self._round}/{job}" for job in range(jobs)]
            batch = SampleBatch.joined(list(run(self._draw, seeds)))
            splits, fresh = batch.splits.astype(np.int64), np.zeros_like(self._room)
            added = np.flatnonzero(self._seen.admit(batch.keys, splits, self._room, fresh))
            if not len(added):
                return
            self._round += 1
            yield batch.sorted(added)


def random_source(
    task: Task,
    settings: DataSettings,
    counts: Sequence[int],
    rule: int,
    templates: Templates | None = None,
) -> RowSource | SequenceSource:
    """Make the source that draws `counts[split]` samples of the task for each split of `rule`.

    `templates` are those that the settings name, if the caller has read them already.
    """
    if not isinstance(task, RowTask):
        return SequenceSource(cast(SequenceTask, task), settings, counts, rule)
    if settings.trace_length or settings.family:
        build = partial(candidates.build_candidates, settings, rule)
        return (FamilySource if settings.family else TraceLengthSource)(
            task, build, settings, counts
        )
    templates = templates or Templates.of(task, settings)
    draw = templates.draw if templates else partial(task.draw, settings)
    draw_job = partial(candidates.draw_candidates, task, draw, settings, rule)
    return (MatchedSource if settings.unsat else RowSource)(task, draw_job, settings, counts)


def _draw_sequences(task: SequenceTask, settings: DataSettings, rule: int, job: str) -> SampleBatch:
    rng = Random(f"{settings.seed}/{settings.shard_position}/{job}")
    samples = [task.draw_sample(settings, rng) for _ in range(_SEQUENCES_PER_JOB)]
    return candidates.solved_batch(task, samples, rule)
