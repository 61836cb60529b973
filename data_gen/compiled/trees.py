"""Random formulas as Spot's `randltl` draws them, until each size has as many as are wanted."""

from bisect import insort
from collections.abc import Mapping

import numpy as np

from data_gen.compiled.identities import ARITIES, simplify
from solvers.compiled.jit import helper, kernel
from solvers.compiled.rows import NAME, TOKEN, Array, Rows, copy
from solvers.formula import ARITY, Op

# The least size wanted is given up after this many draws, and this many more for each hit.
_PATIENCE, _PATIENCE_PER_HIT = 3000, 1500
_CHANCE_BITS = 20
_CHANCE_MASK = (1 << _CHANCE_BITS) - 1


def draw_trees(
    weights: Mapping[Op, float], names: range, wanted: Array, largest_tree: int, seed: int
) -> Rows:
    """`wanted[size]` formulas of each size, or fewer where chance hardly ever gives that size.

    Formulas are over the first `names[-1]` symbols, and have at least `names.start` of them.
    """

    def of_arity(*arities: int) -> dict[int, float]:
        return {op: weights[op] for op in sorted(weights) if ARITY[op] in arities}

    leaves = of_arity(0) | dict.fromkeys(range(NAME, NAME + names[-1]), 1.0)
    # Which tokens can be the root of a tree of size 1, of size 2, and of any larger size.
    roots = _alias_tables([leaves, of_arity(1) or leaves, of_arity(1, 2)])
    out = np.empty(wanted @ np.arange(len(wanted)), TOKEN)
    bounds = np.zeros(wanted.sum() + 1, np.int64)
    tree = np.zeros(largest_tree, TOKEN)
    scratch = np.zeros((3, max(4 * largest_tree + 4, names[-1])), np.int64)
    limits = (names.start, names[-1], largest_tree)
    state = np.array([seed], np.uint64)
    count = _draw(roots, *limits, wanted.copy(), state, out, bounds, tree, *scratch)
    return Rows(out[: bounds[count]], bounds[: count + 1])


def _alias_tables(choices: list[dict[int, float]]) -> Array:
    """Walker's tables, for a weighted pick without a search: a random slot holds two tokens, and
    the chance of the first."""
    slots = max(map(len, choices))
    tables = np.zeros((len(choices), slots, 3), np.int64)
    for table, weights in zip(tables, choices, strict=True):
        scale = slots / sum(weights.values())
        shares = [(weight * scale, token) for token, weight in weights.items()]
        shares = sorted(shares + [(0.0, shares[0][1])] * (slots - len(shares)))
        for slot in table:
            share, token = shares.pop(0)
            most, other = shares.pop() if shares else (1.0, token)
            slot[:] = token, other, round(share * (1 << _CHANCE_BITS))
            insort(shares, (most + share - 1, other))
    return tables


@helper
def _random(state: Array) -> int:
    """63 bits of SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mix(state[0]) >> np.uint64(1)))


@helper
def mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@helper
def _below(state: Array, limit: int) -> int:
    return (_random(state) >> 31) * limit >> 32


@kernel
def _draw(
    roots: Array,
    least_names: int,
    names: int,
    largest_tree: int,
    wanted: Array,
    state: Array,
    out: Array,
    bounds: Array,
    tree: Array,
    stack: Array,
    temporal: Array,
    spare: Array,
) -> int:
    """Trees have any size from the least that is still wanted upwards. Leaving out smaller ones,
    which could not be used, changes nothing about the formulas of any one size."""
    count, least, most, patience = 0, 0, len(wanted) - 1, _PATIENCE
    while True:
        if not patience or not wanted[least]:
            least, patience = least + 1, _PATIENCE
            if least > most:
                return count
            continue
        while not wanted[most]:
            most -= 1
        patience -= 1
        size = least + _below(state, min(largest_tree, 2 * most + 6) - least + 1)
        size = _grow(roots, size, state, tree, stack)
        start = simplify(tree, size, least, stack, temporal, spare)
        size -= start
        if not least <= size <= most or not wanted[size]:
            continue
        at = bounds[count]
        copy(tree, start, size, out, at)
        if not least_names or _spread_names(out, at, size, least_names, names, state, stack, spare):
            wanted[size] -= 1
            patience += _PATIENCE_PER_HIT * (size == least)
            count += 1
            bounds[count] = at + size


@helper
def _grow(roots: Array, size: int, state: Array, tree: Array, stack: Array) -> int:
    """Write a random tree, top-down. It is smaller than `size` only without a unary operator."""
    depth, length = 1, 0
    while depth:
        bits = _random(state)
        kind, slot = min(size, 3) - 1, (bits & _CHANCE_MASK) * roots.shape[1] >> _CHANCE_BITS
        is_other = (bits >> _CHANCE_BITS & _CHANCE_MASK) >= roots[kind, slot, 2]
        token = roots[kind, slot, np.int64(is_other)]
        tree[length] = token
        length += 1
        # No branches: the processor could not predict them.
        arity = ARITIES[token]
        left = 1 + ((bits >> 2 * _CHANCE_BITS) * (size - 2) >> 63 - 2 * _CHANCE_BITS)
        waiting = stack[depth - 1]
        stack[depth] = size - 1 - left
        depth += arity - 1
        size = (waiting & -(arity == 0)) | (size - 1 & -(arity == 1)) | (left & -(arity == 2))
    return length


@helper
def _spread_names(
    out: Array, at: int, size: int, least: int, names: int, state: Array, places: Array, uses: Array
) -> bool:
    """Turn repeated names into unused ones until there are enough; False if that cannot be done.

    Waiting for chance to give ten distinct names among a dozen would take thousands of draws.
    """
    for name in range(names):
        uses[name] = 0
    count = distinct = 0
    for position in range(at, at + size):
        if out[position] >= NAME:
            distinct += uses[out[position] - NAME] == 0
            uses[out[position] - NAME] += 1
            places[count] = position
            count += 1
    if count < least:
        return False
    wanted = least + _below(state, min(names, count) - least + 1)
    while distinct < wanted:
        position, name = places[_below(state, count)], _below(state, names)
        if uses[out[position] - NAME] > 1 and not uses[name]:
            uses[out[position] - NAME] -= 1
            out[position], uses[name] = NAME + name, 1
            distinct += 1
    return True
