"""Three-valued evaluation on a lasso: the quick way to settle most checks without a search."""

from collections.abc import Mapping, Sequence
from typing import Any

from solvers.logic.circuit import AND, INPUT, NEXT, Circuit
from solvers.support.budget import Budget


def evaluate(
    circuit: Circuit,
    root: int,
    cubes: Sequence[Mapping[Any, bool]],
    loop_start: int,
    budget: Budget,
) -> bool | None:
    """True if `root` holds however the cubes are filled in, False if it never does.

    None settles nothing: `(a & b) | (a & !b)` is None under `a`, though it must hold.
    """
    sure = sure_steps(circuit, root, cubes, loop_start, budget)
    return True if sure[root] & 1 else False if sure[root ^ 1] & 1 else None


def sure_steps(
    circuit: Circuit,
    root: int,
    cubes: Sequence[Mapping[Any, bool]],
    loop_start: int,
    budget: Budget,
) -> list[int]:
    """For each signal up to `root`: the steps at which it surely holds, one bit each."""
    last = len(cubes) - 1
    everywhere = (2 << last) - 1

    def shifted(steps: int) -> int:
        return steps >> 1 | (steps >> loop_start & 1) << last

    def until(left: int, right: int) -> int:
        budget.spend(0)
        reached = spread_back(left, right)
        if reached >> loop_start & 1 and (left & ~reached) >> last:
            return spread_back(left, reached | 1 << last)
        return reached

    def spread_back(passable: int, reached: int) -> int:
        stride = 1  # it doubles, since a lasso can have tens of thousands of steps
        while passable:
            reached |= passable & reached >> stride
            passable &= passable >> stride
            stride *= 2
        return reached

    given: dict[int, int] = {}
    for step, cube in enumerate(cubes):
        for label, value in cube.items():
            if (signal := circuit.inputs.get(label)) is not None:
                signal ^= not value
                given[signal] = given.get(signal, 0) | 1 << step

    sure = [everywhere, 0]
    for kind, left, right in circuit.gates[1 : (root >> 1) + 1]:
        if kind == AND:
            sure += (sure[left] & sure[right], sure[left ^ 1] | sure[right ^ 1])
        elif kind == INPUT:
            sure += (given.get(len(sure), 0), given.get(len(sure) + 1, 0))
        elif kind == NEXT:
            sure += (shifted(sure[left]), shifted(sure[left ^ 1]))
        else:
            possible = until(everywhere ^ sure[left ^ 1], everywhere ^ sure[right ^ 1])
            sure += (until(sure[left], sure[right]), everywhere ^ possible)
    return sure
