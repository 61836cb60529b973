"""This module builds a family's problems of the wanted scales, with their labels."""

from pkgutil import resolve_name
from random import Random

import numpy as np

from data_gen.families import CONSTRUCTIONS
from data_gen.formulas.planted import build_each
from data_gen.settings import DataSettings
from solvers.compiled.results import SOLVED, Labelled
from solvers.compiled.rows import Array, Rows


def build_family(
    settings: DataSettings, wanted: Array, rng: Random
) -> tuple[Rows, Array, Labelled]:
    """Build `wanted[scale]` problems for each scale, and give them with scales and labels."""
    assert settings.family
    construction = CONSTRUCTIONS[settings.family]
    build = resolve_name(f"{__package__}.{construction.builder}")
    problems, answers, scales = build_each(
        wanted, lambda scale: build(scale, rng).tokens(construction.is_temporal, rng)
    )
    labelled = Labelled(np.full(len(scales), SOLVED, np.int8), Rows.of(answers))
    return Rows.of(problems), scales, labelled
