"""Scoring a system's answers to test samples. Nothing here depends on what the system is.

The system gives one answer to each problem, so no checker picks among candidates. The answers are
judged and tallied by the same code as those of `ltlkit verify`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from data_gen.datasets.folder import Sample
from data_gen.task import Task
from data_gen.tasks import is_solved
from ltlkit.evaluation.samples import TestSet, evenly
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.metrics.alpha_covariance import renamings
from ltlkit.metrics.edit_distance import edit_distance
from ltlkit.records.record import Malformed, Record, encode_answer
from ltlkit.reports.results import AnswerScore
from ltlkit.verification.judge import Judgement, Outcome, judge
from ltlkit.verification.scoreboard import Attempt, Cell, Scoreboard
from solvers.logic.answers import Answer, Assignment
from solvers.logic.formula import Logic
from solvers.portfolio import Portfolio
from solvers.support.errors import InputError, LtlkitError
from solvers.syntax import polish

Reply = str | LtlkitError  # an answer in the task's notation, or why the system gave none
System = Callable[[Sequence[str]], Iterable[Reply]]  # it replies to each of the problems in order


def score_samples(
    task: Task, samples: Sequence[Sample], system: System, portfolio: Portfolio
) -> Scoreboard:
    """Put the samples' problems to the system, and judge its replies."""
    board, replies = Scoreboard(task.tokenizer), system([sample.problem for sample in samples])
    for sample, reply in zip(samples, replies, strict=True):
        if task.logic is not None:
            attempt, judgement = _judge_formula(task.logic, sample, reply, portfolio)
        else:
            attempt, judgement = _judge_sequence(task, sample, reply)
        cell = _cell(task, sample.problem)
        board.add(cell, {"propositions": cell[0], "size": cell[1], **attempt}, judgement)
    return board


def score_variants(
    board: Scoreboard, test_set: TestSet, system: System, symbols: int, settings: EvaluationSettings
) -> None:
    """Add the replies to renamed variants of some samples, from which alpha-covariance follows.

    The variants use the first `symbols` symbols, or more if a problem has more.
    """
    task, tokenizer, groups = test_set.task, test_set.task.tokenizer, defaultdict(list)
    for index, (problem, _) in enumerate(test_set.samples):
        groups[len(tokenizer.names_in(problem))].append((index, problem))
    variants = []
    for index, problem in (x for group in groups.values() for x in evenly(group, settings.renamed)):
        chosen = renamings(tokenizer.names_in(problem), problem, symbols, settings.renamings)
        variants += [(index, problem, renaming) for renaming in chosen if len(chosen) >= 2]
    replies = system([tokenizer.rename(problem, renaming) for _, problem, renaming in variants])
    for (index, problem, renaming), reply in zip(variants, replies, strict=True):
        text = reply if isinstance(reply, str) else None
        answer = text if text is None or task.logic is None else parse_reply(text, task.logic)
        board.add_variant(_cell(task, problem), index, renaming, answer)


def summarize(board: Scoreboard) -> AnswerScore:
    """Give every figure of a score that follows from the answers alone."""
    return {
        **board.report(),
        "cells": board.cells(),
        "edit_distance": _mean(board.edit_distances),
        "literals": _mean([count for count, _ in board.literals]),
        "reference_literals": _mean([count for _, count in board.literals]),
    }


def parse_reply(reply: str, logic: Logic) -> Answer | Malformed:
    try:
        return polish.parse_answer(reply, logic)
    except InputError as error:
        return Malformed(reply, error.cause)


def _mean(counts: Sequence[int]) -> float | None:
    return fmean(counts) if counts else None


def _count_literals(answer: Answer) -> int:
    """Count the occurrences of propositions in an answer.

    >>> _count_literals(polish.parse_trace("&a!b;1;{a}"))
    3
    """
    if isinstance(answer, Assignment):
        return len(answer.literals)
    return sum(isinstance(node, str) for step in answer.steps for node in step.nodes)


def _cell(task: Task, problem: str) -> Cell:
    return len(task.tokenizer.names_in(problem)), len(task.tokenizer.tokenize(problem))


def _judge_formula(
    logic: Logic, sample: Sample, reply: Reply, portfolio: Portfolio
) -> tuple[Attempt, Judgement]:
    answer = parse_reply(reply, logic) if isinstance(reply, str) else None
    formula = polish.parse_formula(sample.problem)
    reference = polish.parse_answer(sample.answer, logic)
    record = Record(None, logic, formula, answer=answer, reference=reference)
    attempt = Attempt(formula=record.formula_text, answer=encode_answer(answer))
    attempt["reference"] = encode_answer(reference)
    judgement = judge(record, portfolio) if answer else Judgement(Outcome.UNKNOWN, str(reply))
    if isinstance(answer, Answer) and judgement.reason is None:
        literals = _count_literals(answer), _count_literals(reference)
        judgement = replace(judgement, literals=literals)
    return attempt, judgement


def _judge_sequence(task: Task, sample: Sample, reply: Reply) -> tuple[Attempt, Judgement]:
    assert isinstance(reply, str), "only formulas are refused one by one"
    attempt = Attempt(formula=sample.problem, answer=reply, reference=sample.answer)
    if is_solved(task, sample.problem, reply, sample.answer):
        outcome = Outcome.EXACT if reply == sample.answer else Outcome.CORRECT
        return attempt, Judgement(outcome, edit_distance=0)
    distance = edit_distance(*map(task.tokenizer.tokenize, (reply, sample.answer)))
    return attempt, Judgement(Outcome.INCORRECT, f"edit distance {distance}", None, distance)
