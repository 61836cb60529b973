"""Inside a worker, a batch of calls runs in a forked copy of the process.

Spot's witnesses depend on what its process did before. The worker itself never calls Spot, so every
batch starts from the same state, whichever worker gets it. A call that runs out of time ends only
the copy, and the next copy does not have to load the library again.
"""

import gc
import io
import os
import pickle
import select
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from solvers.backends.worker import Request, cause_of_death, run_request
from solvers.support.errors import ToolError

_READ_BYTES = 1 << 16


def run_in_forks(requests: Sequence[Request], seconds: float) -> list[object]:
    """Return each request's result, or the error that it ended with. Each has its own `seconds`."""
    results: list[object] = []
    while len(results) < len(requests):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            os.close(reader)
            _answer(requests[len(results) :], seconds, writer)
        os.close(writer)
        replies = io.BytesIO(_read_all(reader, child))
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                results.append(pickle.load(replies))
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if len(results) < len(requests):
            results.append(cause_of_death(status))
    return results


def _answer(requests: Sequence[Request], seconds: float, pipe: int) -> NoReturn:
    gc.disable()  # The collector's timing depends on the past, and Spot reuses what it frees.
    try:
        with os.fdopen(pipe, "wb") as replies:
            for request in requests:
                try:
                    result = run_request(*request, seconds)
                except Exception as error:  # Such a fault must not pass for a difficult formula.
                    result = ToolError(f"{request[0]} failed: {error!r}")
                pickle.dump(result, replies)
                replies.flush()
    finally:
        os._exit(0)


def _read_all(pipe: int, child: int) -> bytes:
    """Read until the child ends. If the worker's parent goes first, end the child and exit."""
    parts: list[bytes] = []
    while not parts or parts[-1]:
        if sys.stdin in select.select([sys.stdin, pipe], [], [])[0]:
            os.kill(child, signal.SIGKILL)
            os._exit(1)
        parts.append(os.read(pipe, _READ_BYTES))
    os.close(pipe)
    return b"".join(parts)
