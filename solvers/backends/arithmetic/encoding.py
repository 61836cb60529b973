"""The translation of a theory's propositions, at given steps of a trace, into terms of z3."""

import operator
import threading
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import z3

from solvers.logic.comparisons import TESTS, Domain
from solvers.logic.expressions import (
    EQUALITIES,
    TRANSCENDENTAL,
    UNREADABLE,
    Call,
    Expression,
    subterms,
)
from solvers.logic.theory import Theory, names_in

Term = Any  # of z3, which has no type annotations

_EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_DIVISIONS = frozenset({"/", "//", "%"})
_BITS = 33  # enough for Promela's signed and unsigned numbers
_UNDECLARED = Domain()
_local = threading.local()


def context() -> Term:
    """Return this thread's context, since threads cannot share one."""
    if not hasattr(_local, "context"):
        _local.context = z3.Context()
    return _local.context


class Meaning(NamedTuple):
    """A literal can hold only if it is `possible`, and it does hold if it is `certain`."""

    possible: Term
    certain: Term


class Repetition(NamedTuple):
    """From step `start` on, values repeat after `length` steps, or else move by a fixed drift.

    With a drift, `turns` is the number of rounds that have gone before, as a term.
    """

    start: int
    length: int
    turns: Term | None = None


class Encoding:
    """An encoding has a variable of z3 for each name and step, and gathers `facts` about them."""

    def __init__(self, theory: Theory, repetition: Repetition | None = None) -> None:
        self._theory, self._repetition, self._context = theory, repetition, context()
        self.facts: list[Term] = []
        self.unknowns: list[Term] = []  # the variables of z3 that stand for values and drifts
        self._values: dict[tuple[str, int], Term] = {}
        self._steps: set[int] = set()

    def is_first(self, step: int) -> Term:
        return z3.Bool(f"first {step}", self._context)

    def exists(self, step: int) -> Term:
        return z3.Bool(f"exists {step}", self._context)

    def literal(self, name: str, is_true: bool, step: int) -> Meaning:
        """Translate a proposition or its negation.

        Tools differ in how they divide whole numbers, so unless the variables are declared, a
        literal is possible if it holds in either way, and certain if it holds in both.
        """
        self._keep_words_apart(step)
        expression, true = self._theory.expressions[name], z3.BoolVal(True, self._context)
        domains = [self._theory.domains.get(x) for x in names_in([expression])]
        heads = [x.head for x in subterms(expression) if isinstance(x, Call)]
        is_disputed = None in domains and not _DIVISIONS.isdisjoint(heads)
        is_computed = not {*heads} <= {*TESTS, "next"}
        if is_computed and any(domain and domain.is_word for domain in domains):
            return Meaning(true, ~true)  # NuSMV's words wrap around.
        truths, exact = [], []
        try:
            for truncates in (True, False) if is_disputed else (True,):
                reading = _Reading(self, truncates)
                value = reading.value(expression, step, true)
                truths.append(z3.And(value != 0, *reading.defined) == is_true)
                exact += reading.exact
        except _Unsupported:
            return Meaning(true, ~true)
        if any(domain and domain.is_numbered for domain in domains):
            # The constants of Promela's `mtype` have fixed numbers, which we do not know.
            has_number = any(isinstance(x, int) and x != 0 for x in subterms(expression))
            has_number |= any(domain and not domain.is_numbered for domain in domains)
            exact += [~true] * (has_number or not {*heads} <= {*EQUALITIES, "next"})
        return Meaning(z3.Or(truths), z3.And(truths + exact))

    def variable(self, name: str, step: int) -> Term:
        """Give the value of a variable or a symbolic constant at a step."""
        domain = self._theory.domains.get(name, _UNDECLARED)
        is_constant = domain.is_frozen or name not in self._theory.variables
        if (key := (name, -1 if is_constant else step)) in self._values:
            return self._values[key]
        rounds, place = self._folded(key[1])
        self.unknowns.append(value := z3.Const(f"{name!r} at {place}", self.sort(name)))
        if (repetition := self._repetition) and repetition.turns is not None and rounds >= 0:
            self.unknowns.append(drift := z3.Const(f"{name!r} by {place}", self.sort(name)))
            value = value + (repetition.turns + rounds) * drift
        self._values[key] = value
        if bounds := (0, 1) if domain.is_boolean or "@" in name else domain.bounds:
            self.facts += (value >= bounds[0], value <= bounds[1])
        if domain.values:
            choices = (self.variable(x, step) if isinstance(x, str) else x for x in domain.values)
            self.facts.append(z3.Or([value == choice for choice in choices]))
        return value

    def applied(self, head: str, operands: list[Term], step: int) -> Term:
        """Apply an unknown function, which may be another at each step, as an array is."""
        sort = z3.RealSort(self._context)
        result = sort if head in TRANSCENDENTAL or head == "sqrt" else self.sort(head)
        name = f"{head!r} at {self._folded(step)[1]}"
        return z3.Function(name, *[sort] * len(operands), result)(*map(_real, operands))

    def sort(self, name: str) -> Term:
        return (z3.RealSort if name in self._theory.reals else z3.IntSort)(self._context)

    def _folded(self, step: int) -> tuple[int, int]:
        """Give a step's round, which is -1 before the repetition, and its step in the first."""
        if not self._repetition or step < self._repetition.start:
            return -1, step
        rounds, offset = divmod(step - self._repetition.start, self._repetition.length)
        return rounds, self._repetition.start + offset

    def _keep_words_apart(self, step: int) -> None:
        """State that symbolic values differ from one another, and from the numbers beside them."""
        if not (words := self._theory.words) or step in self._steps:
            return
        self._steps.add(step)
        values = {word: _real(self.variable(word, step)) for word in sorted(words)}
        self.facts.append(z3.Distinct(*values.values()))
        for domain in self._theory.domains.values():
            own = [value for word, value in values.items() if word in domain.values]
            self.facts += (word != x for word in own for x in domain.values if isinstance(x, int))
            self.facts += (word > 0 for word in own if domain.is_numbered)


