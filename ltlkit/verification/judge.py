"""Scoring predictions: every answer and every claim of `unsat` is checked again."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from operator import itemgetter
from statistics import fmean
from typing import Any

from ltlkit.metrics.alpha_covariance import covariance
from ltlkit.records.record import Malformed, Record, Status, encode_answer
from solvers.logic.answers import Answer
from solvers.logic.formula import Formula
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided
from solvers.syntax import polish

ALLOWS_COUNTEREXAMPLE = "it allows a counterexample"
ALLOWS_NOTHING = "it allows no sequence at all"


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


class Tallies:
    """In all, by a problem's size, and by its number of names."""

    def __init__(self) -> None:
        self.overall = Tally()
        self._by_size: dict[int, Tally] = defaultdict(Tally)
        self._by_names: dict[int, Tally] = defaultdict(Tally)

    def of(self, size: int, names: int) -> list[Tally]:
        return [self.overall, self._by_size[size], self._by_names[names]]

    def as_json(self, show: Callable[[Tally], dict[str, Any]] = Tally.as_json) -> dict[str, Any]:
        tables = {"by_size": self._by_size, "by_propositions": self._by_names}
        return show(self.overall) | {
            name: {str(key): show(table[key]) for key in sorted(table)}
            for name, table in tables.items()
        }


def judge(record: Record, portfolio: Portfolio) -> Judgement:
    formula, answer = record.formula, record.answer
    if isinstance(answer, Malformed):
        return Judgement(Outcome.MALFORMED, answer.cause)
    try:
        if isinstance(formula, Formula) and answer is not None:
            verdict = portfolio.check(formula, answer)
            if not verdict.correct:
                reason = ALLOWS_COUNTEREXAMPLE if verdict.counterexample else ALLOWS_NOTHING
                return Judgement(Outcome.INCORRECT, reason, verdict.counterexample)
            if record.status == Status.UNSAT:
                return Judgement(Outcome.INCORRECT, "the formula is satisfiable", answer)
            is_exact = record.reference is not None and record.reference.key() == answer.key()
            return Judgement(Outcome.EXACT if is_exact else Outcome.CORRECT)
        if isinstance(formula, Formula) and record.status == Status.UNSAT:
            witness = portfolio.solve(formula, record.logic).answer
            if witness is not None:
                return Judgement(Outcome.INCORRECT, "the formula is satisfiable", witness)
            return Judgement(Outcome.CORRECT)
    except Undecided as stopped:
        return Judgement(Outcome.UNKNOWN, str(stopped))
    return Judgement(Outcome.UNKNOWN, "there is no answer")


class Scoreboard:
    """Gathers the report of `verify --json`."""

    def __init__(self) -> None:
        self._tallies = Tallies()
        self._failures: list[dict[str, Any]] = []
        # Per formula and renaming. The formula is part of the key because joined files repeat ids.
        self._variants: dict[tuple[str, Formula], dict[Hashable, Hashable]] = defaultdict(dict)

    def add(self, line: int, record: Record, portfolio: Portfolio) -> None:
        formula = record.formula
        if record.renaming is None:
            verdict = judge(record, portfolio)
            if isinstance(formula, Formula):
                self.count(formula.size, len(formula.names), verdict.outcome)
            else:
                self._tallies.overall.outcomes[verdict.outcome] += 1
            if verdict.reason:
                example = encode_answer(verdict.counterexample)
                self.add_failure(line, record.written, verdict.outcome, verdict.reason, example)
        elif isinstance(formula, Formula) and record.status != Status.ERROR:
            undo = {new: old for old, new in record.renaming.items()}
            group = self._variants[json.dumps(record.id), formula.renamed(undo)]
            group.setdefault(frozenset(undo.items()), _undone_answer(record, formula, undo))

    def count(self, size: int, names: int, outcome: Outcome, records: int = 1) -> None:
        for tally in self._tallies.of(size, names):
            tally.outcomes[outcome] += records

    def add_failure(
        self, line: int, written: Mapping[str, Any], outcome: Outcome, reason: str, example: Any
    ) -> None:
        self._failures.append(
            {
                "line": line,
                "id": written.get("id"),
                "formula": written.get("formula"),
                "answer": written.get("answer"),
                "outcome": outcome.value,
                "reason": reason,
                "counterexample": example,
            }
        )

    def report(self) -> dict[str, Any]:
        while self._variants:
            (_, formula), answers = self._variants.popitem()
            if len(answers) >= 2:
                for tally in self._tallies.of(formula.size, len(formula.names)):
                    tally.covariances.append(covariance(answers.values()))
        return self._tallies.as_json() | {
            "failures": sorted(self._failures, key=itemgetter("line"))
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
