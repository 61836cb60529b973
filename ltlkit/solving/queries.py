"""This module reduces each question to satisfiability, and states it as a pending record.

A pending record has a formula and no answer yet. For validity that formula is the negation of the
user's, and for equivalence it is the difference of the two. Since a record's `formula` is what was
solved, `verify` can check the answer without knowing the question.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ltlkit.records.record import CONJUNCTION_ID, ClashMember, Question, Record, Status
from solvers.logic.comparisons import Domain, Meaning, interpret
from solvers.logic.formula import Formula, Logic, all_of, negation
from solvers.logic.operators import Op
from solvers.logic.theory import ArithmeticFormula, with_lemmas
from solvers.portfolio import Portfolio
from solvers.specs.excerpts import listed
from solvers.specs.read import FormulaFile, Problem
from solvers.support.errors import InputError
from solvers.syntax.infix import dialect_of, format_formula
from solvers.unsat_core import minimal_unsat_core
from solvers.vacuity import vacuous_formulas


@dataclass
class QueryBuilder:
    """The builder makes pending records, and collects `notes` on how comparisons were read."""

    logic: Logic
    notes: dict[str, None] = field(default_factory=dict)
    _latest: Meaning = field(default_factory=Meaning)  # Its theory keeps what the solvers learn.

    def each(self, file: FormulaFile, valid: bool) -> Iterator[Record]:
        """Ask of each formula whether it is satisfiable, or whether it is `valid`."""
        for number, problem in enumerate(file.problems, start=1):
            try:
                record = self._pending([problem], valid, [*file.shared_notes, *problem.notes])
            except InputError as error:
                record = self._error_record(problem, error, file.source)
            reference = None if valid else problem.reference
            yield replace(record, id=number, name=problem.name, reference=reference)

    def together(self, file: FormulaFile, valid: bool) -> list[Record]:
        """Return a record for each unreadable formula, then one for the others' conjunction."""
        records = [
            replace(self._error_record(p, p.formula, file.source), id=number, name=p.name)
            for number, p in enumerate(file.problems, start=1)
            if isinstance(p.formula, InputError)
        ]
        if problems := _readable(file):
            try:
                records.append(
                    replace(self._pending(problems, valid, file.notes), id=CONJUNCTION_ID)
                )
            except InputError as error:
                raise InputError(f"its formulas together are {error.cause}", file.source) from None
        return records

    def with_unsat_core(self, record: Record, file: FormulaFile, portfolio: Portfolio) -> Record:
        """Add to the `unsat` record of `together` a minimal unsatisfiable subset, its `clash`."""
        problems = _readable(file)
        formulas = [problem.parsed() for problem in problems]
        core, is_minimal = minimal_unsat_core(formulas, self.logic, portfolio, self._in_context)
        clash = [self._member(problems[index]) for index in core]
        return replace(record, clash=clash, minimal=is_minimal)

    def with_vacuity(
        self, record: Record, file: FormulaFile, portfolio: Portfolio, seconds: float
    ) -> Record:
        """Add to the `sat` record of `together` the formulas that mean nothing in it."""
        problems = _readable(file)
        formulas = [problem.parsed() for problem in problems]
        found = vacuous_formulas(formulas, self.logic, portfolio, seconds, self._in_context)
        vacuous = [
            {**self._member(problems[index]), "reason": reason.value}
            for index, reason in found.reasons.items()
        ]
        unchecked = [problems[index].line for index in found.unchecked]
        return replace(record, vacuous=vacuous or None, vacuity_unchecked=unchecked or None)

    def differences(self, first: FormulaFile, second: FormulaFile) -> Iterator[Record]:
        """Ask whether only the first can hold, whether only the second can, and whether either."""
        one, other = _conjunction(first.problems).nodes, _conjunction(second.problems).nodes
        meaning = self._meaning(first.problems + second.problems)
        stated = Formula((Op.EQUIV, *one, *other))
        self.notes.update(dict.fromkeys(_mismatches(first, second)))
        notes = list(dict.fromkeys([*first.notes, *second.notes, *self.notes]))
        pending = Record(
            1, self.logic, "", question=Question.EQUIVALENT, opaque=meaning.free, notes=notes
        )
        for holds, nodes in (
            ("first", (Op.AND, *one, Op.NOT, *other)),
            ("second", (Op.AND, Op.NOT, *one, *other)),
            (None, (Op.XOR, *one, *other)),
        ):
            formula = meaning.applied(Formula(nodes), self.logic.is_temporal)
            yield replace(pending, formula=formula, stated=stated, holds=holds)

    def _pending(self, problems: Sequence[Problem], valid: bool, notes: Sequence[str]) -> Record:
        stated = _conjunction(problems)
        self._latest = meaning = self._meaning(problems)
        formula = self._in_context(negation(stated) if valid else stated)
        question = Question.VALID if valid else None
        notes = (*notes, *meaning.notes)
        record = Record(
            None, self.logic, formula, question=question, opaque=meaning.free, notes=notes
        )
        return record if formula.nodes == stated.nodes else replace(record, stated=stated)

    def _member(self, problem: Problem) -> ClashMember:
        text = format_formula(problem.parsed(), dialect_of(self.logic))
        return {"line": problem.line, "name": problem.name, "formula": text}

    def _in_context(self, formula: Formula) -> Formula:
        """Add to a formula the meaning of the comparisons in the latest pending record."""
        return self._latest.applied(formula, self.logic.is_temporal)

    def _meaning(self, problems: Sequence[Problem]) -> Meaning:
        """Find how the comparisons among the propositions, such as `x < 3`, are related."""
        atoms = {name: atom for problem in problems for name, atom in problem.atoms.items()}
        domains: dict[str, Domain] = {}
        for name, domain in (item for problem in problems for item in problem.domains.items()):
            is_same = domains.get(name, domain) == domain
            domains[name] = domain if is_same else domain.joined(domains[name])
        if not atoms and not domains:
            return Meaning()
        meaning = interpret(_conjunction(problems).names, atoms, domains)
        self.notes.update(dict.fromkeys(meaning.notes))
        return meaning

    def _error_record(self, problem: Problem, error: InputError, source: str) -> Record:
        message = str(problem.placed(error, source))
        return Record(None, self.logic, problem.text, Status.ERROR, message=message)


