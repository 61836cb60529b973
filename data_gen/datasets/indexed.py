"""This module gives random access to the samples of a data file, at four bytes of memory each.

A file that is exactly as `generate` writes it is checked once, block by block, and stays on the
disk. Any other is rewritten in that form, and kept in memory as one string of bytes.
"""

import os
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from data_gen.compiled.text import parse_problems
from data_gen.datasets.folder import FAST_PATH_BYTES, Sample, read_sample
from data_gen.task import Task
from data_gen.tasks import TASKS
from solvers.compiled.rows import NAME, Array
from solvers.specs.deepltl import (
    MARKS,
    TIMED_OUT,
    UNSATISFIABLE,
    LinePair,
    entries,
    task_of_answer,
)
from solvers.support.errors import InputError
from solvers.support.files import is_packed, read_bytes, split_lines

_BLOCK_BYTES = 1 << 20
_LOOK_AHEAD = 2  # `entries` pairs a line by the next two, so a block's last pairs may be wrong
_NEWLINE = ord("\n")


class _FileBytes:
    """A file's bytes, which are read when they are sliced. Threads and forks may share it."""

    def __init__(self, path: Path, version: tuple[int, int] | None = None) -> None:
        self._path = path.absolute()
        try:
            self._file = os.open(path, os.O_RDONLY)
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}", path) from None
        weakref.finalize(self, os.close, self._file)
        self._version = version or self._present_version()

    def _present_version(self) -> tuple[int, int]:
        status = os.fstat(self._file)
        return status.st_size, status.st_mtime_ns

    def __len__(self) -> int:
        return self._version[0]

    def __getitem__(self, part: slice) -> bytes:
        if self._present_version() != self._version:
            raise InputError("has changed since it was loaded; load it again", self._path)
        return os.pread(self._file, part.stop - part.start, part.start)

    def __reduce__(self) -> tuple[Any, ...]:
        return _FileBytes, (self._path, self._version)


Text = _FileBytes | bytes | bytearray


@dataclass
class IndexedSamples:
    """The samples of a text in normal form, and what is known of them as a whole."""

    text: Text = field(repr=False)
    bounds: Array = field(repr=False)  # where each sample starts, and where the last one ends
    symbols: int  # how many of the first symbols it takes to write them all
    unsatisfiable: int
    timed_out: Array  # the indices of the samples that have this mark

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def lines(self, start: int, stop: int) -> list[str]:
        """Return the two lines of each sample from `start` up to `stop`."""
        part = self.text[self.bounds.item(start) : self.bounds.item(stop)]
        return part.decode().split("\n")[:-1]


def index_file(path: Path, task: Task) -> IndexedSamples:
    """Check and index a data file. It takes the same files as `read_samples`."""
    is_large = path.is_file() and not is_packed(path) and path.stat().st_size > FAST_PATH_BYTES
    text = _FileBytes(path) if is_large else read_bytes(path)
    if len(text) > FAST_PATH_BYTES and (indexed := _index(text, task, False)) is not None:
        return indexed
    if is_large and b"\0" in text[0:_BLOCK_BYTES]:
        read_bytes(path)  # raises the error for a file that is not UTF-8
    return index_samples(_parsed(text, task, path), task)


def index_samples(samples: Iterator[Sample], task: Task) -> IndexedSamples:
    """Index samples that are in normal form already."""
    text = bytearray()
    for problem, answer in samples:
        text += f"{problem}\n{answer}\n".encode()
    indexed = _index(text, task, True)
    assert indexed is not None
    return indexed


def _blocks(text: Text) -> Iterator[bytes]:
    for start in range(0, len(text), _BLOCK_BYTES):
        yield bytes(text[start : start + _BLOCK_BYTES])


def _parsed(text: Text, task: Task, path: Path) -> Iterator[Sample]:
    """Read a text in any form that `read_samples` takes, a block at a time."""
    lines: list[str] = []
    rest, before = b"", 0  # an unfinished line, and the number of lines that are done with

    def sample(pair: LinePair) -> Sample:
        placed = pair._replace(line=pair.line + before, answer_line=pair.answer_line + before)
        return read_sample(placed, task, path)

    for block in _blocks(text):
        whole, end, rest = (rest + block).rpartition(b"\n")
        lines += split_lines(whole + end)
        if len(pairs := list(entries(lines, task.is_tree))) > _LOOK_AHEAD:
            yield from map(sample, pairs[:-_LOOK_AHEAD])
            done = pairs[-_LOOK_AHEAD].line - 1
            lines, before = lines[done:], before + done
    yield from map(sample, entries(lines + split_lines(rest), task.is_tree))


def _index(text: Text, task: Task, is_normal: bool) -> IndexedSamples | None:
    """Index a text, or give None if it turns out not to be in normal form."""
    offset_type = np.uint32 if len(text) < 1 << 32 else np.int64
    bounds, timed_out = [np.zeros(1, offset_type)], [np.zeros(0, np.int64)]
    rest, offset, count, symbols, unsatisfiable = b"", 0, 0, 0, 0
    for block in _blocks(text):
        block = rest + block
        ends = np.flatnonzero(np.frombuffer(block, np.uint8) == _NEWLINE)[1::2] + 1
        if not len(ends):
            rest = block
            continue
        lines, rest = block[: ends[-1]].split(b"\n")[:-1], block[ends[-1] :]
        problems, answers = lines[::2], lines[1::2]
        if is_normal:
            needed = task.tokenizer.symbols_needed(*map(bytes.decode, set(lines)))
        elif (checked := _symbols_if_normal(problems, answers, task)) is None:
            return None
        else:
            needed = checked
        if (mark := TIMED_OUT.encode()) in answers:
            timed_out.append(count + np.flatnonzero([answer == mark for answer in answers]))
        unsatisfiable += answers.count(UNSATISFIABLE.encode())
        bounds.append((offset + ends).astype(offset_type))
        offset, count, symbols = offset + int(ends[-1]), count + len(ends), max(symbols, needed)
    if rest:
        return None
    return IndexedSamples(
        text, np.concatenate(bounds), symbols, unsatisfiable, np.concatenate(timed_out)
    )


def _symbols_if_normal(problems: list[bytes], answers: list[bytes], task: Task) -> int | None:
    """Count the symbols that these lines need, or give None if one is not in normal form."""
    try:
        if task.is_tree and (rows := parse_problems(problems, task.tokens)) is not None:
            needed = [_symbols_of_answer(answer, task.name) for answer in set(answers)]
            if None not in needed:
                return max(int(rows.values.max()) - NAME + 1, *filter(None, needed), 0)
        samples = list(map(Sample, map(bytes.decode, problems), map(bytes.decode, answers)))
        for sample in samples:
            if read_sample(LinePair(0, sample.problem, 0, sample.answer or None), task) != sample:
                return None
    except (InputError, UnicodeDecodeError):
        return None
    return task.tokenizer.symbols_needed(*(line for sample in samples for line in sample))


@lru_cache(1 << 17)
def _symbols_of_answer(line: bytes, name: str) -> int | None:
    """Count the symbols that a label needs, or give None unless it is normal and over a to z."""
    task = TASKS[name]
    if (text := line.decode()) in MARKS:
        return 0
    fits = task_of_answer(text) == (task.name if text else None) and '"' not in text
    is_normal = fits and task.normalize_answer(text) == text
    return task.tokenizer.symbols_needed(text) if is_normal else None
