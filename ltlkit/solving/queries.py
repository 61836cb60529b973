"""Turning what a user asks into formulas to satisfy. Each becomes a record without an answer.

A record's `formula` is what is solved, so `verify` can check it without knowing the question.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ltlkit.records.record import TOGETHER, Question, Record, Status
from solvers.logic.comparisons import Meaning, interpret
from solvers.logic.formula import Formula, Logic, all_of
from solvers.logic.operators import Op
from solvers.portfolio import Portfolio
from solvers.specs.read import FormulaFile, Problem
from solvers.support.errors import InputError
from solvers.syntax.infix import format_formula
from solvers.unsat_core import minimal_unsat_core


@dataclass
class Questions:
    logic: Logic
    notes: dict[str, None] = field(default_factory=dict)  # on how comparisons were read

    def each(self, file: FormulaFile, valid: bool) -> Iterator[Record]:
        for number, problem in enumerate(file.problems, start=1):
            try:
                record = self._about([problem], valid)
            except InputError as error:
                record = self._failed(problem, error, file.source)
            reference = None if valid else problem.reference
            yield replace(record, id=number, name=problem.name, reference=reference)

    def together(self, file: FormulaFile, valid: bool) -> list[Record]:
        """The errors, and then one record for all the formulas that could be read."""
        records = [
            replace(self._failed(problem, problem.formula, file.source), id=number)
            for number, problem in enumerate(file.problems, start=1)
            if isinstance(problem.formula, InputError)
        ]
        if problems := _readable(file):
            try:
                record = self._about(problems, valid)
            except InputError as error:
                raise InputError(f"its formulas together are {error.cause}", file.source) from None
            records.append(replace(record, id=TOGETHER, name=None))
        return records

    def with_clash(self, record: Record, file: FormulaFile, portfolio: Portfolio) -> Record:
        """The `unsat` record of `together`, with the formulas that are to blame."""
        problems = _readable(file)
        meaning, formulas = self._meaning(problems), list(map(_formula, problems))
        members, is_minimal = minimal_unsat_core(
            formulas, self.logic, portfolio, lambda f: meaning.applied(f, self.logic == Logic.LTL)
        )
        clash = [
            {"line": p.line, "name": p.name, "formula": format_formula(formulas[index])}
            for index in members
            for p in [problems[index]]
        ]
        return replace(record, clash=clash, minimal=is_minimal)

    def differences(self, first: FormulaFile, second: FormulaFile) -> list[Record]:
        """Whether only the first can hold, whether only the second can, and whether either can."""
        one, other = (all_of(list(map(_formula, file.problems))) for file in (first, second))
        meaning = self._meaning(first.problems + second.problems)
        ways = {
            "first": (Op.AND, *one.nodes, Op.NOT, *other.nodes),
            "second": (Op.AND, Op.NOT, *one.nodes, *other.nodes),
            None: (Op.XOR, *one.nodes, *other.nodes),
        }
        stated = Formula((Op.EQUIV, *one.nodes, *other.nodes))
        blank = Record(1, self.logic, "", question=Question.EQUIVALENT, opaque=meaning.opaque)
        is_temporal = self.logic == Logic.LTL
        return [
            replace(blank, formula=meaning.applied(Formula(n), is_temporal), stated=stated, holds=h)
            for h, n in ways.items()
        ]

    def _about(self, problems: Sequence[Problem], valid: bool) -> Record:
        stated, meaning = all_of(list(map(_formula, problems))), self._meaning(problems)
        formula = Formula((Op.NOT, *stated.nodes)) if valid else stated
        formula = meaning.applied(formula, self.logic == Logic.LTL)
        return Record(
            None,
            self.logic,
            formula,
            question=Question.VALID if valid else None,
            stated=None if formula is stated else stated,
            opaque=meaning.opaque,
        )

    def _meaning(self, problems: Sequence[Problem]) -> Meaning:
        atoms = {name: atom for problem in problems for name, atom in problem.atoms.items()}
        if not atoms:
            return Meaning(None, ())
        meaning = interpret(all_of(list(map(_formula, problems))).names, atoms)
        self.notes.update(dict.fromkeys(meaning.notes))
        return meaning

    def _failed(self, problem: Problem, error: InputError, source: str) -> Record:
        message = str(error if error.source else error.at(source, problem.line))
        return Record(
            None, self.logic, problem.text, Status.ERROR, message=message, name=problem.name
        )


def _formula(problem: Problem) -> Formula:
    if isinstance(problem.formula, InputError):
        raise problem.formula
    return problem.formula


def _readable(file: FormulaFile) -> list[Problem]:
    return [problem for problem in file.problems if isinstance(problem.formula, Formula)]
