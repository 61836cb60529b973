"""Locking a folder, so that two runs never write to it at once."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from solvers.support.errors import InputError

_held: set[int] = set()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold `folder` until the block ends, or this process does."""
    lock = os.open(folder, os.O_RDONLY)
    _held.add(lock)
    try:
        _acquire(lock, folder)
        yield
    finally:
        if lock in _held:
            _held.remove(lock)
            os.close(lock)


def _acquire(lock: int, folder: Path) -> None:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        cause = "another run is writing here; each run or shard needs an --out of its own"
        raise InputError(cause, folder) from None
    except OSError:
        pass  # Some network file systems have no locks.


def _leave_to_parent() -> None:
    """Drop the locks in a forked worker, which outlives a killed run and would block the rerun."""
    while _held:
        os.close(_held.pop())


os.register_at_fork(after_in_child=_leave_to_parent)
