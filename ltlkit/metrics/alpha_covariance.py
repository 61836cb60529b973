"""Alpha-covariance measures whether renaming a problem's symbols only renames its answer.

A problem is solved under P renamings, and each renaming is undone in its answer. If U of the
answers are then distinct, the problem scores 1 - (U - 1) / (P - 1) (arXiv 2410.17161). As in the
authors' code, the original problem is no extra variant: it counts only as the identity renaming.
"""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import permutations
from random import Random

from data_gen.tokenizers import Tokenizer
from data_gen.words import Words


def renamings(
    names: Sequence[str], problem: str, onto: Sequence[str], most: int
) -> list[dict[str, str]]:
    """List the one-to-one renamings of a problem's `names` onto others, which may be the same.

    If there are more than `most`, that many are sampled, with the problem's text as the seed.
    """
    if math.perm(len(onto), len(names)) <= most:
        images = dict.fromkeys(permutations(onto, len(names)))
    else:
        rng, images = Random(problem), {}
        while len(images) < most:
            images[tuple(rng.sample(onto, len(names)))] = None
    return [dict(zip(names, image, strict=True)) for image in images]


def inverse(renaming: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    """Map the `names` in a variant's answer back to those of the original problem.

    A name that the variant does not hold is marked, so that it cannot pass for the original name
    with the same spelling.
    """
    original = {new: old for old, new in renaming.items()}
    return {name: original.get(name, f"\n{name}") for name in names}


def undone(answer: str, renaming: Mapping[str, str], tokenizer: Tokenizer) -> Hashable:
    """Undo a renaming in a line. If an answer may bring in names, only their order counts."""
    if isinstance(tokenizer, Words) and tokenizer.takes_any_name:
        original = {new: old for old, new in renaming.items()}
        tokens = tokenizer.numbered(tokenizer.tokenize(answer), original)
        return tuple(original.get(token, token) for token in tokens)
    return tokenizer.rename(answer, inverse(renaming, tokenizer.names_in(answer)))


def covariance(answers: Collection[Hashable]) -> float:
    """Score the answers to two or more variants of a problem, with their renamings undone.

    >>> covariance(["a", "a", "b"])
    0.5
    """
    return 1 - (len(set(answers)) - 1) / (len(answers) - 1)
