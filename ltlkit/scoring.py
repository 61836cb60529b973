"""Scoring predictions: every answer and every claim of `unsat` is checked again."""

import json
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import fmean
from typing import Any

from ltlkit.predictions import Malformed, Record, Status, encode_answer
from solvers import polish
from solvers.answers import Answer
from solvers.budget import Undecided
from solvers.formula import Formula
from solvers.reasoner import Reasoner


class Outcome(StrEnum):
    EXACT = "exact"
    CORRECT = "correct"  # but not equal to the reference
    INCORRECT = "incorrect"
    MALFORMED = "malformed"
    UNKNOWN = "unknown"  # no answer, or the check ran out of time


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    reason: str | None = None
    counterexample: Answer | None = None


@dataclass
class Tally:
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    covariances: list[float] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        counts = {outcome.value: self.outcomes[outcome] for outcome in Outcome}
        counts["correct"] += counts["exact"]
        covariance = fmean(self.covariances) if self.covariances else None
        return {"total": self.outcomes.total(), **counts, "alpha_covariance": covariance}


def judge(record: Record, reasoner: Reasoner) -> Judgement:
    formula, answer = record.formula, record.answer
    if isinstance(answer, Malformed):
        return Judgement(Outcome.MALFORMED, answer.cause)
    try:
        if isinstance(formula, Formula) and answer is not None:
            verdict = reasoner.check(formula, answer)
            if not verdict.correct:
                reason = "a counterexample" if verdict.counterexample else "no sequence at all"
                return Judgement(Outcome.INCORRECT, f"it allows {reason}", verdict.counterexample)
            if record.status == Status.UNSAT:
                return Judgement(Outcome.INCORRECT, "the formula is satisfiable", answer)
            is_exact = record.reference is not None and record.reference.key() == answer.key()
            return Judgement(Outcome.EXACT if is_exact else Outcome.CORRECT)
        if isinstance(formula, Formula) and record.status == Status.UNSAT:
            witness = reasoner.solve(formula, record.logic).answer
            if witness is not None:
                return Judgement(Outcome.INCORRECT, "the formula is satisfiable", witness)
            return Judgement(Outcome.CORRECT)
    except Undecided as stopped:
        return Judgement(Outcome.UNKNOWN, str(stopped))
    return Judgement(Outcome.UNKNOWN, "there is no answer")


def score(records: Iterable[tuple[int, Record]], reasoner: Reasoner) -> dict[str, Any]:
    """The report of `verify --json`, from records and their line numbers."""
    overall = Tally()
    by_size: dict[int, Tally] = defaultdict(Tally)
    by_names: dict[int, Tally] = defaultdict(Tally)

    def tallies(formula: Formula | str) -> list[Tally]:
        if isinstance(formula, str):
            return [overall]
        return [overall, by_size[formula.size], by_names[len(formula.names)]]

    failures = []
    # Per formula and renaming. The formula is part of the key because joined files repeat ids.
    variants: dict[tuple[str, Formula], dict[Hashable, Hashable]] = defaultdict(dict)
    for line, record in records:
        if record.renaming is None:
            judgement = judge(record, reasoner)
            for tally in tallies(record.formula):
                tally.outcomes[judgement.outcome] += 1
            if judgement.reason:
                failures.append(_failure(line, record, judgement))
        elif isinstance(record.formula, Formula) and record.status != Status.ERROR:
            undo = {new: old for old, new in record.renaming.items()}
            group = variants[json.dumps(record.id), record.formula.renamed(undo)]
            group.setdefault(frozenset(undo.items()), _undone_answer(record, record.formula, undo))

    for (_, formula), answers in variants.items():
        if len(answers) >= 2:
            for tally in tallies(formula):
                tally.covariances.append(1 - (len(set(answers.values())) - 1) / (len(answers) - 1))
    return overall.as_json() | {
        "by_size": {size: by_size[size].as_json() for size in sorted(by_size)},
        "by_propositions": {count: by_names[count].as_json() for count in sorted(by_names)},
        "failures": failures,
    }


def _undone_answer(record: Record, formula: Formula, undo: dict[str, str]) -> Hashable:
    """A variant's answer in the original names, in a form that can be compared."""

    def undone(names: Iterable[str]) -> dict[str, str]:
        # A name from outside the formula must not pass for the original of the same spelling.
        return {n: undo.get(n, n if n in formula.names else f"\n{n}") for n in names}

    answer = record.answer
    if isinstance(answer, Malformed):
        text = str(answer.raw)
        return polish.rename(text, undone(polish.names_in(text)))
    return None if answer is None else answer.renamed(undone(answer.names)).key()


def _failure(line: int, record: Record, judgement: Judgement) -> dict[str, Any]:
    return {
        "line": line,
        "id": record.id,
        "formula": record.formula_text,
        "answer": encode_answer(record.answer),
        "outcome": judgement.outcome.value,
        "reason": judgement.reason,
        "counterexample": encode_answer(judgement.counterexample),
    }
