"""Scoring a system's answers to test samples. Nothing here depends on what the system is.

The system gives one answer to each problem, so no checker picks among candidates. The answers are
judged and tallied by the same code as those of `ltlkit verify`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from statistics import fmean
from typing import TypeVar

from data_gen.datasets.folder import Sample
from data_gen.task import Task
from ltlkit.evaluation.samples import evenly
from ltlkit.metrics.alpha_covariance import renamings
from ltlkit.records.parse import Pair, record_of
from ltlkit.records.record import Status, encode_answer
from ltlkit.records.spellings import DEFAULT_RULES, Rules
from ltlkit.reports.results import AnswerScore
from ltlkit.verification.judgements import Cell, Judgement, Outcome
from ltlkit.verification.replies import Reply, judge_replies, pair_for
from ltlkit.verification.scoreboard import Attempt, Scoreboard
from solvers.portfolio import Portfolio
from solvers.specs.deepltl import UNSATISFIABLE
from solvers.support.errors import InputError

T = TypeVar("T")

# It replies to each of the problems, in any order, and gives the problem's index with the reply.
System = Callable[[Sequence[str]], Iterable[tuple[int, Reply]]]

_JUDGED_AT_ONCE = 256


def score_samples(
    task: Task,
    samples: Sequence[Sample],
    system: System,
    portfolio: Portfolio,
    rules: Rules = DEFAULT_RULES,
) -> Scoreboard:
    """Put the samples' problems to the system, and judge the replies as they come.

    Verdicts are scored too, if some formula is unsatisfiable or some reply is a bare `sat`.
    """

    def judged() -> Iterator[tuple[int, tuple[Reply, Judgement]]]:
        numbered = iter(system([sample.problem for sample in samples]))
        while batch := list(islice(numbered, _JUDGED_AT_ONCE)):
            replies = [(samples[index], reply) for index, reply in batch]
            judgements = judge_replies(task, replies, rules, portfolio, len(samples))
            for (index, reply), judgement in zip(batch, judgements, strict=True):
                yield index, (reply, judgement)

    board, has_verdicts = Scoreboard(task.tokenizer), False
    verdicts: Counter[bool] = Counter()
    for sample, (reply, judgement) in zip(samples, _in_order(judged()), strict=True):
        board.add(cell := cell_of(task, sample.problem), judgement)
        if judgement.reason:
            attempt = _attempt(task, sample, reply, rules)
            board.list_failure({"propositions": cell[0], "size": cell[1], **attempt}, judgement)
        if task.logic:
            truth, pair = (
                Status.SAT if sample.has_answer else Status.UNSAT,
                pair_for(task, sample, reply),
            )
            verdicts[_verdict(pair, judgement) == truth] += 1
            has_verdicts |= truth == Status.UNSAT or (pair.claim, pair.answer) == (Status.SAT, None)
    board.verdicts = verdicts if has_verdicts else Counter()
    return board


def score_variants(
    board: Scoreboard,
    task: Task,
    problems: Sequence[str],
    system: System,
    most_renamings: int,
    most_problems: int | None = None,
    onto: Sequence[str] | int | None = None,
    rules: Rules = DEFAULT_RULES,
) -> None:
    """Add the replies to renamed variants of problems, from which alpha-covariance follows.

    It takes `most_problems` of each number of names. They are renamed `onto` the given names, or as
    the task does for a model of so many symbols.
    """
    tokenizer, groups = task.tokenizer, defaultdict(list)
    for index, problem in enumerate(problems):
        names = tokenizer.names_in(problem)
        groups[len(names)].append((index, problem, names))
    variants = []
    for index, problem, names in (
        x for each in groups.values() for x in evenly(each, most_problems)
    ):
        targets = (
            onto if isinstance(onto, Sequence) else tokenizer.renaming_targets(names, onto or 0)
        )
        if len(targets) < len(names):
            cause = f"has {len(names)} names, and only {len(targets)} are given to rename them onto"
            raise InputError(f"{problem[:60]!r} {cause}")
        chosen = renamings(names, problem, targets, most_renamings)
        variants += [(index, problem, renaming) for renaming in chosen if len(chosen) >= 2]
    renamed = [tokenizer.rename(problem, renaming) for _, problem, renaming in variants]
    replies = zip(variants, renamed, _in_order(system(renamed)), strict=True)
    for (index, problem, renaming), variant, reply in replies:
        if task.logic is None:
            text = reply if isinstance(reply, str) else None
            board.add_variant(cell_of(task, problem), index, renaming, text)
        else:
            pair = pair_for(task, Sample(variant, UNSATISFIABLE), reply)  # which has no label
            board.add_variant(cell_of(task, problem), index, renaming, record_of(pair, rules).reply)


def summarize(board: Scoreboard) -> AnswerScore:
    """Give every figure of a score that follows from the answers alone."""
    return {
        **board.report(),
        "cells": board.cells(),
        "edit_distance": _mean(board.edit_distances),
        "literals": _mean([count for count, _ in board.literals]),
        "reference_literals": _mean([count for _, count in board.literals]),
    }


def _in_order(numbered: Iterable[tuple[int, T]]) -> Iterator[T]:
    """Yield each item as soon as those with all smaller numbers have come.

    >>> list(_in_order([(1, "b"), (0, "a"), (2, "c")]))
    ['a', 'b', 'c']
    """
    waiting: dict[int, T] = {}
    due = 0
    for number, item in numbered:
        waiting[number] = item
        while due in waiting:
            yield waiting.pop(due)
            due += 1


def _mean(counts: Sequence[int]) -> float | None:
    return fmean(counts) if counts else None


def cell_of(task: Task, problem: str) -> Cell:
    """Give a problem's number of symbols, and its size."""
    return len(task.tokenizer.names_in(problem)), len(task.tokenizer.tokenize(problem))


def _verdict(pair: Pair, judgement: Judgement) -> Status | None:
    """Tell which verdict a reply gives. An answer, even a wrong one, claims `sat`."""
    if pair.answer is None:
        return pair.claim
    is_answer = judgement.outcome != Outcome.MALFORMED and pair.claim != Status.UNSAT
    return Status.SAT if is_answer else None


def _attempt(task: Task, sample: Sample, reply: Reply, rules: Rules) -> Attempt:
    """Spell a problem, its reply and its label out for a report. Formulas are shown in infix."""
    if task.logic is None:
        problem, reference = map(task.text_of, sample)
        text = task.text_of(reply) if isinstance(reply, str) else None
        return Attempt(formula=problem, answer=text, reference=reference)
    record = record_of(pair_for(task, sample, reply), rules)
    answer = record.reply.value if isinstance(record.reply, Status) else encode_answer(record.reply)
    reference = encode_answer(record.reference) if record.reference else Status.UNSAT.value
    return Attempt(formula=record.formula_text, answer=answer, reference=reference)
