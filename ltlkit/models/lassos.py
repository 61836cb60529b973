"""Between answers and the steps of a lasso, which is how the looped and drafting models see them.

Each step is a cube, that is, a conjunction of literals.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from solvers.builtin.solver import satisfying_cube
from solvers.compiled.rows import Array
from solvers.logic.answers import Assignment, Cube, Trace
from solvers.logic.formula import Formula, Logic
from solvers.logic.lassos import rolled_up
from solvers.support.budget import Budget
from solvers.syntax import polish


class Lasso(NamedTuple):
    """The shape of a trace. An assignment has the shape (1, 0), and a finite trace has no loop."""

    steps: int
    loop_start: int

    @classmethod
    def of_label(cls, text: str, logic: Logic) -> "Lasso":
        prefix, _, loop = text.partition("{")
        loop_start = prefix.count(";")
        return cls(loop_start + loop.count(";") + (not logic.is_finite), loop_start)

    @property
    def period(self) -> int:
        return self.steps - self.loop_start

    def wrapped(self, times: Array) -> Array:
        """Give the step at which the trace is at each time."""
        laps = self.loop_start + (times - self.loop_start) % max(1, self.period)
        return np.where(times < self.steps, times, laps)


def label_literals(text: str, logic: Logic, steps: int) -> list[tuple[int, str, bool]]:
    """List the step, name and value of each literal in the first `steps` that a label describes.

    Where a step has alternatives, one of them is chosen.
    """
    answer = polish.parse_answer(text, logic)
    cubes = [answer.literals] if isinstance(answer, Assignment) else list(map(_cube, answer.steps))
    sources = enumerate(Lasso.of_label(text, logic).wrapped(np.arange(steps)).tolist())
    return [(step, name, value) for step, source in sources for name, value in cubes[source]]


def answer_text(cubes: Sequence[Cube], loop_start: int, logic: Logic) -> str:
    if not logic.is_temporal:
        return polish.format_answer(Assignment.of(cubes[0]))
    if logic.is_finite:
        return polish.format_answer(Trace.of_cubes(cubes, len(cubes)))
    return polish.format_answer(Trace.of_cubes(*rolled_up(list(cubes), loop_start)))


@lru_cache(1 << 16)
def _cube(step: Formula) -> tuple[tuple[str, bool], ...]:
    return tuple((satisfying_cube(step, Budget()) or {}).items())
