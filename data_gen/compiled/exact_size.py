"""Random formulas of an exact size and number of propositions, for where sampling finds none.

Sampling hardly ever gives ten propositions in 19 tokens, or 200 tokens with one. Here a tree is
built top-down without constants, each node leaves room for the propositions that it must hold, and
a node that Spot's identities would shrink is built again.
"""

from collections.abc import Mapping

import numpy as np

from data_gen.compiled.rng import below, random_bits, seeded
from data_gen.compiled.simplify import simplify
from solvers.compiled.rows import ARITIES, NAME, TOKEN, Array, Arrays, Rows, copy
from solvers.logic.operators import Op
from solvers.support.jit import helper, kernel

_NO_OPERATOR = NAME  # any token without operands would do
_TRIES_PER_NODE = 3
_WORK_PER_TOKEN = 2000  # nodes built, before a size counts as impossible

# A task is to build `tree[at : at + size]` with `need` names from `order[first:]`. Once begun, it
# stays on the stack below those for its operands, to be checked after them.
_TASK = np.dtype([(field, "i8") for field in ("at", "size", "first", "need", "tries")])


def construct(weights: Mapping[Op, float], names: range, wanted: Array, seed: int) -> Rows:
    """Build `wanted[size]` formulas of each size that allows `names.start` propositions."""
    # `_build` looks at the token before an operand, which it may not have written yet.
    out = np.zeros(wanted @ np.arange(len(wanted)), TOKEN)
    bounds = np.zeros(wanted.sum() + 1, np.int64)
    shares = np.bincount(list(weights), [w * bool(ARITIES[op]) for op, w in weights.items()])
    order = np.arange(NAME, NAME + names[-1])
    tasks, tree = np.zeros(2 * len(wanted), _TASK), np.zeros(len(wanted), TOKEN)
    scratch = (order, seeded(seed), tasks, tree, *np.zeros((3, 4 * len(wanted)), np.int64))
    count = _construct(shares, names.start, wanted, (out, bounds), scratch)
    return Rows(out[: bounds[count]], bounds[: count + 1])


@kernel
def _construct(weights: Array, need: int, wanted: Array, formulas: Arrays, scratch: Arrays) -> int:
    (out, bounds), order, state = formulas, scratch[0], scratch[1]
    count = 0
    for size in range(len(wanted)):
        for _ in range(wanted[size]):
            for index in range(need):
                other = index + below(state, len(order) - index)
                order[index], order[other] = order[other], order[index]
            at = bounds[count]
            if not _build(weights, need, out[at : at + size], scratch):
                break
            count += 1
            bounds[count] = at + size
    return count


@helper
def _build(weights: Array, need: int, out: Array, scratch: Arrays) -> bool:
    """Fill `out` with one formula, and tell whether that succeeded within the limit of work."""
    order, state, tasks, tree, ends, temporal, spare = scratch
    depth, has_failed = _push(tasks, 0, 0, len(out), 0, need), False
    for _ in range(_WORK_PER_TOKEN * len(out)):
        task = tasks[depth - 1]
        at, size, need = task.at, task.size, task.need
        if task.tries and not has_failed:
            copy(out, at, size, tree, 0)
            has_failed = simplify(tree, size, size, ends, temporal, spare) > 0
            is_over = not has_failed
            if is_over:
                copy(tree, 0, size, out, at)  # operands of & and | may have changed places
        elif has_failed and depth > 1 and not 0 < task.tries < _TRIES_PER_NODE:
            is_over = True  # its sibling has failed, or it has itself too often
        elif size == 1:
            out[at] = order[task.first if need else below(state, len(order))]
            is_over = True
        else:
            task.tries += 1
            before = out[at - 1] if at else _NO_OPERATOR
            op = _pick(weights, size >= 2 * need, size > 2, before, state)
            out[at], has_failed, is_over = op, op == _NO_OPERATOR, False
            if ARITIES[op] == 1:
                depth = _push(tasks, depth, at + 1, size - 1, task.first, need)
            elif ARITIES[op] == 2:
                depth = _push_operands(tasks, depth, state)
        depth -= is_over
        if not depth:
            return True
    return False


@helper
def _push(tasks: Array, depth: int, at: int, size: int, first: int, need: int) -> int:
    task = tasks[depth]
    task.at, task.size, task.first, task.need, task.tries = at, size, first, need, 0
    return depth + 1


@helper
def _push_operands(tasks: Array, depth: int, state: Array) -> int:
    """Divide a task's tokens and propositions between two operands, and push a task for each.

    A tree of n tokens has room for (n + 1) // 2 propositions. The smaller operand is built first,
    because it is the small ones that fail.
    """
    task = tasks[depth - 1]
    left = 1 + below(state, task.size - 2)
    left -= task.size == 2 * task.need - 1 and left % 2 == 0
    right = task.size - 1 - left
    share = (task.need * left + below(state, left + right)) // (left + right)
    share = max(task.need - (right + 1) // 2, min(share, (left + 1) // 2))
    _push(tasks, depth + (left <= right), task.at + 1, left, task.first, share)
    rest = task.need - share
    _push(tasks, depth + (left > right), task.at + 1 + left, right, task.first + share, rest)
    return depth + 2


@helper
def _pick(
    weights: Array, may_be_unary: bool, may_be_binary: bool, before: int, state: Array
) -> int:
    """Draw an operator that fits by weighted reservoir sampling, or return `_NO_OPERATOR`."""
    picked, total = _NO_OPERATOR, 0.0
    for op in range(len(weights)):
        fits = may_be_binary if ARITIES[op] == 2 else may_be_unary
        if fits and weights[op] and not op == before == Op.NOT.value:
            total += weights[op]
            if random_bits(state) / 2.0**63 * total <= weights[op]:
                picked = op
    return picked
