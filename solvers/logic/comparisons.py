"""The meaning of comparisons between a variable and constants, encoded in propositional logic.

Each comparison is a proposition, named by its text. Clauses then rule out exactly those
combinations that no value of the variable gives, such as `x < 3` with `x > 5`. This is the eager
encoding of SMT solving, for constraints on one variable.
"""

import math
import operator
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Context, Decimal
from fractions import Fraction
from itertools import combinations, pairwise, product

from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula, Node, all_of
from solvers.logic.operators import Op
from solvers.support.errors import InputError

Number = int | Fraction  # A `Fraction` was written or declared as a real number.
Literal = tuple[str, bool]
Clause = tuple[Literal, ...]
TESTS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
MAX_VALUES = 200  # that one variable is tested to equal; the clauses grow with the square


@dataclass(frozen=True)
class Comparison:
    """An atom such as `x < 3` or `state = idle` compares a variable with a constant."""

    variable: str
    sign: str  # a key of `TESTS`
    value: Number | str  # a word is a symbolic constant, unless it proves to be a variable


@dataclass(frozen=True)
class Domain:
    """The values that a model declares for a variable. By default they are all whole numbers."""

    bounds: tuple[int, int] | None = None
    values: tuple[int | str, ...] = ()  # of an enumeration
    is_real: bool = False
    is_boolean: bool = False
    is_word: bool = False  # Its arithmetic wraps around, and its logic is bitwise.
    is_numbered: bool = False  # Its symbolic values stand for unknown positive numbers.
    is_frozen: bool = False  # It keeps its first value for ever.

    def joined(self, other: "Domain") -> "Domain":
        """Return a domain that has the values of both."""
        pair = (self, other)
        ends = [end for domain in pair for end in domain.bounds or ()]
        values = dict.fromkeys(self.values + other.values) if self.values and other.values else {}
        return Domain(
            (min(ends), max(ends)) if len(ends) == 4 else None,
            tuple(values),
            is_real=self.is_real or other.is_real,
            is_boolean=self.is_boolean and other.is_boolean,
            is_frozen=self.is_frozen and other.is_frozen,
        )


Atoms = Mapping[str, Comparison | None]  # the propositions that are expressions; None is opaque
Domains = Mapping[str, Domain]


@dataclass(frozen=True)
class Meaning:
    """The constraints that a formula's comparisons put on one another, with notes for the user."""

    clauses: Mapping[str, Sequence[Clause]] = field(default_factory=dict)  # for each variable
    opaque: tuple[str, ...] = ()  # expressions that are taken as free propositions
    notes: tuple[str, ...] = ()  # choices that a reader might not expect
    frozen: tuple[str, ...] = ()  # propositions that never change

    @property
    def rule(self) -> Formula | None:
        """Give the conjunction of the clauses, which holds at every step."""
        clauses = [disjunction(clause) for group in self.clauses.values() for clause in group]
        return all_of(clauses) if clauses else None

    def applied(self, formula: Formula, is_temporal: bool) -> Formula:
        """Conjoin `formula` with the rule, which a temporal logic imposes at every step."""
        rules = [rule] if (rule := self.rule) else []
        # `a <-> X a` could fail at the end of a finite trace.
        for name in self.frozen * is_temporal:
            rules.append(Formula((Op.IMPLIES, Op.NEXT, name, name)))
            rules.append(Formula((Op.IMPLIES, Op.NEXT, Op.NOT, name, Op.NOT, name)))
        if rules:
            formula = all_of([formula, Formula((Op.ALWAYS,) * is_temporal + all_of(rules).nodes)])
        if formula.size > MAX_SIZE:
            raise InputError(TOO_LARGE)
        return formula


def numeral(value: Number) -> str:
    """Write a number, with a decimal point exactly if it is a real one."""
    if isinstance(value, int):
        return str(value)
    text = f"{Context(prec=300).divide(*map(Decimal, value.as_integer_ratio())):f}"
    return text if "." in text else f"{text}.0"


def disjunction(literals: Iterable[Literal]) -> Formula:
    """Return the disjunction of the literals, which is `0` when there are none."""
    parts: list[tuple[Node, ...]] = [(n,) if value else (Op.NOT, n) for n, value in literals]
    return Formula((Op.OR,) * (len(parts) - 1) + sum(parts, ()) or (Op.FALSE,))


