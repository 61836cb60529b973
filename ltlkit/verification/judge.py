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
NO_ANSWER = "there is no answer"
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
    is_lenient: bool = False  # It is correct by DeepLTL's rule, but not by the strict one.
    verdict: bool | None = None  # for a bare `sat` or `unsat`, whether it is true


def judge(record: Record, portfolio: Portfolio) -> Judgement:
    """Decide the outcome of a record, with the reason and a counterexample if it is wrong."""
    formula, answer = record.formula, record.answer
    if isinstance(answer, Malformed):
        return Judgement(Outcome.MALFORMED, answer.cause)
    if record.dimacs and (answer is not None or record.status == Status.UNSAT):
        return _judge_clauses(record, record.dimacs, portfolio)
    is_claim = record.status in (Status.SAT, Status.UNSAT)
    if not isinstance(formula, Formula) or (answer is None and not is_claim):
        return Judgement(Outcome.UNKNOWN, NO_ANSWER)
    try:
        if answer is None:
            witness = portfolio.solve(formula, record.logic).answer
            return judge_claim(record.status, encode_answer(witness))
        if not (verdict := portfolio.check(formula, answer)).correct:
            reason = ALLOWS_COUNTEREXAMPLE if verdict.counterexample else ALLOWS_NOTHING
            return Judgement(Outcome.INCORRECT, reason, encode_answer(verdict.counterexample))
    except Undecided as stopped:
        return Judgement(Outcome.UNKNOWN, str(stopped), verdict=False if answer is None else None)
    if record.status == Status.UNSAT:
        return Judgement(Outcome.INCORRECT, _SATISFIABLE, encode_answer(answer))
    is_exact = record.reference is not None and record.reference.key() == answer.key()
    return Judgement(Outcome.EXACT if is_exact else Outcome.CORRECT, is_lenient=record.is_lenient)


def judge_claim(claim: Status, witness: EncodedAnswer) -> Judgement:
    """Judge a bare `sat` or `unsat`, given a correct answer, or None if the formula has none.

    A true `sat` is no answer: it would otherwise be correct on every ordinary dataset.
    """
    if claim == Status.UNSAT and witness is None:
        return Judgement(Outcome.CORRECT, verdict=True)
    if claim == Status.UNSAT:
        return Judgement(Outcome.INCORRECT, _SATISFIABLE, witness, verdict=False)
    if witness is None:
        return Judgement(Outcome.INCORRECT, "the formula is unsatisfiable", verdict=False)
    return Judgement(Outcome.UNKNOWN, f"the verdict is true, but {NO_ANSWER}", verdict=True)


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