def with_proof(record: Record) -> Record:
    """Add to a record's formula the lemmas that rule out answers, so that `verify` knows them."""
    formula = record.formula
    if not isinstance(formula, ArithmeticFormula) or record.status == Status.SAT:
        return record
    if record.status == Status.UNKNOWN and record.answer is None:
        return record
    if (proved := with_lemmas(formula, record.logic)).size == formula.size:
        return record
    return replace(record, formula=proved, stated=record.stated or formula)


def about_all(record: Record, file: FormulaFile) -> Iterator[Record]:
    """Withdraw a verdict on the conjunction if an unreadable formula could overturn it.

    A clash among the others stands, and so does a counterexample to them.
    """
    unread = [problem.line for problem in file.problems if isinstance(problem.formula, InputError)]
    stands = Status.SAT if record.question else Status.UNSAT
    if not unread or record.id != CONJUNCTION_ID or record.status == stands:
        yield record
    elif record.is_first:
        others = f"; the other formulas together are {record.verdict}"
        message = f"line {listed(unread)} cannot be read{others}"
        yield replace(record, status=Status.UNKNOWN, answer=None, verified=False, message=message)


def _mismatches(first: FormulaFile, second: FormulaFile) -> Iterator[str]:
    """Note the names that two compared files do not declare or define alike."""
    one, other = ({x: d for p in f.problems for x, d in p.domains.items()} for f in (first, second))
    if names := [name for name in one if other.get(name, one[name]) != one[name]]:
        yield f"{listed(names)}: declared in two ways, and so given the values of both"
    for file, defining in ((first, second), (second, first)):
        used = {
            c.variable if (c := p.atoms.get(n)) else n
            for p in file.problems
            for n in p.parsed().names
        }
        if names := sorted(used & defining.defined):
            yield f"{listed(names)}: defined in {defining.source}, but a variable in {file.source}"


def _conjunction(problems: Sequence[Problem]) -> Formula:
    return all_of([problem.parsed() for problem in problems])


def _readable(file: FormulaFile) -> list[Problem]:
    return [problem for problem in file.problems if isinstance(problem.formula, Formula)]
