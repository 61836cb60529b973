"""The stream of new exercises for training: formulas, each on a lasso that its label fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from torch import Tensor

from data_gen.datasets.folder import Sample
from ltlkit.models.drafting.compiled.targets import thinned
from ltlkit.models.drafting.random_parts import crowded_parts
from ltlkit.models.drafting.sheets import FALSE, TRUE, Lasso, Sheet
from ltlkit.models.drafting.skeleton import Skeleton
from ltlkit.models.lassos import label_cubes
from solvers.compiled.rows import Array
from solvers.logic.formula import Logic
from solvers.syntax import polish

_LONGEST_STRETCHED = 8  # steps of a lasso that is longer than its label
_PER_STEP = 0.55  # the factor in a lasso's chance
_DAMAGED = 0.6  # the share of exercises whose first draft is a damaged label, and not empty
_MOST_DAMAGE = 0.5
# The share whose chains stay as they are written. Five names would otherwise give no deep trees.
_UNBALANCED = 0.35


@dataclass
class Exercise:
    """A formula in training, with the draft that the network is reading."""

    problem: str
    is_balanced: bool
    random_parts: Array
    sheet: Sheet
    label: Array  # in the form of a draft
    draft: Array
    passes: int = 0  # that the draft has had
    features: Tensor | None = None  # after those passes


class Exercises:
    """An endless series of exercises. `draw(round)` gives the samples of each round."""

    def __init__(
        self, draw: Callable[[int], Sequence[Sample]], logic: Logic, random_width: int, seed: int
    ) -> None:
        self.position = [0, 0]  # the round, and how much of it is taken
        self._draw, self._logic, self._random_width, self._seed = draw, logic, random_width, seed
        self._round: tuple[int, Sequence[Sample], Array, Array] | None = None

    def take(self, easiest: float, rng: np.random.Generator) -> Exercise:
        """Take the next sample that is among this share of the shortest."""
        while True:
            number, taken = self.position
            if self._round is None or self._round[0] != number:
                samples = self._draw(number)
                order = np.random.default_rng([self._seed, 1, number]).permutation(len(samples))
                self._round = number, samples, order, np.sort([len(s.problem) for s in samples])
            _, samples, order, lengths = self._round
            self.position = [number, taken + 1] if taken + 1 < len(order) else [number + 1, 0]
            sample = samples[order[min(taken, len(order) - 1)]]
            if len(sample.problem) <= lengths[int(easiest * (len(lengths) - 1))]:
                return self._exercise(sample, rng)

    def _exercise(self, sample: Sample, rng: np.random.Generator) -> Exercise:
        is_balanced = rng.random() >= _UNBALANCED
        skeleton = Skeleton.of(polish.parse_formula(sample.problem), is_balanced)
        cubes, loop_start = label_cubes(sample.answer, self._logic)
        lasso = shortest = Lasso(len(cubes), loop_start)
        if self._logic.is_temporal:
            lassos, chances = _lassos_that_fit(shortest)
            lasso = lassos[chances.searchsorted(rng.random())]
        parts = crowded_parts(len(skeleton.names), self._random_width, rng)
        sheet, rows = Sheet(skeleton, lasso, parts), {n: i for i, n in enumerate(skeleton.names)}
        draft, label = sheet.empty_draft(), sheet.empty_draft()
        for step, source in enumerate(shortest.wrapped(np.arange(lasso.steps))):
            for name, value in cubes[source]:
                if name in rows:
                    label[rows[name], step] = TRUE if value else FALSE
        label = thinned(sheet, label, rng)
        if rng.random() < _DAMAGED:
            is_damaged = rng.random(label.shape) < _MOST_DAMAGE * rng.random()
            draft = np.where(is_damaged, rng.integers(3, size=label.shape), label)
        return Exercise(sample.problem, is_balanced, parts, sheet, label, draft)


@lru_cache(1024)
def _lassos_that_fit(shortest: Lasso) -> tuple[list[Lasso], Array]:
    """List the lassos that have a longer prefix or several laps, with their cumulative chances."""
    period = shortest.steps - shortest.loop_start
    lassos = [
        Lasso(steps, loop_start)
        for steps in range(1, max(_LONGEST_STRETCHED, shortest.steps) + 1)
        for loop_start in range(shortest.loop_start, steps)
        if (steps - loop_start) % period == 0
    ]
    chances = np.cumsum([_PER_STEP ** (lasso.steps - shortest.steps) for lasso in lassos])
    return lassos, chances / chances[-1]
