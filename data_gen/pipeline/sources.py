"""A dataset's samples come from a source. These draw them, and `file_sources` reads a user's.

A source works in rounds of seeded jobs whose results are taken in a fixed order, so the number of
worker processes changes only the speed. Between two rounds, `state()` is all that it takes to
resume. Its keys are stored in the checkpoint of an unfinished dataset.
"""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import chain
from random import Random
from typing import Any, cast

import numpy as np

from data_gen.compiled.fingerprints import KeySet
from data_gen.formulas.templates import Templates
from data_gen.pipeline import candidates
from data_gen.pipeline.candidates import SHARED_SIZE, Candidates, DrawJob, SampleBatch
from data_gen.pipeline.quotas import Quotas, RoundCounts
from data_gen.pipeline.verdicts import VerdictBalance
from data_gen.settings import DataSettings
from data_gen.splits import SPLITS
from data_gen.task import RowTask, SequenceTask, Task
from solvers.compiled.rows import Array
from solvers.support.errors import InputError
from solvers.support.processes import Map

JOB_CANDIDATES = 4096
_TEMPLATE_PATIENCE = 500  # Long conjunctions of a user's templates may all be unsatisfiable.
_MOST_PASSES = 7  # of replacing
_SEQUENCES_PER_JOB, _SEQUENCE_JOBS_PER_ROUND = 1000, 32


class Source(ABC):
    """A source yields the batches of one dataset, and tells what it has read of the user's."""

    total: int  # of the samples that it means to give
    digest = ""  # of the user's file, if it has read one
    files: Mapping[str, str] = {}  # the text of further files for the dataset's folder
    notes: Sequence[str] = ()  # for the user, on how the file was read
    errors: Sequence[InputError] = ()  # the file's bad lines, which are skipped

    @abstractmethod
    def batches(self, run: Map) -> Iterator[SampleBatch]: ...

    @abstractmethod
    def state(self) -> dict[str, Any]: ...

    @abstractmethod
    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        """Go on from a `state`, before which the problems with these `keys` were written."""


@dataclass
class _Replacements:
    """Formulas that Spot or PySAT gives up on are replaced by new ones of the same cell and split.

    Their places are opened only once every quota is full. Until then the draw is that of the
    default labels, so both kinds of labels go with the same formulas, apart from the replaced ones.
    """

    keys: list[int] = field(default_factory=list)  # of every formula that was given back
    places: list[int] = field(default_factory=list)  # still to open: cell * len(SPLITS) + split
    passes: int = 0


