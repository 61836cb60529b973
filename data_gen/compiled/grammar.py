"""The random trees of `randltl` as a probabilistic grammar that has the constants folded in.

Nearly half of a drawn tree vanishes with its constants, so drawing it whole is mostly waste. The
probability that a tree of each size folds to 0, to 1 or to neither can be computed beforehand. With
it, only the tokens that remain need be drawn, and they have the same distribution.

A *state* is a nonterminal: one of the two constants, or `_TREE + n` for what remains of a tree of n
tokens that is no constant. A *rule* gives a token and the states of its operands, or for the
smallest trees a whole formula.
"""

from collections import defaultdict
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from data_gen.compiled.text import encode_nodes
from data_gen.symbols import SYMBOLS
from solvers.compiled.rows import Array
from solvers.logic.formula import Node
from solvers.logic.operators import ARITY, Op
from solvers.logic.simplify import Built, build
from solvers.support.jit import kernel

PROBABILITY_BITS = 31
COUNT_BITS = 16
RULE_TOKENS = 4

_TREE = 1
_NOTHING = -1  # in place of a token or a state
_CERTAIN = 1 << PROBABILITY_BITS
_NEITHER = 2  # after the two constants
_FEW_NAMES = 10  # with more, only trees of two tokens are listed whole

# A state is stored as the number of its first slot, and in the low bits how many slots it has; 0
# is no state. A slot is two rules. What the last fields say follows from the others, but looking
# it up keeps the compiler from making branches, which the CPU would mispredict.
_RULE = np.dtype(
    [
        ("first", "i8"),
        ("second", "i8"),
        ("threshold", "u4"),  # a random number below it picks the slot's first rule
        ("tokens", "i2", RULE_TOKENS),  # without a leading `!`
        ("negates", "i2"),  # 1 if there is one
        ("lost", "i2"),  # how many tokens of the tree the rule gives up
        ("writes", "i2"),  # how many `tokens` there are
        ("is_silent", "i2"),  # 1 if none
        ("opens", "i2"),  # operands, less one
        ("ends", "i2"),  # all ones if there is no operand
    ],
    align=True,
)
_Weights = tuple[tuple[Op, float], ...]


class Grammar(NamedTuple):
    """The tables from which `randltl` draws formulas."""

    constant_below: Array  # per tree size: a random number below [0] gives 0, else below [1], 1
    trees: Array  # per tree size: its state
    rules: Array  # two per slot


@lru_cache(maxsize=2)
def grammar(weights: _Weights, names: int, largest_tree: int) -> Grammar:
    """Build the grammar for these weights of operators and constants. A proposition weighs 1."""
    outcomes = np.zeros((largest_tree + 1, 3))  # per size: how likely 0, 1 and neither are
    by_state = [_whole_rules({build(op): 1.0}) for op in (Op.FALSE, Op.TRUE)]
    small = _small_trees(weights, names, RULE_TOKENS if names <= _FEW_NAMES else 2)
    cases = {arity: _cases(weights, arity) for arity in (1, 2)}
    for size in range(1, largest_tree + 1):
        if size in small:
            constants = [small[size].pop(build(op), 0.0) for op in (Op.FALSE, Op.TRUE)]
            outcomes[size] = [*constants, sum(small[size].values())]
            by_state.append(_whole_rules(small[size]))
        else:
            by_state.append(np.concatenate(_expand(size, cases, outcomes), axis=1))
        outcomes[size] /= outcomes[size].sum()
    constant_below = (outcomes.cumsum(axis=1) * _CERTAIN).round().astype(np.int64)
    return Grammar(constant_below, *_tables(by_state))


def _tables(by_state: list[Array]) -> tuple[Array, Array]:
    """Build `Grammar.trees` and `Grammar.rules` from each state's `_rules`."""
    counts = [rules.shape[1] for rules in by_state]
    bounds = np.cumsum([0, *counts])
    # Whole numbers, so that the last digit of a sum cannot change what a seed gives.
    shares = np.concatenate([rules[0] / rules[0].mean() for rules in by_state])
    aliases = np.zeros((bounds[-1], 2), np.int64)
    _fill_aliases(bounds, (shares * _CERTAIN).round().astype(np.int64), aliases)

    _, first, second, negates, *tokens = np.concatenate(by_state, axis=1).astype(np.int16)
    states = np.append(bounds[:-1] << COUNT_BITS | counts, 0)  # the last is for _NOTHING
    sizes = np.array([1, 1, *range(1, len(by_state) - _TREE), 0])
    rules = np.empty(bounds[-1], _RULE)
    rules["first"], rules["second"] = states[first], states[second]
    rules["threshold"], rules["negates"] = aliases[:, 0], negates
    rules["tokens"] = np.stack(tokens, 1)
    rules["writes"] = writes = sum(token != _NOTHING for token in tokens)
    rules["lost"] = sizes[:-1].repeat(counts) - writes - negates - sizes[first] - sizes[second]
    rules["is_silent"], rules["ends"] = writes == 0, (first == _NOTHING) * -1
    rules["opens"] = rules["ends"] + (second != _NOTHING)
    return states[_TREE:], rules[np.stack([np.arange(len(rules)), aliases[:, 1]], axis=1).ravel()]


