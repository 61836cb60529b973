"""This module gives random access to the samples of a data file, at four bytes of memory each.

A file that is exactly as `generate` writes it stays on the disk. Any other is rewritten in that
form, and kept in memory as one string of bytes.
"""

import os
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from data_gen.compiled.text import encode_polish
from data_gen.task import Task
from data_gen.tokenizers import POLISH
from solvers.compiled.rows import NAME
from solvers.specs.deepltl import TIMED_OUT, UNSATISFIABLE
from solvers.support.errors import InputError

_LEAST_BYTES_ON_DISK = 100_000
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


class IndexedSamples:
    """The samples of blocks as `read_blocks` gives them, and what is known of them as a whole.

    `symbols` tells how many of the first symbols it takes to write them all, and `timed_out` has
    the indices of those with that mark.
    """

    def __init__(self, blocks: Iterable[list[str]], task: Task, path: Path | None = None) -> None:
        is_large = path and path.is_file() and path.stat().st_size > _LEAST_BYTES_ON_DISK
        text: _FileBytes | bytearray = _FileBytes(path) if path and is_large else bytearray()
        bounds, timed_out, size, count = [np.zeros(1, np.uint32)], list[int](), 0, 0
        self.symbols = self.unsatisfiable = 0
        for lines in filter(None, blocks):
            data, answers = "\n".join([*lines, ""]).encode(), lines[1::2]
            if isinstance(text, _FileBytes) and text[size : size + len(data)] != data:
                text = bytearray(text[0:size])
            if isinstance(text, bytearray):
                text += data
            ends = size + np.flatnonzero(np.frombuffer(data, np.uint8) == _NEWLINE)[1::2] + 1
            bounds.append(ends.astype(np.uint32 if ends[-1] < 1 << 32 else np.int64))
            if TIMED_OUT in answers:
                timed_out += (count + row for row, x in enumerate(answers) if x == TIMED_OUT)
            self.unsatisfiable += answers.count(UNSATISFIABLE)
            self.symbols = max(self.symbols, _symbols_needed(lines, task))
            size, count = size + len(data), count + len(answers)
        self.text, self.timed_out = text, np.array(timed_out, np.int64)
        self._bounds = np.concatenate(bounds)  # where each sample starts, and where the last ends

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def lines(self, start: int, stop: int) -> list[str]:
        """Return the two lines of each sample from `start` up to `stop`."""
        part = self.text[self._bounds.item(start) : self._bounds.item(stop)]
        return part.decode().split("\n")[:-1]


def _symbols_needed(lines: list[str], task: Task) -> int:
    if task.tokenizer is POLISH:
        return int(encode_polish(lines).values.max()) - NAME + 1
    return task.tokenizer.symbols_needed(*set(lines))
