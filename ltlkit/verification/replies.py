"""Judging a system's replies to the samples of a dataset, of any task."""

from collections.abc import Sequence

from data_gen.datasets.folder import Sample
from data_gen.task import Task
from ltlkit.metrics.edit_distance import edit_distance
from ltlkit.records.parse import Notation, Pair
from ltlkit.records.spellings import Rules
from ltlkit.verification.judge import judge
from ltlkit.verification.judgements import Judgement, Outcome
from solvers.portfolio import Portfolio
from solvers.support.errors import LtlkitError

# An answer in the task's notation, or one in any spelling with its formula, or why there is none.
Reply = str | Pair | LtlkitError


def judge_replies(
    task: Task,
    replies: Sequence[tuple[Sample, Reply]],
    rules: Rules,
    portfolio: Portfolio,
    total: int,
) -> list[Judgement]:
    """Judge a batch of replies, out of a `total` number."""
    if task.logic is None:
        return [_judge_sequence(task, sample, reply) for sample, reply in replies]
    judgements = judge([pair_for(task, *each) for each in replies], rules, portfolio, total)
    return [
        Judgement(Outcome.UNKNOWN, str(reply))
        if isinstance(reply, LtlkitError)
        else judgements[index]
        for index, (_, reply) in enumerate(replies)
    ]


def pair_for(task: Task, sample: Sample, reply: Reply) -> Pair:
    """Pair a reply with its sample's formula and label, unless it brings its own."""
    label = sample.answer if sample.has_answer else None
    if isinstance(reply, Pair):
        return reply._replace(reference=label) if reply.reference is None else reply
    answer = reply if isinstance(reply, str) else None
    return Pair(sample.problem, None, answer, task.logic, label, Notation.POLISH)


def _judge_sequence(task: Task, sample: Sample, reply: Reply) -> Judgement:
    if not isinstance(reply, str):
        return Judgement(Outcome.UNKNOWN, str(reply))
    if task.is_solved(sample.problem, reply, sample.answer):
        is_exact = task.is_label(sample.problem, reply, sample.answer)
        outcome = Outcome.EXACT if is_exact else Outcome.CORRECT
        return Judgement(outcome, edit_distance=0)
    distance = edit_distance(*map(task.tokenizer.tokenize, (reply, sample.answer)))
    return Judgement(Outcome.INCORRECT, f"edit distance {distance}", edit_distance=distance)
