"""The exercises of training: formulas, each on a lasso that its label fits."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from torch import Tensor

from data_gen.datasets.folder import Sample
from ltlkit.models.drafting.compiled.targets import thinned
from ltlkit.models.drafting.random_parts import crowded_parts
from ltlkit.models.drafting.sheets import FALSE, TRUE, Sheet
from ltlkit.models.drafting.skeleton import Skeleton
from ltlkit.models.lassos import Lasso, label_literals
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


def new_exercise(
    sample: Sample, logic: Logic, random_width: int, rng: np.random.Generator
) -> Exercise:
    is_balanced = rng.random() >= _UNBALANCED
    skeleton = Skeleton.of(polish.parse_formula(sample.problem), is_balanced)
    lasso = Lasso.of_label(sample.answer, logic)
    if logic.is_temporal:
        lassos, chances = _lassos_that_fit(lasso)
        lasso = lassos[chances.searchsorted(rng.random())]
    parts = crowded_parts(len(skeleton.names), random_width, rng)
    sheet, rows = Sheet(skeleton, lasso, parts), {n: i for i, n in enumerate(skeleton.names)}
    draft, label = sheet.empty_draft(), sheet.empty_draft()
    for step, name, value in label_literals(sample.answer, logic, lasso.steps):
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
    lassos = [
        Lasso(steps, loop_start)
        for steps in range(1, max(_LONGEST_STRETCHED, shortest.steps) + 1)
        for loop_start in range(shortest.loop_start, steps)
        if (steps - loop_start) % shortest.period == 0
    ]
    chances = np.cumsum([_PER_STEP ** (lasso.steps - shortest.steps) for lasso in lassos])
    return lassos, chances / chances[-1]