class RowSource(Source):
    """This source draws distinct problems, spread evenly over the quotas' cells."""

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
        # Building formulas is slow, and smaller jobs and rounds keep checkpoints frequent.
        self._scale = 1 / 64 if settings.family else 1 / 16 if settings.trace_length else 1
        is_possible, shards = _cells(task, settings)
        self._shape = is_possible.shape
        self._shards = np.tile(shards, len(is_possible))
        self._quotas = Quotas.of(counts, is_possible.ravel())
        self._balance = VerdictBalance(settings.unsat, is_possible.size) if settings.unsat else None
        self._seen, self._replacements = KeySet(self.total), _Replacements()
        self._round, self._plan = 0, self._quotas.plan(np.zeros(is_possible.size), self._scale)

    def state(self) -> dict[str, Any]:
        return {
            "round": self._round,
            "plan": self._plan.tolist(),
            "quotas": self._quotas.state(),
            "replacements": asdict(self._replacements),
            "verdicts": self._balance and self._balance.kept.tolist(),
        }

    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        self._round, self._plan = state["round"], np.array(state["plan"])
        self._quotas = Quotas(**{key: np.array(values) for key, values in state["quotas"].items()})
        self._replacements = _Replacements(**state["replacements"])
        if self._balance:
            self._balance.kept = np.array(state["verdicts"])
        self._seen = KeySet(self.total + len(self._replacements.keys))
        for block in chain(keys, [np.array(self._replacements.keys, np.uint64)]):
            self._seen.add(block)

    @property
    def can_replace(self) -> bool:
        """Tell whether to go on, since some settings give nothing but difficult formulas."""
        record = self._replacements
        return record.passes < _MOST_PASSES and len(record.keys) - len(record.places) < self.total

    def replace(self, keys: Array) -> None:
        """Take back these samples of the latest batch, and draw others for them in the end."""
        latest, places = self._latest
        self._replacements.keys += keys.tolist()
        self._replacements.places += places[np.isin(latest, keys)].tolist()

    def batches(self, run: Map) -> Iterator[SampleBatch]:
        """Yield a batch per round. The next round is started first, so that no worker waits."""
        results = self._start(run, self._round, self._plan)
        while self._has_room():
            next_plan = self._quotas.plan(self._plan, self._scale, self._patience)
            next_results = self._start(run, self._round + 1, next_plan)
            batch = self._collect(results) if self._plan.any() else None
            self._round, self._plan, results = self._round + 1, next_plan, next_results
            if batch is not None:
                yield batch
        if self._settings.trace_length:
            self._note_missing_lengths()

    def _has_room(self) -> bool:
        """Tell whether samples are missing, among them those that were taken back."""
        record, filled = self._replacements, self._quotas.filled
        if record.places and not self._quotas.room().any():
            places = np.bincount(record.places, minlength=filled.size).reshape(filled.shape)
            record.places, record.passes = [], record.passes + 1
            filled -= places
            self._seen.grow(self.total + len(record.keys))
            if self._balance:
                self._balance.kept[..., 0] -= places  # No unsatisfiable formula is taken back.
        return bool(self._quotas.room().any())

    def _start(self, run: Map, number: int, plan: Array) -> Iterator[tuple[DrawJob, Candidates]]:
        settings, jobs = self._settings, []
        for group, wanted in enumerate(plan.reshape(self._shape)):
            count = math.ceil(wanted.sum() / (JOB_CANDIDATES * self._scale))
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

        room, places = self._quotas.room(), cell * len(SPLITS) + batch.splits
        if self._balance:
            added, usable, fresh = self._balance.admit(self._seen, batch, places, room)
        else:
            usable, fresh = np.bincount(cell, minlength=len(room)), np.zeros_like(room)
            added = self._seen.admit(batch.keys, places, room.flatten(), fresh.ravel()).nonzero()[0]
        accepted = np.bincount(places[added], minlength=room.size).reshape(room.shape)
        result = RoundCounts(self._plan, drawn.ravel(), owned.ravel(), usable, fresh, accepted)
        self._quotas.record(result, self._shards, self._patience)
        self._latest = batch.keys[added], places[added]
        return batch.sorted(added)

    def _note_missing_lengths(self) -> None:
        filled, is_open = self._quotas.filled, self._quotas.is_open
        lengths = self._settings.trace_lengths
        empty = [str(n) for n in lengths if not (filled[n].any() or is_open[n].all())]
        if empty and filled.any():
            message = "no formula with a trace length of %s fits --size and --aps"
            logging.getLogger("ltlkit").warning(message, ", ".join(empty))


def _cells(task: RowTask, settings: DataSettings) -> tuple[Array, Array]:
    """Say which cells can hold a problem, and how many shards divide those of each size.

    For formulas that are built, a family's scale or a trace's length stands for the size.
    """
    if settings.family or settings.trace_length:
        wanted = settings.scales if settings.family else settings.trace_lengths
        return np.arange(wanted.stop)[None] >= wanted.start, np.ones(wanted.stop, np.int64)
    sizes = np.arange(settings.sizes.stop)
    least_symbols = np.array([[group.start] for group in settings.symbol_count_groups])
    least_sizes = 2 * least_symbols - 1 if task.is_tree else least_symbols
    is_possible = (sizes >= least_sizes) & (sizes >= settings.sizes.start)  # (groups, sizes)
    return is_possible, np.where(sizes > SHARED_SIZE, 1, settings.shard_position[1])


class SequenceSource(Source):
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
) -> Source:
    """Make the source that draws `counts[split]` samples of the task for each split of `rule`.

    `templates` are those that the settings name, if the caller has read them already.
    """
    if not isinstance(task, RowTask):
        return SequenceSource(cast(SequenceTask, task), settings, counts, rule)
    if settings.trace_length or settings.family:
        job = partial(candidates.build_candidates, settings, rule)
    else:
        templates = templates or Templates.of(task, settings)
        draw = templates.draw if templates else partial(task.draw, settings)
        job = partial(candidates.draw_candidates, task, draw, settings, rule)
    return RowSource(task, job, settings, counts)


def _draw_sequences(task: SequenceTask, settings: DataSettings, rule: int, job: str) -> SampleBatch:
    rng = Random(f"{settings.seed}/{settings.shard_position}/{job}")
    samples = [task.draw_sample(settings, rng) for _ in range(_SEQUENCES_PER_JOB)]
    return candidates.solved_batch(task, samples, rule)
