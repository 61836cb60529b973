"""Between answers and the steps of a lasso, which is how the looped and drafting models see them.

A lasso is a list of cubes, each a conjunction of literals, and the step at which its loop starts.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar

from solvers import builtin
from solvers.logic.answers import Assignment, Cube, Trace
from solvers.logic.formula import Formula, Logic
from solvers.support.budget import Budget
from solvers.syntax import polish

Step = TypeVar("Step")
Literals = tuple[tuple[str, bool], ...]


def label_cubes(text: str, logic: Logic) -> tuple[list[Literals], int]:
    """Read a label as a lasso, choosing among any alternatives that its steps have."""
    answer = polish.parse_answer(text, logic)
    if isinstance(answer, Assignment):
        return [answer.literals], 0
    return [_cube(step) for step in answer.steps], len(answer.prefix)


def answer_text(cubes: Sequence[Cube], loop_start: int, logic: Logic) -> str:
    if not logic.is_temporal:
        return polish.format_answer(Assignment.of(cubes[0]))
    if logic.is_finite:
        return polish.format_answer(Trace.of_cubes(cubes, len(cubes)))
    return polish.format_answer(Trace.of_cubes(*rolled_up(list(cubes), loop_start)))


def rolled_up(cubes: list[Step], prefix: int) -> tuple[list[Step], int]:
    """Write the same infinite sequence of steps with the shortest prefix and loop.

    >>> rolled_up([{"a": True}, {}, {}, {}], 2)
    ([{'a': True}, {}], 1)
    """
    loop = cubes[prefix:]
    period = next(n for n in range(1, len(loop) + 1) if loop[n:] + loop[:n] == loop)
    while prefix and cubes[prefix - 1] == cubes[prefix - 1 + period]:
        prefix -= 1
    return cubes[: prefix + period], prefix


@lru_cache(1 << 16)
def _cube(step: Formula) -> Literals:
    found = builtin.solve(step, Logic.PROP, Budget())
    return found.literals if isinstance(found, Assignment) else ()
