"""The sources of the tasks that have no compiled generator. They work as those of `sources`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from data_gen.compiled.fingerprints import KeySet, fingerprints
from data_gen.compiled.text import encode_lines
from data_gen.pipeline.candidates import Batch
from data_gen.pipeline.corpus import read_prose
from data_gen.settings import DataSettings
from data_gen.splits import SPLIT_PATTERN
from data_gen.task import Task
from data_gen.tasks.sequence import SequenceTask
from data_gen.tokenizers import CHARACTERS
from solvers.compiled.results import SOLVED
from solvers.compiled.rows import Array, Rows
from solvers.support.errors import InputError
from solvers.support.files import describe
from solvers.support.processes import Map

_PER_JOB, _MOST_JOBS = 1000, 32
_BLOCK = 1 << 14  # characters that go to one split together
_WINDOWS_PER_BATCH = 1 << 14


class Written:
    """Distinct problems, `counts[split]` of them, or as many as there are."""

    def __init__(self, task: SequenceTask, settings: DataSettings, counts: Sequence[int]) -> None:
        self.total = sum(counts)
        self._write = partial(_write, task, settings)
        self._seen, self._room, self._round = KeySet(self.total), np.array(counts), 0

    def state(self) -> dict[str, Any]:
        return {"round": self._round, "room": self._room.tolist()}

    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        self._round, self._room = state["round"], np.array(state["room"])
        for block in keys:
            self._seen.add(block)

    def batches(self, run: Map) -> Iterator[Batch]:
        while self._room.any():
            jobs = range(min(_MOST_JOBS, self._room.sum() // _PER_JOB + 1))
            batch = Batch.joined(list(run(self._write, [f"{self._round}/{job}" for job in jobs])))
            splits, fresh = batch.splits.astype(np.int64), np.zeros_like(self._room)
            added = np.flatnonzero(self._seen.admit(batch.keys, splits, self._room, fresh))
            if not len(added):
                return
            self._round += 1
            yield batch.sorted(added)


class Windows:
    """A text file, cut up. Its place in the file decides a window's split, whatever its length."""

    def __init__(self, task: Task, settings: DataSettings, source: Path) -> None:
        text, length = read_prose(source), settings.context
        block = min(_BLOCK, len(text) // len(SPLIT_PATTERN))
        if block < 2:
            raise InputError(f"has only {len(text)} characters to learn from", describe(source))
        splits: dict[str, int] = {}
        for number, start in enumerate(range(0, len(text), block)):
            part = text[start : start + block]
            for window in (part[at : at + length] for at in range(0, len(part) - 1, length)):
                splits.setdefault(window, SPLIT_PATTERN[number % len(SPLIT_PATTERN)])
        index, parts = settings.part
        self.problems = list(splits)[index::parts]
        self.total = len(self.problems)
        self.errors: list[InputError] = []
        self._task, self._splits, self._done = task, splits, 0

    def state(self) -> dict[str, Any]:
        return {"done": self._done}

    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        self._done = state["done"]

    def batches(self, run: Map) -> Iterator[Batch]:
        while windows := self.problems[self._done : self._done + _WINDOWS_PER_BATCH]:
            samples = [(CHARACTERS.join(text[:-1]), CHARACTERS.join(text[-1])) for text in windows]
            splits = np.array([self._splits[window] for window in windows], np.int8)
            self._done += len(windows)
            yield _batch(self._task, samples, splits).sorted(np.arange(len(windows)))


def _write(task: SequenceTask, settings: DataSettings, job: str) -> Batch:
    rng = Random(f"{settings.seed}/{settings.part}/{job}")
    return _batch(task, [task.write(settings, rng) for _ in range(_PER_JOB)])


def _batch(task: Task, samples: Sequence[tuple[str, str]], splits: Array | None = None) -> Batch:
    prints = fingerprints(encode_lines(task, [problem for problem, _ in samples]))
    texts = Rows.of_bytes([f"{problem}\n{answer}\n".encode() for problem, answer in samples])
    statuses = np.full(len(samples), SOLVED, np.int8)
    splits = prints.splits if splits is None else splits
    return Batch(texts, prints.keys, splits, statuses, Counter(), [])
