"""This module computes the statistics of a dataset that `ltlkit inspect` reports."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from data_gen.compiled.fingerprints import Fingerprints, fingerprints
from data_gen.compiled.text import encode_lines
from data_gen.datasets import baselines, classifiers
from data_gen.datasets.folder import (
    file_task,
    folder_task,
    read_normal_form,
    read_samples,
    split_file,
)
from data_gen.datasets.leaks import hash_problems
from data_gen.splits import SPLITS
from data_gen.task import Task
from data_gen.tokenizers import POLISH
from solvers.compiled.rows import NAME, Array, Rows
from solvers.logic.formula import Logic
from solvers.logic.operators import SPELLING
from solvers.specs.deepltl import MARKS, TIMED_OUT, UNSATISFIABLE
from solvers.support.files import unpacked_name
from solvers.syntax import infix

_MOST_TOKENS = 30  # the commonest ordinary tokens, which are listed
BASELINE_FORMULAS = 100_000  # the most that are scored in each split

Histogram = dict[int, int]
# `up_to_renaming` counts equal shapes, so it also passes over the order of commutative operands.
Overlap = TypedDict("Overlap", {"of": str, "in": str, "identical": int, "up_to_renaming": int})


class SplitStatistics(TypedDict):
    samples: int
    distinct: int
    unsatisfiable: int
    timed_out: int
    sizes: Histogram
    propositions: Histogram
    operators: dict[str, int]
    answer_tokens: Histogram
    answer_steps: NotRequired[Histogram]  # only where answers are traces
    loop_steps: NotRequired[Histogram]


class DatasetStatistics(TypedDict):
    task: str
    splits: dict[str, SplitStatistics]
    overlap: list[Overlap]
    baselines: NotRequired[dict[str, dict[str, float]]]  # by split, and then by baseline
    fixed_answer: NotRequired[dict[str, str]]
    classifiers: NotRequired[dict[str, dict[str, float]]]  # as `baselines`; the first split fits


class _Split(NamedTuple):
    problems: Rows  # as tokens, which are numbered as `tokens` says
    tokens: Mapping[int, str]
    hashes: Fingerprints
    answers: Counter[str]
    answered: Rows  # the problems that have an answer
    labels: list[str]  # the answer of each problem


def inspect(path: Path) -> DatasetStatistics:
    """Describe a dataset folder, or one data file."""
    if path.is_file():
        task, files = file_task(path), {unpacked_name(path).stem: path}
    else:
        task, files = folder_task(path), {split: split_file(path, split) for split in SPLITS}
    splits = {name: _read(file, task) for name, file in files.items() if file.exists()}
    described = {name: _describe(split, task) for name, split in splits.items()}
    report = DatasetStatistics(task=task.name, splits=described, overlap=[])
    for earlier, later in combinations(splits, 2):
        ours, theirs = splits[later].hashes, splits[earlier].hashes
        same = int(np.isin(ours.keys, theirs.keys).sum())
        alike = int(np.isin(ours.shapes, theirs.shapes).sum())
        pair: Overlap = {"of": later, "in": earlier, "identical": same, "up_to_renaming": alike}
        report["overlap"].append(pair)
    answered = {name: split for name, split in splits.items() if len(split.answered)}
    if task.logic and answered:
        _add_baselines(report, answered, task.logic)
    if task.logic and any(split.answers[UNSATISFIABLE] for split in splits.values()):
        report["classifiers"] = _classifier_scores(splits, task.logic)
    return report


def _read(path: Path, task: Task) -> _Split:
    tokens = {int(op): text for op, text in SPELLING.items()}
    if normal := read_normal_form(path, task):
        problems, _, answers = normal
        hashes = fingerprints(problems)
    else:
        samples = read_samples(path, task)
        lines, answers = [x.problem for x in samples], [x.answer for x in samples]
        hashes = hash_problems(task, lines)
        if task.tokenizer is POLISH:
            problems = encode_lines(task, lines)
        else:
            problems, tokens = _commonest_tokens(task, lines)
    counts, answered = Counter(answers), problems
    if not counts.keys().isdisjoint(MARKS):
        answered = problems.take(np.flatnonzero([answer not in MARKS for answer in answers]))
    return _Split(problems, tokens, hashes, counts, answered, answers)


def _commonest_tokens(task: Task, lines: list[str]) -> tuple[Rows, dict[int, str]]:
    """Number the ordinary tokens, of which all but the commonest share one number."""
    tokenizer = task.tokenizer
    counts = Counter(token for line in lines for token in tokenizer.tokenize(line))
    ordinary = task.tokens or [x for x, _ in counts.most_common() if not tokenizer.is_symbol(x)]
    numbers = {token: min(index, _MOST_TOKENS) for index, token in enumerate(ordinary)}
    rows = Rows.of([[numbers.get(x, NAME) for x in tokenizer.tokenize(line)] for line in lines])
    return rows, dict(enumerate([*ordinary[:_MOST_TOKENS], "any other"]))


def _describe(split: _Split, task: Task) -> SplitStatistics:
    tokens, steps, loops = Counter[int](), Counter[int](), Counter[int]()
    for answer, count in split.answers.items():
        if answer not in MARKS:
            length, loop_start = baselines.lasso_shape(answer)
            tokens[len(task.tokenizer.tokenize(answer))] += count
            steps[length] += count
            loops[length - loop_start] += count
    statistics = SplitStatistics(
        samples=len(split.problems),
        distinct=len(np.unique(split.hashes.keys)),
        unsatisfiable=split.answers[UNSATISFIABLE],
        timed_out=split.answers[TIMED_OUT],
        sizes=_histogram(split.problems.lengths),
        propositions=_histogram(split.hashes.name_counts),
        operators=_operators(split.problems, split.tokens),
        answer_tokens=dict(sorted(tokens.items())),
    )
    if task.logic and task.logic.is_temporal:
        statistics["answer_steps"] = dict(sorted(steps.items()))
    if task.logic == Logic.LTL:
        statistics["loop_steps"] = dict(sorted(loops.items()))
    return statistics


def _histogram(values: Array) -> Histogram:
    return {value: count for value, count in enumerate(np.bincount(values).tolist()) if count}


def _operators(problems: Rows, tokens: Mapping[int, str]) -> dict[str, int]:
    counts = {text: int((problems.values == number).sum()) for number, text in tokens.items()}
    counts["proposition"] = int((problems.values >= NAME).sum())
    return {text: count for text, count in counts.items() if count}


def _classifier_scores(splits: dict[str, _Split], logic: Logic) -> dict[str, dict[str, float]]:
    """Fit the classifiers on the first split that has verdicts, and score them on every one."""
    cues = {
        name: classifiers.Cues.of(split.problems, split.labels, logic)
        for name, split in splits.items()
        if split.answers[TIMED_OUT] < len(split.labels)
    }
    known = next(iter(cues.values()))
    return {name: classifiers.scores(known, tested) for name, tested in cues.items()}


def _add_baselines(report: DatasetStatistics, splits: dict[str, _Split], logic: Logic) -> None:
    """Choose the fixed answer on the first split, and score the baselines on every split."""
    symbols = max(baselines.symbol_count(split.answered) for split in splits.values())
    chosen_on, first = next(iter(splits.items()))
    best = baselines.best_guess(first.answered, logic, symbols, first.answers)
    report["baselines"] = {}
    for name, split in splits.items():
        formulas = baselines.spread(split.answered, BASELINE_FORMULAS)
        report["baselines"][name] = baselines.scores(formulas, logic, symbols, best)
    trace = best.trace
    answer = infix.format_trace(trace) if logic.is_temporal else infix.format_formula(trace.loop[0])
    report["fixed_answer"] = {"answer": answer, "chosen_on": chosen_on}
