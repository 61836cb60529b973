"""What happens to accepted samples before they are written: other labels, the audit, renaming."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from data_gen.datasets.folder import Sample
from data_gen.pipeline.audit import Auditor
from data_gen.pipeline.candidates import TOO_EASY, Batch
from data_gen.settings import DataSettings, Labels
from data_gen.splits import SPLITS, TRAIN
from data_gen.symbols import SYMBOLS
from data_gen.task import Task
from data_gen.tasks.logic import LogicTask
from data_gen.tasks.sequence import Refutable
from solvers.compiled.results import LOOSE, SOLVED, UNDECIDED, UNSATISFIABLE
from solvers.compiled.rows import Array, Rows
from solvers.logic.formula import Logic
from solvers.specs import deepltl
from solvers.support.processes import Map
from solvers.syntax import polish

T = TypeVar("T")

_SAMPLES_PER_JOB = 200
_MARKED = {deepltl.TIMED_OUT: UNDECIDED, deepltl.UNSATISFIABLE: UNSATISFIABLE}


class Postprocessor:
    """Reviews a run's batches in turn, and keeps its tally. Use it in a `with` block."""

    def __init__(self, task: Task, settings: DataSettings, total: int) -> None:
        self.tally: Counter[str] = Counter()
        self._task, self._settings, self._total = task, settings, total

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if auditor := vars(self).get("_auditor"):
            auditor.portfolio.close()

    @cached_property
    def _auditor(self) -> Auditor | None:
        """Started late, so that its tool loads while the workers are busy."""
        if isinstance(self._task, Refutable):
            return Auditor.best(Logic.PROP, self._settings.timeout, hard=False)
        if not isinstance(self._task, LogicTask):
            return None
        return Auditor.best(self._task.logic, self._settings.timeout, self._settings.hard)

    @property
    def done(self) -> int:
        return sum(self.tally[split] for split in SPLITS)

    def __call__(self, batch: Batch, run: Map) -> Batch:
        if self._auditor and self._settings.labels == Labels.SPOT:
            batch = _rewritten(batch, np.arange(len(batch.keys)), self._auditor.own_labels, run)
            answers = (batch.sample(row).answer for row in range(len(batch.keys)))
            statuses = np.array([_MARKED.get(answer, SOLVED) for answer in answers], np.int8)
            batch = replace(batch, statuses=statuses)
        self._count(batch)
        if self._auditor:
            self._audit(batch, self._auditor, run)
        if self._settings.perturbed:
            batch = _rewritten(batch, np.flatnonzero(batch.splits == TRAIN), _perturbed, run)
        return batch

    def summary(self) -> dict[str, Any]:
        """The tally, as `dataset.yaml` holds it."""
        tally = self.tally
        summary = {
            "counts": {split: tally[split] for split in SPLITS},
            **{key: tally[key] for key in ("unsatisfiable", "timed_out", "past_budget")},
            "rejected": {"unsatisfiable": tally[deepltl.UNSATISFIABLE], "easy": tally[TOO_EASY]},
        }
        if self._auditor:
            summary["audit"] = {
                "by": self._auditor.tool,
                "labels": tally["labels confirmed"],
                "rejections": tally["rejections confirmed"],
                "timed_out": tally["labels timed out"] + tally["rejections timed out"],
            }
        return summary

    def _count(self, batch: Batch) -> None:
        self.tally.update(batch.rejected)
        for index, split in enumerate(SPLITS):
            self.tally[split] += int((batch.splits == index).sum())
        kinds = {"unsatisfiable": UNSATISFIABLE, "timed_out": UNDECIDED, "past_budget": LOOSE}
        for key, status in kinds.items():
            self.tally[key] += int((batch.statuses == status).sum())

    def _audit(self, batch: Batch, auditor: Auditor, run: Map) -> None:
        # The audit keeps pace with the run, but starts ahead, to stop a faulty one early.
        due = self._settings.audit_size * min(1, max(0.25, self.done / self._total))

        def audit(kind: str, count: int, sample: Callable[[int], Sample]) -> None:
            behind = due - self.tally[f"{kind} confirmed"] - self.tally[f"{kind} timed out"]
            chosen = math.ceil(min(count, max(0, behind)))
            samples = [sample(index * count // chosen) for index in range(chosen)]
            for counts in _in_jobs(auditor.audit, samples, run):
                self.tally[f"{kind} confirmed"] += counts[True]
                self.tally[f"{kind} timed out"] += counts[False]

        labelled = np.flatnonzero(batch.statuses != UNDECIDED)
        audit("labels", len(labelled), lambda index: self._claim(batch.sample(labelled[index])))
        audit("rejections", len(batch.rejections), batch.rejections.__getitem__)

    def _claim(self, sample: Sample) -> Sample:
        """What the label says, in a formula and its answer."""
        if not isinstance(self._task, Refutable):
            return sample
        formula, values = self._task.refutation(*sample)
        answer = deepltl.UNSATISFIABLE if values is None else polish.format_answer(values)
        return Sample(polish.format_formula(formula), answer)


def _in_jobs(
    work: Callable[[Sequence[Sample]], T], samples: Sequence[Sample], run: Map
) -> Iterator[T]:
    """A single job is done here: in a worker it would wait for the whole of the next round."""
    starts = range(0, len(samples), _SAMPLES_PER_JOB)
    jobs = [samples[start : start + _SAMPLES_PER_JOB] for start in starts]
    return run(work, jobs) if len(jobs) > 1 else map(work, jobs)


def _rewritten(
    batch: Batch, rows: Array, rewrite: Callable[[Sequence[Sample]], list[Sample]], run: Map
) -> Batch:
    jobs = _in_jobs(rewrite, [batch.sample(row) for row in rows], run)
    texts = [f"{problem}\n{answer}\n".encode() for job in jobs for problem, answer in job]
    return replace(batch, texts=batch.texts.with_rows(rows, Rows.of_bytes(texts)))


def _perturbed(samples: Sequence[Sample]) -> list[Sample]:
    def perturb(sample: Sample) -> Sample:
        names = polish.names_in(f"{sample.answer};{sample.problem}")
        renaming = dict(zip(names, SYMBOLS, strict=False))
        return Sample(*(polish.rename(text, renaming) for text in sample))

    return [perturb(sample) for sample in samples]