class _Unsupported(Exception):
    """An expression has a part that is not translated."""


class _Reading:
    """A reading translates one expression, in which a truth value is 0 or 1.

    The expression is false unless all of `defined` hold, and its translation is known to be right
    only if all of `exact` do.
    """

    def __init__(self, encoding: Encoding, truncates: bool) -> None:
        self._encoding, self._truncates = encoding, truncates
        self.defined: list[Term] = []
        self.exact: list[Term] = []

    def value(self, term: Expression, step: int, guard: Term) -> Term:
        """Translate a term, whose value is used only where `guard` holds."""
        encoding = self._encoding
        if isinstance(term, str):
            return encoding.variable(term, step)
        if not isinstance(term, Call):
            return (z3.RealVal if isinstance(term, Fraction) else z3.IntVal)(str(term), guard.ctx)
        head, operands = term
        if head == "next":
            self.defined.append(z3.Implies(guard, encoding.exists(step + 1)))
            return self.value(operands[0], step + 1, guard)
        if head == "pre":
            is_first = encoding.is_first(step)
            initial = self.value(operands[0], step, z3.And(guard, is_first))
            before = self.value(operands[1], step - 1, z3.And(guard, ~is_first))
            return z3.If(is_first, initial, before)
        if head == "case":
            return self._case(operands, step, guard)
        if term == UNREADABLE:
            raise _Unsupported
        values = [self.value(operand, step, guard) for operand in operands]
        if head in _DIVISIONS:
            self.defined.append(z3.Implies(guard, values[1] != 0))
            return self._divided(head, *values)
        if compute := _FUNCTIONS.get(head):
            return compute(*values)
        result = encoding.applied(head, values, step)
        if head == "sqrt":
            self.defined.append(z3.Implies(guard, values[0] >= 0))
            encoding.facts += (
                result >= 0,
                z3.Implies(values[0] >= 0, result * result == values[0]),
            )
        elif head in TRANSCENDENTAL:
            argument, value = TRANSCENDENTAL[head]
            self.exact.append(z3.Implies(guard, values[0] == argument))
            encoding.facts.append(z3.Implies(values[0] == argument, result == value))
            encoding.facts += [z3.Abs(result) <= 1] * (head in ("sin", "cos"))
        elif head == "len":  # of a channel in Promela
            encoding.facts.append(result >= 0)
        return result

    def _case(self, operands: tuple[Expression, ...], step: int, guard: Term) -> Term:
        branches = []
        for condition, result in zip(operands[:-2:2], operands[1::2], strict=False):
            holds = self.value(condition, step, guard) != 0
            branches.append((holds, self.value(result, step, z3.And(guard, holds))))
            guard = z3.And(guard, ~holds)
        last = self.value(operands[-1], step, guard)
        return reduce(lambda rest, branch: z3.If(*branch, rest), reversed(branches), last)

    def _divided(self, sign: str, a: Term, b: Term) -> Term:
        is_whole = a.is_int() and b.is_int()
        if sign == "/" and not (is_whole and self._truncates):
            return _real(a) / _real(b)
        if not is_whole:
            quotient = _real(a) / _real(b)
            rounded = z3.If(quotient >= 0, z3.ToInt(quotient), -z3.ToInt(-quotient))
            rounded = rounded if self._truncates else z3.ToInt(quotient)
        elif self._truncates:  # z3 leaves a remainder that is never negative.
            rounded = z3.If(a >= 0, a / b, -(-a / b))
        else:
            rounded = z3.If(b >= 0, a / b, -a / -b)
        return a - b * rounded if sign == "%" else rounded


def _real(value: Term) -> Term:
    return z3.ToReal(value) if value.is_int() else value


def _floor(value: Term) -> Term:
    return value if value.is_int() else z3.ToInt(value)


def _bitwise(sign: str) -> Callable[[Term, Term], Term]:
    def compute(a: Term, b: Term) -> Term:
        if not (a.is_int() and b.is_int()):
            raise _Unsupported
        return z3.BV2Int(_BITWISE[sign](z3.Int2BV(a, _BITS), z3.Int2BV(b, _BITS)), is_signed=True)

    return compute


def _test(holds: Callable[..., Term]) -> Callable[..., Term]:
    return lambda *values: z3.If(holds(*values), 1, 0)


_FUNCTIONS: dict[str, Callable[..., Term]] = {
    **_EXACT,
    **{sign: _bitwise(sign) for sign in _BITWISE},
    **{sign: _test(holds) for sign, holds in TESTS.items()},
    "&&": _test(lambda *values: z3.And([value != 0 for value in values])),
    "||": _test(lambda *values: z3.Or([value != 0 for value in values])),
    "abs": z3.Abs,
    "min": lambda a, b: z3.If(a < b, a, b),
    "max": lambda a, b: z3.If(a > b, a, b),
    "floor": _floor,
    "ceil": lambda value: -_floor(-value),
    "toint": lambda value: value,
}
