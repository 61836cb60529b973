"""Random formulas with the distribution of Spot's `randltl`, which DeepLTL's data comes from.

A tree of a given size is drawn top-down, and Spot's trivial identities are applied, so the result
is often smaller. Spot itself is not used: it is slow, and its seeded output depends on what the
process has done before.
"""

from collections.abc import Mapping
from random import Random

import numpy as np

from data_gen.compiled.exact_size import construct
from data_gen.compiled.grammar import COUNT_BITS, PROBABILITY_BITS, RULE_TOKENS, grammar
from data_gen.compiled.rng import below, next_in_run, random_bits, seeded
from data_gen.compiled.simplify import simplify
from solvers.compiled.rows import NAME, TOKEN, Array, Rows, constant_token, copy
from solvers.logic.operators import Op
from solvers.support.jit import helper, inlined, kernel

# The least size wanted is given up after this many draws, and this many more for each hit.
_PATIENCE, _PATIENCE_PER_HIT = 3000, 1500
# With fewer tokens than this for each name, the next size is unlikely to be much easier.
_CROWDED = 3
_SMALL = 9
_PROBABILITY_MASK = (1 << PROBABILITY_BITS) - 1
_COUNT_MASK = (1 << COUNT_BITS) - 1


def draw_formulas(
    weights: Mapping[Op, float], names: range, wanted: Array, largest_tree: int, rng: Random
) -> Rows:
    """Sample `wanted[size]` formulas of each size, and construct those that sampling misses."""
    drawn = draw_trees(weights, names, wanted, largest_tree, rng.getrandbits(64))
    missing = wanted - np.bincount(drawn.lengths, minlength=len(wanted))
    if not missing.any():
        return drawn
    return Rows.joined([drawn, construct(weights, names, missing, rng.getrandbits(64))])


def draw_trees(
    weights: Mapping[Op, float], names: range, wanted: Array, largest_tree: int, seed: int
) -> Rows:
    """Sample `wanted[size]` formulas of each size, or fewer where that size is too improbable.

    Formulas are over the first `names[-1]` symbols, and have at least `names.start` of them.
    """
    tables = grammar(tuple(sorted(weights.items())), names[-1], largest_tree)
    out = np.empty(wanted @ np.arange(len(wanted)), TOKEN)
    bounds = np.zeros(wanted.sum() + 1, np.int64)
    tree = np.zeros(largest_tree + RULE_TOKENS + 1, TOKEN)
    scratch = (seeded(seed), tree, *np.zeros((3, max(4 * largest_tree + 4, names[-1])), np.int64))
    limits, count = (names.start, names[-1], largest_tree), 0
    # Small formulas often recur, so more of them are asked for. Apart, they hold up no others.
    is_small = np.arange(len(wanted)) <= _SMALL
    for band in (wanted * is_small, wanted * ~is_small):
        count = _draw(*tables, *limits, band, out, bounds, count, *scratch)
    return Rows(out[: bounds[count]], bounds[: count + 1])


@kernel
def _draw(
    constant_below: Array,
    trees: Array,
    rules: Array,
    least_names: int,
    names: int,
    largest_tree: int,
    wanted: Array,
    out: Array,
    bounds: Array,
    count: int,
    state: Array,
    tree: Array,
    stack: Array,
    temporal: Array,
    spare: Array,
) -> int:
    """Append formulas to `out` by rejection sampling, and return how many it then holds.

    Trees have any size from the least that is still wanted upwards. Leaving out smaller ones, which
    could not be used, changes nothing about the formulas of any one size.
    """
    least, most, patience = 0, len(wanted) - 1, _PATIENCE
    while True:
        if not patience or not wanted[least]:
            is_crowded = not patience and least < _CROWDED * least_names
            least, patience = least + 1, _PATIENCE // 10 if is_crowded else _PATIENCE
            if least > most:
                return count
            continue
        while not wanted[most]:
            most -= 1
        patience -= 1
        size = least + below(state, min(largest_tree, 2 * most + 6) - least + 1)
        sample = random_bits(state) & _PROBABILITY_MASK
        if sample < constant_below[size, 1]:
            tree[0], size = constant_token(sample >= constant_below[size, 0]), 1
        else:
            size = _grow(rules, trees[size], size - least, state, tree, stack)
        if size < least:
            continue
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


@inlined
def _grow(rules: Array, todo: int, spare: int, state: Array, tree: Array, stack: Array) -> int:
    """Write what remains of a tree without its constants and its `!!`, from the state `todo`.

    Returns the length, or 0 as soon as more than `spare` tokens have been lost.
    """
    depth, length, is_negated = 1, 0, 0
    bits = np.uint64(random_bits(state))
    while depth:
        bits = next_in_run(bits)
        # The high half picks a slot, and what is left over one of its two rules.
        pick = np.int64(bits >> np.uint64(32)) * (todo & _COUNT_MASK)
        slot = 2 * ((todo >> COUNT_BITS) + (pick >> 32))
        is_alias = pick >> 1 & _PROBABILITY_MASK >= rules[np.uint64(slot)].threshold
        rule = rules[np.uint64(slot + is_alias)]
        spare -= rule.lost + 2 * (is_negated & rule.negates)
        if spare < 0:
            return 0
        # A `!` is held back until the next token, since another may cancel it.
        is_negated ^= rule.negates
        tree[np.uint64(length)] = Op.NOT.value
        length += is_negated & ~rule.is_silent
        is_negated &= rule.is_silent
        for offset in range(RULE_TOKENS):
            tree[np.uint64(length + offset)] = rule.tokens[offset]
        length += rule.writes
        todo = rule.first | stack[np.uint64(depth - 1)] & rule.ends
        stack[np.uint64(depth)] = rule.second
        depth += rule.opens
    return length


@helper
def _spread_names(
    out: Array, at: int, size: int, least: int, names: int, state: Array, places: Array, uses: Array
) -> bool:
    """Turn repeated propositions into unused ones until there are enough, and tell if there are.

    Rejection sampling would take thousands of draws to give ten distinct ones among a dozen.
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
    wanted = least + below(state, min(names, count) - least + 1)
    while distinct < wanted:
        position, name = places[below(state, count)], below(state, names)
        if uses[out[position] - NAME] > 1 and not uses[name]:
            uses[out[position] - NAME] -= 1
            out[position], uses[name] = NAME + name, 1
            distinct += 1
    return True
