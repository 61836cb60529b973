"""A timeline draws a trace with a row for each proposition and a column for each step."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ltlkit.cli.terminal import printable
from solvers.builtin.solver import satisfying_cube
from solvers.logic.answers import Cube, Trace
from solvers.logic.formula import Formula
from solvers.support.budget import QUICK_STEPS, Budget, Undecided

_MOST_STEPS = 200
_MOST_ROWS = 100
_PIPED_WIDTH = 100
_VALUES = {True: "1", False: "0", None: "."}


def print_timeline(trace: Trace, names: Sequence[str], indent: str = "") -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPED_WIDTH
    for line in timeline(trace, names, width - len(indent)):
        print((indent + line).rstrip())


def fits(trace: Trace, names: Sequence[str]) -> bool:
    """Tell whether a timeline can show the whole trace."""
    return len(trace.steps) <= _MOST_STEPS and len({*names, *trace.names}) <= _MOST_ROWS


def timeline(trace: Trace, names: Sequence[str], width: int) -> Iterator[str]:
    """Yield the lines of a timeline, in which brackets mark the steps of the loop.

    >>> from solvers.syntax.infix import parse_trace
    >>> print(*timeline(parse_trace("req; cycle{!req & ack; !ack}"), ["req"], 80), sep="\\n")
    step  0 [1  2]
    req   1  0  .
    ack   .  1  0
    loop: steps 1 to 2 repeat for ever; . is either value
    """
    names = list(dict.fromkeys([*names, *trace.names]))
    start, last = len(trace.prefix), len(trace.steps) - 1
    cubes = list(map(_satisfying_cube, trace.steps[:_MOST_STEPS]))
    digits = len(str(len(cubes) - 1))
    header = [
        f"{'[' if step == start else ' '}{step:>{digits}}{']' if start <= step == last else ' '}"
        for step in range(len(cubes))
    ]
    rows = [("step", header)] + [
        (printable(name), [f" {_VALUES[cube.get(name)]:>{digits}} " for cube in cubes])
        for name in names[:_MOST_ROWS]
    ]
    margin = max(len(label) for label, _ in rows) + 1
    per_block = max(4, (width - margin) // (digits + 2))
    for first in range(0, len(cubes), per_block):
        yield from [""] * (first > 0)
        for label, cells in rows:
            yield (label.ljust(margin) + "".join(cells[first : first + per_block])).rstrip()
    loop = f"step {last} repeats" if start == last else f"steps {start} to {last} repeat"
    ending = f"the trace ends with step {last}" if trace.is_finite else f"loop: {loop} for ever"
    is_open = any(name not in cube for cube in cubes for name in names)
    is_cut = not fits(trace, names)
    cut = f"; only the first {_MOST_STEPS} steps and {_MOST_ROWS} names are shown" * is_cut
    yield f"{ending}{'; . is either value' * is_open}{cut}"


def _satisfying_cube(step: Formula) -> Cube:
    """Find literals that make a step true. Most steps are already a conjunction of literals."""
    with suppress(Undecided):
        return satisfying_cube(step, Budget(QUICK_STEPS)) or {}
    return {}
