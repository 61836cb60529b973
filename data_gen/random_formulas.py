"""Random formulas with the distribution of Spot's `randltl`, which DeepLTL's data comes from.

A tree of a given size is drawn top-down, and Spot's trivial identities are applied on the way back
up, so the result is often smaller. Spot itself is not used: its seeded output depends on what the
process has done before.
"""

from collections.abc import Iterator, Mapping
from random import Random

import numpy as np

from data_gen.compiled.text import encode_nodes
from data_gen.compiled.trees import draw_trees
from data_gen.identities import Built, build
from data_gen.symbols import SYMBOLS
from solvers.compiled.rows import Array, Rows
from solvers.formula import ARITY, Op

_TRIES_PER_NODE = 4
_TRIES_PER_FORMULA = 200  # for each of its tokens


def draw_formulas(
    weights: Mapping[Op, float], names: range, wanted: Array, largest_tree: int, rng: Random
) -> Rows:
    """`wanted[size]` formulas of each size that has any; see `draw_trees` for `names`.

    Chance all but never gives ten names in 19 tokens, or 200 tokens with one name. Such formulas
    are put together on purpose, so that no cell of a grid stays empty.
    """
    drawn = draw_trees(weights, names, wanted, largest_tree, rng.getrandbits(64))
    missing = wanted - np.bincount(drawn.lengths, minlength=len(wanted))
    built = []
    for size in np.flatnonzero(missing).tolist():
        for _ in range(missing[size]):
            if (formula := _constructed(weights, names, size, rng)) is None:
                break
            built.append(encode_nodes(formula[0]))
    return Rows.joined([drawn, Rows.of(built)]) if built else drawn


def _constructed(weights: Mapping[Op, float], names: range, size: int, rng: Random) -> Built | None:
    """A formula of exactly this size, without constants: a node that shrinks is drawn again."""
    symbols = SYMBOLS[: names[-1]]
    operators = [op for op in sorted(weights) if ARITY[op]]
    tries: Iterator[int] = iter(range(_TRIES_PER_FORMULA * size))

    def subtree(size: int, required: list[str]) -> Built | None:
        if size == 1:
            return build(required[0] if required else rng.choice(symbols))
        has_room = {1: size >= 2 * len(required), 2: size > 2}
        roots = [op for op in operators if has_room[ARITY[op]]]
        for _ in zip(range(_TRIES_PER_NODE * bool(roots)), tries, strict=False):
            (op,) = rng.choices(roots, [weights[root] for root in roots])
            operands = []
            for part in _parts(size, required, rng) if ARITY[op] == 2 else [(size - 1, required)]:
                if (operand := subtree(*part)) is None:
                    break
                operands.append(operand)
            if len(operands) == ARITY[op] and len((result := build(op, *operands))[0]) == size:
                return result
        return None

    required = rng.sample(symbols, names.start)
    return next(filter(None, (subtree(size, required) for _ in tries)), None)


def _parts(size: int, required: list[str], rng: Random) -> list[tuple[int, list[str]]]:
    """Sizes and required names for two operands. A tree of n tokens holds (n + 1) // 2 names."""
    left = rng.randint(1, size - 2)
    if size == 2 * len(required) - 1 and left % 2 == 0:
        left -= 1
    right = size - 1 - left
    share = round(len(required) * left / (size - 1))
    share = max(len(required) - (right + 1) // 2, min(share, (left + 1) // 2))
    return [(left, required[:share]), (right, required[share:])]
