"""The arithmetic of a formula, which no clause expresses, and what has been learnt about it.

To the solvers of LTL, `x < y` is a proposition. A `Theory` says what such propositions mean, so
that `solvers.refinement` can test a witness, and a formula that has one is an `ArithmeticFormula`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from solvers.logic.expressions import (
    EQUALITIES,
    TRANSCENDENTAL,
    Call,
    Expression,
    is_unknown_function,
    subterms,
)
from solvers.logic.formula import Formula, Logic, all_of

if TYPE_CHECKING:
    from solvers.logic.comparisons import Domains


@dataclass(frozen=True, eq=False)
class Theory:
    """Each proposition of `expressions` holds exactly where its expression is not 0."""

    expressions: Mapping[str, Expression]
    domains: "Domains"
    reals: frozenset[str]  # variables and unknown functions; the others give whole numbers
    words: frozenset[str]  # symbolic values, which differ from one another
    variables: frozenset[str]
    # Formulas that every real behaviour satisfies. The solvers add to them.
    lemmas: dict[Logic, list[Formula]] = field(default_factory=lambda: defaultdict(list))
    # The formula's own theory, if an answer has made a whole number real, or a word a variable.
    original: "Theory | None" = None

    @cached_property
    def parts(self) -> list["Theory"]:
        """Split the theory into parts that share no name, and so can be tested one by one."""
        leaders: dict[str, str] = {}

        def leader(name: str) -> str:
            while (above := leaders.setdefault(name, name)) != name:
                leaders[name] = name = leaders[above]
            return name

        links = {name: [name, *_unknowns(term)] for name, term in self.expressions.items()}
        for names in links.values():
            for name in names:
                leaders[leader(name)] = leader(names[-1])
        groups: dict[str, dict[str, Expression]] = defaultdict(dict)
        for name, term in self.expressions.items():
            groups[leader(name)][name] = term
        return [replace(self, expressions=group) for group in groups.values()]

    def keeps(self, part: "Theory") -> bool:
        """Tell whether the propositions of `part` mean here what they mean there."""
        return (
            part.words <= self.words
            and part.variables.isdisjoint(self.reals - part.reals)
            and all(self.expressions[name] == term for name, term in part.expressions.items())
        )

    @classmethod
    def union(cls, theories: Collection["Theory"]) -> "Theory":
        """Return a theory that has the propositions of all of these.

        A word is a variable if one of them has it so, as when an answer gives it a value.
        """
        variables = frozenset(name for each in theories for name in each.variables)
        return cls(
            {name: term for each in theories for name, term in each.expressions.items()},
            {name: domain for each in theories for name, domain in each.domains.items()},
            frozenset(name for each in theories for name in each.reals),
            frozenset(name for each in theories for name in each.words) - variables,
            variables,
        )


@dataclass(frozen=True, slots=True)
class ArithmeticFormula(Formula):
    """A formula whose answers count only if some values of its variables give them."""

    theory: Theory = field(compare=False)
    # Clauses that belong to the answer that is checked, but that an assignment has no room for.
    premise: Formula | None = field(default=None, compare=False)


def abstraction(formula: Formula) -> Formula:
    """Return the formula with its arithmetic read as free propositions."""
    return Formula(formula.nodes)


def with_lemmas(formula: Formula, logic: Logic) -> Formula:
    """Conjoin the abstraction with the lemmas so far. After a proof of `unsat`, it is `unsat`."""
    lemmas = formula.theory.lemmas[logic] if isinstance(formula, ArithmeticFormula) else []
    return all_of([formula, *lemmas])


def names_in(expressions: Iterable[Expression]) -> set[str]:
    """Collect the variables and the symbolic values of expressions."""
    return {term for each in expressions for term in subterms(each) if isinstance(term, str)}


def subject(term: Expression) -> Expression:
    """Return what a term is the present or a later value of."""
    while isinstance(term, Call) and term.head == "next":
        term = term.operands[0]
    return term


def changing_terms(expressions: Iterable[Expression]) -> Iterator[Expression]:
    """Yield the terms whose next value is asked for, and which are therefore no constants."""
    terms = (term for each in expressions for term in subterms(each))
    return (subject(term) for term in terms if subject(term) != term)


def numeric_terms(expressions: Iterable[Expression]) -> Iterator[Expression]:
    """Yield the terms that must be numbers, since they are ordered, added, or equal to a number."""

    def may_be_word(term: Expression) -> bool:
        return isinstance(term, str) or is_unknown_function(term)

    for term in (term for each in expressions for term in subterms(each)):
        if isinstance(term, Call) and term.head != "next" and not is_unknown_function(term):
            operands = list(map(subject, term.operands))
            if term.head not in EQUALITIES or not all(map(may_be_word, operands)):
                yield from operands


def real_names(expressions: Collection[Expression], known: Iterable[str]) -> frozenset[str]:
    """Find the names that expressions link to a decimal point, or to the `known` real ones."""
    reals, groups = set(known), []
    for expression in expressions:
        terms = list(subterms(expression))
        calls = [term for term in terms if isinstance(term, Call)]
        groups.append(_unknowns(expression))
        has_decimals = any(isinstance(term, Fraction) for term in terms)
        if has_decimals or any(c.head == "sqrt" or c.head in TRANSCENDENTAL for c in calls):
            reals |= groups[-1]
    while linked := [group for group in groups if group & reals and group - reals]:
        reals.update(*linked)
    return frozenset(reals)


def _unknowns(expression: Expression) -> set[str]:
    """Collect the names and the unknown functions of an expression."""
    calls = (term for term in subterms(expression) if isinstance(term, Call))
    return names_in([expression]) | {call.head for call in calls if is_unknown_function(call)}
