"""Random formulas with the distribution of Spot's `randltl`, which DeepLTL's data comes from.

A tree of a given size is drawn top-down, and Spot's trivial identities are applied on the way back
up, so the result is often smaller. Spot itself is not used: its seeded output depends on what the
process has done before.
"""

import math
from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import accumulate
from random import Random

from data_gen.options import SettingError
from solvers.formula import ARITY, OPERATORS, TEMPORAL, Formula, Node, Op

_Nodes = tuple[Node, ...]
_Drawn = tuple[_Nodes, tuple[_Nodes, ...]]  # a formula, and its operands if it is an & or a |

_TRUE: _Nodes = (Op.TRUE,)
_FALSE: _Nodes = (Op.FALSE,)

# What a binary operator comes to when its left operand is 0, its left is 1, its right is 0, its
# right is 1, or both are equal: a constant, the other operand (=), its negation (!), or itself (.).
_IDENTITIES = {
    Op.IMPLIES: "1=!11",
    Op.EQUIV: "!=!=1",
    Op.XOR: "=!=!0",
    Op.UNTIL: "=.01=",
    Op.RELEASE: ".=01=",
    Op.WEAK_UNTIL: "=1.1=",
    Op.STRONG_RELEASE: "0=0.=",
}


def parse_weights(text: str, allowed: Sequence[Op]) -> dict[Op, float]:
    """Read a list such as `! & |:0.5`, or `all`."""
    if text.lower() == "all":
        return dict.fromkeys(allowed, 1.0)
    known = {spelling: op for spelling, op in OPERATORS.items() if op in allowed}
    weights: dict[Op, float] = {}
    for item in text.replace(",", " ").split():
        spelling, _, number = item.partition(":")
        if spelling not in known:
            raise SettingError("operators", f"has {spelling!r}; choose from {' '.join(known)}")
        try:
            weight = float(number or 1)
        except ValueError:
            weight = math.nan
        if not 0 <= weight < math.inf:
            raise SettingError("operators", f"needs a weight of 0 or more in {item!r}")
        if weight:
            weights[known[spelling]] = weight
    if not any(ARITY[op] for op in weights):
        raise SettingError("operators", "must have at least one operator")
    return weights


class _Choice:
    def __init__(self, weights: Mapping[Node, float]) -> None:
        self.nodes = list(weights)
        self.bounds = list(accumulate(weights.values()))

    def pick(self, rng: Random) -> Node:
        return self.nodes[bisect(self.bounds, rng.random() * self.bounds[-1])]


class FormulaDrawer:
    def __init__(self, names: Sequence[str], weights: Mapping[Op, float]) -> None:
        def of_arity(*arities: int) -> dict[Node, float]:
            return {op: weights[op] for op in sorted(weights) if ARITY[op] in arities}

        leaves = _Choice(of_arity(0) | dict.fromkeys(names, 1.0))
        # Which nodes can be the root of a tree of size 1, of size 2, and of any larger size.
        self._roots = [leaves, _Choice(of_arity(1)) if of_arity(1) else leaves]
        self._roots.append(_Choice(of_arity(1, 2)))

    def __call__(self, rng: Random, tree_size: int) -> Formula:
        return Formula(self._draw(rng, tree_size)[0])

    def _draw(self, rng: Random, size: int) -> _Drawn:
        node = self._roots[size - 1 if size < 3 else 2].pick(rng)
        if isinstance(node, str) or ARITY[node] == 0:
            return (node,), ()
        if ARITY[node] == 1:
            return _unary(node, self._draw(rng, size - 1))
        left_size = 1 + int(rng.random() * (size - 2))
        left, right = self._draw(rng, left_size), self._draw(rng, size - 1 - left_size)
        return _binary(node, left, right) if node in _IDENTITIES else _junction(node, left, right)


def _unary(op: Op, operand: _Drawn) -> _Drawn:
    nodes, parts = operand
    if op == Op.NOT:
        if nodes in (_TRUE, _FALSE):
            return _FALSE if nodes == _TRUE else _TRUE, ()
        return nodes[1:] if nodes[0] == op else (op, *nodes), parts
    if nodes == _TRUE or (op != Op.NEXT and (nodes == _FALSE or nodes[0] == op)):
        return operand  # Spot keeps `X 0`
    return (op, *nodes), ()


def _binary(op: Op, left: _Drawn, right: _Drawn) -> _Drawn:
    a, b = left[0], right[0]
    cases = (a == _FALSE, a == _TRUE, b == _FALSE, b == _TRUE, a == b)
    if any(cases):
        others = (right, right, left, left, left)
        for applies, result, other in zip(cases, _IDENTITIES[op], others, strict=True):
            if applies and result in "01":
                return (OPERATORS[result],), ()
            if applies and result != ".":
                return other if result == "=" else _unary(Op.NOT, other)
    return (op, *a, *b), ()


def _junction(op: Op, left: _Drawn, right: _Drawn) -> _Drawn:
    """An & or a |: flattened, without repeats, propositional operands first, grouped left."""
    neutral, absorbing = (_TRUE, _FALSE) if op == Op.AND else (_FALSE, _TRUE)
    if absorbing in (left[0], right[0]):
        return absorbing, ()
    if right[0] in (neutral, left[0]):
        return left
    if left[0] == neutral:
        return right
    parts = [p for nodes, inner in (left, right) for p in (inner if nodes[0] == op else [nodes])]
    parts = sorted(dict.fromkeys(parts), key=lambda part: not TEMPORAL.isdisjoint(part))
    return sum(parts, (op,) * (len(parts) - 1)), tuple(parts)
