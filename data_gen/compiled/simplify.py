"""The compiled version of `solvers.logic.simplify`, which applies Spot's trivial identities.

A tree of tokens is read from its last token to its first, and rewritten in place. Finished operands
lie end to end, the newest first: it begins at `top`, and the i-th from the oldest ends at
`ends[i]`.
"""

import numpy as np

from solvers.compiled.rows import ARITIES, IS_TEMPORAL, NAME, Array, copy
from solvers.logic.operators import ARITY, Op
from solvers.logic.simplify import BINARY_IDENTITIES
from solvers.support.jit import inlined

_FALSE, _TRUE, _NOT, _NEXT = Op.FALSE.value, Op.TRUE.value, Op.NOT.value, Op.NEXT.value
_AND, _OR = Op.AND.value, Op.OR.value

# The results in `BINARY_IDENTITIES`, per operator and case.
_ZERO, _ONE, _OTHER, _NEGATED, _KEPT = range(5)
_RESULTS = np.full((NAME, 5), _KEPT, np.int8)
_RESULTS[list(BINARY_IDENTITIES)] = [[*map("01=!.".index, r)] for r in BINARY_IDENTITIES.values()]

# Each bit is a hint that an identity may apply. _HEEDS has the hints that matter to each token.
_ALIKE, _OUT_OF_ORDER, _LEFT_CONSTANT, _RIGHT_CONSTANT = 1, 2, 4, 8
_AS_LEFT, _AS_RIGHT, _HEEDS = np.zeros((3, len(ARITIES)), np.int16)
_AS_LEFT[[_FALSE, _TRUE]], _AS_RIGHT[[_FALSE, _TRUE]] = _LEFT_CONSTANT, _RIGHT_CONSTANT
_HEEDS[ARITIES == 1] = _LEFT_CONSTANT
_HEEDS[ARITIES == 2] = _LEFT_CONSTANT | _RIGHT_CONSTANT | _ALIKE
for _bit, _op in enumerate((Op.NOT, Op.EVENTUALLY, Op.ALWAYS, Op.AND, Op.OR), start=4):
    _AS_LEFT[_op] = 1 << _bit
    _AS_RIGHT[_op] = 1 << _bit if ARITY[_op] == 2 else 0
    _HEEDS[_op] |= 1 << _bit | _OUT_OF_ORDER * (ARITY[_op] == 2)


@inlined
def simplify(tree: Array, size: int, least: int, ends: Array, temporal: Array, spare: Array) -> int:
    """Rewrite `tree[:size]` so that it still ends at `size`, and return where it now starts.

    Returns `size` as soon as fewer than `least` tokens are left, since a tree never grows back.
    `tree[size]` must exist: it stands in for the operands that a token does not have.
    """
    top, depth = size, 1
    ends[1], tree[size] = size, NAME
    for position in range(size - 1, -1, -1):
        op = np.uint16(tree[np.uint64(position)])
        # Most tokens just stay. That case has no branch, which the CPU would mispredict.
        at, below, above = np.uint64(depth), np.uint64(depth - 1), np.uint64(depth + 1)
        left, right = np.uint16(tree[np.uint64(top)]), np.uint16(tree[np.uint64(ends[at])])
        is_alike = (left == right) & (ends[at] - top == ends[below] - ends[at])
        hints = _AS_LEFT[left] | _AS_RIGHT[right] | is_alike | (temporal[at] > temporal[below]) << 1
        if not hints & _HEEDS[op]:
            ends[above], temporal[above], temporal[above + np.uint64(1)] = top, 0, 0
            depth += 1 - ARITIES[op]
            temporal[np.uint64(depth)] |= temporal[np.uint64(depth + 1)] | IS_TEMPORAL[op]
            top -= 1
            tree[np.uint64(top)] = op
            continue
        if ARITIES[op] == 1:
            top = _unary(tree, int(op), top)
            temporal[depth] |= IS_TEMPORAL[tree[top]]
        else:
            depth -= 1
            middle, end = ends[depth + 1], ends[depth]
            result = _KEPT
            if right == _FALSE or right == _TRUE:
                result = _RESULTS[op, 2 + (right == _TRUE)]
            is_constant = (left == _FALSE) | (left == _TRUE)
            keeps_right = is_constant and _RESULTS[op, np.uint64(left == _TRUE)] != _KEPT
            if keeps_right:
                result = _RESULTS[op, np.uint64(left == _TRUE)]
            elif result == _KEPT and _are_equal(tree, top, middle, middle, end):
                result = _RESULTS[op, 4]

            if result == _KEPT:
                out_of_order = temporal[depth + 1] > temporal[depth]
                if (op == _AND or op == _OR) and (left == op or right == op or out_of_order):
                    top = _junction(tree, int(op), top, end, spare)
                else:
                    top -= 1
                    tree[top] = op
                temporal[depth] |= temporal[depth + 1] | IS_TEMPORAL[op]
                if top == position:
                    continue
            elif result == _ZERO or result == _ONE:
                top = end - 1
                tree[top], temporal[depth] = _TRUE if result == _ONE else _FALSE, 0
            else:
                if not keeps_right:
                    for offset in range(1, middle - top + 1):
                        tree[end - offset] = tree[middle - offset]
                    temporal[depth] = temporal[depth + 1]
                top = middle if keeps_right else top + end - middle
                if result == _NEGATED:
                    top = _unary(tree, _NOT, top)
        if size - top + position < least:
            return size
    return top


