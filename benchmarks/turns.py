"""Timing pieces of work that use torch, in one process and in alternation."""

import time
from collections.abc import Callable

import torch


def seconds(work: Callable[[], object], times: int = 1) -> float:
    started = time.perf_counter()
    for _ in range(times):
        work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return (time.perf_counter() - started) / times


def in_turns(works: list[Callable[[], object]], turns: int, each: float) -> list[list[float]]:
    """Time the works for about `each` seconds a turn, after a warm-up. List each one's times."""
    counts = []
    for work in works:
        if (once := seconds(work)) < each:
            once = seconds(work, 3)
        counts.append(max(1, round(each / once)))
    times = [list(map(seconds, works, counts)) for _ in range(turns)]
    return [list(own) for own in zip(*times, strict=True)]


def ratios(slow: list[float], quick: list[float]) -> list[float]:
    return [one / other for one, other in zip(slow, quick, strict=True)]
