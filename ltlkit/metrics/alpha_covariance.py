"""Alpha-covariance: the renamings that a problem is put under, and the score of their answers."""

import math
from collections.abc import Collection, Hashable, Sequence
from itertools import permutations
from random import Random

from data_gen.symbols import SYMBOLS


def renamings(
    names: Sequence[str], problem: str, trained_symbols: int, most: int
) -> list[dict[str, str]]:
    """All renamings onto the model's symbols, or `most` of them, seeded by the problem's text."""
    symbols = SYMBOLS[: max(trained_symbols, len(names))]
    if math.perm(len(symbols), len(names)) <= most:
        images = dict.fromkeys(permutations(symbols, len(names)))
    else:
        rng, images = Random(problem), {}
        while len(images) < most:
            images[tuple(rng.sample(symbols, len(names)))] = None
    return [dict(zip(names, image, strict=True)) for image in images]


def covariance(answers: Collection[Hashable]) -> float:
    """Of two or more answers, with their renamings undone.

    >>> covariance(["a", "a", "b"])
    0.5
    """
    return 1 - (len(set(answers)) - 1) / (len(answers) - 1)
