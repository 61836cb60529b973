"""Judging one record. Its answer, or its claim of `unsat`, is checked and never trusted."""

from dataclasses import dataclass
from enum import StrEnum

from ltlkit.records.record import EncodedAnswer, Malformed, Record, Status, encode_answer
from solvers.logic.answers import Assignment
from solvers.logic.formula import Formula
from solvers.portfolio import Portfolio
from solvers.specs.large_dimacs import ClauseFile
from solvers.support.budget import Undecided

ALLOWS_COUNTEREXAMPLE = "it allows a counterexample"
ALLOWS_NOTHING = "it allows no sequence at all"
_SATISFIABLE = "the formula is satisfiable"


class Outcome(StrEnum):
    EXACT = "exact"
    CORRECT = "correct"  # but not equal to the reference
    INCORRECT = "incorrect"
    MALFORMED = "malformed"
    UNKNOWN = "unknown"  # no answer, or the check ran out of time


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    reason: str | None = None  # why the answer is not correct
    counterexample: EncodedAnswer = None
    edit_distance: int | None = None  # from the reference, in a task with one right answer
    literals: tuple[int, int] | None = None  # in a correct answer, and in its reference


def judge(record: Record, portfolio: Portfolio) -> Judgement:
    """Decide the outcome of a record, with the reason and a counterexample if it is wrong."""
    formula, answer = record.formula, record.answer
    if isinstance(answer, Malformed):
        return Judgement(Outcome.MALFORMED, answer.cause)
    if record.dimacs and (answer is not None or record.status == Status.UNSAT):
        return _judge_clauses(record, record.dimacs, portfolio)
    if not isinstance(formula, Formula) or (answer is None and record.status != Status.UNSAT):
        return Judgement(Outcome.UNKNOWN, "there is no answer")
    try:
        if answer is None:
            answer = portfolio.solve(formula, record.logic).answer
        elif not (verdict := portfolio.check(formula, answer)).correct:
            reason = ALLOWS_COUNTEREXAMPLE if verdict.counterexample else ALLOWS_NOTHING
            return Judgement(Outcome.INCORRECT, reason, encode_answer(verdict.counterexample))
    except Undecided as stopped:
        return Judgement(Outcome.UNKNOWN, str(stopped))
    if answer is None:
        return Judgement(Outcome.CORRECT)
    if record.status == Status.UNSAT:
        return Judgement(Outcome.INCORRECT, _SATISFIABLE, encode_answer(answer))
    is_exact = record.reference is not None and record.reference.key() == answer.key()
    return Judgement(Outcome.EXACT if is_exact else Outcome.CORRECT)


def _judge_clauses(record: Record, file: ClauseFile, portfolio: Portfolio) -> Judgement:
    """Judge an answer to a large DIMACS file. The reason names a clause, in place of an example."""
    if not isinstance(answer := record.answer, Assignment):
        try:
            answer = portfolio.solve_clauses(file.clauses).answer
        except Undecided as stopped:
            return Judgement(Outcome.UNKNOWN, str(stopped))
    if isinstance(answer, Assignment) and (found := file.clauses.violated(answer)):
        literals = " ".join(map(str, found[1][:10])) + " ..." * (len(found[1]) > 10)
        outcome = Outcome.UNKNOWN if record.answer is None else Outcome.INCORRECT
        return Judgement(outcome, f"it does not satisfy clause {found[0]:,} ({literals})")
    if answer is not None and record.status == Status.UNSAT:
        return Judgement(Outcome.INCORRECT, _SATISFIABLE)
    return Judgement(Outcome.CORRECT)
