"""A formula as the drafting transformer reads it: a shallow tree without `!` and `X`.

Each node is told how many of those two stand above it, which is all that they mean. A chain such as
`a & b & c & d` becomes a balanced tree, since values climb one level at a time.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from solvers.compiled.rows import Array
from solvers.logic.formula import Formula, Node
from solvers.logic.operators import Op

# The two operators that a skeleton lacks lend their codes to the two kinds of token with a name.
LEAF, SLOT = Op.NOT.value, Op.NEXT.value

ASSOCIATIVE = (Op.AND, Op.OR, Op.EQUIV, Op.XOR)


class Nodes(NamedTuple):
    """Each array has an entry for each node, in prefix order. -1 stands for none."""

    operators: Array  # the code of an `Op`, or `LEAF`
    negated: Array  # whether an odd number of negations is above it, counting those within `->`
    delay: Array  # the number of `X` between it and its parent
    left: Array
    right: Array
    name: Array  # of a leaf, as an index into the skeleton's names


@dataclass(frozen=True)
class Skeleton:
    nodes: Nodes
    names: tuple[str, ...]
    depth: int
    is_temporal: bool

    @classmethod
    def of(cls, formula: Formula, is_balanced: bool = True) -> "Skeleton":
        tree = formula.fold(_Subtree, partial(_joined, ASSOCIATIVE if is_balanced else ()))
        names = {name: index for index, name in enumerate(formula.names)}
        rows: list[list[int]] = []
        deepest, waiting = 0, [(tree, False, -1, 0, 0)]
        while waiting:
            tree, negated, parent, side, depth = waiting.pop()
            head, negated, deepest = tree.head, negated ^ tree.negated, max(deepest, depth)
            code, name = (LEAF, names[head]) if isinstance(head, str) else (head.value, -1)
            if parent >= 0:
                rows[parent][3 + side] = len(rows)
            for side, operand in reversed(list(enumerate(_halves(tree)))):
                flipped = negated ^ (head is Op.IMPLIES and side == 0)
                waiting.append((operand, flipped, len(rows), side, depth + 1))
            rows.append([code, negated, tree.delay, -1, -1, name])
        nodes = Nodes(*np.array(rows, np.int64).T.copy())
        return cls(nodes, tuple(names), deepest, formula.is_temporal)

    def __len__(self) -> int:
        return len(self.nodes.operators)


@dataclass(frozen=True, slots=True)
class _Subtree:
    head: Node
    operands: tuple["_Subtree", ...] = ()
    negated: bool = False
    delay: int = 0


def _joined(chained: tuple[Op, ...], op: Op, *operands: _Subtree) -> _Subtree:
    if op is Op.NOT:
        return replace(operands[0], negated=not operands[0].negated)
    if op is Op.NEXT:
        return replace(operands[0], delay=operands[0].delay + 1)
    if op in chained:
        left, right = (
            each.operands if each.head is op and not (each.negated or each.delay) else (each,)
            for each in operands
        )
        operands = left + right
    return _Subtree(op, operands)


def _halves(tree: _Subtree) -> list[_Subtree]:
    """Give a node's operands, after dealing those of a chain into two."""
    if (count := len(tree.operands)) <= 2:
        return list(tree.operands)
    parts = tree.operands[: count // 2], tree.operands[count // 2 :]
    return [part[0] if len(part) == 1 else _Subtree(tree.head, part) for part in parts]
