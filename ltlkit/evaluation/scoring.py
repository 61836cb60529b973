"""Scoring a system's answers to test samples. Nothing here depends on what the system is.

The system gives one answer to each problem, so no checker picks among candidates. The answers are
judged and tallied by the same code as those of `ltlkit verify`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import TypeVar

from data_gen.datasets.folder import Sample
from data_gen.task import Task
from data_gen.tasks import is_solved
from ltlkit.evaluation.samples import TestSet, evenly
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.metrics.alpha_covariance import renamings
from ltlkit.metrics.edit_distance import edit_distance
from ltlkit.records.record import Malformed, Record, Status, encode_answer
from ltlkit.records.spellings import NOT_LITERALS, has_only_literals
from ltlkit.reports.results import AnswerScore
from ltlkit.verification.judge import Judgement, Outcome, judge
from ltlkit.verification.scoreboard import Attempt, Cell, Scoreboard
from solvers.logic.answers import Answer, Assignment
from solvers.logic.formula import Logic
from solvers.portfolio import Portfolio
from solvers.support.errors import InputError, LtlkitError
from solvers.syntax import polish

T = TypeVar("T")

# An answer in the task's notation, or one that has been read already, or why there is none.
Reply = str | Record | LtlkitError
# It replies to each of the problems, in any order, and gives the problem's index with the reply.
System = Callable[[Sequence[str]], Iterable[tuple[int, Reply]]]


def score_samples(
    task: Task,
    samples: Sequence[Sample],
    system: System,
    portfolio: Portfolio,
    strict: bool = False,
) -> Scoreboard:
    """Put the samples' problems to the system, and judge each reply as it comes.

    Verdicts are scored too, if some formula is unsatisfiable or some reply is a bare `sat`.
    """
    board, has_verdicts = Scoreboard(task.tokenizer), False
    verdicts: Counter[bool] = Counter()

    def judged(sample: Sample, reply: Reply) -> tuple[Attempt, Judgement]:
        nonlocal has_verdicts
        if task.logic is None:
            return _judge_sequence(task, sample, reply)
        record = _record(task.logic, sample.problem, reply, strict)
        truth = Status.SAT if sample.has_answer else Status.UNSAT
        verdicts[_verdict(record) == truth] += 1
        has_verdicts |= truth == Status.UNSAT or record.reply is Status.SAT
        return _judge_formula(task.logic, sample, record, portfolio)

    replies = system([sample.problem for sample in samples])
    results = _in_order((index, judged(samples[index], reply)) for index, reply in replies)
    for sample, (attempt, judgement) in zip(samples, results, strict=True):
        cell = cell_of(task, sample.problem)
        board.add(cell, {"propositions": cell[0], "size": cell[1], **attempt}, judgement)
    board.verdicts = verdicts if has_verdicts else Counter()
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
    renamed = [tokenizer.rename(problem, renaming) for _, problem, renaming in variants]
    replies = zip(variants, renamed, _in_order(system(renamed)), strict=True)
    for (index, problem, renaming), variant, reply in replies:
        if task.logic is None:
            board.add_variant(cell_of(task, problem), index, renaming, str(reply))
        else:
            answer = _record(task.logic, variant, reply, bool(settings.strict)).reply
            board.add_variant(cell_of(task, problem), index, renaming, answer)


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


def _count_literals(answer: Answer) -> int:
    """Count the occurrences of propositions in an answer.

    >>> _count_literals(polish.parse_trace("&a!b;1;{a}"))
    3
    """
    if isinstance(answer, Assignment):
        return len(answer.literals)
    return sum(isinstance(node, str) for step in answer.steps for node in step.nodes)


def cell_of(task: Task, problem: str) -> Cell:
    """Give a problem's number of symbols, and its size."""
    return len(task.tokenizer.names_in(problem)), len(task.tokenizer.tokenize(problem))


def _record(logic: Logic, problem: str, reply: Reply, strict: bool) -> Record:
    if isinstance(reply, Record):
        return reply
    formula = polish.parse_formula(problem)
    if not isinstance(reply, str):
        return Record(None, logic, formula, message=str(reply))
    answer = parse_reply(reply, logic)
    is_lenient = isinstance(answer, Answer) and not has_only_literals(answer)
    if is_lenient and strict:
        return Record(None, logic, formula, answer=Malformed(reply, NOT_LITERALS))
    return Record(None, logic, formula, answer=answer, is_lenient=is_lenient)


def _verdict(record: Record) -> Status | None:
    """Tell which verdict a record gives. An answer, even a wrong one, claims `sat`."""
    if record.answer is None:
        return record.status
    is_answer = isinstance(record.answer, Answer) and record.status != Status.UNSAT
    return Status.SAT if is_answer else None


def _judge_formula(
    logic: Logic, sample: Sample, record: Record, portfolio: Portfolio
) -> tuple[Attempt, Judgement]:
    reference = polish.parse_answer(sample.answer, logic) if sample.has_answer else None
    if reference and record.stated:  # The record may have the names of the user's own file.
        symbols = polish.names_in(sample.problem)
        reference = reference.renamed(dict(zip(symbols, record.stated.names, strict=True)))
    answer = record.reply
    if record.message:
        judgement = Judgement(Outcome.UNKNOWN, record.message)
    else:
        with portfolio.shared_time_limit():
            judgement = judge(replace(record, reference=reference), portfolio)
    if judgement.reason is None:  # No report shows a correct answer, so it is not spelled out.
        if isinstance(answer, Answer) and reference:
            literals = _count_literals(answer), _count_literals(reference)
            judgement = replace(judgement, literals=literals)
        return Attempt(formula=sample.problem, answer=None), judgement
    given = answer.value if isinstance(answer, Status) else encode_answer(answer)
    attempt = Attempt(formula=record.formula_text, answer=given)
    attempt["reference"] = encode_answer(reference) if reference else Status.UNSAT.value
    return attempt, judgement


def _judge_sequence(task: Task, sample: Sample, reply: Reply) -> tuple[Attempt, Judgement]:
    assert isinstance(reply, str), "only formulas are refused one by one"
    attempt = Attempt(formula=sample.problem, answer=reply, reference=sample.answer)
    if is_solved(task, sample.problem, reply, sample.answer):
        outcome = Outcome.EXACT if reply == sample.answer else Outcome.CORRECT
        return attempt, Judgement(outcome, edit_distance=0)
    distance = edit_distance(*map(task.tokenizer.tokenize, (reply, sample.answer)))
    return attempt, Judgement(Outcome.INCORRECT, f"edit distance {distance}", None, distance)
