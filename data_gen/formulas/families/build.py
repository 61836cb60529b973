"""This module builds a family's problems of the wanted scales, with their labels."""

from contextlib import suppress
from pkgutil import resolve_name
from random import Random

import numpy as np

from data_gen.families import CONSTRUCTIONS
from data_gen.formulas.terms import DoesNotFit
from data_gen.settings import DataSettings
from solvers.compiled.results import SOLVED, Labelled
from solvers.compiled.rows import Array, Rows

_ATTEMPTS = 100  # for one problem


def build_family(
    settings: DataSettings, wanted: Array, rng: Random
) -> tuple[Rows, Array, Labelled]:
    """Build `wanted[scale]` problems for each scale, and give them with scales and labels."""
    assert settings.family
    construction = CONSTRUCTIONS[settings.family]
    build = resolve_name(f"{__package__}.{construction.builder}")
    problems, answers, scales = [], [], []
    for scale in np.repeat(np.arange(len(wanted)), wanted).tolist():
        for _ in range(_ATTEMPTS):
            with suppress(DoesNotFit):
                problem, answer = build(scale, rng).tokens(construction.is_temporal, rng)
                problems.append(problem)
                answers.append(answer)
                scales.append(scale)
                break
    labelled = Labelled(np.full(len(scales), SOLVED, np.int8), Rows.of(answers))
    return Rows.of(problems), np.array(scales, np.int64), labelled
