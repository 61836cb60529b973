"""Limits on a search, in steps, which are repeatable, or in seconds."""

import math
import time

QUICK_STEPS = 100_000  # a fraction of a second
OUT_OF_TIME = "the time limit ran out"


class Undecided(Exception):
    """A search stopped without an answer. The message says why."""


class Budget:
    """Counts a search's steps and raises `Undecided` when steps or time run out."""

    def __init__(self, steps: float = math.inf, seconds: float = math.inf) -> None:
        self.steps_left = steps
        self.deadline = time.monotonic() + seconds

    def spend(self, steps: int = 1) -> None:
        """Count steps, and check both limits. With 0 steps, only the clock is checked."""
        self.steps_left -= steps
        if self.steps_left < 0:
            raise Undecided("the step budget ran out")
        if time.monotonic() > self.deadline:
            raise Undecided(OUT_OF_TIME)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()
