"""The meaning of comparisons between a variable and constants, encoded in propositional logic.

Each comparison is a proposition, named by its text. Clauses then rule out exactly those
combinations that no value of the variable gives, such as `x < 3` with `x > 5`. This is the eager
encoding of SMT solving, for constraints on one variable.
"""

import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from itertools import combinations, pairwise, product

from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula, Node, all_of
from solvers.logic.operators import Op
from solvers.support.errors import InputError

_Literal = tuple[str, bool]
_TESTS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
MAX_COMPARISONS = 200  # of one variable; the clauses grow with the square


@dataclass(frozen=True)
class Comparison:
    """An atom such as `x < 3` or `state = idle` compares a variable with a constant."""

    variable: str
    sign: str  # a key of `_TESTS`
    value: int | Fraction | str  # a word is a symbolic constant, unless it proves to be a variable

    @property
    def numeral(self) -> str:
        """Write a numeric value, with a decimal point exactly if it was read as a real number."""
        if not isinstance(self.value, Fraction):
            return str(self.value)
        text = f"{Context(prec=300).divide(*map(Decimal, self.value.as_integer_ratio())):f}"
        return text if "." in text else f"{text}.0"


Atoms = Mapping[str, Comparison | None]  # the propositions that are expressions; None is opaque


@dataclass(frozen=True)
class Meaning:
    """The constraints that a formula's comparisons put on one another, with notes for the user."""

    rule: Formula | None  # what holds at every step
    opaque: tuple[str, ...]  # expressions that are taken as free propositions
    notes: tuple[str, ...] = ()  # choices that a reader might not expect

    def applied(self, formula: Formula, is_temporal: bool) -> Formula:
        """Conjoin `formula` with the rule, which a temporal logic imposes at every step."""
        if self.rule is not None:
            formula = all_of([formula, Formula((Op.ALWAYS,) * is_temporal + self.rule.nodes)])
        if formula.size > MAX_SIZE:
            raise InputError(TOO_LARGE)
        return formula


def interpret(names: Sequence[str], atoms: Atoms) -> Meaning:
    """Work out how the propositions `names` constrain each other when they are solved together."""
    flags = {name for name in names if name not in atoms}
    by_variable: dict[str, dict[str, Comparison]] = defaultdict(dict)
    for name in names:
        if comparison := atoms.get(name):
            by_variable[comparison.variable][name] = comparison
    variables = flags | by_variable.keys()
    understood: set[str] = set()
    clauses: list[Sequence[_Literal]] = []
    notes: list[str] = []
    for variable, comparisons in by_variable.items():
        if len(comparisons) > MAX_COMPARISONS:
            raise InputError(f"{variable} is past the limit of {MAX_COMPARISONS} comparisons")
        numeric = {n: c for n, c in comparisons.items() if not isinstance(c.value, str)}
        if numeric:
            if variable in flags:
                numeric[variable] = Comparison(variable, "!=", 0)
            clauses += _numeric_clauses(variable, numeric, notes)
            understood |= numeric.keys()
        elif variable in flags:
            for name, c in comparisons.items():
                if c.value in flags:
                    clauses += _agreement(name, c.sign == "=", variable, str(c.value))
                    understood.add(name)
        else:
            # A variable that has one named value is no proposition, and so equals none.
            is_named = any(c.value not in variables for c in comparisons.values())
            others = by_variable if is_named else variables
            symbolic = {n: c for n, c in comparisons.items() if c.value not in others}
            clauses += _symbolic_clauses(variable, symbolic, notes)
            understood |= symbolic.keys()
    opaque = tuple(name for name in names if name in atoms and name not in understood)
    return Meaning(all_of(list(map(_clause, clauses))) if clauses else None, opaque, tuple(notes))


def _symbolic_clauses(
    variable: str, comparisons: Mapping[str, Comparison], notes: list[str]
) -> Iterator[Sequence[_Literal]]:
    """Yield clauses by which the variable has at most one of the named values, or any other."""
    values = dict.fromkeys(str(c.value) for c in comparisons.values())
    if len(values) > 1:
        notes.append(
            f"{', '.join(values)} are read as different values of {variable}; if one is a "
            "variable, put its comparison in quotes"
        )
    equalities = [(name, c.sign == "=", c.value) for name, c in comparisons.items()]
    for (first, first_sign, one), (second, second_sign, other) in combinations(equalities, 2):
        if one == other:
            yield (first, first_sign), (second, not second_sign)
            yield (first, not first_sign), (second, second_sign)
        else:
            yield (first, not first_sign), (second, not second_sign)


def _numeric_clauses(
    variable: str, comparisons: Mapping[str, Comparison], notes: list[str]
) -> Iterator[Sequence[_Literal]]:
    """Yield clauses that rule out each combination of comparisons that no number satisfies.

    Each literal is an interval, or the whole line but one point. Intervals on a line have a common
    point once every two of them do (Helly's theorem). So the only other conflict is that all points
    common to two intervals are excluded one by one.
    """
    constants = sorted({Fraction(c.value) for c in comparisons.values()})
    is_whole = all(isinstance(c.value, int) for c in comparisons.values())
    samples = [constants[0] - 1, *constants, constants[-1] + 1]  # one of each kind of value
    samples += ((a + b) / 2 for a, b in pairwise(constants) if b - a > 1 or not is_whole)
    is_ordered = any(c.sign not in ("=", "!=") for c in comparisons.values())
    if is_ordered and len(samples) <= 2 * len(constants):
        notes.append(
            f"{variable} is read as a whole number; for a real one, write a constant as in 3.0"
        )

    intervals: dict[_Literal, int] = {}  # one bit per sample that satisfies it
    points: dict[int, _Literal] = {}
    for name, c in comparisons.items():
        true = sum(_TESTS[c.sign](value, c.value) << i for i, value in enumerate(samples))
        false = true ^ ((1 << len(samples)) - 1)
        if c.sign != "!=":
            intervals[name, True] = true
        if c.sign != "=":
            intervals[name, False] = false
        if c.sign in ("=", "!="):
            literal = (name, c.sign == "=")
            if (same := points.setdefault(intervals[literal], literal)) != literal:
                yield (same[0], not same[1]), literal
                yield same, (name, not literal[1])
    named = sum(points)
    for (first, one), (second, other) in combinations(intervals.items(), 2):
        common = one & other
        is_needed = not common or not ({one, other} & points.keys())
        if first[0] != second[0] and is_needed and not common & ~named:
            rest = (literal for bit, literal in points.items() if bit & common)
            yield (first[0], not first[1]), (second[0], not second[1]), *rest


def _agreement(name: str, same: bool, one: str, other: str) -> Iterator[Sequence[_Literal]]:
    """Yield clauses by which `name` says that two propositions are equal (`same`) or differ."""
    for a, b in product((True, False), repeat=2):
        yield (one, not a), (other, not b), (name, (a == b) == same)


def _clause(literals: Iterable[_Literal]) -> Formula:
    parts: list[tuple[Node, ...]] = [(n,) if value else (Op.NOT, n) for n, value in literals]
    return Formula((Op.OR,) * (len(parts) - 1) + sum(parts, ()))
