"""What the parser builds: trees of formulas, and the terms that stand inside comparisons.

Both may share parts, since a definition is parsed once however often it is used. Nothing here
recurses, so they may be of any depth.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from solvers.logic.comparisons import Comparison, Domain, Number
from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula, Node
from solvers.logic.operators import PAST_OPERATORS, SPELLING, TEMPORAL, Op
from solvers.support.errors import InputError

MAX_EXPRESSION = 100_000  # characters of an opaque expression
EXPANDED_TOO_LARGE = f"{TOO_LARGE}, once its bounds and definitions are expanded"


@dataclass(slots=True, eq=False)
class Tree:
    """A formula is a proposition, or an operator with its operands."""

    node: Node
    written: str  # the operator or the name, as the text spells it
    operands: tuple["Tree", ...] = ()
    size: int = 1
    is_temporal: bool = False
    is_boolean: bool = False  # It cannot be a number, as an undeclared name or `x & y` can.
    is_expression: bool = False  # It is a proposition such as `x < 3` or `x < y`.
    comparison: Comparison | None = None
    domain: Domain | None = None  # of the variable that the proposition is, or compares


@dataclass(slots=True, eq=False, frozen=True)
class Term:
    """A term is a constant, a variable, a choice among such, a set, or else opaque."""

    pieces: tuple["str | Value", ...]  # of its text
    constant: Number | str | None = None
    variable: Tree | None = None
    steps: int = 0  # The variable's value is taken this many steps later,
    offset: Number = 0  # and this is added to it.
    cases: tuple[tuple[Tree, "Term"], ...] = ()  # The first whose condition holds gives the value.
    members: tuple[tuple["Value", ...], ...] = ()  # of a set: single values, and ends of ranges
    domain: Domain | None = None  # None if nothing is known of its type
    truth: Tree | InputError | None = None  # what it comes to as a formula, if that is special


Value = Tree | Term
TRUE, FALSE = (Tree(op, SPELLING[op], is_boolean=True) for op in (Op.TRUE, Op.FALSE))


def applied(op: Op, *operands: Tree, written: str = "") -> Tree:
    """Apply an operator to one or two operands."""
    first, last = operands[0], operands[-1]
    size = 1 + first.size + (last.size if len(operands) == 2 else 0)
    if size > MAX_SIZE:
        raise InputError(EXPANDED_TOO_LARGE)
    is_temporal = op in TEMPORAL or first.is_temporal or last.is_temporal
    is_boolean = (first.is_boolean and last.is_boolean) or written in ("&&", "||")
    return Tree(op, written or SPELLING[op], operands, size, is_temporal, is_boolean)


def negation(tree: Tree) -> Tree:
    if tree.node in (Op.TRUE, Op.FALSE):
        return FALSE if tree.node is Op.TRUE else TRUE
    return tree.operands[0] if tree.node is Op.NOT else applied(Op.NOT, tree)


def joined(op: Op, left: Tree, right: Tree) -> Tree:
    """Join two formulas by `&` or `|`, and leave out constants."""
    for one, other in ((left, right), (right, left)):
        if one.node in (Op.TRUE, Op.FALSE):
            return other if (one.node is Op.TRUE) == (op is Op.AND) else one
    return applied(op, left, right)


def first_case(cases: Sequence[tuple[Tree, Tree]]) -> Tree:
    """Build the formula of the first case whose condition holds, or else that of the last."""
    rest = cases[-1][1]
    for condition, tree in reversed(cases[:-1]):
        if tree.node is Op.TRUE:
            rest = joined(Op.OR, condition, rest)
        else:
            otherwise = joined(Op.AND, negation(condition), rest)
            rest = joined(Op.OR, joined(Op.AND, condition, tree), otherwise)
    return rest


def later(tree: Tree, steps: int) -> Tree:
    """Put `X` before a formula, `steps` times."""
    for _ in range(steps):
        tree = applied(Op.NEXT, tree)
    return tree


def bounded(op: Op, operands: Sequence[Tree], low: int, high: int | None, is_weak: bool) -> Tree:
    """Expand a bounded operator, so that `F[1..3] a` becomes `X(a | X(a | X a))`.

    The left operand of `U` or `S` must hold from the present step on, also before the range. If the
    operator `is_weak`, a step past either end of the trace counts as satisfying it.
    """
    *left, goal = operands
    if low + ((high or low) - low) * (goal.size + 2) > MAX_SIZE:
        raise InputError(EXPANDED_TOO_LARGE)
    is_universal = op in (Op.ALWAYS, Op.RELEASE, Op.HISTORICALLY, Op.TRIGGERED)
    between_goals, beside_left = (Op.AND, Op.OR) if is_universal else (Op.OR, Op.AND)

    def onward(tree: Tree) -> Tree:
        if op in PAST_OPERATORS:
            tree = applied(Op.WEAK_YESTERDAY if is_weak else Op.YESTERDAY, tree)
        else:
            tree = negation(later(negation(tree), 1)) if is_weak else later(tree, 1)
        return applied(beside_left, *left, tree) if left else tree

    tree = applied(op, *operands) if high is None else goal
    for _ in range(low, high or low):
        tree = applied(between_goals, goal, onward(tree))
    for _ in range(low):
        tree = onward(tree)
    return tree


FIRST, LAST = (negation(applied(op, TRUE)) for op in (Op.YESTERDAY, Op.NEXT))  # of a trace's steps


def spelled(*pieces: str | Value) -> str:
    """Write an expression with uniform spacing, so that each expression has one name."""
    texts, length, pending = [], 0, list(reversed(pieces))
    while pending:
        piece = pending.pop()
        if isinstance(piece, str):
            texts.append(piece)
            if (length := length + len(piece)) > MAX_EXPRESSION:
                raise InputError(
                    f"an expression is past the limit of {MAX_EXPRESSION:,} characters"
                )
        elif isinstance(piece, Term):
            pending += reversed(piece.pieces)
        elif len(piece.operands) == 2:
            pending += (")", piece.operands[1], f" {piece.written} ", piece.operands[0], "(")
        elif piece.operands:
            pending += (piece.operands[0], piece.written + " " * piece.written.isalpha())
        else:
            needs_parentheses = piece.is_expression and " " in piece.written
            pending.append(f"({piece.written})" if needs_parentheses else piece.written)
    return "".join(texts)


def flattened(root: Tree) -> tuple[Formula, dict[str, Comparison | None], dict[str, Domain]]:
    """Return a tree's formula, its expressions, and the domains of its declared variables."""
    nodes: list[Node] = []
    atoms: dict[str, Comparison | None] = {}
    domains: dict[str, Domain] = {}
    pending = [root]
    while pending:
        tree = pending.pop()
        nodes.append(tree.node)
        if tree.operands:
            pending += reversed(tree.operands)
            continue
        if tree.is_expression:
            atoms[str(tree.node)] = tree.comparison
        if tree.domain:
            domains[tree.comparison.variable if tree.comparison else str(tree.node)] = tree.domain
    return Formula(tuple(nodes)), atoms, domains
