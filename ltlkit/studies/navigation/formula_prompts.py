"""This module reads the prompts that `ltlkit export` wrote, and judges the replies to them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ltlkit.metrics.map_at_k import mean_average_precision
from ltlkit.records.parse import Pair, pair_of, parse_fields, record_of
from ltlkit.records.record import Status
from ltlkit.records.spellings import Rules
from ltlkit.verification.judge import judge
from ltlkit.verification.judgements import Outcome
from ltlkit.verification.verify import read_records
from solvers.logic.answers import Answer, Assignment
from solvers.logic.blocking import extends, minimized
from solvers.logic.formula import Formula
from solvers.portfolio import Portfolio
from solvers.support.errors import InputError
from solvers.support.files import describe

_RULES = Rules(strict=True, extract=True)
_HOW = "write the file with ltlkit export --prompts"


class Judged(NamedTuple):
    """`answer` is what a reply says of its formula, or None if it is malformed or says nothing."""

    answer: Answer | Status | None
    is_correct: bool


@dataclass(frozen=True)
class FormulaPrompt:
    """A prompt asks for an answer to a formula. `fields` is its whole record."""

    text: str
    formula: Formula
    is_temporal: bool
    fields: dict[str, Any]

    def judged(self, reply: str, portfolio: Portfolio) -> Judged:
        """Judge a reply as `ltlkit.check` does with `extract`."""
        pair = _pair(self.fields, reply)
        record, outcome = record_of(pair, _RULES), judge([pair], _RULES, portfolio, 1)[0].outcome
        is_correct = outcome in (Outcome.CORRECT, Outcome.EXACT)
        if record.status == Status.UNSAT:
            return Judged(Status.UNSAT, is_correct)
        if outcome == Outcome.MALFORMED or not isinstance(record.answer, Answer):
            return Judged(None, False)
        return Judged(self._without_other_names(record.answer), is_correct)

    def _without_other_names(self, answer: Answer) -> Answer:
        """Drop the literals of names that the formula lacks, which make no answer a new one."""
        names = set(self.formula.names)

        def own_literals(each: Answer) -> int:
            if isinstance(each, Assignment):
                return len(names.intersection(each.names))
            return sum(node in names for step in each.steps for node in step.nodes)

        return minimized(answer, lambda fewer: own_literals(fewer) == own_literals(answer))


def read_prompts(path: Path) -> list[FormulaPrompt]:
    """Read the records of an exported JSON Lines file, apart from the renamed variants."""
    prompts = []
    for number, line in read_records(path)[0]:
        try:
            if not isinstance(line, str):
                raise InputError(f"has no prompts; {_HOW}")
            fields = parse_fields(line, required=("formula",))
            if not isinstance(text := fields.get("prompt"), str) or not text.strip():
                raise InputError(f'the record has no "prompt"; {_HOW}')
            record = record_of(_pair(fields, None), _RULES)
        except InputError as error:
            raise error.at(describe(path), number) from None
        if record.renaming is None and isinstance(record.formula, Formula):
            prompts.append(FormulaPrompt(text, record.formula, record.logic.is_temporal, fields))
    if not prompts:
        raise InputError("has only renamed variants", describe(path))
    return prompts


def score_replies(replies: Sequence[Judged], k: int) -> dict[str, Any]:
    """Score a ranked list of replies for its variety, and for the winner of its majority vote.

    A correct answer is a hit unless it differs from an earlier hit only by added or dropped
    literals. The vote never looks at `is_correct`, and a tie goes to the earliest answer.
    """
    found: list[Answer | Status] = []
    hits = [False] * len(replies)
    for rank, (answer, is_correct) in enumerate(replies):
        if answer is not None and is_correct and not any(_overlap(answer, x) for x in found):
            hits[rank] = True
            found.append(answer)
    voters = [(_ballot(x.answer), x.is_correct) for x in replies if x.answer is not None]
    votes = Counter(ballot for ballot, _ in voters)
    return {
        "hits": hits,
        "map": mean_average_precision(hits, k),
        "distinct": sum(hits),
        "any": any(hits),
        "vote": max(voters, key=lambda voter: votes[voter[0]], default=(None, False))[1],
        "different": len(votes),
        "malformed": len(replies) - len(voters),
    }


def _pair(fields: dict[str, Any], reply: str | None) -> Pair:
    return pair_of(fields | {"answer": reply, "status": None}, _RULES)


def _ballot(answer: Answer | Status) -> Hashable:
    return answer if isinstance(answer, Status) else answer.key()


def _overlap(first: Answer | Status, second: Answer | Status) -> bool:
    if isinstance(first, Status) or isinstance(second, Status):
        return first == second
    return extends(first, second) or extends(second, first)
