"""What the judge says of an answer."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from ltlkit.records.record import EncodedAnswer, Status

ALLOWS_COUNTEREXAMPLE = "it allows a counterexample"
ALLOWS_NOTHING = "it allows no sequence at all"
NO_ANSWER = "there is no answer"
SATISFIABLE = "the formula is satisfiable"

Cell = tuple[int, int]  # a problem's number of propositions, and its size


class Outcome(StrEnum):
    EXACT = "exact"
    CORRECT = "correct"  # but not equal to the reference
    INCORRECT = "incorrect"
    MALFORMED = "malformed"
    UNKNOWN = "unknown"  # no answer, or the check ran out of time


class Judgement(NamedTuple):
    outcome: Outcome
    reason: str | None = None  # why the answer is not correct, and None if it is
    counterexample: EncodedAnswer = None
    cell: Cell | None = None  # None for a formula that did not parse
    edit_distance: int | None = None  # from the reference, in a task with one right answer
    literals: tuple[int, int] | None = None  # in a correct answer, and in its reference
    is_lenient: bool = False  # It is correct, but would not be under the strict rule.
    verdict: bool | None = None  # for a bare `sat` or `unsat`, whether it is true
    opaque: Sequence[str] = ()  # the formula's expressions that were taken as free propositions
    complaint: str | None = None  # about a reference that could not be read


def judge_claim(claim: Status, witness: EncodedAnswer) -> Judgement:
    """Judge a bare `sat` or `unsat`, given a correct answer, or None if the formula has none.

    A true `sat` is no answer: it would otherwise be correct on every ordinary dataset.
    """
    if claim == Status.UNSAT and witness is None:
        return Judgement(Outcome.CORRECT, verdict=True)
    if claim == Status.UNSAT:
        return Judgement(Outcome.INCORRECT, SATISFIABLE, witness, verdict=False)
    if witness is None:
        return Judgement(Outcome.INCORRECT, "the formula is unsatisfiable", verdict=False)
    return Judgement(Outcome.UNKNOWN, f"the verdict is true, but {NO_ANSWER}", verdict=True)
