"""What the parser builds: trees of formulas, and the terms that stand inside comparisons.

Both may share parts, since a definition is parsed once however often it is used. Nothing here
recurses, so they may be of any depth.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from solvers.logic.comparisons import Comparison, Domain, Number
from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula, Node
from solvers.logic.operators import PAST_OPERATORS, SPELLING, TEMPORAL, UNIVERSAL, Op
from solvers.logic.subformulas import ONE_STEP, BoundedFormula, Window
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
    window: Window | None = None  # of an operator whose bounds are kept
    cut: tuple["Tree", ...] = ()  # what a simplification has left out of it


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
        return _without(FALSE if tree.node is Op.TRUE else TRUE, *tree.cut)
    return _without(tree.operands[0], *tree.cut) if tree.node is Op.NOT else applied(Op.NOT, tree)


def _without(kept: Tree, *dropped: Tree) -> Tree:
    """Remember what was dropped, since that may have relied on the declared values of variables."""
    cut = tuple(tree for tree in dropped if tree is not TRUE and tree is not FALSE)
    return replace(kept, cut=(*cut, kept)) if cut else kept


def joined(op: Op, left: Tree, right: Tree) -> Tree:
    """Join two formulas by `&` or `|`, and leave out constants."""
    for one, other in ((left, right), (right, left)):
        if one.node in (Op.TRUE, Op.FALSE):
            is_neutral = (one.node is Op.TRUE) == (op is Op.AND)
            return _without(other, one) if is_neutral else _without(one, other)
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


def bounded(op: Op, operands: Sequence[Tree], window: Window, is_kept: bool) -> Tree:
    """Apply a bounded operator. Unless it `is_kept`, `F[1..3] a` becomes `X(a | X(a | X a))`.

    The left operand of `U` or `S` must hold from the present step on, also before the window.
    """
    if is_kept:
        tree = applied(op, *operands, written=window.spelled(op))
        return tree if window == ONE_STEP.get(op) else replace(tree, window=window)
    (*left, goal), (low, high, is_weak, _) = operands, window
    if low + ((high or low) - low) * (goal.size + 2) > MAX_SIZE:
        raise InputError(EXPANDED_TOO_LARGE)
    between_goals, beside_left = (Op.AND, Op.OR) if op in UNIVERSAL else (Op.OR, Op.AND)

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
    windows: dict[int, Window] = {}
    pending = [root]
    while pending:
        tree = pending.pop()
        if tree.window:
            windows[len(nodes)] = tree.window
        nodes.append(tree.node)
        if tree.operands:
            pending += reversed(tree.operands)
            continue
        if tree.is_expression:
            atoms[str(tree.node)] = tree.comparison
            domains |= {} if tree.comparison else declared_in(tree)
        if tree.domain:
            domains[tree.comparison.variable if tree.comparison else str(tree.node)] = tree.domain
    formula = BoundedFormula(tuple(nodes), windows) if windows else Formula(tuple(nodes))
    return formula, atoms, domains


def declared_in(root: Tree) -> dict[str, Domain]:
    """Return the domains of a tree's variables, and of those that were simplified out of it."""
    domains, pending, seen = {}, [root], {root}
    while pending:
        tree = pending.pop()
        if tree.domain:
            domains[tree.comparison.variable if tree.comparison else str(tree.node)] = tree.domain
        pending += (new := [part for part in (*tree.operands, *tree.cut) if part not in seen])
        seen.update(new)
    return domains
