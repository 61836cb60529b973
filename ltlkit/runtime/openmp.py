"""Running compiled code on torch's own threads.

Between two of torch's operations its threads spin for a while, on the cores that any threads of
ours would need.
"""

import ctypes
import os
from collections import deque
from collections.abc import Callable
from threading import get_ident

import torch

_Work = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_parallel = getattr(ctypes.CDLL(None), "GOMP_parallel", None) if os.name == "posix" else None


def on_each_thread(work: Callable[[], object]) -> None:
    """Call `work` once on each of torch's threads, or only on this one without OpenMP."""
    if not _parallel or torch.get_num_threads() == 1:
        work()
        return
    errors, finished = [], set()

    def guarded(_: object) -> None:
        try:
            work()
            finished.add(get_ident())
        except BaseException as error:  # ctypes would print it and go on
            errors.append(error)

    _parallel(_Work(guarded), None, torch.get_num_threads(), 0)
    if errors:
        raise errors[0]
    if get_ident() not in finished:  # a signal came before the `try`, and ctypes dropped it
        raise KeyboardInterrupt


def in_parallel(work: Callable[[int], None], count: int) -> None:
    """Call `work` with each number below `count`."""
    numbers = iter(range(count))

    def take() -> None:
        try:
            for number in numbers:
                work(number)
        finally:
            deque(numbers, maxlen=0)  # after an error, the other threads find nothing left

    on_each_thread(take)
