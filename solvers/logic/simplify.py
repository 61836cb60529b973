"""The trivial identities that Spot applies whenever it builds a formula.

Because of them, a random tree comes out smaller than it was drawn, with no `!!` and few constants.
"""

from solvers.logic.formula import Node
from solvers.logic.operators import OPERATORS, TEMPORAL, Op

Nodes = tuple[Node, ...]
Built = tuple[Nodes, tuple[Nodes, ...]]  # a formula, and its operands if it is an & or a |

_TRUE: Nodes = (Op.TRUE,)
_FALSE: Nodes = (Op.FALSE,)

# What a binary operator comes to when its left operand is 0, its left is 1, its right is 0, its
# right is 1, or both are equal: a constant, the other operand (=), its negation (!), or itself (.).
BINARY_IDENTITIES = {
    Op.AND: "0=0==",
    Op.OR: "=1=1=",
    Op.IMPLIES: "1=!11",
    Op.EQUIV: "!=!=1",
    Op.XOR: "=!=!0",
    Op.UNTIL: "=.01=",
    Op.RELEASE: ".=01=",
    Op.WEAK_UNTIL: "=1.1=",
    Op.STRONG_RELEASE: "0=0.=",
}


def build(node: Node, *operands: Built) -> Built:
    """Apply `node` to operands that are simplified already, and simplify the result."""
    if isinstance(node, str) or not operands:
        return (node,), ()
    return _unary(node, *operands) if len(operands) == 1 else _binary(node, *operands)


def _unary(op: Op, operand: Built) -> Built:
    nodes, parts = operand
    if op == Op.NOT:
        if nodes in (_TRUE, _FALSE):
            return _FALSE if nodes == _TRUE else _TRUE, ()
        return nodes[1:] if nodes[0] == op else (op, *nodes), parts
    if nodes == _TRUE or (op != Op.NEXT and (nodes == _FALSE or nodes[0] == op)):
        return operand  # Spot keeps `X 0`
    return (op, *nodes), ()


def _binary(op: Op, left: Built, right: Built) -> Built:
    a, b = left[0], right[0]
    cases = (a == _FALSE, a == _TRUE, b == _FALSE, b == _TRUE, a == b)
    others = (right, right, left, left, left)
    for applies, result, other in zip(cases, BINARY_IDENTITIES[op], others, strict=True):
        if applies and result in "01":
            return (OPERATORS[result],), ()
        if applies and result != ".":
            return other if result == "=" else _unary(Op.NOT, other)
    if op not in (Op.AND, Op.OR):
        return (op, *a, *b), ()
    # Flatten the chain, drop repeats, put the propositional operands first, and group to the left.
    parts = [p for nodes, inner in (left, right) for p in (inner if nodes[0] == op else [nodes])]
    parts = sorted(dict.fromkeys(parts), key=lambda part: not TEMPORAL.isdisjoint(part))
    return sum(parts, (op,) * (len(parts) - 1)), tuple(parts)