def interpret(names: Sequence[str], atoms: Atoms, domains: Domains | None = None) -> Meaning:
    """Work out how the propositions `names` constrain each other when they are solved together."""
    domains = domains or {}
    flags = {name for name in names if name not in atoms}
    by_variable: dict[str, dict[str, Comparison]] = defaultdict(dict)
    for name in names:
        if comparison := atoms.get(name):
            by_variable[comparison.variable][name] = comparison
        elif name in domains and not domains[name].is_boolean:
            by_variable[name][name] = Comparison(name, "!=", 0)
    variables = flags | by_variable.keys()
    understood: set[str] = set()
    clauses: dict[str, list[Clause]] = {}
    notes: list[str] = []
    for variable, comparisons in by_variable.items():
        domain = domains.get(variable)
        known = {n: c for n, c in comparisons.items() if not isinstance(c.value, str)}
        if domain and domain.values:
            known = comparisons
            found = _clauses(known, _numbers_first(domain.values))
        elif known:
            if variable in flags:
                known[variable] = Comparison(variable, "!=", 0)
            found = _clauses(known, _numeric_samples(variable, known, domain, notes))
        elif variable in flags:
            known = {name: c for name, c in comparisons.items() if c.value in flags}
            found = _agreements(known)
        else:
            # A variable that has one named value is no proposition, and so equals none.
            is_named = any(c.value not in variables for c in comparisons.values())
            others = by_variable if is_named else variables
            known = {n: c for n, c in comparisons.items() if c.value not in others}
            values = list(dict.fromkeys(str(c.value) for c in known.values()))
            if len(values) > 1:
                notes.append(
                    f"{', '.join(values)} are read as different values of {variable}; if one is a "
                    "variable, put its comparison in quotes"
                )
            found = _clauses(known, [*values, ""])  # The last stands for every other value.
        clauses[variable] = list(found)
        understood |= known.keys()
    opaque = tuple(name for name in names if name in atoms and name not in understood)
    subjects = ((name, c.variable if (c := atoms.get(name)) else name) for name in names)
    frozen = tuple(name for name, x in subjects if x in domains and domains[x].is_frozen)
    return Meaning(clauses, opaque, tuple(notes), frozen)


def _numbers_first(values: Sequence[int | str]) -> list[Number | str]:
    words = [value for value in values if isinstance(value, str)]
    return [*sorted(value for value in values if isinstance(value, int)), *words]


def _numeric_samples(
    variable: str, comparisons: Mapping[str, Comparison], domain: Domain | None, notes: list[str]
) -> Sequence[Number]:
    """List, in order, each constant that the variable can equal, and a number from each gap."""
    values = [c.value for c in comparisons.values() if not isinstance(c.value, str)]
    constants = sorted(set(values))
    is_real = domain.is_real if domain else any(isinstance(value, Fraction) for value in values)
    is_ordered = any(c.sign not in ("=", "!=") for c in comparisons.values())
    wholes = {value for value in values if isinstance(value, int)}
    if not domain and is_ordered and any(value + 1 in wholes for value in wholes):
        notes.append(
            f"{variable} is read as a real number, since one of its constants has a decimal point"
            if is_real
            else f"{variable} is read as a whole number; for a real one, write a constant as in 3.0"
        )
    if is_real:
        middles = (Fraction(a + b, 2) for a, b in pairwise(constants))
        return sorted([constants[0] - 1, *constants, *middles, constants[-1] + 1])
    samples = {math.floor(constant) + step for constant in constants for step in (-1, 0, 1)}
    if domain and domain.bounds:
        low, high = domain.bounds
        samples = {min(max(sample, low), high) for sample in samples}
    return sorted(samples)


def _clauses(
    comparisons: Mapping[str, Comparison], samples: Sequence[Number | str]
) -> Iterator[Clause]:
    """Yield clauses that allow exactly the combinations of comparisons that some sample gives.

    This is the order encoding. Each inequality cuts the sorted samples in two, and implies the cut
    below it. Each equality lies between two neighbouring cuts, and excludes the others there.
    """
    numbers = [sample for sample in samples if not isinstance(sample, str)]
    positions = {sample: index for index, sample in enumerate(samples)}
    cuts: dict[int, Literal] = {}  # The literal says that the value has this position or a later.
    points: dict[int, Literal] = {}  # The literal says that it has this position.
    for name, c in comparisons.items():
        if c.sign in ("=", "!=") or isinstance(c.value, str):
            table, literal = points, (name, c.sign == "=")
            position = positions.get(c.value, len(samples))
        else:
            table, literal = cuts, (name, c.sign in (">", ">="))
            position = (bisect_right if c.sign in (">", "<=") else bisect_left)(numbers, c.value)
        if position == len(samples):
            yield (_negated(literal),)
        elif position == 0 and table is cuts:
            yield (literal,)
        elif (same := table.setdefault(position, literal)) != literal:
            yield _negated(same), literal
            yield same, _negated(literal)
    if len(points) > MAX_VALUES:
        variable = next(iter(comparisons.values())).variable
        raise InputError(f"{variable} is past the limit of {MAX_VALUES} comparisons for equality")
    for start, end in pairwise([0, *sorted(cuts), len(samples)]):
        inside = [points[position] for position in range(start, end) if position in points]
        limits = [cuts[start]] if start else []
        limits += [_negated(cuts[end])] if end in cuts else []
        if len(limits) == 2:
            yield limits[1], limits[0]
        yield from ((_negated(point), limit) for point in inside for limit in limits)
        yield from combinations(map(_negated, inside), 2)
        if len(inside) == end - start:
            yield *map(_negated, limits), *inside


def _agreements(comparisons: Mapping[str, Comparison]) -> Iterator[Clause]:
    """Yield clauses by which each comparison says that two propositions are equal, or differ."""
    for (name, c), a, b in product(comparisons.items(), (True, False), (True, False)):
        yield (c.variable, not a), (str(c.value), not b), (name, (a == b) == (c.sign == "="))


def _negated(literal: Literal) -> Literal:
    return literal[0], not literal[1]
