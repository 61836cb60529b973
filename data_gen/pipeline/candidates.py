"""One job of the generator draws candidate problems, or takes the user's, and labels them."""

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

TOO_EASY = "easy"  # stands in place of the answer of a formula that `--hard` rejected
_REASONS = {UNSATISFIABLE: deepltl.UNSATISFIABLE, EASY: TOO_EASY}


@dataclass(frozen=True)
class SampleBatch:
    """A batch holds labelled problems, and counts those that were rejected on the way."""

    texts: Rows  # the bytes of each sample's two lines
    keys: Array  # the hash of each problem
    splits: Array
    statuses: Array
    rejected: Counter[str]
    rejections: list[Sample]  # the rejected problems that are kept for the audit

    @classmethod
    def joined(cls, parts: Sequence["SampleBatch"]) -> "SampleBatch":
        return cls(
            Rows.joined(part.texts for part in parts),
            np.concatenate([part.keys for part in parts]),
            np.concatenate([part.splits for part in parts]),
            np.concatenate([part.statuses for part in parts]),
            sum((part.rejected for part in parts), Counter()),
            [rejection for part in parts for rejection in part.rejections],
        )

    def sorted(self, rows: Array) -> "SampleBatch":
        """Take `rows` in order of split and then of hash, so that any slice is a random sample."""
        splits = self.splits[rows].astype(np.uint64) << np.uint64(62)
        rows = rows[np.argsort(splits | self.keys[rows] >> np.uint64(2))]
        columns = (self.keys[rows], self.splits[rows], self.statuses[rows])
        return SampleBatch(self.texts.take(rows), *columns, self.rejected, self.rejections)

    def sample(self, row: int) -> Sample:
        problem, answer, _ = self.texts[row].tobytes().decode().split("\n")
        return Sample(problem, answer)


@dataclass(frozen=True)
class DrawJob:
    group: int  # an index into `DataSettings.symbol_count_groups`
    wanted: Array  # how many problems to draw, by size
    seed: str
    rejections: float  # how many to keep for the audit


@dataclass(frozen=True)
class Candidates:
    batch: SampleBatch
    sizes: Array  # the size of each sample
    drawn: Array  # how many problems were drawn, by size
    owned: Array  # how many of those belong to this shard


def draw_candidates(task: RowTask, settings: DataSettings, job: DrawJob) -> Candidates:
    """Draw and label a job's problems, and reject the unsatisfiable and the too easy ones."""
    symbol_counts = settings.symbol_count_groups[job.group]
    problems = task.draw(settings, symbol_counts, job.wanted, Random(job.seed))
    hashes, sizes = fingerprints(problems), problems.lengths
    drawn = np.bincount(sizes, minlength=len(job.wanted))
    if settings.shard:
        owned = np.flatnonzero((sizes > SHARED_SIZE) | _is_in_shard(hashes, settings))
        problems, sizes = problems.take(owned), sizes[owned]
        hashes = Fingerprints(*(column[owned] for column in hashes))

    statuses, answers = task.label(problems, settings)
    is_rejected = (statuses == UNSATISFIABLE) | (statuses == EASY)
    rejected = Counter({mark: int((statuses == s).sum()) for s, mark in _REASONS.items()})
    rows = np.flatnonzero(is_rejected)
    if job.rejections < len(rows):
        rows = rows[np.argsort(hashes.keys[rows], kind="stable")[: math.ceil(job.rejections)]]
    rejections = [Sample(decode(problems[row]), _REASONS[statuses[row]]) for row in rows]

    kept = np.flatnonzero(~is_rejected)
    columns = (hashes.keys[kept], hashes.splits[kept], statuses[kept])
    batch = SampleBatch(render(problems, answers, kept), *columns, rejected, rejections)
    return Candidates(batch, sizes[kept], drawn, np.bincount(sizes, minlength=len(job.wanted)))


def label_given(task: RowTask, settings: DataSettings, texts: Sequence[str]) -> SampleBatch:
    """Label this shard's part of the user's problems. Unsatisfiable ones are kept, and marked."""
    problems = Rows.of([encode(text) for text in texts])
    problems = problems.take(np.flatnonzero(_is_in_shard(fingerprints(problems), settings)))
    hashes, (statuses, answers) = fingerprints(problems), task.label(problems, settings)
    unsatisfiable = np.flatnonzero(statuses == UNSATISFIABLE).tolist()
    answers = answers.updated(dict.fromkeys(unsatisfiable, encode(deepltl.UNSATISFIABLE)))
    samples = render(problems, answers, np.arange(len(problems)))
    return SampleBatch(samples, hashes.keys, hashes.splits, statuses, Counter(), [])


def _is_in_shard(hashes: Fingerprints, settings: DataSettings) -> Array:
    index, parts = settings.shard_position
    is_owned: Array = hashes.keys % np.uint64(parts) == index
    return is_owned
