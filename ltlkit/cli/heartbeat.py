"""When stderr is a pipe or a file, a command that takes long says now and then that it is alive.

A thread writes the lines, so they also come during one long step, such as a hard formula.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from solvers.support.errors import InputError
from solvers.support.processes import LockFreeThread

_VARIABLE = "LTLKIT_PROGRESS_SECONDS"
_FIRST_SECONDS = 10.0
_GROWTH, _MOST_GROWTH = 0.2, 30  # The wait grows with the time so far, up to 30 times the first.
_STDERR = 2


@dataclass
class Activity:
    """An activity is what the command is doing, and how far it has come."""

    title: str = "working"
    done: float = 0
    total: float = 0
    note: str = ""

    def update(self, done: float, total: float, note: str = "") -> None:
        self.done, self.total, self.note = done, total, note

    def line(self, seconds: float) -> str:
        """Describe the activity. A total of 1 stands for work that is measured as a share.

        >>> Activity("solving", 500, 2000).line(75)
        'solving: 25%, 500 of 2,000, 0:01:15 elapsed'
        """
        parts = [f"{min(1, self.done / self.total):.0%}"] if self.total else []
        parts += [f"{self.done:,.0f} of {self.total:,.0f}"] if self.total > 1 else []
        parts += [self.note, f"{timedelta(seconds=round(seconds))} elapsed"]
        return f"{self.title}: {', '.join(filter(None, parts))}"


_activities = [Activity()]


@contextmanager
def activity(title: str) -> Iterator[Activity]:
    """Make the lines describe a new activity for the length of the block."""
    _activities.append(Activity(title))
    try:
        yield _activities[-1]
    finally:
        _activities.pop()


@contextmanager
def heartbeat() -> Iterator[None]:
    """Write progress lines while the block runs, unless stderr is a terminal or is closed."""
    try:
        first = min(float(os.environ.get(_VARIABLE) or _FIRST_SECONDS), 1e6)
    except ValueError:
        raise InputError(f"{_VARIABLE} must be a number of seconds, or 0 for no lines") from None
    started, has_ended = time.monotonic(), threading.Event()

    def beat() -> None:
        wait = first
        with suppress(OSError):
            while not has_ended.wait(wait):
                elapsed = time.monotonic() - started
                # `print` would take the stream's lock, which a forked worker could inherit.
                os.write(_STDERR, f"{_activities[-1].line(elapsed)}\n".encode())
                wait = min(max(first, _GROWTH * elapsed), _MOST_GROWTH * first)

    is_first_process = os.environ.get("RANK", "0") == "0"  # `torchrun` starts several
    if first > 0 and is_first_process and sys.__stderr__ and not os.isatty(_STDERR):
        LockFreeThread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()
