"""Which shapes of trace the looped network tries, in which order, and for how long."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count

from ltlkit.config.metadata import DEFAULT_ITERATIONS
from ltlkit.config.settings import LoopedSettings
from ltlkit.models.looped.revisions import revision_of
from solvers.compiled.rows import Array
from solvers.logic.formula import Logic


@dataclass(frozen=True)
class Stage:
    """One attempt, from a new memory, on one shape of lasso."""

    spare_steps: int  # of the prefix, beyond the depth of `X`
    loop: int
    iterations: int
    follows_depth: bool = True  # If not, `spare_steps` is the whole prefix.
    clock: int = 0  # from which it reads the tie-breakers
    noise: float = 0  # the scale of the random states from which it starts
    largest: int = 1 << 21  # tokens times steps; a larger formula skips the stage
    confirmations: int = 0  # further iterations for which the network must stay sure, to halt


# Where shapes are fixed, each has a share of the budget: (spare steps, loop, share, depth).
_FIXED_SHAPES: dict[Logic, list[tuple[int, int, float, bool]]] = {
    Logic.PROP: [(0, 1, 1 / 128, False), (0, 1, 1, False)],
    # Short answers first. A loop of 6 or 12 steps can also hold one of any length that divides it.
    Logic.LTL: [
        (0, 1, 1 / 256, False),
        (1, 2, 1 / 64, True),
        (4, 6, 1 / 16, True),
        (2, 2, 1 / 4, True),
        (10, 12, 2 / 3, True),
    ],
    # No finite trace can stand in for a shorter one, so each length is tried, and then for longer.
    Logic.LTLF: [
        *((length, 0, share, False) for share in (1 / 128, 1 / 16) for length in range(1, 13)),
        (1, 0, 1 / 16, True),
        (12, 0, 1 / 16, True),
    ],
}
_LEAST_ITERATIONS = 3
_LARGEST_FIXED = 1 << 18

# Where shapes grow, a large formula gets more than the default budget.
_ITERATIONS_PER_TOKEN, _MOST_DEFAULT_ITERATIONS = 128, 32_768
_NOISE = 0.4  # A network that starts over from blank states mostly runs into the same dead end.
_SHORT_RUNS = [
    Stage(0, 1, 16, noise=_NOISE * bool(run), largest=128, confirmations=1) for run in range(48)
]
_FIRST_RUN = 1024  # iterations on a propositional formula, before it starts over
_LENGTHS = (2, 4, 6, 12, 20, 30)  # of the lassos that each series of shapes holds
_ROOMY_LOOPS = (8, 16, 32, 64)
_ROOMY_SHARE = 3  # of the iterations of such a loop, against those of a shape in a series
_RESTART_STRIDE = 1009  # between the tie-breakers of two stages
_MOST_STAGES = 5000  # They take more iterations than anyone could wait for.


def most_iterations(settings: LoopedSettings, logic: Logic, loops: int | None) -> int:
    """Give the budget of the largest formula, where `loops` is what the user asked for."""
    return loops or (_MOST_DEFAULT_ITERATIONS if _grows(settings, logic) else DEFAULT_ITERATIONS)


def schedule_for(
    settings: LoopedSettings, logic: Logic, loops: int | None, sizes: Array
) -> tuple[list[Stage], Array | None]:
    """Give the stages, and the iterations for formulas of these sizes unless all get all stages."""
    most = most_iterations(settings, logic, loops)
    if _grows(settings, logic):
        least = loops or DEFAULT_ITERATIONS
        return growing_stages(logic, most), (_ITERATIONS_PER_TOKEN * sizes).clip(least, most)
    stages = []
    for spare, loop, share, follows_depth in _FIXED_SHAPES[logic]:
        own = max(_LEAST_ITERATIONS, round(share * most))
        stages.append(Stage(spare, loop, own, follows_depth, largest=_LARGEST_FIXED))
    return stages, None


def _grows(settings: LoopedSettings, logic: Logic) -> bool:
    return revision_of(settings).grows_lassos and not logic.is_finite


def growing_stages(logic: Logic, iterations: int) -> list[Stage]:
    """List the stages for a budget. A larger one only adds stages."""
    stages: list[Stage] = []
    if not logic.is_temporal:
        iterations += sum(stage.iterations for stage in _SHORT_RUNS)  # Large formulas skip them.
    for stage in _growing_lassos() if logic.is_temporal else _restarts():
        stages.append(replace(stage, clock=_RESTART_STRIDE * len(stages)))
        if (iterations := iterations - stage.iterations) <= 0 or len(stages) == _MOST_STAGES:
            break
    return stages


def _restarts() -> Iterator[Stage]:
    """Start over often on a small formula, which is solved at once or not at all."""
    long_runs = (Stage(0, 1, _FIRST_RUN << run, noise=_NOISE * bool(run)) for run in count())
    return chain(_SHORT_RUNS, long_runs)


def _growing_lassos() -> Iterator[Stage]:
    """Try a constant trace, and then let the series of all lengths take turns."""
    series = [*map(_series, _LENGTHS), *map(_roomy, _ROOMY_LOOPS)]
    turns = heapq.merge(*series, key=lambda turn: turn[0])
    stages = chain([Stage(0, 1, 5, follows_depth=False)], (stage for _, stage in turns))
    return (replace(stage, confirmations=1) for stage in stages)


def _series(length: int) -> Iterator[tuple[float, Stage]]:
    """Go round the shapes that between them hold every lasso of this length, for ever longer.

    Each stage comes with the time at which it is due. A series of long lassos starts late.
    """
    # A loop holds any whose length divides it, if its prefix is as long as that one's.
    prefixes = {length // short * short: length - short for short in range(length, 0, -1)}
    shapes = sorted(prefixes.items(), key=sum, reverse=True)
    due = length**2 / 2
    for turn in count():
        for loop, prefix in shapes:
            iterations = (8 + 2 * length) * (turn + 1)
            spare = prefix + min(2 * turn, length // 3)
            yield due, Stage(spare, loop, iterations, noise=_NOISE * bool(turn))
            due += iterations / len(shapes)


def _roomy(loop: int) -> Iterator[tuple[float, Stage]]:
    """Keep trying one long loop. Most specifications may idle, and so fit any that is long enough.

    A large formula has no time to go through a whole series.
    """
    due = 2.5 * loop
    for turn in count():
        iterations = (32 + 2 * loop) * (turn + 1)
        yield due, Stage(2, loop, iterations, noise=_NOISE * bool(turn))
        due += iterations / _ROOMY_SHARE
