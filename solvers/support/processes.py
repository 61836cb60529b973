"""Running jobs in this process or in several, with results in the order of the jobs."""

import fcntl
import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from solvers.support.errors import LtlkitError

Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]

_MAX_CORES = 16
_MAX_JOBS_PER_MESSAGE = 4
_PIPE_BYTES = 1 << 20  # the most that Linux grants by default
_REUSED_BYTES = 30 << 20
_right_to_warn: Any = threading.Semaphore()  # The workers of a `job_runner` share their parent's.


class LockFreeThread(threading.Thread):
    """Such a thread holds no lock that a worker needs, so it does not stand in a fork's way."""


class _FreshProcess(SpawnProcess):
    """This process starts from a new interpreter, but does not run the user's script again.

    No job needs that script, which would make a second call unless it had a `__main__` guard.
    """

    def start(self) -> None:
        main, path = sys.modules["__main__"], sys.path
        sys.modules["__main__"] = ModuleType("__main__")
        sys.path = [str(Path(__file__).parents[2]), *path]  # ahead of a user's `solvers.py`
        try:
            super().start()
        finally:
            sys.modules["__main__"], sys.path = main, path


class _FreshContext(SpawnContext):
    Process = _FreshProcess


def available_cores() -> int:
    """Count the CPU cores that this process may use, as on a cluster, up to 16."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MAX_CORES)


def warn_once(message: str) -> None:
    """Log a warning, unless this process, its parent or another worker has called this before."""
    if _right_to_warn.acquire(False):
        logging.getLogger("ltlkit").warning("%s", message)


@contextmanager
def job_runner(workers: int) -> Iterator[Map]:
    """Give a `map` that runs on `workers` processes, and starts its jobs at once.

    With one worker it is the built-in `map`, which is lazy.
    """
    global _right_to_warn
    bytes(_REUSED_BYTES)  # Having freed this, glibc reuses smaller blocks instead of mapping anew.
    if workers > 1 and multiprocessing.current_process().daemon:
        message = "a worker of a process pool cannot start %d of its own, so it works alone"
        logging.getLogger("ltlkit").warning(message, workers)
        workers = 1
    if workers == 1:
        yield map
        return
    # A copy of this process has nothing to import, but is safe only if no thread can hold a lock.
    threads = sum(not isinstance(thread, LockFreeThread) for thread in threading.enumerate())
    can_fork = sys.platform == "linux" and threads == 1
    context = multiprocessing.get_context("fork") if can_fork else _FreshContext()
    others = set(multiprocessing.active_children())
    _right_to_warn = context.Semaphore(_right_to_warn.acquire(False))
    inherited = (gc.get_threshold(), _right_to_warn)
    with ProcessPoolExecutor(workers, context, _follow_parent, inherited) as pool:
        with suppress(AttributeError, OSError):  # In a wider pipe a result need not wait.
            fcntl.fcntl(cast(Any, pool)._result_queue._writer, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

        def run(work: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[Any]:
            # A message costs a tenth of a quick job, so jobs share one while there are plenty.
            bundle = min(_MAX_JOBS_PER_MESSAGE, len(jobs) // (2 * workers))
            return pool.map(work, jobs, chunksize=max(1, bundle))

        try:
            pool.submit(int)  # This forks now, before the caller starts anything.
            yield run
        except BrokenProcessPool:
            raise LtlkitError("a worker process died; run the same command to go on") from None
        finally:
            # A job that nobody waits for may have minutes to go.
            for process in set(multiprocessing.active_children()) - others:
                process.kill()
            _right_to_warn = threading.Semaphore(_right_to_warn.acquire(False))


def _follow_parent(gc_thresholds: tuple[int, int, int], right_to_warn: Any) -> None:
    """Set up a worker to leave Ctrl-C to the parent, and to end whenever the parent ends."""
    global _right_to_warn
    _right_to_warn = right_to_warn
    gc.set_threshold(*gc_thresholds)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
