"""Putting problems to a model, and marking its one answer to each. No checker picks."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from data_gen.datasets.folder import Sample
from data_gen.task import Task
from data_gen.tasks import is_solved
from data_gen.tasks.logic import LogicTask
from ltlkit.records.record import Malformed, Record, encode_answer
from ltlkit.verification.judge import Outcome, judge
from solvers.logic.answers import Answer
from solvers.portfolio import Portfolio
from solvers.support.errors import InputError, LtlkitError
from solvers.syntax import polish

Reply = str | LtlkitError  # Polish text, or why the model could not read the problem


@dataclass(frozen=True)
class Mark:
    outcome: Outcome
    failure: dict[str, Any] | None = None  # what a report shows of an answer that is not correct
    edit_distance: int | None = None  # where only one answer is right

    @property
    def is_correct(self) -> bool:
        return self.outcome in (Outcome.CORRECT, Outcome.EXACT)


def mark(task: Task, sample: Sample, reply: Reply, portfolio: Portfolio) -> Mark:
    if isinstance(task, LogicTask):
        return _mark_formula(task, sample, reply, portfolio)
    assert isinstance(reply, str), "only formulas are refused one by one"
    if is_solved(task, sample.problem, reply, sample.answer):
        return Mark(Outcome.EXACT if reply == sample.answer else Outcome.CORRECT, None, 0)
    distance = edit_distance(*map(task.tokenizer.tokenize, (reply, sample.answer)))
    shown = {"formula": sample.problem, "answer": reply, "reference": sample.answer}
    shown |= {"outcome": Outcome.INCORRECT.value, "reason": f"edit distance {distance}"}
    return Mark(Outcome.INCORRECT, shown | {"counterexample": None}, distance)


def undone(task: Task, reply: str, renaming: dict[str, str]) -> Hashable:
    """The answer to a renamed problem, in the original names and a form that can be compared."""
    undo = {new: old for old, new in renaming.items()}
    # A name from outside the problem must not pass for the original of the same spelling.
    names = task.tokenizer.names_in(reply)
    text = task.tokenizer.rename(reply, {name: undo.get(name, f"?{name}") for name in names})
    if isinstance(task, LogicTask):
        with suppress(InputError):
            return polish.parse_answer(text, task.logic).key()
    return text


def edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    """Levenshtein's.

    >>> edit_distance("kitten", "sitting")
    3
    """
    tokens, columns = np.array(list(second), object), np.arange(len(second) + 1)
    row = columns
    for done, token in enumerate(first, start=1):
        row = np.concatenate([[done], np.minimum(row[1:] + 1, row[:-1] + (tokens != token))])
        row = np.minimum.accumulate(row - columns) + columns  # insertions, all at once
    return int(row[-1])


def _mark_formula(task: LogicTask, sample: Sample, reply: Reply, portfolio: Portfolio) -> Mark:
    answer: Answer | Malformed | None
    try:
        answer = polish.parse_answer(reply, task.logic) if isinstance(reply, str) else None
    except InputError as error:
        answer = Malformed(reply, error.cause)
    formula = polish.parse_formula(sample.problem)
    reference = polish.parse_answer(sample.answer, task.logic)
    record = Record(None, task.logic, formula, answer=answer, reference=reference)
    verdict = judge(record, portfolio)
    if verdict.reason is None:
        return Mark(verdict.outcome)
    failure = {
        "formula": record.formula_text,
        "answer": encode_answer(answer),
        "reference": encode_answer(reference),
        "outcome": verdict.outcome.value,
        "reason": verdict.reason if isinstance(reply, str) else str(reply),
        "counterexample": encode_answer(verdict.counterexample),
    }
    return Mark(verdict.outcome, failure)
