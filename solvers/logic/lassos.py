"""Answers as the solvers and models see them: a list of steps, and the start of a loop among them.

An assignment is a loop of one step, and the loop of a finite trace starts past its end.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from solvers.logic.answers import Answer, Assignment, Cube, Trace
from solvers.logic.formula import Formula, conjunction

Step = TypeVar("Step")


def steps_of(answer: Answer) -> tuple[Formula, ...]:
    return answer.steps if isinstance(answer, Trace) else (conjunction(answer.literals),)


def loop_start_of(answer: Answer) -> int:
    return len(answer.prefix) if isinstance(answer, Trace) else 0


def answer_like(other: Answer, cubes: Sequence[Cube], loop_start: int) -> Answer:
    """Make a trace of these steps, or an assignment of the first if `other` is an assignment."""
    return (
        Trace.of_cubes(cubes, loop_start) if isinstance(other, Trace) else Assignment.of(cubes[0])
    )


def rolled_up(steps: list[Step], loop_start: int) -> tuple[list[Step], int]:
    """Write the same sequence with the shortest prefix and loop. A finite one stays as it is.

    >>> rolled_up([{"a": True}, {}, {}, {}], 2)
    ([{'a': True}, {}], 1)
    """
    if not (loop := steps[loop_start:]):
        return steps, loop_start
    periods = (n for n in range(1, len(loop) + 1) if len(loop) % n == 0)
    period = next(n for n in periods if loop[n:] == loop[:-n])
    while loop_start and steps[loop_start - 1] == steps[loop_start - 1 + period]:
        loop_start -= 1
    return steps[: loop_start + period], loop_start


def drop_needless_literals(cubes: list[Cube], suffice: Callable[[list[Cube]], object]) -> None:
    """Remove each literal, last first, if the others `suffice` without it.

    `cubes` are changed in place, so that the work so far is kept if `suffice` raises.
    """
    for step in reversed(range(len(cubes))):
        for name in reversed(list(cubes[step])):
            fewer = {other: value for other, value in cubes[step].items() if other != name}
            if suffice([*cubes[:step], fewer, *cubes[step + 1 :]]):
                cubes[step] = fewer
