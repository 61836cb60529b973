"""Evaluating a formula on a lasso in Kleene's three-valued logic, where a value may be unknown.

This settles most checks without a search. Each step of the lasso is a *cube*: values for some of
the propositions.
"""

from collections import defaultdict
from collections.abc import Sequence

from solvers.builtin.tableau import Cubes
from solvers.logic.answers import Cube
from solvers.logic.circuit import AND, INPUT, NEXT, Circuit
from solvers.support.budget import Budget


def evaluate(
    circuit: Circuit, root: int, cubes: Cubes, loop_start: int, budget: Budget
) -> bool | None:
    """Return True if `root` holds however the cubes are filled in, and False if it never does.

    None settles nothing: `(a & b) | (a & !b)` is None under `a`, though it must hold.
    """
    sure = sure_steps(circuit, root, stated_steps(circuit, cubes), len(cubes), loop_start, budget)
    return True if sure[root] & 1 else False if sure[root ^ 1] & 1 else None


def literal_steps(cubes: Sequence[Cube]) -> dict[tuple[str, bool], int]:
    """Map each literal to a bit mask of the steps whose cubes have it."""
    # The bits are set in bytes, since each change to a long integer would copy all of it.
    stated: dict[tuple[str, bool], bytearray] = defaultdict(lambda: bytearray(len(cubes) // 8 + 1))
    for step, cube in enumerate(cubes):
        for literal in cube.items():
            stated[literal][step >> 3] |= 1 << (step & 7)
    return {literal: int.from_bytes(steps, "little") for literal, steps in stated.items()}


def stated_steps(circuit: Circuit, cubes: Cubes) -> dict[int, int]:
    """Give `literal_steps` by signal, for the literals that the circuit has."""
    inputs, stated = circuit.inputs, literal_steps(cubes).items()
    return {inputs[name] ^ (not value): steps for (name, value), steps in stated if name in inputs}


def sure_steps(
    circuit: Circuit, root: int, given: dict[int, int], length: int, loop_start: int, budget: Budget
) -> list[int]:
    """Return, for each signal up to `root`, a bit mask of the steps at which it surely holds."""
    last = length - 1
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
        stride = 1  # It doubles, since a lasso can have tens of thousands of steps.
        while passable:
            reached |= passable & reached >> stride
            passable &= passable >> stride
            stride *= 2
        return reached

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