def _small_trees(weights: _Weights, names: int, largest: int) -> dict[int, dict[Built, float]]:
    """List, for each size of tree, the formulas that it can simplify to and their probabilities."""
    trees: dict[int, dict[Built, float]] = {}
    for size in range(1, largest + 1):
        found: dict[Built, float] = defaultdict(float)
        for op, weight in weights:
            splits = [[], [[size - 1]], [[left, size - 1 - left] for left in range(1, size - 1)]]
            for sizes in splits[ARITY[op]] if size > 1 else []:
                for operands in product(*(trees[part].items() for part in sizes)):
                    formulas, probs = zip(*operands, strict=True)
                    found[build(op, *formulas)] += weight * prod(probs) / len(splits[ARITY[op]])
        if not found:  # one token, or two without a unary operator
            found |= {build(op): weight for op, weight in weights if not ARITY[op]}
            found |= {build(name): 1.0 for name in SYMBOLS[:names]}
        total = sum(found.values())
        trees[size] = {formula: weight / total for formula, weight in found.items()}
    return trees


def _whole_rules(formulas: dict[Built, float]) -> Array:
    """Make a rule for each formula that writes the whole of it."""
    rules = _rules(_NOTHING, _NOTHING, _NOTHING, np.array(list(formulas.values())))
    for index, (nodes, _) in enumerate(formulas):
        negates = nodes[0] == Op.NOT
        rules[3 : 4 + len(nodes) - negates, index] = negates, *encode_nodes(nodes[negates:])
    return rules


def _cases(weights: _Weights, arity: int) -> dict[tuple[Node, ...], Array]:
    """List what the operators simplify to, with a weight for each outcome of their operands.

    A result calls its first operand that is no constant "x", and any second one "y".
    """
    cases: dict[tuple[Node, ...], Array] = defaultdict(lambda: np.zeros((3,) * arity))
    for (op, weight), outcome in product(weights, product(range(3), repeat=arity)):
        if ARITY[op] == arity:
            unknowns = iter("xy")
            leaves = (next(unknowns) if o == _NEITHER else Op.constant(o == 1) for o in outcome)
            # Left and right sizes are equally likely, so "x" can always be counted as the left.
            is_right = outcome[0] != _NEITHER == outcome[-1]
            cases[build(op, *map(build, leaves))[0]][outcome[::-1] if is_right else outcome] += (
                weight
            )
    return cases


def _expand(
    size: int, cases: dict[int, dict[tuple[Node, ...], Array]], outcomes: Array
) -> list[Array]:
    """Return the rules for a tree of `size`, and add up their weights in `outcomes[size]`."""
    found = []
    for arity in (1, 2)[: size - 1]:
        left = np.arange(1, size - 1) if arity == 2 else np.array([size - 1])
        right = size - 1 - left
        operands = outcomes[left]
        if arity == 2:
            operands = (operands[:, :, None] * outcomes[right, None]).reshape(-1, 9) / len(left)
        states = {"x": _TREE + left, "y": _TREE + right, Op.FALSE: 0, Op.TRUE: 1}
        for nodes, weight in cases[arity].items():
            mass = (operands * weight.ravel()).sum(axis=1)
            is_constant = nodes in ((Op.FALSE,), (Op.TRUE,))
            outcomes[size, int(nodes[0] == Op.TRUE) if is_constant else _NEITHER] += mass.sum()
            if not is_constant:
                token, *below = (_NOTHING, "x") if nodes == ("x",) else nodes
                first, second, *_ = (*(states[node] for node in below), _NOTHING)
                found.append(_rules(int(token), first, second, mass))
    return found


def _rules(token: int, first: Array | int, second: Array | int, weight: Array) -> Array:
    """Make a column for each rule, with its weight, its two states, `negates` and its tokens."""
    rules = np.full((4 + RULE_TOKENS, len(weight)), float(_NOTHING))
    rules[0], rules[1], rules[2], rules[3] = weight, first, second, token == Op.NOT
    rules[4] = _NOTHING if token == Op.NOT else token
    return rules


@kernel
def _fill_aliases(bounds: Array, shares: Array, aliases: Array) -> None:
    """Build the tables of Walker's alias method, which draws by weight without a search.

    The `shares` of a state's rules average `_CERTAIN`.
    """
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
