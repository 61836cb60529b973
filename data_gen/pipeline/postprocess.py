"""Before samples are written they are counted and audited, and relabelled or renamed if asked."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import NotRequired, TypedDict, TypeVar

import numpy as np

from data_gen.datasets.folder import Sample
from data_gen.pipeline import relabelling
from data_gen.pipeline.audit import BUILTIN, Auditor, end_auditors
from data_gen.pipeline.candidates import TOO_EASY, SampleBatch
from data_gen.pipeline.sources import RowSource, Source
from data_gen.settings import DataSettings, Labels
from data_gen.splits import SPLITS, TRAIN
from data_gen.symbols import SYMBOLS
from data_gen.task import Task
from solvers.compiled.results import LOOSE, SOLVED, UNDECIDED, UNSATISFIABLE
from solvers.compiled.rows import Array, Rows
from solvers.logic.formula import Logic
from solvers.specs import deepltl
from solvers.support.processes import Map
from solvers.support.progress import ProgressCallback, ignore_progress
from solvers.syntax import polish

T = TypeVar("T")

_SAMPLES_PER_JOB = 200
_STATUS_OF_MARK = {deepltl.TIMED_OUT: UNDECIDED, deepltl.UNSATISFIABLE: UNSATISFIABLE}


class AuditSummary(TypedDict):
    by: str
    labels: int
    rejections: int
    timed_out: int


class SampleCounts(TypedDict):
    counts: dict[str, int]  # by split
    unsatisfiable: int
    timed_out: int
    past_budget: int  # labels that are correct, but perhaps not shortest
    rejected: dict[str, int]  # by reason
    replaced: NotRequired[int]  # formulas that Spot or PySAT gave up on
    audit: NotRequired[AuditSummary]


class Postprocessor:
    """A postprocessor takes a run's batches in turn. Call `end_tools` after the last.

    The keys of its `tally` are stored in the checkpoint of an unfinished dataset.
    """

    def __init__(
        self,
        task: Task,
        settings: DataSettings,
        source: Source,
        progress: ProgressCallback = ignore_progress,
    ) -> None:
        self.tally: Counter[str] = Counter()
        self._task, self._settings, self._source, self._progress = task, settings, source, progress

    @cached_property
    def _auditor(self) -> Auditor | None:
        """Start the auditor on first use, so that its tool loads while the workers are busy."""
        logic, settings = self._task.audit_logic, self._settings
        if logic == Logic.LTL and settings.family:
            # Spot's automata grow exponentially with a family's many rules.
            return Auditor(logic, BUILTIN, settings.time_limit, hard=False)
        return Auditor.best(logic, settings.time_limit, settings.hard) if logic else None

    @property
    def done(self) -> int:
        return sum(self.tally[split] for split in SPLITS)

    def __call__(self, batch: SampleBatch, run: Map) -> SampleBatch:
        if self._task.logic and self._settings.labels == Labels.SPOT:
            batch = self._relabelled(batch, run)
        self.tally.update(batch.rejected)
        for index, split in enumerate(SPLITS):
            self.tally[split] += int((batch.splits == index).sum())
        kinds = {"unsatisfiable": UNSATISFIABLE, "timed_out": UNDECIDED, "past_budget": LOOSE}
        for key, status in kinds.items():
            self.tally[key] += int((batch.statuses == status).sum())
        if self._auditor:
            self._audit(batch, self._auditor, run)
        if self._settings.perturbed:
            rows = np.flatnonzero(batch.splits == TRAIN)
            jobs = _map_in_jobs(_perturb, [batch.sample(row) for row in rows.tolist()], run)
            batch = _rewritten(batch, rows, chain.from_iterable(jobs))
        return batch

    def summary(self) -> SampleCounts:
        """Return the tally as the manifest holds it."""
        tally = self.tally
        summary = SampleCounts(
            counts={split: tally[split] for split in SPLITS},
            unsatisfiable=tally["unsatisfiable"],
            timed_out=tally["timed_out"],
            past_budget=tally["past_budget"],
            rejected={"unsatisfiable": tally[deepltl.UNSATISFIABLE], "easy": tally[TOO_EASY]},
        )
        if tally["replaced"] or relabelling.has_spot_traces(self._task, self._settings):
            summary["replaced"] = tally["replaced"]
        if self._auditor:
            summary["audit"] = {
                "by": self._auditor.tool,
                "labels": tally["labels confirmed"],
                "rejections": tally["rejections confirmed"],
                "timed_out": tally["labels timed out"] + tally["rejections timed out"],
            }
        return summary

    def _relabelled(self, batch: SampleBatch, run: Map) -> SampleBatch:
        """Give a batch the tool's labels, and have the source replace what the tool gives up on."""
        source = self._source
        replacer = source if isinstance(source, RowSource) and source.can_replace else None
        rows = np.flatnonzero(batch.statuses != UNSATISFIABLE)
        samples = [batch.sample(row) for row in rows.tolist()]
        problems = [sample.problem for sample in samples]
        jobs = relabelling.tool_labels(self._task, self._settings, problems, bool(replacer), run)
        auditor = self._auditor
        labels: list[str] = []
        given_up = 0
        for job in jobs:
            labels += job
            given_up += job.count(deepltl.TIMED_OUT) if replacer else 0
            # The unsatisfiable formulas need no label, and count along with those that do.
            passed = len(labels) * len(batch.keys) // len(rows)
            self._progress(self.done + passed - given_up, source.total)
        for sample, label in zip(samples, labels, strict=True):
            if auditor and sample.has_answer and label == deepltl.UNSATISFIABLE:
                raise auditor.failure(sample)
        statuses = batch.statuses.copy()
        statuses[rows] = [_STATUS_OF_MARK.get(label, SOLVED) for label in labels]
        batch = _rewritten(replace(batch, statuses=statuses), rows, map(Sample, problems, labels))
        if not replacer:
            return batch
        self.tally["replaced"] += given_up
        replacer.replace(batch.keys[statuses == UNDECIDED])
        return batch.sorted(np.flatnonzero(statuses != UNDECIDED))

    def _audit(self, batch: SampleBatch, auditor: Auditor, run: Map) -> None:
        # The audit keeps pace with the run, but starts ahead, to stop a faulty one early.
        due = self._settings.audit_size * min(1, max(0.25, self.done / self._source.total))

        def audit(kind: str, count: int, sample: Callable[[int], Sample]) -> None:
            behind = due - self.tally[f"{kind} confirmed"] - self.tally[f"{kind} timed out"]
            chosen = math.ceil(min(count, max(0, behind)))
            samples = [sample(index * count // chosen) for index in range(chosen)]
            for counts in _map_in_jobs(auditor.audit, samples, run):
                self.tally[f"{kind} confirmed"] += counts[True]
                self.tally[f"{kind} timed out"] += counts[False]

        labelled = np.flatnonzero(batch.statuses != UNDECIDED)
        claim = self._task.claim
        audit("labels", len(labelled), lambda i: Sample(*claim(*batch.sample(labelled[i]))))
        audit("rejections", len(batch.rejections), batch.rejections.__getitem__)


def end_tools() -> None:
    """End this process's workers of Spot and PySAT, which stay from one draw to the next."""
    relabelling.end_worker()
    end_auditors()


def _map_in_jobs(
    work: Callable[[Sequence[Sample]], T], samples: Sequence[Sample], run: Map
) -> Iterator[T]:
    """Share work among the workers. A lone job runs here, since it would wait a round there."""
    starts = range(0, len(samples), _SAMPLES_PER_JOB)
    jobs = [samples[start : start + _SAMPLES_PER_JOB] for start in starts]
    return run(work, jobs) if len(jobs) > 1 else map(work, jobs)


def _rewritten(batch: SampleBatch, rows: Array, samples: Iterable[Sample]) -> SampleBatch:
    texts = [f"{problem}\n{answer}\n".encode() for problem, answer in samples]
    return replace(batch, texts=batch.texts.with_rows(rows, Rows.of_bytes(texts)))


def _perturb(samples: Sequence[Sample]) -> list[Sample]:
    """Rename each sample's propositions in order of first appearance in its answer."""
    renamed = []
    for sample in samples:
        names = polish.names_in(f"{sample.answer};{sample.problem}")
        renaming = dict(zip(names, SYMBOLS, strict=False))
        renamed.append(Sample(*(polish.rename(text, renaming) for text in sample)))
    return renamed
