"""Running compiled code on torch's own threads.

Between two of torch's operations its threads spin for a while, on the cores that any threads of
ours would need.
"""

import ctypes
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from threading import get_ident

import torch

_Work = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def on_each_thread(work: Callable[[], object]) -> None:
    """Call `work` once on each of torch's threads, or only on this one without OpenMP."""
    parallel = _openmp()
    if not parallel or torch.get_num_threads() == 1:
        work()
        return
    errors, finished = [], set()

    def guarded(_: object) -> None:
        try:
            work()
            finished.add(get_ident())
        except BaseException as error:  # ctypes would print it and go on
            errors.append(error)

    parallel(_Work(guarded), None, torch.get_num_threads(), 0)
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


@cache
def _openmp() -> Callable[..., None] | None:
    with suppress(OSError, TypeError):  # Windows has no handle for the whole process
        return getattr(ctypes.CDLL(None), "GOMP_parallel", None)
    return None
