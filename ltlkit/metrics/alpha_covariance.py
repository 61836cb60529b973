"""Alpha-covariance measures whether renaming a problem's symbols only renames its answer.

A problem is solved under P renamings, and each renaming is undone in its answer. If U of the
answers are then distinct, the problem scores 1 - (U - 1) / (P - 1) (arXiv 2410.17161). As in the
authors' code, the original problem is no extra variant: it counts only as the identity renaming.
"""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import permutations
from random import Random

from data_gen.symbols import SYMBOLS


def renamings(
    names: Sequence[str], problem: str, trained_symbols: int, most: int
) -> list[dict[str, str]]:
    """List the one-to-one renamings of `names` onto the symbols that a model was trained on.

    If there are more than `most`, that many are sampled, with the problem's text as the seed.
    """
    symbols = SYMBOLS[: max(trained_symbols, len(names))]
    if math.perm(len(symbols), len(names)) <= most:
        images = dict.fromkeys(permutations(symbols, len(names)))
    else:
        rng, images = Random(problem), {}
        while len(images) < most:
            images[tuple(rng.sample(symbols, len(names)))] = None
    return [dict(zip(names, image, strict=True)) for image in images]


def inverse(renaming: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    """Map the `names` in a variant's answer back to those of the original problem.

    A name that the variant does not hold is marked, so that it cannot pass for the original name
    with the same spelling.
    """
    original = {new: old for old, new in renaming.items()}
    return {name: original.get(name, f"\n{name}") for name in names}


def covariance(answers: Collection[Hashable]) -> float:
    """Score the answers to two or more variants of a problem, with their renamings undone.

    >>> covariance(["a", "a", "b"])
    0.5
    """
    return 1 - (len(set(answers)) - 1) / (len(answers) - 1)
