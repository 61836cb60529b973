"""One job of the generator draws candidate problems, or takes the user's, and labels them."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from data_gen.compiled.fingerprints import Fingerprints, fingerprints
from data_gen.compiled.text import decode, encode, encode_lines, encode_polish, render
from data_gen.datasets.folder import Sample
from data_gen.formulas.families.build import build_family
from data_gen.formulas.long_traces.build import build_formulas
from data_gen.settings import DataSettings
from data_gen.splits import ORDERED_RULE, SPLITS
from data_gen.task import RowTask, Task
from solvers.compiled.results import EASY, SOLVED, UNSATISFIABLE
from solvers.compiled.rows import Array, Rows
from solvers.hardness import HARD_NAMES
from solvers.logic.formula import Logic
from solvers.specs import deepltl

Draw = Callable[[range, Array, Random], Rows]  # as `RowTask.draw`, without the settings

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


def draw_candidates(
    task: RowTask, draw: Draw, settings: DataSettings, rule: int, job: DrawJob
) -> Candidates:
    """Draw and label a job's problems, and reject the too easy and the unwanted unsatisfiable."""
    problems = draw(settings.symbol_count_groups[job.group], job.wanted, Random(job.seed))
    hashes, sizes = fingerprints(problems, rule, task), problems.lengths
    drawn = np.bincount(sizes, minlength=len(job.wanted))
    if settings.shard:
        owned = np.flatnonzero((sizes > SHARED_SIZE) | _is_in_shard(hashes, settings))
        problems, sizes = problems.take(owned), sizes[owned]
        hashes = Fingerprints(*(column[owned] for column in hashes))

    statuses, answers = task.label(problems, settings)
    is_rejected = statuses == UNSATISFIABLE
    if settings.unsat:
        answers = _with_marks(answers, statuses)
        # Hard assignments need several names, so having fewer would give the verdict away.
        is_rejected &= hashes.name_counts < HARD_NAMES * (
            settings.hard and task.logic == Logic.PROP
        )
    is_rejected |= statuses == EASY
    rows = np.flatnonzero(is_rejected)
    rejected = Counter({mark: int((statuses[rows] == s).sum()) for s, mark in _REASONS.items()})
    if job.rejections < len(rows):
        rows = rows[np.argsort(hashes.keys[rows], kind="stable")[: math.ceil(job.rejections)]]
    rejections = [Sample(decode(problems[row]), _REASONS[statuses[row]]) for row in rows]

    kept = np.flatnonzero(~is_rejected)
    columns = (hashes.keys[kept], hashes.splits[kept], statuses[kept])
    batch = SampleBatch(render(problems, answers, kept), *columns, rejected, rejections)
    return Candidates(batch, sizes[kept], drawn, np.bincount(sizes, minlength=len(job.wanted)))


def build_candidates(settings: DataSettings, rule: int, job: DrawJob) -> Candidates:
    """Build a job's formulas. A family's scale or a trace's length stands for the size."""
    build = build_family if settings.family else build_formulas
    problems, lengths, (statuses, answers) = build(settings, job.wanted, Random(job.seed))
    # With these keys, a renaming of an earlier formula counts as a repeat. A reordering does not,
    # since a small family has little else to offer.
    keys = np.maximum(fingerprints(problems, ORDERED_RULE).shapes, np.uint64(1))
    hashes = fingerprints(problems, rule)._replace(keys=keys)
    kept = np.flatnonzero((problems.lengths > SHARED_SIZE) | _is_in_shard(hashes, settings))
    columns = (hashes.keys[kept], hashes.splits[kept], statuses[kept])
    batch = SampleBatch(render(problems, answers, kept), *columns, Counter(), [])
    drawn, owned = (np.bincount(x, minlength=len(job.wanted)) for x in (lengths, lengths[kept]))
    return Candidates(batch, lengths[kept], drawn, owned)


def label_given(
    task: RowTask, settings: DataSettings, rule: int, texts: Sequence[str]
) -> SampleBatch:
    """Label this shard's part of the user's problems. Unsatisfiable ones are kept, and marked."""
    problems = encode_polish(texts)
    is_owned = _is_in_shard(fingerprints(problems, ORDERED_RULE), settings)  # It needs no shape.
    problems = problems.take(np.flatnonzero(is_owned))
    hashes, (statuses, answers) = fingerprints(problems, rule), task.label(problems, settings)
    samples = render(problems, _with_marks(answers, statuses), np.arange(len(problems)))
    splits = (
        np.full_like(hashes.splits, SPLITS.index("test")) if settings.all_test else hashes.splits
    )
    return SampleBatch(samples, hashes.keys, splits, statuses, Counter(), [])


def solved_batch(task: Task, samples: Sequence[tuple[str, str]], rule: int) -> SampleBatch:
    """Make a batch of samples that are ready made."""
    hashes = fingerprints(encode_lines(task, [problem for problem, _ in samples]), rule, task)
    texts = Rows.of_bytes([f"{problem}\n{answer}\n".encode() for problem, answer in samples])
    statuses = np.full(len(samples), SOLVED, np.int8)
    return SampleBatch(texts, hashes.keys, hashes.splits, statuses, Counter(), [])


def _with_marks(answers: Rows, statuses: Array) -> Rows:
    """Give each unsatisfiable problem the mark that says so as its answer."""
    unsatisfiable = np.flatnonzero(statuses == UNSATISFIABLE).tolist()
    return answers.updated(dict.fromkeys(unsatisfiable, encode(deepltl.UNSATISFIABLE)))


def _is_in_shard(hashes: Fingerprints, settings: DataSettings) -> Array:
    index, parts = settings.shard_position
    is_owned: Array = hashes.keys % np.uint64(parts) == index
    return is_owned
