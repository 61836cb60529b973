"""The places where two tools, or two parts of one tool, group the same text differently."""

from collections.abc import Sequence

from solvers.logic.operators import TEMPORAL, Op
from solvers.syntax import lexer
from solvers.syntax.dialects import SPIN, Dialect
from solvers.syntax.lexer import Ambiguity, Kind, Token

_ARROWS = (Op.IMPLIES, Op.EQUIV)
_REGROUP = "add parentheses, or name the tool with --syntax (spot, spin, nusmv, black, aalta)"


def doubt(
    token: Token, root: Token, is_right: bool, dialect: Dialect, looks_like_spin: bool
) -> Ambiguity | None:
    """Describe the doubt about an operand that has the operator `root` and no parentheses."""
    inner, outer, mine, other = root.op, token.op, token.text, root.text
    if root.kind is not Kind.OPERATOR or (inner == outer and inner in (Op.AND, Op.OR)):
        return None
    taken = f"a {mine} (b {other} c)" if is_right else f"(a {other} b) {mine} c"
    reading = f"'{taken.replace('(', '').replace(')', '')}' is read as '{taken}'"
    if dialect.is_spin_f and not is_right and SPIN.precedence[inner] < SPIN.precedence[outer]:
        return Ambiguity(reading, "spin -f does so, unlike an ltl block; add parentheses", True)
    is_disputed = (
        {inner, outer} <= TEMPORAL
        or (inner in _ARROWS and outer in _ARROWS and Op.IMPLIES in (inner, outer))
        or {inner, outer} == {Op.XOR, Op.OR}
        or (outer in (Op.AND, Op.OR) and inner in _ARROWS)
        or (mine in ("=>", "<=>") and inner in (Op.AND, Op.OR))
        or (is_right and other in ("&&", "||") and looks_like_spin)
    )
    return Ambiguity(reading, _REGROUP) if is_disputed else None


def predicates(tokens: Sequence[Token]) -> set[int]:
    """Find the tokens that `spin -f` leaves to C: those in parentheses with no operator of LTL."""
    found: set[int] = set()
    groups: list[list[int]] = [[]]
    mixed = 1  # This many of the outermost open groups are known to be no predicates.
    for index, token in enumerate(tokens):
        op = token.op if token.kind is Kind.OPERATOR else lexer.WORDS.get(token.text)
        if token.kind is Kind.OPEN:
            groups.append([])
        elif token.kind is Kind.CLOSE and len(groups) > 1:
            inside = groups.pop()
            found.update(inside if len(groups) >= mixed else ())
            mixed = min(mixed, len(groups))
        elif op in TEMPORAL or op in _ARROWS:
            mixed = len(groups)
        else:
            groups[-1].append(index)
    return found
