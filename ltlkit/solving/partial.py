"""`solve --partial` has the checker drop each literal that a correct answer does not need."""

from dataclasses import replace

from ltlkit.records.record import Record
from solvers.logic.answers import Answer
from solvers.logic.blocking import minimized
from solvers.logic.formula import Formula
from solvers.logic.theory import abstraction
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided


def without_needless_literals(record: Record, portfolio: Portfolio) -> Record:
    """Thin out a verified answer within the time limit, and leave any other record as it is."""
    formula, answer = record.formula, record.answer
    if not (record.verified and isinstance(formula, Formula) and isinstance(answer, Answer)):
        return record
    accepted = [answer]

    def is_correct(thinner: Answer) -> bool:
        if correct := portfolio.check(abstraction(formula), thinner).correct:
            accepted[0] = thinner
        return correct

    try:
        with portfolio.shared_time_limit():
            minimized(answer, is_correct)
    except Undecided as reason:
        record = replace(record, message=f"needless literals may remain: {reason}")
    return replace(record, answer=accepted[0], partial=True)
