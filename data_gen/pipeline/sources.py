"""A dataset's samples come from a source, which draws them or takes them from a user's file.

A source works in rounds of seeded jobs whose results are taken in a fixed order, so the number of
worker processes changes only the speed. Between two rounds, `state()` is all that it takes to
resume. Its keys are stored in the checkpoint of an unfinished dataset.
"""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, cast

import numpy as np

from data_gen.compiled.fingerprints import KeySet, fingerprints
from data_gen.compiled.text import encode_lines
from data_gen.pipeline import candidates
from data_gen.pipeline.candidates import SHARED_SIZE, Candidates, DrawJob, SampleBatch
from data_gen.pipeline.quotas import Quotas, RoundCounts
from data_gen.settings import DataSettings
from data_gen.splits import SPLIT_PATTERN, SPLITS
from data_gen.symbols import MAX_SYMBOLS, place
from data_gen.task import RowTask, SequenceTask, Task
from data_gen.tokenizers import CHARACTERS
from solvers.compiled.results import SOLVED
from solvers.compiled.rows import Array, Rows
from solvers.specs.read import read_formulas
from solvers.support.errors import InputError
from solvers.support.files import MAX_BYTES, describe, read_lines
from solvers.support.options import SettingError
from solvers.support.processes import Map
from solvers.syntax import polish

JOB_CANDIDATES = 4096
_GIVEN_PER_JOB, _GIVEN_JOBS_PER_ROUND = 64, 16
_SEQUENCES_PER_JOB, _SEQUENCE_JOBS_PER_ROUND = 1000, 32
_BLOCK_LENGTH = 1 << 14  # consecutive characters of a text that go to one split together
_WINDOWS_PER_BATCH = 1 << 14
_MAX_UNKNOWN_SHARE = 0.01  # the share of a text's characters that may be lost
_RARE_SHARE = 1e-5  # one stray letter of another script would cost a model hundreds of embeddings
_LOOK_ALIKES = {"\t": " ", "\u2018": "'", "\u2019": "'", "\u2013": "-", "\u2014": "--"}
_LOOK_ALIKES |= dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"')


