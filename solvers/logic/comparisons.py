"""The meaning of comparisons between a variable and constants, encoded in propositional logic.

Each comparison is a proposition, named by its text. Clauses then rule out exactly those
combinations that no value of the variable gives, such as `x < 3` with `x > 5`. This is the eager
encoding of SMT solving, for constraints on one variable. Other arithmetic, such as `x < y`, is
gathered in a `Theory`, which the solvers consult lazily.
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

from solvers.logic import expressions
from solvers.logic.expressions import EQUALITIES, Call, Expression, is_unknown_function, subterms
from solvers.logic.formula import MAX_SIZE, TOO_LARGE, Formula, Node, all_of
from solvers.logic.operators import Op
from solvers.logic.theory import (
    ArithmeticFormula,
    Theory,
    changing_terms,
    names_in,
    numeric_terms,
    real_names,
    subject,
)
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
_WHOLE_NUMBERS = (
    "undeclared variables in arithmetic are read as whole numbers; for real ones, add a constant "
    "with a decimal point, as in x < y + 0.0"
)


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


Atoms = Mapping[str, Comparison | None]  # the propositions that are expressions; None is any other
Domains = Mapping[str, Domain]


@dataclass(frozen=True)
class Meaning:
    """The constraints that a formula's comparisons put on one another, with notes for the user."""

    clauses: Mapping[str, Sequence[Clause]] = field(default_factory=dict)  # for each variable
    opaque: tuple[str, ...] = ()  # expressions of which the clauses say nothing
    notes: tuple[str, ...] = ()  # choices that a reader might not expect
    frozen: tuple[str, ...] = ()  # propositions that never change
    theory: Theory | None = None  # what the arithmetic among the opaque expressions means

    @property
    def free(self) -> tuple[str, ...]:
        """List the expressions that are free propositions, or that call an unknown function."""
        known = self.theory.expressions if self.theory else {}
        return tuple(
            name
            for name in self.opaque
            if name not in known or any(map(is_unknown_function, subterms(known[name])))
        )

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
        return ArithmeticFormula(formula.nodes, self.theory) if self.theory else formula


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
    return _Interpreter(names, atoms, domains or {}).meaning()


