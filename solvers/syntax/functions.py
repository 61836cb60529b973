"""The values of numerals, sets, case expressions and the functions of NuSMV and FRET."""

import re
from collections.abc import Sequence
from functools import reduce

from solvers.logic import expressions
from solvers.logic.formula import MAX_SIZE, TOO_LARGE
from solvers.logic.operators import Op
from solvers.logic.subformulas import Window
from solvers.support.errors import InputError
from solvers.syntax import terms, trees
from solvers.syntax.dialects import Dialect
from solvers.syntax.lexer import DURATIONS
from solvers.syntax.trees import Term, Value

_WORD_CONSTANT = re.compile(r"0([us]?)([bodh])([0-9]*)_(\w+)")
_BINARY = ("min", "max", "case", "preBool")
_BASES = {"b": 2, "o": 8, "d": 10, "h": 16}


def bracketed(opening: str, inside: Sequence[Value], dialect: Dialect) -> Value:
    """Build a set, a case expression or the call of a function from the values inside it."""
    if opening == "{":
        if sum(len(terms.members_of(value)) for value in inside) > MAX_SIZE:
            raise InputError(TOO_LARGE)
        pieces = [piece for value in inside for piece in (", ", value)][1:]
        members = tuple(ends for value in inside for ends in terms.members_of(value))
        return Term((Term(("{", *pieces, "}")),), members=members)
    if opening == "case" and len(inside) % 2 == 0:
        return terms.conditional(list(zip(inside[::2], inside[1::2], strict=True)))
    first, name = inside[0], opening.rstrip("(")
    if name == "count":
        flags = [terms.as_term(terms.as_formula(value), name) for value in inside]
        return terms.grouped(reduce(lambda a, b: terms.arithmetic("+", a, b, True), flags))
    if name in DURATIONS and len(inside) in (2, 3):
        steps = [terms.as_term(value, name).constant for value in inside[:-1]]
        low, high = [0, *steps][-2:]
        if not (isinstance(low, int) and isinstance(high, int) and 0 <= low <= high):
            raise InputError(f"'{name}' starts with a number of steps, or with two in order")
        operands = [terms.as_formula(inside[-1])]
        return trees.bounded(DURATIONS[name], operands, Window(low, high), dialect.keeps_bounds)
    if len(inside) != (2 if name in _BINARY else 1):
        raise InputError(f"'{name}' has the wrong number of parts")
    if name == "next":
        return terms.next_value(first)
    if name == "preBool":  # the second part one step ago, or at the start the first
        before = trees.applied(Op.YESTERDAY, terms.as_formula(inside[1]))
        return trees.joined(
            Op.OR, before, trees.joined(Op.AND, trees.FIRST, terms.as_formula(first))
        )
    if name == "bool":
        return terms.compare("!=", first, terms.constant(0)) if isinstance(first, Term) else first
    if name == "toint":
        term = terms.as_term(first, name)
        is_exact = not terms.is_word(term)
        return term if is_exact else Term((Term(("toint(", term, ")")),), domain=terms.NUMERIC)
    other = terms.arithmetic("-", terms.constant(0), first, True) if name == "abs" else inside[1]
    is_first = terms.compare("<" if name == "min" else ">", first, other)
    return terms.conditional([(is_first, first), (trees.TRUE, other)])


def number(text: str) -> Term:
    """Read a whole or a real number, or one of NuSMV's words, such as `0ub4_1010`."""
    if not (word := _WORD_CONSTANT.fullmatch(text.lower())):
        return Term((text,), expressions.number(text), domain=terms.NUMERIC)
    digits, base = word[4].replace("_", ""), _BASES[word[2]]
    if not digits or any(int(digit, 16) >= base for digit in digits):
        return Term((text,), domain=terms.WORD)
    value, width = int(digits, base), int(word[3] or 0) or len(digits) * (base.bit_length() - 1)
    if word[1] == "s" and base != 10 and value >> (width - 1):
        value -= 1 << width
    return Term((text,), value, domain=terms.WORD)
