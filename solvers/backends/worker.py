"""A helper process that runs Spot and PySAT calls under a time limit.

Neither library can be relied on to stop when asked, either can crash the process, and Spot fails to
load after torch. So they run in a fresh interpreter that never imports torch. The limit is an alarm
signal with its default action: the kernel ends the helper, even if its parent is already gone.
"""

import importlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from solvers.support.budget import OUT_OF_TIME, Undecided
from solvers.support.errors import LtlkitError, ToolError

_LONGEST_ALARM = 1e8  # seconds; `setitimer` rejects infinity
_LOWEST_PRIORITY = 19
_START = (
    "import sys; sys.path.insert(0, sys.argv[1]); import solvers.backends.worker as w; w.serve()"
)


class Worker:
    """Starts its process at the first call, and again after a call has ended it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def call(self, module: str, function: str, *arguments: object, seconds: float) -> Any:
        """Return `module.function(*arguments)`, or raise `Undecided` on a time-out or a crash."""
        if seconds <= 0:
            raise Undecided(OUT_OF_TIME)
        self.start(module, function, arguments, seconds)
        return self.result()

    def start(
        self,
        module: str,
        function: str,
        arguments: tuple[object, ...],
        seconds: float,
        yielding: bool = False,
    ) -> None:
        """The first half of `call`. A `yielding` helper takes the cores that others leave."""
        try:
            process = self._process or self._spawn()
            assert process.stdin
            if yielding:
                os.setpriority(os.PRIO_PROCESS, process.pid, _LOWEST_PRIORITY)
            pickle.dump((module, function, arguments, min(seconds, _LONGEST_ALARM)), process.stdin)
            process.stdin.flush()
        except (BrokenPipeError, ProcessLookupError):
            pass  # `result` tells how it died
        except BaseException:
            self.close()
            raise

    def fileno(self) -> int:
        """Readable once `result` would not wait."""
        assert self._process and self._process.stdout
        return self._process.stdout.fileno()

    def result(self) -> Any:
        process = self._process
        assert process and process.stdout
        try:
            result = pickle.load(process.stdout)
        except (EOFError, pickle.UnpicklingError):
            status = process.wait()
            self.close()
            if status == -signal.SIGALRM:
                raise Undecided(OUT_OF_TIME) from None
            raise Undecided(f"the solver's process died with status {status}") from None
        except BaseException:
            self.close()
            raise
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        if (process := self._process) is not None:
            with _interrupts_deferred(), suppress(BrokenPipeError), process:
                self._process = None
                process.kill()

    def _spawn(self) -> subprocess.Popen[bytes]:
        with _interrupts_deferred():
            self._process = subprocess.Popen(
                # -P: a `solvers` or `spot` folder in the working directory must not be imported.
                [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the parent, which then ends the helper
            )
        return self._process


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """For the moments when a helper lives but no `Worker` holds it, so that none could end it.

    A signal mask would not do: any other thread, such as one of torch's, can take the signal.
    """
    with ExitStack() as afterwards, ExitStack() as handlers:

        def defer(number: int, _: object) -> None:
            afterwards.callback(signal.raise_signal, number)

        if threading.current_thread() is threading.main_thread():  # no other runs handlers
            for number in (signal.SIGINT, signal.SIGTERM):
                if callable(handler := signal.getsignal(number)):
                    handlers.callback(signal.signal, number, handler)
                    signal.signal(number, defer)
        yield


def serve() -> None:
    """The helper's side: answer requests until the parent closes the pipe."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the replies
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with suppress(EOFError):
        while True:
            pickle.dump(_run(*pickle.load(sys.stdin.buffer)), replies)
            replies.flush()


def _run(module: str, function: str, arguments: tuple[object, ...], seconds: float) -> object:
    try:
        target = getattr(importlib.import_module(module), function)
    except Exception as error:
        return ToolError(f"{module} could not load its library: {error}")
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return target(*arguments)
    except (Undecided, LtlkitError) as error:
        return error
    except (RuntimeError, MemoryError) as error:  # such as Spot's limit of 32 acceptance sets
        reason = str(error).partition("\n")[0] or "out of memory"
        return Undecided(f"the solver gave up: {reason}")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
