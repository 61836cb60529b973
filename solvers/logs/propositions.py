"""Finding the steps of a log at which each proposition of a specification holds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal, localcontext
from functools import partial
from typing import NamedTuple

import numpy as np

from solvers.builtin.semantics import Value
from solvers.logic import expressions
from solvers.logic.comparisons import TESTS, Comparison, Domain, Domains, numeral
from solvers.logic.expressions import Call, Expression, subterms
from solvers.logic.formula import Formula
from solvers.logs.cases import Cases
from solvers.logs.columns import ARITHMETIC, TRUTH_WORDS, Cells, Columns, Survey, numeral_of
from solvers.logs.evaluation import bits_of
from solvers.logs.expressions import truths
from solvers.logs.table import Log
from solvers.specs.declare import ACTIVITY
from solvers.specs.detect import Syntax
from solvers.specs.read import FormulaFile, Problem
from solvers.support.errors import InputError

_Test = Callable[[Columns], Cells]


class Atom(NamedTuple):
    """A proposition is a `comparison`, an `expression` or a plain flag. A model may declare it."""

    name: str
    comparison: Comparison | None = None
    domain: Domain | None = None
    expression: Expression | None = None
    ahead: int = 0  # These bound how many rows ahead and behind the expression reads.
    behind: int = 0

    @classmethod
    def of_expression(cls, text: str) -> "Atom":
        expression = expressions.parse(text)
        heads = [term.head for term in subterms(expression) if isinstance(term, Call)]
        return cls(text, None, None, expression, heads.count("next"), heads.count("pre"))

    @property
    def is_flag(self) -> bool:
        return self.comparison is None and self.expression is None

    @property
    def variables(self) -> list[str]:
        """List the names in it that may be titles of columns, from left to right."""
        if comparison := self.comparison:
            is_word = isinstance(comparison.value, str) and comparison.value != self.name
            return [comparison.variable, *[str(comparison.value)] * is_word]
        terms = subterms(self.name if self.expression is None else self.expression)
        return [term for term in terms if isinstance(term, str)][::-1]


def atoms_of(problem: Problem) -> list[Atom]:
    def atom(name: str) -> Atom:
        if comparison := problem.atoms.get(name):
            return Atom(name, comparison, problem.domains.get(comparison.variable))
        if name in problem.atoms:
            return Atom.of_expression(name)
        return Atom(name, None, problem.domains.get(name))

    return list(map(atom, problem.formula.names if isinstance(problem.formula, Formula) else ()))


class Propositions:
    """This goes through the log once, and keeps a bit a step for each atom.

    An event need not have every attribute. Where one is missing, a condition of Declare is false,
    as in Declare4Py, and any other atom is open.
    """

    def __init__(self, file: FormulaFile, atoms: Iterable[Atom], log: Log, cases: Cases) -> None:
        self._log, self._cases, self._is_declare = log, cases, file.syntax == Syntax.DECLARE
        atoms = list(dict.fromkeys(atoms))
        comparisons = [atom.comparison for atom in atoms if atom.comparison]
        words = {c.value for c in comparisons if isinstance(c.value, str)}
        # Declare checks each constraint by itself, whatever the model declares.
        domains = (x for p in file.problems if not self._is_declare for x in p.domains.items())
        self._declared = {(name, domain) for name, domain in domains if log.has(name)}
        words.update(x for _, domain in self._declared for x in domain.values if isinstance(x, str))
        words.update(atom.name for atom in atoms if atom.is_flag and not log.has(atom.name))
        self._survey = Survey(log, words)
        self._numbers = {c.variable for c in comparisons if not isinstance(c.value, str)}
        self._errors: dict[object, InputError] = {}
        self.variables: dict[Atom, list[str]] = {}  # the columns that each atom reads
        tests = {}
        for atom in atoms:
            with self._computing(atom):
                self.variables[atom], tests[atom] = self._test(atom)
        self._with_gaps = {
            name
            for atom, names in self.variables.items()
            for name in names
            if (not (atom.is_flag or self._is_activity(atom)) if self._is_declare else log.activity)
            if name.casefold() not in (ACTIVITY, str(log.activity).casefold())
        }
        self._truths = self._read(tests)

    def values(self, atoms: Sequence[Atom], domains: Domains) -> dict[str, Value]:
        """Return the steps at which each atom holds, or raise the error that stands in the way."""
        if error := next(filter(None, map(self._errors.get, (*atoms, *domains.items()))), None):
            raise error
        return {atom.name: self._value(atom) for atom in atoms}

    def _value(self, atom: Atom) -> Value:
        gaps = 0
        for _, steps in self.gaps(atom):
            gaps |= steps
        for _ in range(atom.ahead + atom.behind):
            gaps |= (gaps >> 1 | gaps << 1) & (1 << len(self._log)) - 1
        sure = self._truths[atom] & ~gaps
        return Value(sure, sure if self._is_declare else sure | gaps)

    def gaps(self, atom: Atom) -> Iterator[tuple[str, int]]:
        """Yield each variable of an atom that may be missing, with the steps at which it is."""
        for name in filter(self._with_gaps.__contains__, self.variables[atom]):
            yield name, bits_of(self._log.column(name).is_empty[self._cases.rows])

    def _read(self, tests: dict[Atom, _Test]) -> dict[Atom, int]:
        margin = max((atom.ahead + atom.behind for atom in tests), default=0)
        found = dict.fromkeys(tests, 0)
        for window, own in self._log.windows(margin):
            rows, starts = self._cases.rows[window], self._cases.starts[window]
            columns = Columns(self._survey, rows, starts, self._with_gaps)
            for declared in (x for x in self._declared if x not in self._errors):
                with self._computing(declared):
                    self._require_declared(*declared, columns)
            for atom in (atom for atom in tests if atom not in self._errors):
                with self._computing(atom):
                    found[atom] |= bits_of(tests[atom](columns)[own]) << window.start + own.start
        return found

    @contextmanager
    def _computing(self, subject: object) -> Iterator[None]:
        """Keep an error for the requirements that need this atom or declaration."""
        try:
            with localcontext(ARITHMETIC):
                yield
        except InputError as error:
            self._errors[subject] = error

    def _is_activity(self, atom: Atom) -> bool:
        return self._is_declare and atom.comparison == Comparison(ACTIVITY, "=", atom.name)

    def _test(self, atom: Atom) -> tuple[list[str], _Test]:
        """Decide how an atom is read, and return the columns that it needs with its test."""
        log, (name, comparison, domain, expression, *_) = self._log, atom
        if expression is not None:
            return list(filter(log.has, atom.variables)), partial(truths, name, expression)
        if self._is_activity(atom) and not log.activity and log.has(name):
            comparison = None  # Each activity has a column of its own.
        elif atom.is_flag and not log.has(name) and log.activity and self._occurs(name, ACTIVITY):
            return [ACTIVITY], lambda columns: np.asarray(columns.texts(ACTIVITY) == name)
        if not comparison and name not in self._numbers and (not domain or domain.is_boolean):
            return [name], lambda columns: columns.truths(name)
        comparison = comparison or Comparison(name, "!=", 0)
        variable, value, test = comparison.variable, comparison.value, TESTS[comparison.sign]
        if self._is_activity(atom) and log.activity and log.activity.casefold() != ACTIVITY:
            variable = log.activity
        if not isinstance(value, str):
            number = Decimal(numeral(value))
            return [variable], lambda columns: test(columns.numbers(variable), number)
        own = self._survey.contents(variable)
        is_declared = self._is_declare or (domain is not None and value in domain.values)
        if not is_declared and self._is_column(value, variable):
            has_numerals = own.has_numerals and self._survey.contents(value).has_numerals
            read = Columns.numbers if own.is_numeric or has_numerals else Columns.texts
            return [variable, value], lambda x: test(read(x, variable), read(x, value))
        truth = TRUTH_WORDS.get(value.lower()) if len(value) > 1 else None
        if truth is not None and own.is_numeric and not self._is_activity(atom):
            return [variable], lambda columns: test(columns.truths(variable), bool(truth))
        if own.has_numerals and not own.words and not is_declared and numeral_of(value) is None:
            log.column(value)  # Numbers are compared with a column that is missing.
        return [variable], lambda columns: test(columns.texts(variable), value)

    def _occurs(self, word: str, variable: str) -> bool:
        return word.casefold() in self._survey.contents(variable).words

    def _is_column(self, word: str, variable: str) -> bool:
        """Tell whether the word in `variable = word` is another variable, and not a value."""
        if not self._log.has(word):
            return False
        own, other = self._survey.contents(variable), self._survey.contents(word)
        is_exact = word in self._log.titles
        if not self._occurs(word, variable):
            if own.is_numeric or (own.has_numerals and other.has_numerals):
                return True
            return not other.is_numeric and (is_exact or not own.words.isdisjoint(other.words))
        if is_exact and own.is_numeric == other.is_numeric:
            cause = f"'{word}' is both a value of the column '{variable}' and the title of another"
            raise InputError(f"{cause}; rename that one", self._log.source, self._log.title_line)
        return False

    def _require_declared(self, name: str, domain: Domain, columns: Columns) -> None:
        """Refuse a value that a model rules out, since its formulas were read without it."""
        if any(isinstance(value, str) for value in domain.values):
            values, allowed = columns.texts(name), set(map(str, domain.values))
            fits = np.array([value in allowed for value in values])
        elif domain.values:
            values = columns.numbers(name)
            fits = np.array([value in domain.values for value in values])
        elif domain.bounds and not domain.is_boolean:
            values, (low, high) = columns.numbers(name), domain.bounds
            fits = (values >= low) & (values <= high) & (values % 1 == 0)
        else:
            return
        if len(strays := np.flatnonzero(~fits & (values == values))):
            shown = "..".join(map(str, domain.bounds or ())) or ", ".join(map(str, domain.values))
            row = int(columns.rows[strays[0]])
            cell = self._log.cell(name, row)[:60]
            cause = f"the column '{name}' has {cell!r}, but the model declares only {shown[:200]}"
            raise self._log.error(cause, row)
