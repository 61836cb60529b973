"""Running several solvers on one problem, each in a process. The first answer stops the rest."""

import logging
import selectors
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from solvers.backends.worker import Worker
from solvers.support.budget import OUT_OF_TIME, Budget, Undecided
from solvers.support.errors import ToolError

_LONGEST_WAIT = 3600.0  # a selector rejects infinity
_log = logging.getLogger("ltlkit")


class Member(NamedTuple):
    """A solver of the portfolio, as the call `module.function(*arguments)` in a worker."""

    name: str
    module: str
    function: str
    arguments: tuple[object, ...]
    delay: float = 0  # the seconds for which the others have the machine to themselves


class Race:
    """Runs races. The process of a member that finished is kept, so that its next start is free."""

    def __init__(self) -> None:
        self._workers: dict[str, Worker] = {}
        self._broken: set[str] = set()

    def worker(self, name: str) -> Worker:
        """Return the worker that belongs to the member `name`."""
        return self._workers.setdefault(name, Worker())

    def close(self) -> None:
        """End all worker processes."""
        for worker in self._workers.values():
            worker.close()

    def run(self, members: Sequence[Member], budget: Budget) -> tuple[Any, str]:
        """Return the first result and its member's name, or raise `Undecided` if none comes."""
        waiting = sorted((m for m in members if m.name not in self._broken), key=lambda m: m.delay)
        running: dict[Worker, str] = {}
        started, failure = time.monotonic(), Undecided("no solver could be started")
        try:
            while waiting or running:
                if (seconds := budget.seconds_left) <= 0:
                    raise Undecided(OUT_OF_TIME)
                due = waiting[0].delay - (time.monotonic() - started) if waiting else _LONGEST_WAIT
                if due <= 0 or not running:
                    name, module, function, arguments, _ = waiting.pop(0)
                    running[worker := self.worker(name)] = name
                    worker.start((module, function, arguments), seconds, is_late=len(running) > 1)
                    continue
                for worker in _ready(running, min(due, seconds)):
                    name = running.pop(worker)
                    try:
                        return worker.result(), name
                    except ToolError as error:
                        self._broken.add(name)
                        _log.warning("%s; going on without it", error)
                    except Undecided as reason:
                        failure = reason
            raise failure
        finally:
            for worker in running:
                worker.close()


def _ready(workers: Iterable[Worker], seconds: float) -> list[Worker]:
    """Wait for workers to reply. `select.select` would refuse a descriptor above 1,023."""
    with selectors.DefaultSelector() as selector:
        for worker in workers:
            selector.register(worker, selectors.EVENT_READ, worker)
        return [key.data for key, _ in selector.select(seconds)]
