"""A worker process that runs Spot and PySAT calls under a time limit.

Neither library can be relied on to stop when asked, either can crash the process, and Spot fails to
load after torch. So they run in a fresh interpreter that never imports torch. The limit is an alarm
signal with its default action: the kernel ends the worker, even if its parent is already gone.
"""

import importlib
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from solvers.backends.impostors import impostors
from solvers.support.budget import OUT_OF_TIME, Undecided
from solvers.support.errors import LtlkitError, ToolError

Request = tuple[str, str, tuple[object, ...]]  # a module, its function and the arguments

_LONGEST_ALARM = 1e8  # seconds; `setitimer` rejects infinity
_LOWEST_PRIORITY = 19
_START = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as w; w.serve()"
# -P: a `solvers` or `spot` folder in the working directory must not be imported.
_COMMAND = [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])]


class Worker:
    """A handle that starts its process at the first call, and again after a call has ended it."""

    def __init__(self) -> None:
        self._process: Popen[bytes] | None = None

    def call(self, module: str, function: str, *arguments: object, seconds: float) -> Any:
        """Return `module.function(*arguments)`, or raise `Undecided` on a time-out or a crash."""
        if seconds <= 0:
            raise Undecided(OUT_OF_TIME)
        self.start((module, function, arguments), seconds)
        return self.result()

    def start(self, request: Request, seconds: float, is_late: bool = False) -> None:
        """Send a request without waiting. A late worker takes only the cores that others leave."""
        try:
            if (process := self._process) is None:
                with _interrupts_deferred():  # Ctrl-C is for the parent, which ends the worker.
                    # Linux may schedule each session apart, and would then ignore a low priority.
                    process = Popen(_COMMAND, stdin=PIPE, stdout=PIPE, process_group=0)
                    self._process = process
            assert process.stdin
            if is_late:
                os.setpriority(os.PRIO_PROCESS, process.pid, _LOWEST_PRIORITY)
            pickle.dump((*request, seconds), process.stdin)
            process.stdin.flush()
        except (BrokenPipeError, ProcessLookupError):
            pass  # `result` tells how the process died.
        except BaseException:
            self.close()
            raise

    def fileno(self) -> int:
        """Return a descriptor to wait on, which is readable once `result` would not wait."""
        assert self._process and self._process.stdout
        return self._process.stdout.fileno()

    def result(self) -> Any:
        """Wait for the reply to `start`, and return it or raise the error that it holds."""
        process = self._process
        assert process and process.stdout
        try:
            result = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError):
            status = process.wait()
            self.close()
            raise cause_of_death(status) from None
        except BaseException:
            self.close()
            raise
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        """Kill the process, if there is one, and any that it has forked."""
        if (process := self._process) is not None:
            with _interrupts_deferred(), suppress(BrokenPipeError), process:
                self._process = None
                if process.returncode is None:
                    with suppress(ProcessLookupError, PermissionError):  # It has just ended.
                        os.killpg(process.pid, signal.SIGKILL)
                process.kill()


def cause_of_death(status: int) -> Undecided:
    """Explain why a solver's process ended with this status before it had replied."""
    if status == -signal.SIGALRM:
        return Undecided(OUT_OF_TIME)
    return Undecided(f"the solver's process died with status {status}")


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Hold back interrupts while a process lives that no `Worker` holds, and so none could end.

    A signal mask would not do: any other thread, such as one of torch's, can take the signal.
    """
    with ExitStack() as afterwards, ExitStack() as handlers:

        def defer(number: int, _: object) -> None:
            afterwards.callback(signal.raise_signal, number)

        if threading.current_thread() is threading.main_thread():  # No other runs handlers.
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    handlers.callback(signal.signal, number, handler)
                    signal.signal(number, defer)
        yield


def serve() -> None:
    """Answer requests, inside the worker process, until the parent closes the pipe."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the replies.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with suppress(EOFError):
        while True:
            pickle.dump(run_request(*pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


def limit_time(seconds: float) -> None:
    """Have the worker process end after so many seconds from now, or never if they are 0."""
    signal.setitimer(signal.ITIMER_REAL, min(seconds, _LONGEST_ALARM))


def load(module: str) -> Any:
    """Import a backend, or raise `ToolError` if its library is broken."""
    try:
        return importlib.import_module(module)
    except Exception as error:
        causes = "; ".join([str(error), *impostors()])
        raise ToolError(f"{module} could not load its library: {causes}") from None


def run_request(
    module: str, function: str, arguments: tuple[object, ...], seconds: float
) -> object:
    """Make a call under the time limit, and return its result or the error to raise for it."""
    try:
        target = getattr(load(module), function)
        limit_time(seconds)
        return target(*arguments)
    except (Undecided, LtlkitError) as error:
        return error
    except (RuntimeError, MemoryError) as error:  # such as Spot's limit of 32 acceptance sets
        reason = str(error).partition("\n")[0] or "out of memory"
        return Undecided(f"the solver gave up: {reason}")
    finally:
        limit_time(0)
