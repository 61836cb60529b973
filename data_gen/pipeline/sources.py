"""Where a dataset's samples come from: the random draw, or a user's file.

Both work in rounds of seeded jobs whose results are taken in a fixed order, so the number of worker
processes changes only the speed. Between two rounds, `state()` is all that it takes to go on.
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from data_gen.compiled.fingerprints import KeySet
from data_gen.pipeline.candidates import (
    SHARED_SIZE,
    Batch,
    Candidates,
    Job,
    draw_candidates,
    label_given,
)
from data_gen.pipeline.quotas import Outcome, Quotas
from data_gen.pipeline.sequence_sources import Windows, Written
from data_gen.settings import DataSettings
from data_gen.splits import SPLITS
from data_gen.symbols import MAX_SYMBOLS, place
from data_gen.task import RowTask, Task
from data_gen.tasks.logic import LogicTask
from data_gen.tasks.sequence import SequenceTask
from solvers.compiled.rows import Array
from solvers.specs.read import read_formulas
from solvers.support.errors import InputError
from solvers.support.files import describe, read_lines
from solvers.support.options import SettingError
from solvers.support.processes import Map
from solvers.syntax import polish

JOB_CANDIDATES = 4096
_GIVEN_PER_JOB, _GIVEN_JOBS_PER_ROUND = 64, 16


class Draw:
    """Distinct satisfiable problems, `counts[split]` of them, spread evenly over the cells."""

    def __init__(self, task: RowTask, settings: DataSettings, counts: Sequence[int]) -> None:
        self.total = sum(counts)
        self._task, self._settings = task, settings
        sizes = np.arange(settings.sizes.stop)
        least_names = np.array([[names.start] for names in settings.name_groups])
        least_sizes = 2 * least_names - 1 if task.is_tree else least_names
        is_possible = (sizes >= least_sizes) & (sizes >= settings.sizes.start)  # (groups, sizes)
        self._shape = is_possible.shape
        self._parts = np.tile(np.where(sizes > SHARED_SIZE, 1, settings.part[1]), len(is_possible))
        self._quotas = Quotas.of(counts, is_possible.ravel())
        self._seen = KeySet(self.total)
        self._round = 0
        self._plan = self._quotas.plan(np.zeros(is_possible.size))

    def state(self) -> dict[str, Any]:
        return {"round": self._round, "plan": self._plan.tolist(), "quotas": self._quotas.state()}

    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        self._round, self._plan = state["round"], np.array(state["plan"])
        self._quotas = Quotas.restored(state["quotas"])
        for block in keys:
            self._seen.add(block)

    def batches(self, run: Map) -> Iterator[Batch]:
        """Each round is planned and started before the last is taken in, so no worker waits."""
        results = self._start(run, self._round, self._plan)
        while self._quotas.room().any():
            following = self._quotas.plan(self._plan)
            next_results = self._start(run, self._round + 1, following)
            batch = self._take_in(results) if self._plan.any() else None
            self._round, self._plan, results = self._round + 1, following, next_results
            if batch is not None:
                yield batch

    def _start(self, run: Map, number: int, plan: Array) -> Iterator[tuple[Job, Candidates]]:
        settings, jobs = self._settings, []
        for group, wanted in enumerate(plan.reshape(self._shape)):
            count = -(-wanted.sum() // JOB_CANDIDATES)
            for index in range(count):
                share = (wanted + (index + np.arange(len(wanted))) % count) // count
                seed = f"{settings.seed}/{settings.part}/{number}/{group}/{index}"
                # Twice the job's part of the audit, as some of its candidates will not be needed.
                rejections = 2 * settings.audit_size * max(1, share.sum()) / self.total
                jobs.append(Job(group, share, seed, rejections))
        return zip(jobs, run(partial(draw_candidates, self._task, settings), jobs), strict=True)

    def _take_in(self, results: Iterator[tuple[Job, Candidates]]) -> Batch:
        drawn, owned = np.zeros((2, *self._shape), np.int64)
        parts, cells = [], []
        for job, candidates in results:
            drawn[job.group] += candidates.drawn
            owned[job.group] += candidates.owned
            parts.append(candidates.batch)
            cells.append(job.group * self._shape[1] + candidates.sizes)
        batch, cell = Batch.joined(parts), np.concatenate(cells)

        room = self._quotas.room()
        left, fresh = room.copy(), np.zeros_like(room)
        groups = cell * len(SPLITS) + batch.splits
        added = np.flatnonzero(self._seen.admit(batch.keys, groups, left.ravel(), fresh.ravel()))
        usable = np.bincount(cell, minlength=drawn.size)
        outcome = Outcome(self._plan, drawn.ravel(), owned.ravel(), usable, fresh, room - left)
        self._quotas.record(outcome, self._parts)
        return batch.sorted(added)


class Given:
    """The distinct formulas of a user's file, with their names put onto standard symbols."""

    def __init__(self, task: Task, settings: DataSettings, source: Path) -> None:
        if not isinstance(task, LogicTask):
            cause = f"takes formulas, which the {task.name} task does not have"
            raise SettingError("--from", cause)
        self.errors: list[InputError] = []
        problems = []
        name = describe(source)
        file = read_formulas(read_lines(source), name, logic=task.logic)
        for note in file.notes:
            logging.getLogger("ltlkit").warning("%s", note)
        for problem in file.problems:
            try:
                formula = problem.with_meaning(task.logic)
                if len(formula.names) > MAX_SYMBOLS:
                    raise InputError(
                        f"has more than the limit of {MAX_SYMBOLS} propositions for a dataset"
                    )
            except InputError as error:
                self.errors.append(error if error.source else error.at(name, problem.line))
            else:
                problems.append(polish.format_formula(formula.renamed(place(formula.names, 26))))
        if not problems:
            raise self.errors[0]
        self.problems = list(dict.fromkeys(problems))
        self.total = -(-len(self.problems) // settings.part[1])
        self._label = partial(label_given, task, settings)
        self._done = 0

    def state(self) -> dict[str, Any]:
        return {"done": self._done}

    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        self._done = state["done"]

    def batches(self, run: Map) -> Iterator[Batch]:
        while self._done < len(self.problems):
            end = min(len(self.problems), self._done + _GIVEN_PER_JOB * _GIVEN_JOBS_PER_ROUND)
            starts = range(self._done, end, _GIVEN_PER_JOB)
            jobs = [self.problems[start : start + _GIVEN_PER_JOB] for start in starts]
            batch = Batch.joined(list(run(self._label, jobs)))
            self._done = end
            yield batch.sorted(np.arange(len(batch.keys)))


Source = Draw | Given | Written | Windows


def drawn(task: Task, settings: DataSettings, counts: Sequence[int]) -> Draw | Written:
    if isinstance(task, RowTask):
        return Draw(task, settings, counts)
    assert isinstance(task, SequenceTask)
    return Written(task, settings, counts)


def given(task: Task, settings: DataSettings, source: Path) -> Given | Windows:
    return (Windows if task.continues else Given)(task, settings, source)
