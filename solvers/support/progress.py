"""The callback through which a long job reports how far it has come."""

from typing import Protocol


class ProgressCallback(Protocol):
    """It receives the amount of work done, the total amount and, optionally, the current stage."""

    def __call__(self, done: float, total: float, note: str = "", /) -> None: ...


def ignore_progress(done: float, total: float, note: str = "") -> None:
    """Do nothing. This is the callback for callers that show no progress."""