@inlined
def _unary(tree: Array, op: int, top: int) -> int:
    """Apply a unary operator to the operand at `top`, and return where the result starts."""
    root = tree[top]
    if op == _NOT and (root == _FALSE or root == _TRUE):
        tree[top] = _TRUE if root == _FALSE else _FALSE
        return top
    if op == _NOT and root == _NOT:
        return top + 1
    if root == _TRUE or (op != _NEXT and (root == _FALSE or root == op)):
        return top
    tree[top - 1] = op
    return top - 1


@inlined
def _are_equal(tree: Array, start: int, end: int, other_start: int, other_end: int) -> bool:
    if (end - start != other_end - other_start) | (tree[start] != tree[other_start]):
        return False
    while start < end and tree[start] == tree[other_start]:
        start, other_start = start + 1, other_start + 1
    return start == end


@inlined
def _junction(tree: Array, op: int, top: int, end: int, spare: Array) -> int:
    """Join the two operands in `tree[top:end]`: flat, without repeats, temporal parts last."""
    parts, length, start, is_in_place = 0, 0, top, True
    # `spare` gets three numbers a part (start, end, whether temporal), and then the tokens.
    while top < end:
        if tree[top] == op:
            top, is_in_place = top + 1, is_in_place and not parts
            continue
        part_end, missing, is_temporal = top, 1, 0
        while missing:
            token = np.uint16(tree[np.uint64(part_end)])
            missing += ARITIES[token] - 1
            is_temporal |= IS_TEMPORAL[token]
            part_end += 1
        is_new = True
        for index in range(0, 3 * parts, 3):
            is_new &= not _are_equal(tree, top, part_end, spare[index], spare[index + 1])
        is_in_place &= is_new and (not parts or is_temporal >= spare[3 * parts - 1])
        spare[3 * parts], spare[3 * parts + 1], spare[3 * parts + 2] = top, part_end, is_temporal
        parts += is_new
        top = part_end
    if is_in_place:
        tree[start - 1] = op
        return start - 1
    for is_temporal in range(2):
        for index in range(0, 3 * parts, 3):
            if spare[index + 2] == is_temporal:
                count = spare[index + 1] - spare[index]
                copy(tree, spare[index], count, spare, 3 * parts + length)
                length += count
    copy(spare, 3 * parts, length, tree, end - length)
    top = end - length - (parts - 1)
    for position in range(top, end - length):
        tree[position] = op
    return top
