"""The random trees of `randltl` as a grammar that has the constants folded in.

Nearly half of a drawn tree vanishes with its constants, so drawing it whole is mostly waste. The
chance that a tree of each size folds to 0, to 1 or to neither can be worked out beforehand. With
it, only the tokens that remain need be drawn, and they have just the same distribution.

A *state* is what is to be drawn: one of the two constants, or `TREE + n` for what remains of a
tree of n tokens that is no constant. A *rule* gives a token, and the states of its operands.
"""

from collections import defaultdict
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from solvers.compiled.jit import kernel
from solvers.compiled.rows import NAME, Array
from solvers.formula import ARITY, Node, Op
from solvers.identities import build

TREE = 1
CHANCE_BITS = 31
NOTHING = -1  # in place of a token or a state
COUNT_BITS = 16

# A state is stored as the number of its first slot, and in the low bits how many slots it has; 0
# is no state. A slot is two rules. What the last fields say follows from the others, but looking
# it up keeps the compiler from making branches, which the processor could not predict.
_RULE = np.dtype(
    [
        ("first", "i8"),
        ("second", "i8"),
        ("chance", "u4"),  # of a slot's first rule
        ("token", "i2"),
        ("lost", "i2"),  # how many tokens of the tree the rule gives up
        ("writes", "i2"),  # 1 if there is a token
        ("negates", "i2"),  # 1 if that is a `!`
        ("opens", "i2"),  # operands, less one
        ("ends", "i2"),  # all ones if there is no operand
    ],
    align=True,
)
_CERTAIN = 1 << CHANCE_BITS
_NEITHER = 2  # after the two constants
_Weights = tuple[tuple[Op, float], ...]


class Grammar(NamedTuple):
    constant_below: Array  # per tree size: a random number below [0] gives 0, else below [1], 1
    trees: Array  # per tree size: its state
    rules: Array  # two per slot


@lru_cache(maxsize=2)
def grammar(weights: _Weights, names: int, largest_tree: int) -> Grammar:
    """`weights` are those of operators and constants. Each name has the weight 1."""
    outcomes = np.zeros((largest_tree + 1, 3))  # per tree size: the chances of 0, 1 and neither
    parts = [np.array([[op], [NOTHING], [NOTHING], [0]]) for op in (Op.FALSE, Op.TRUE)]
    chances = [np.ones(1), np.ones(1)]
    cases = {arity: _cases(weights, arity) for arity in (1, 2)}
    for size in range(1, largest_tree + 1):
        if size == 1 or (size == 2 and not cases[1]):
            outcomes[size] = [*(dict(weights).get(op, 0) for op in (Op.FALSE, Op.TRUE)), names]
            found = [_rules(NAME + np.arange(names), NOTHING, NOTHING, np.ones(names))]
        else:
            found = _expand(size, cases, outcomes)
        outcomes[size] /= outcomes[size].sum()
        tokens, first, second, chance = np.concatenate(found, axis=1)
        kept = sum(np.where(state > TREE, state - TREE, state >= 0) for state in (first, second))
        parts.append(np.stack([tokens, first, second, size - (tokens != NOTHING) - kept]))
        chances.append(chance * len(chance) / chance.sum())

    bounds = np.cumsum([0, *map(len, chances)])
    aliases = np.zeros((bounds[-1], 2), np.int64)
    # Whole numbers, so that the last digit of a sum cannot change what a seed gives.
    shares = (np.concatenate(chances) * _CERTAIN).round().astype(np.int64)
    _fill_aliases(bounds, shares, aliases)
    states = np.append(bounds[:-1] << COUNT_BITS | np.diff(bounds), 0)  # the last is for NOTHING
    tokens, first, second, lost = np.concatenate(parts, axis=1).astype(np.int64)
    rules = np.empty(bounds[-1], _RULE)
    rules["first"], rules["second"] = states[first], states[second]
    rules["chance"], rules["token"], rules["lost"] = aliases[:, 0], tokens, lost
    rules["writes"], rules["negates"] = tokens != NOTHING, tokens == Op.NOT
    rules["opens"] = (first != NOTHING) * 1 + (second != NOTHING) - 1
    rules["ends"] = (first == NOTHING) * -1
    slots = rules[np.stack([np.arange(len(rules)), aliases[:, 1]], axis=1).ravel()]
    constant_below = (outcomes.cumsum(axis=1) * _CERTAIN).round().astype(np.int64)
    return Grammar(constant_below, states[TREE:], slots)


def _cases(weights: _Weights, arity: int) -> dict[tuple[Node, ...], Array]:
    """What the operators come to, and with what weight for each outcome of their operands.

    A result calls its first operand that is no constant "x", and any second one "y".
    """
    cases: dict[tuple[Node, ...], Array] = defaultdict(lambda: np.zeros((3,) * arity))
    for (op, weight), outcome in product(weights, product(range(3), repeat=arity)):
        if ARITY[op] == arity:
            unknowns = iter("xy")
            operands = [build(next(unknowns) if o == _NEITHER else Op(o)) for o in outcome]
            # Left and right sizes are equally likely, so "x" can always be counted as the left.
            is_right = outcome[0] != _NEITHER == outcome[-1]
            cases[build(op, *operands)[0]][outcome[::-1] if is_right else outcome] += weight
    return cases


def _expand(
    size: int, cases: dict[int, dict[tuple[Node, ...], Array]], outcomes: Array
) -> list[Array]:
    """The rules for a tree of `size`. Adds up their weights in `outcomes[size]`."""
    found = []
    for arity in (1, 2)[: size - 1]:
        left = np.arange(1, size - 1) if arity == 2 else np.array([size - 1])
        right = size - 1 - left
        operands = outcomes[left]
        if arity == 2:
            operands = (operands[:, :, None] * outcomes[right, None]).reshape(-1, 9) / len(left)
        states = {"x": TREE + left, "y": TREE + right, Op.FALSE: 0, Op.TRUE: 1}
        for nodes, weight in cases[arity].items():
            chance = (operands * weight.ravel()).sum(axis=1)
            is_constant = nodes in ((Op.FALSE,), (Op.TRUE,))
            outcomes[size, int(nodes[0]) if is_constant else _NEITHER] += chance.sum()
            if not is_constant:
                token, *below = (NOTHING, "x") if nodes == ("x",) else nodes
                first, second, *_ = (*(states[node] for node in below), NOTHING)
                found.append(_rules(int(token), first, second, chance))
    return found


def _rules(token: Array | int, first: Array | int, second: Array | int, weight: Array) -> Array:
    """A column for each weight."""
    rules = np.empty((4, len(weight)))
    rules[0], rules[1], rules[2], rules[3] = token, first, second, weight
    return rules


@kernel
def _fill_aliases(bounds: Array, shares: Array, aliases: Array) -> None:
    """Walker's method, for a weighted pick without a search. Shares average `_CERTAIN`."""
    for state in range(len(bounds) - 1):
        start, end = bounds[state], bounds[state + 1]
        for rule in range(start, end):
            aliases[rule, 0], aliases[rule, 1] = _CERTAIN, rule
        donor = start
        for rule in range(start, end):
            # A donor that has given too much is filled up in its turn; at once, if that has passed.
            short = rule
            while short <= rule and shares[short] < _CERTAIN and aliases[short, 1] == short:
                while donor < end and shares[donor] < _CERTAIN:
                    donor += 1
                if donor == end:
                    break  # only rounding is left
                aliases[short, 0], aliases[short, 1] = shares[short], donor
                shares[donor] -= _CERTAIN - shares[short]
                short = donor
