"""A hash of a formula that ignores its names, and the order and grouping of commutative operands.

It uses colour refinement, the one-dimensional test of Weisfeiler and Leman. All names start with
one colour. In each round, subformulas are hashed from the leaves up, and each name is then coloured
by the places in which it occurs. No step looks at a name's spelling or at the order of commutative
operands, so formulas that differ only in those always get the same hash. Others get the same only
if they have names that refinement cannot tell apart, as in one ring of six and two rings of three.

Every constant here decides the splits of datasets, so a change needs a new `SPLIT_RULE`.
"""

import numpy as np

from data_gen.compiled.rng import mix
from solvers.compiled.rows import ARITIES, NAME, Array, Arrays, Rows, token_table
from solvers.logic.operators import Op
from solvers.support.jit import inlined, kernel

_IS_COMMUTATIVE = token_table(dict.fromkeys((Op.AND, Op.OR, Op.EQUIV, Op.XOR), True))
_MOST_ROUNDS = 32
_FACTOR = np.uint64(0x9E3779B97F4A7C15)
# The smallest sizes and families have only a handful of different formulas. With this salt, they
# reach every split; tests/data_gen/test_splits.py lists them.
_SALT = np.uint64(7_135_618_819)

# An operand's *role* is its weight in the hash of its operator. Roles differ only where the order
# of operands matters, which these tables give for a binary operator's first and second operand.
_FIRST_ROLES = np.where(_IS_COMMUTATIVE, 1, 3).astype(np.uint64)
_SECOND_ROLE = np.uint64(1)
_ZERO, _ONE, _TWO = map(np.uint64, range(3))


def unordered_shapes(formulas: Rows, shapes: Array) -> Array:
    """Hash each formula. One without a commutative operator keeps its hash from `shapes`."""
    shapes, longest = shapes.copy(), int(formulas.lengths.max(initial=0))
    by_node = np.zeros((6, longest + 3), np.uint64)
    by_token = np.zeros((4, len(ARITIES) + 1), np.uint64)
    by_token[0] = np.arange(1, len(ARITIES) + 2, dtype=np.uint64) * _FACTOR
    _hash(formulas.arrays, shapes, tuple(by_node), tuple(by_token))
    return shapes


@kernel
def _hash(formulas: Arrays, shapes: Array, by_node: Arrays, by_token: Arrays) -> None:
    """Nodes are numbered from 1 in prefix order, and node 0 stands above the root."""
    (tokens, bounds), (labels, parents, roles, hashes, sums, stack) = formulas, by_node
    colours, places, last_seen, names = by_token
    last_seen[:NAME] = len(shapes)
    for row in range(len(shapes)):
        size, count, commutes = bounds[row + 1] - bounds[row], 0, 0
        for index in range(size):
            token = np.uint16(tokens[np.uint64(bounds[row] + index)])
            labels[np.uint64(index + 1)], names[np.uint64(count)] = token, token
            count += last_seen[token] <= np.uint64(row)
            last_seen[token] = max(last_seen[token], np.uint64(row + 1))
            commutes |= _IS_COMMUTATIVE[token]
        if not commutes:
            continue
        _link(labels, size, parents, roles, stack)
        for index in range(count):
            colours[names[index]], places[names[index]] = _ONE, _ZERO
        before, distinct = 0, 1
        for rounds in range(_MOST_ROUNDS + 1):
            _hash_upwards(labels, size, parents, roles, colours, hashes, sums)
            if distinct >= count or distinct == before or rounds == _MOST_ROUNDS:
                break
            _sum_places(labels, size, parents, roles, hashes, places)
            before, distinct = distinct, _recolour(names, count, colours, places)
        shapes[row] = mix(hashes[1] ^ _SALT)


@inlined
def _link(labels: Array, size: int, parents: Array, roles: Array, stack: Array) -> None:
    """Find each node's parent and role, with each chain of one commutative operator as one node.

    The chain's first operator is the parent of all its operands, and its others have the role 0.
    The stack has the operands to come, each as its parent's number times 4 plus its role.
    """
    depth, stack[1] = _ONE, _ONE
    for index in range(1, size + 1):
        node = np.uint64(index)
        label, parent, role = labels[node], stack[depth] >> _TWO, stack[depth] & np.uint64(3)
        is_inner = (label == labels[parent]) & (_IS_COMMUTATIVE[label] != 0)
        parents[node], roles[node] = parent, _ZERO if is_inner else role
        own = (parent if is_inner else node) << _TWO
        stack[depth], stack[depth + _ONE] = own | _SECOND_ROLE, own | _FIRST_ROLES[label]
        depth += np.uint64(ARITIES[label]) - _ONE


@inlined
def _hash_upwards(
    labels: Array,
    size: int,
    parents: Array,
    roles: Array,
    colours: Array,
    hashes: Array,
    sums: Array,
) -> None:
    """Hash each subformula from its label's colour and the weighted sum of its operands."""
    for index in range(size, 0, -1):
        node = np.uint64(index)
        hashes[node] = value = _scramble(colours[labels[node]] + sums[node])
        sums[node] = _ZERO
        sums[parents[node]] += value * roles[node]


@inlined
def _sum_places(
    labels: Array, size: int, parents: Array, roles: Array, hashes: Array, places: Array
) -> None:
    """Turn each node's hash into one of its path from the root, and sum those for each label."""
    for index in range(1, size + 1):
        node = np.uint64(index)
        hashes[node] = value = _scramble(hashes[parents[node]] * roles[node] ^ hashes[node])
        places[labels[node]] += value


@inlined
def _recolour(names: Array, count: int, colours: Array, places: Array) -> int:
    """Give each name the sum of its places as its colour, and count the different colours."""
    distinct = 0
    for index in range(count):
        colour, is_new = places[names[index]], True
        colours[names[index]], places[names[index]] = colour, _ZERO
        for earlier in range(index):
            is_new &= colours[names[np.uint64(earlier)]] != colour
        distinct += is_new
    return distinct


@inlined
def _scramble(bits: np.uint64) -> np.uint64:
    """Do half the work of `mix`, which is enough between two levels of a tree."""
    bits = (bits ^ bits >> np.uint64(32)) * _FACTOR
    return bits ^ bits >> np.uint64(29)
