"""One job of the generator: draw problems, or take the user's, and label them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from data_gen.compiled.fingerprints import Fingerprints, fingerprints
from data_gen.compiled.text import decode, encode, render
from data_gen.datasets.folder import Sample
from data_gen.settings import DataSettings
from data_gen.task import RowTask
from solvers.compiled.results import EASY, UNSATISFIABLE
from solvers.compiled.rows import Array, Rows
from solvers.specs import deepltl

# Every shard would draw the same short problems, so each of those belongs to one shard, by its
# hash. Longer ones all but never recur, and are kept by whichever shard draws them.
SHARED_SIZE = 16

TOO_EASY = "easy"  # in place of the answer of a formula that `--hard` rejected
_REASONS = {UNSATISFIABLE: deepltl.UNSATISFIABLE, EASY: TOO_EASY}


@dataclass(frozen=True)
class Batch:
    """Labelled problems, and what was rejected on the way to them."""

    texts: Rows  # per sample: its two lines
    keys: Array
    splits: Array
    statuses: Array
    rejected: Counter[str]
    rejections: list[Sample]  # some or all of them, to be audited

    @classmethod
    def joined(cls, parts: Sequence["Batch"]) -> "Batch":
        return cls(
            Rows.joined(part.texts for part in parts),
            np.concatenate([part.keys for part in parts]),
            np.concatenate([part.splits for part in parts]),
            np.concatenate([part.statuses for part in parts]),
            sum((part.rejected for part in parts), Counter()),
            [rejection for part in parts for rejection in part.rejections],
        )

    def sorted(self, rows: Array) -> "Batch":
        """These rows by split and then by hash, so that any run of them is a random sample."""
        splits = self.splits[rows].astype(np.uint64) << np.uint64(62)
        rows = rows[np.argsort(splits | self.keys[rows] >> np.uint64(2))]
        columns = (self.keys[rows], self.splits[rows], self.statuses[rows])
        return Batch(self.texts.take(rows), *columns, self.rejected, self.rejections)

    def sample(self, row: int) -> Sample:
        problem, answer, _ = self.texts[row].tobytes().decode().split("\n")
        return Sample(problem, answer)


@dataclass(frozen=True)
class Job:
    group: int  # of `DataSettings.name_groups`
    wanted: Array  # per size
    seed: str
    rejections: float  # how many to keep for the audit


@dataclass(frozen=True)
class Candidates:
    batch: Batch
    sizes: Array  # per sample
    drawn: Array  # per size, like the next
    owned: Array


def draw_candidates(task: RowTask, settings: DataSettings, job: Job) -> Candidates:
    problems = task.draw(settings, settings.name_groups[job.group], job.wanted, Random(job.seed))
    prints, sizes = fingerprints(problems), problems.lengths
    drawn = np.bincount(sizes, minlength=len(job.wanted))
    if settings.shard:
        owned = np.flatnonzero((sizes > SHARED_SIZE) | _is_owned(prints, settings))
        problems, sizes = problems.take(owned), sizes[owned]
        prints = Fingerprints(*(column[owned] for column in prints))

    statuses, answers = task.label(problems, settings)
    is_rejected = (statuses == UNSATISFIABLE) | (statuses == EASY)
    rejected = Counter({mark: int((statuses == s).sum()) for s, mark in _REASONS.items()})
    rows = np.flatnonzero(is_rejected)
    if job.rejections < len(rows):
        rows = rows[np.argsort(prints.keys[rows], kind="stable")[: math.ceil(job.rejections)]]
    rejections = [Sample(decode(problems[row]), _REASONS[statuses[row]]) for row in rows]

    kept = np.flatnonzero(~is_rejected)
    columns = (prints.keys[kept], prints.splits[kept], statuses[kept])
    batch = Batch(render(problems, answers, kept), *columns, rejected, rejections)
    return Candidates(batch, sizes[kept], drawn, np.bincount(sizes, minlength=len(job.wanted)))


def label_given(task: RowTask, settings: DataSettings, texts: Sequence[str]) -> Batch:
    """Label this shard's part of the user's problems. Unsatisfiable ones are kept, and marked."""
    problems = Rows.of([encode(text) for text in texts])
    problems = problems.take(np.flatnonzero(_is_owned(fingerprints(problems), settings)))
    prints, (statuses, answers) = fingerprints(problems), task.label(problems, settings)
    unsatisfiable = np.flatnonzero(statuses == UNSATISFIABLE).tolist()
    answers = answers.updated(dict.fromkeys(unsatisfiable, encode(deepltl.UNSATISFIABLE)))
    samples = render(problems, answers, np.arange(len(problems)))
    return Batch(samples, prints.keys, prints.splits, statuses, Counter(), [])


def _is_owned(prints: Fingerprints, settings: DataSettings) -> Array:
    index, parts = settings.part
    is_owned: Array = prints.keys % np.uint64(parts) == index
    return is_owned
