"""What each operator token makes of its operands, in a given dialect."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from solvers.logic.operators import PAST_OPERATORS, TEMPORAL, WEAK_PAST, Op
from solvers.logic.subformulas import Window
from solvers.support.errors import InputError
from solvers.syntax import functions, terms, trees
from solvers.syntax.dialects import MLTL, NUSMV, Dialect
from solvers.syntax.lexer import Kind, Token
from solvers.syntax.trees import Term, Tree, Value

_MAX_UNION = 1000


def logical(token: Token, operands: Sequence[Value], dialect: Dialect) -> Value:
    """Apply a logical or temporal operator, or the bitwise one that has the same sign."""
    first, last = operands[0], operands[-1]
    has_term = isinstance(first, Term) or isinstance(last, Term)
    if has_term and token.op not in TEMPORAL and (term := _bitwise(token, operands, dialect)):
        return term
    formulas = list(map(terms.as_formula, operands))
    is_weak = _is_weak(token, dialect)
    if token.bounds or (is_weak and token.op is Op.NEXT):
        return _bounded(token.op, formulas, Window(*(token.bounds or (1, 1)), is_weak), dialect)
    return trees.applied(token.op, *formulas, written=token.text)


def _bounded(op: Op, operands: Sequence[Tree], window: Window, dialect: Dialect) -> Tree:
    is_kept, (low, high, is_weak, _) = dialect.keeps_bounds, window
    if dialect.name != MLTL.name:
        return trees.bounded(op, operands, window, is_kept)
    is_past = op in PAST_OPERATORS
    if not is_past and op is not Op.NEXT:
        window = Window(low, high, is_whole=True)
    if len(operands) == 1 or not low:
        return trees.bounded(op, operands, window, is_kept)
    # MLTL asks for the left operand only inside the window.
    inside = trees.bounded(op, operands, window._replace(low=0, high=high and high - low), is_kept)
    step = (Op.WEAK_YESTERDAY if is_weak else Op.YESTERDAY) if is_past else Op.NEXT
    return trees.bounded(step, [inside], window._replace(high=low), is_kept)


def _is_weak(token: Token, dialect: Dialect) -> bool:
    """Tell whether an operator is content with a step that lies outside the trace."""
    if token.op in PAST_OPERATORS:
        return token.op in WEAK_PAST
    if not dialect.is_finite or token.is_strong or token.op is Op.UNTIL:
        return False
    is_named_weak = token.text.lower() in ("wx", "n")
    return dialect.has_weak_next or is_named_weak or token.op in (Op.ALWAYS, Op.RELEASE)


def _bitwise(token: Token, operands: Sequence[Value], dialect: Dialect) -> Term | None:
    numbers = [x for x in operands if isinstance(x, Term) and x.domain is not None]
    fault = next((x.truth for x in numbers if isinstance(x.truth, InputError)), None)
    is_word = any(map(terms.is_word, numbers))
    is_c_operator = dialect.has_c_terms and token.text in ("&", "|", "^", "~")
    if not (is_word or (numbers and is_c_operator) or (fault and token.text in "&|^")):
        return None
    if len(operands) == 1:
        return Term((token.text, operands[0]), domain=terms.WORD if is_word else terms.NUMERIC)
    if any(isinstance(x, Tree) and x.is_temporal for x in operands):
        return None
    term = terms.arithmetic(token.text, operands[0], operands[1], truncates=True)
    if is_c_operator and token.text == "|" and term.constant is None:
        either = trees.applied(Op.OR, *map(terms.as_formula, operands))
        return replace(term, truth=either)
    return replace(term, truth=fault)


def compared(token: Token, left: Value, right: Value, dialect: Dialect, before: Token) -> Tree:
    """Build a comparison. `before` is the operator or the bracket that waits for it."""
    if dialect.has_c_terms:  # There `a & b` is a number, unless both are known to be truth values.
        left, right = (
            Term((x,), domain=terms.NUMERIC)
            if isinstance(x, Tree) and x.written in dialect.tight_signs and not x.is_boolean
            else x
            for x in (left, right)
        )
    is_logical = terms.is_logical(token.text, left, right)
    is_negated = before.kind is Kind.OPERATOR and before.op is Op.NOT
    if is_negated and not is_logical and (dialect.has_c_terms or terms.is_word(left)):
        tool = "Spin" if dialect.has_c_terms else "NuSMV"
        cause = f"{tool} negates only the left side of this comparison; add parentheses"
        raise InputError(cause, column=before.column)
    return terms.compare(token.text, left, right, dialect.constants)


def calculated(token: Token, operands: Sequence[Value], dialect: Dialect) -> Value:
    """Apply an operator of terms or sets."""
    sign, first, last = token.text, operands[0], operands[-1]
    truncates = dialect.has_c_terms or dialect.name == NUSMV.name
    if len(operands) == 3:
        return terms.conditional([(first, operands[1]), (trees.TRUE, last)])
    if len(operands) == 1:
        term = terms.as_term(first, sign)
        if isinstance(term.constant, int | Fraction):
            term = replace(term, constant=-term.constant)
        else:
            term = terms.arithmetic(sign, terms.constant(0), term, truncates)
        fault = InputError("'-' negates a number; for logic, write !", column=token.column)
        text = Term((sign, first))
        return replace(term, pieces=(text,), truth=None if dialect.has_c_terms else fault)
    if sign == "..":
        return Term((Term((first,)), sign, last), members=((first, last),))
    if sign == "union":
        if sum(len(terms.members_of(value)) for value in operands) > _MAX_UNION:
            raise InputError(f"a union is past the limit of {_MAX_UNION:,} members")
        return functions.bracketed("{", operands, dialect)
    if sign not in ("in", "∈"):
        return terms.arithmetic(sign, first, last, truncates)
    if not truncates and not (isinstance(last, Term) and last.members):
        raise InputError("expected a set such as {a, b} or 1..3 after 'in'")
    return terms.membership(first, last, dialect.constants)