class RowSource:
    """This source draws distinct, satisfiable problems, spread evenly over the quotas' cells."""

    def __init__(self, task: RowTask, settings: DataSettings, counts: Sequence[int]) -> None:
        self.total = sum(counts)
        self._settings, self._draw = settings, partial(candidates.draw_candidates, task, settings)
        sizes = np.arange(settings.sizes.stop)
        least_symbols = np.array([[group.start] for group in settings.symbol_count_groups])
        least_sizes = 2 * least_symbols - 1 if task.is_tree else least_symbols
        is_possible = (sizes >= least_sizes) & (sizes >= settings.sizes.start)  # (groups, sizes)
        self._shape = is_possible.shape
        shards = np.where(sizes > SHARED_SIZE, 1, settings.shard_position[1])
        self._shards = np.tile(shards, len(is_possible))
        self._quotas = Quotas.of(counts, is_possible.ravel())
        self._seen = KeySet(self.total)
        self._round = 0
        self._plan = self._quotas.plan(np.zeros(is_possible.size))

    def state(self) -> dict[str, Any]:
        return {"round": self._round, "plan": self._plan.tolist(), "quotas": self._quotas.state()}

    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        self._round, self._plan = state["round"], np.array(state["plan"])
        self._quotas = Quotas(**{key: np.array(values) for key, values in state["quotas"].items()})
        for block in keys:
            self._seen.add(block)

    def batches(self, run: Map) -> Iterator[SampleBatch]:
        """Yield a batch per round. The next round is started first, so that no worker waits."""
        results = self._start(run, self._round, self._plan)
        while self._quotas.room().any():
            next_plan = self._quotas.plan(self._plan)
            next_results = self._start(run, self._round + 1, next_plan)
            batch = self._collect(results) if self._plan.any() else None
            self._round, self._plan, results = self._round + 1, next_plan, next_results
            if batch is not None:
                yield batch

    def _start(self, run: Map, number: int, plan: Array) -> Iterator[tuple[DrawJob, Candidates]]:
        settings, jobs = self._settings, []
        for group, wanted in enumerate(plan.reshape(self._shape)):
            count = -(-wanted.sum() // JOB_CANDIDATES)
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
        left, fresh = room.copy(), np.zeros_like(room)
        groups = cell * len(SPLITS) + batch.splits
        added = np.flatnonzero(self._seen.admit(batch.keys, groups, left.ravel(), fresh.ravel()))
        usable = np.bincount(cell, minlength=drawn.size)
        result = RoundCounts(self._plan, drawn.ravel(), owned.ravel(), usable, fresh, room - left)
        self._quotas.record(result, self._shards)
        return batch.sorted(added)


class SequenceSource:
    """This source draws distinct problems until every split is full or none is new."""

    def __init__(self, task: SequenceTask, settings: DataSettings, counts: Sequence[int]) -> None:
        self.total = sum(counts)
        self._draw = partial(_draw_sequences, task, settings)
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


class FileSource:
    """A file source works through a list of distinct problems that it has read beforehand."""

    problems: list[str]
    errors: Sequence[InputError] = ()  # the file's bad lines, which are skipped
    _done = 0

    def state(self) -> dict[str, Any]:
        return {"done": self._done}

    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        self._done = state["done"]

    def _take(self, count: int) -> list[str]:
        taken = self.problems[self._done : self._done + count]
        self._done += len(taken)
        return taken


class FormulaFileSource(FileSource):
    """This source labels a file's formulas, with their propositions put onto standard symbols."""

    ignored_settings: tuple[str, ...] = ("count", "aps", "size", "operators")

    def __init__(self, task: Task, settings: DataSettings, source: Path) -> None:
        if task.logic is None or not isinstance(task, RowTask):
            cause = f"takes formulas, which the {task.name} task does not have"
            raise SettingError("--from", cause)
        problems, errors = [], []
        name = describe(source)
        file = read_formulas(read_lines(source), name, logic=task.logic)
        for note in file.notes:
            logging.getLogger("ltlkit").warning("%s", note)
        for problem in file.problems:
            try:
                formula = problem.with_meaning(task.logic)
                if len(formula.names) > MAX_SYMBOLS:
                    cause = f"has more than the limit of {MAX_SYMBOLS} propositions for a dataset"
                    raise InputError(cause)
            except InputError as error:
                errors.append(error if error.source else error.at(name, problem.line))
            else:
                problems.append(polish.format_formula(formula.renamed(place(formula.names, 26))))
        if not problems:
            raise errors[0]
        self.problems, self.errors = list(dict.fromkeys(problems)), errors
        self.total = -(-len(self.problems) // settings.shard_position[1])
        self._label = partial(candidates.label_given, task, settings)

    def batches(self, run: Map) -> Iterator[SampleBatch]:
        while texts := self._take(_GIVEN_PER_JOB * _GIVEN_JOBS_PER_ROUND):
            jobs = [texts[at : at + _GIVEN_PER_JOB] for at in range(0, len(texts), _GIVEN_PER_JOB)]
            batch = SampleBatch.joined(list(run(self._label, jobs)))
            yield batch.sorted(np.arange(len(batch.keys)))


class TextFileSource(FileSource):
    """This source cuts a text into windows of `context` characters.

    A window's position in the file decides its split, so the splits do not depend on `context`.
    """

    ignored_settings: tuple[str, ...] = ("count", "timeout", "audit")

    def __init__(self, task: Task, settings: DataSettings, source: Path) -> None:
        text, length = read_corpus(source), settings.context
        block = min(_BLOCK_LENGTH, len(text) // len(SPLIT_PATTERN))
        if block < 2:
            raise InputError(f"has only {len(text)} characters to learn from", describe(source))
        splits: dict[str, int] = {}
        for number, start in enumerate(range(0, len(text), block)):
            part = text[start : start + block]
            for window in (part[at : at + length] for at in range(0, len(part) - 1, length)):
                splits.setdefault(window, SPLIT_PATTERN[number % len(SPLIT_PATTERN)])
        index, parts = settings.shard_position
        self.problems = list(splits)[index::parts]
        self.total = len(self.problems)
        self._task, self._splits = task, splits

    def batches(self, run: Map) -> Iterator[SampleBatch]:
        while windows := self._take(_WINDOWS_PER_BATCH):
            samples = [(CHARACTERS.join(text[:-1]), CHARACTERS.join(text[-1])) for text in windows]
            splits = np.array([self._splits[window] for window in windows], np.int8)
            yield _solved_batch(self._task, samples, splits).sorted(np.arange(len(windows)))


SampleSource = RowSource | SequenceSource | FormulaFileSource | TextFileSource


def random_source(task: Task, settings: DataSettings, counts: Sequence[int]) -> SampleSource:
    """Make the source that draws `counts[split]` samples of the task for each split."""
    if isinstance(task, RowTask):
        return RowSource(task, settings, counts)
    return SequenceSource(cast(SequenceTask, task), settings, counts)


def _draw_sequences(task: SequenceTask, settings: DataSettings, job: str) -> SampleBatch:
    rng = Random(f"{settings.seed}/{settings.shard_position}/{job}")
    return _solved_batch(task, [task.draw_sample(settings, rng) for _ in range(_SEQUENCES_PER_JOB)])


def _solved_batch(
    task: Task, samples: Sequence[tuple[str, str]], splits: Array | None = None
) -> SampleBatch:
    hashes = fingerprints(encode_lines(task, [problem for problem, _ in samples]))
    texts = Rows.of_bytes([f"{problem}\n{answer}\n".encode() for problem, answer in samples])
    statuses = np.full(len(samples), SOLVED, np.int8)
    splits = hashes.splits if splits is None else splits
    return SampleBatch(texts, hashes.keys, splits, statuses, Counter(), [])


def read_corpus(path: Path) -> str:
    """Read a text, replacing each character outside the alphabet by its plain form or a space."""
    lines = [unicodedata.normalize("NFC", line) for line in read_lines(path, MAX_BYTES)]
    text = "\n".join(lines)
    counts = Counter(text)
    forms = {
        character: _plain_form(character, is_rare=count < _RARE_SHARE * len(text))
        for character, count in counts.items()
    }
    if unknown := {character for character, form in forms.items() if form is None}:
        count = sum(counts[character] for character in unknown)
        number, line = next(x for x in enumerate(lines, 1) if not unknown.isdisjoint(x[1]))
        cause = (
            f"{min(unknown.intersection(line))!r} is neither ASCII nor a Latin, Greek or "
            f"Cyrillic letter that is common here; the file has {count:,} such characters"
        )
        error = InputError(cause, describe(path), number)
        if count > _MAX_UNKNOWN_SHARE * len(text):
            raise error
        logging.getLogger("ltlkit").warning("%s, which are read as spaces", error)
    return text.translate({ord(character): form or " " for character, form in forms.items()})


def _plain_form(character: str, is_rare: bool) -> str | None:
    def is_kept(part: str) -> bool:
        return part in CHARACTERS.index and (part.isascii() or not is_rare)

    if is_kept(character):
        return character
    parts = unicodedata.normalize("NFKD", _LOOK_ALIKES.get(character, character))
    return "".join(filter(is_kept, parts)) or None