class _Interpreter:
    """An interpreter decides which words are variables, and of which type each variable is."""

    def __init__(self, names: Sequence[str], atoms: Atoms, domains: Domains) -> None:
        self._names, self._atoms, self._domains = names, atoms, domains
        self._flags = {name for name in names if name not in atoms}
        self._compared: dict[str, dict[str, Comparison]] = defaultdict(dict)
        for name in names:
            if comparison := atoms.get(name):
                self._compared[comparison.variable][name] = comparison
            elif name in domains and not domains[name].is_boolean:
                self._compared[name][name] = Comparison(name, "!=", 0)
        self._known = self._flags | self._compared.keys() | domains.keys()
        self._arithmetic = {
            name: expressions.parse(name, self._known)
            for name in names
            if name in atoms and not atoms[name] and expressions.is_arithmetic(name)
        }
        self._numeric = set(numeric_terms(self._arithmetic.values()))
        self._valued = self._numeric | self._compared.keys()
        self._valued.update(changing_terms(self._arithmetic.values()))
        self._variables = self._valued | self._flags
        self._notes: list[str] = []

    def meaning(self) -> Meaning:
        encoded = {variable: self._encodable(variable) for variable in self._compared}
        for variable, comparisons in self._compared.items():
            left = (item for item in comparisons.items() if item[0] not in encoded[variable])
            self._arithmetic |= {name: _expression(c) for name, c in left}
        reals = self._reals()
        clauses = {x: list(self._clauses(x, known, x in reals)) for x, known in encoded.items()}
        understood = {name for known in encoded.values() for name in known}
        atoms, domains = self._atoms, self._domains
        opaque = tuple(name for name in self._names if name in atoms and name not in understood)
        subjects = ((name, c.variable if (c := atoms.get(name)) else name) for name in self._names)
        frozen = tuple(name for name, x in subjects if x in domains and domains[x].is_frozen)
        theory = self._theory(encoded, reals) if self._arithmetic else None
        return Meaning(clauses, opaque, tuple(self._notes), frozen, theory)

    def _is_enumerated(self, variable: str) -> bool:
        return variable in self._domains and bool(self._domains[variable].values)

    def _encodable(self, variable: str) -> dict[str, Comparison]:
        """Pick the comparisons of a variable that clauses can express."""
        comparisons = self._compared[variable]
        if self._is_enumerated(variable):
            return comparisons
        if known := {n: c for n, c in comparisons.items() if not isinstance(c.value, str)}:
            self._numeric.add(variable)
            return known | (
                {variable: Comparison(variable, "!=", 0)} if variable in self._flags else {}
            )
        if variable in self._numeric:
            return {}
        if variable in self._flags:
            return {name: c for name, c in comparisons.items() if c.value in self._flags}
        # A variable that has one named value is no proposition, and so equals none.
        is_named = any(c.value not in self._variables for c in comparisons.values())
        others = self._valued if is_named else self._variables
        return {name: c for name, c in comparisons.items() if c.value not in others}

    def _reals(self) -> frozenset[str]:
        known = [x for x, domain in self._domains.items() if domain.is_real]
        for variable, comparisons in self._compared.items():
            known += [variable] * any(isinstance(c.value, Fraction) for c in comparisons.values())
        wholes = {x for x, domain in self._domains.items() if not domain.is_real}
        return real_names(self._arithmetic.values(), set(known) - wholes) - wholes

    def _clauses(
        self, variable: str, known: Mapping[str, Comparison], is_real: bool
    ) -> Iterator[Clause]:
        domain = self._domains.get(variable)
        if domain and domain.values:
            return _clauses(known, _numbers_first(domain.values))
        if known and variable in self._numeric:
            return _clauses(known, _numeric_samples(variable, known, domain, is_real, self._notes))
        if variable in self._flags:
            return _agreements(known)
        values = list(dict.fromkeys(str(c.value) for c in known.values()))
        if len(values) > 1:
            self._note_words(values, f" of {variable}")
        return _clauses(known, [*values, ""])  # The last stands for every other value.

    def _theory(
        self, encoded: Mapping[str, Mapping[str, Comparison]], reals: frozenset[str]
    ) -> Theory:
        """Gather the arithmetic, and every other proposition about one of its variables."""
        found, words = dict(self._arithmetic), set(self._compared_words())
        for variable in self._flags.intersection(encoded).difference(self._numeric):
            for name, c in encoded[variable].items():
                if c.value in self._flags and not self._is_enumerated(variable):
                    truths = (Call("!=", (x, 0)) for x in (variable, c.value))
                    found[name] = Call(c.sign, tuple(truths))
        terms = {term for expression in found.values() for term in subterms(expression)}
        for variable in (variable for variable in encoded if variable in terms):
            for name, c in encoded[variable].items():
                if name not in found:
                    found[name] = _expression(c)
                    words |= {c.value} if isinstance(c.value, str) else set()
        domains = {x: domain for x, domain in self._domains.items() if x in terms}
        declared = {x for domain in domains.values() for x in domain.values if isinstance(x, str)}
        for name in self._names:
            if name not in found and not self._atoms.get(name) and name not in words | declared:
                term = expressions.parse(name, self._known) if name in self._atoms else name
                found |= {name: term} if term in terms and term != expressions.UNREADABLE else {}
        variables = frozenset(names_in(found.values()) - words - declared)
        if len(words - declared) > 1:
            self._note_words(sorted(words - declared), "")
        if self._numeric & (variables - reals - domains.keys()):
            self._notes.append(_WHOLE_NUMBERS)
        return Theory(found, domains, reals, frozenset(words | declared), variables)

    def _compared_words(self) -> Iterator[str]:
        """Yield each word on the right of an equality, as in `next(s) = idle`, that is a value."""
        for name, term in self._arithmetic.items():
            if isinstance(term, Call) and term.head in EQUALITIES and not self._atoms[name]:
                left, word = subject(term.operands[0]), term.operands[1]
                is_number = left in self._numeric or left in self._domains
                is_variable = word in self._variables or word in self._domains or word == left
                if isinstance(word, str) and not is_number and not is_variable:
                    yield word

    def _note_words(self, words: Sequence[str], whose: str) -> None:
        if not any(note.startswith(f"{', '.join(words)} are") for note in self._notes):
            self._notes.append(
                f"{', '.join(words)} are read as different values{whose}; if one is a "
                "variable, put its comparison in quotes"
            )


def _expression(comparison: Comparison) -> Expression:
    return Call(comparison.sign, (comparison.variable, comparison.value))


def _numbers_first(values: Sequence[int | str]) -> list[Number | str]:
    words = [value for value in values if isinstance(value, str)]
    return [*sorted(value for value in values if isinstance(value, int)), *words]


def _numeric_samples(
    variable: str,
    comparisons: Mapping[str, Comparison],
    domain: Domain | None,
    is_real: bool,
    notes: list[str],
) -> Sequence[Number]:
    """List, in order, each constant that the variable can equal, and a number from each gap."""
    values = [c.value for c in comparisons.values() if not isinstance(c.value, str)]
    constants = sorted(set(values))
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
