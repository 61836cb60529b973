"""Spot's trivial identities, applied to a tree of tokens. `solvers.identities` is the twin.

The tree is read from its last token to its first, and rewritten in place. Finished operands lie
end to end, the newest first: it begins at `top`, and the i-th from the oldest ends at `ends[i]`.
"""

import numpy as np

from solvers.compiled.jit import helper
from solvers.compiled.rows import MAX_NAMES, NAME, Array, copy
from solvers.formula import ARITY, TEMPORAL, Op
from solvers.identities import BINARY_IDENTITIES

_FALSE, _TRUE, _NOT, _NEXT = Op.FALSE.value, Op.TRUE.value, Op.NOT.value, Op.NEXT.value
_AND, _OR = Op.AND.value, Op.OR.value
_OTHER, _NEGATED, _KEPT = range(2, 5)  # after the two constants

ARITIES = np.array([*ARITY.values(), *[0] * (NAME + MAX_NAMES - len(ARITY))], np.int8)
_IS_TEMPORAL = np.array([token in TEMPORAL for token in range(len(ARITIES))], np.int8)
_RESULTS = np.array(
    [["01=!.".index(result) for result in BINARY_IDENTITIES.get(op, ".....")] for op in Op], np.int8
)


@helper
def simplify(tree: Array, size: int, least: int, ends: Array, temporal: Array, spare: Array) -> int:
    """Rewrite `tree[:size]` so that it still ends at `size`, and return where it now starts.

    Returns `size` as soon as fewer than `least` tokens are left, since a tree never grows back.
    """
    top, depth = size, 0
    for position in range(size - 1, -1, -1):
        op = tree[position]
        if not ARITIES[op]:
            depth += 1
            ends[depth], temporal[depth] = top, 0
            top -= 1
            tree[top] = op
            continue
        if ARITIES[op] == 1:
            top = _unary(tree, op, top)
            temporal[depth] |= _IS_TEMPORAL[tree[top]]
        else:
            depth -= 1
            middle, end = ends[depth + 1], ends[depth]
            left, right = tree[top], tree[middle]
            result = _KEPT
            if right <= _TRUE:
                result = _RESULTS[op, 2 + right]
            keeps_right = left <= _TRUE and _RESULTS[op, left] != _KEPT
            if keeps_right:
                result = _RESULTS[op, left]
            elif result == _KEPT and _are_equal(tree, top, middle, middle, end):
                result = _RESULTS[op, 4]

            if result == _KEPT:
                out_of_order = temporal[depth + 1] > temporal[depth]
                if _AND <= op <= _OR and (left == op or right == op or out_of_order):
                    top = _junction(tree, op, top, end, spare)
                else:
                    top -= 1
                    tree[top] = op
                temporal[depth] |= temporal[depth + 1] | _IS_TEMPORAL[op]
                if top == position:
                    continue
            elif result <= _TRUE:
                top = end - 1
                tree[top], temporal[depth] = result, 0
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


@helper
def subtree_end(tokens: Array, start: int) -> int:
    missing = 1
    while missing:
        missing += ARITIES[tokens[start]] - 1
        start += 1
    return start


@helper
def _unary(tree: Array, op: int, top: int) -> int:
    root = tree[top]
    if op == _NOT and root <= _TRUE:
        tree[top] ^= 1
        return top
    if op == _NOT and root == _NOT:
        return top + 1
    if root == _TRUE or (op != _NEXT and (root == _FALSE or root == op)):
        return top
    tree[top - 1] = op
    return top - 1


@helper
def _are_equal(tree: Array, start: int, end: int, other_start: int, other_end: int) -> bool:
    if (end - start != other_end - other_start) | (tree[start] != tree[other_start]):
        return False
    while start < end and tree[start] == tree[other_start]:
        start, other_start = start + 1, other_start + 1
    return start == end


@helper
def _junction(tree: Array, op: int, top: int, end: int, spare: Array) -> int:
    """Join the two operands in `tree[top:end]`: flat, without repeats, temporal parts last."""
    parts, length = 0, 0
    # `spare` gets three numbers a part (start, end, whether temporal), and then the tokens.
    while top < end:
        if tree[top] == op:
            top += 1
            continue
        part_end = subtree_end(tree, top)
        is_new = True
        for index in range(0, 3 * parts, 3):
            is_new &= not _are_equal(tree, top, part_end, spare[index], spare[index + 1])
        if is_new:
            is_temporal = 0
            for position in range(top, part_end):
                is_temporal |= _IS_TEMPORAL[tree[position]]
            spare[3 * parts], spare[3 * parts + 1], spare[3 * parts + 2] = (
                top,
                part_end,
                is_temporal,
            )
            parts += 1
        top = part_end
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
