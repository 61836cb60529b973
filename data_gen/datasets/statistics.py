"""This module computes the statistics of a dataset that `ltlkit inspect` reports."""

from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from data_gen.compiled.fingerprints import Fingerprints
from data_gen.datasets import baselines, classifiers
from data_gen.datasets.folder import Samples, file_task, folder_task, read_file, split_file
from data_gen.datasets.leaks import hash_problems
from data_gen.splits import SPLITS
from data_gen.task import Task
from solvers.compiled.rows import Array
from solvers.logic.formula import Logic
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
    samples: Samples
    hashes: Fingerprints
    answers: Counter[str]
    has_answer: Array

    @classmethod
    def of(cls, samples: Samples, task: Task) -> "_Split":
        has_answer = np.array([answer not in MARKS for answer in samples.answers], np.bool_)
        hashes = hash_problems(task, samples.problems)
        return cls(samples, hashes, Counter(samples.answers), has_answer)


def inspect(path: Path) -> DatasetStatistics:
    """Describe a dataset folder, or one data file."""
    if path.is_file():
        task, files = file_task(path), {unpacked_name(path).stem: path}
    else:
        task, files = folder_task(path), {split: split_file(path, split) for split in SPLITS}
    splits = {name: _Split.of(read_file(x, task), task) for name, x in files.items() if x.exists()}
    described = {name: _describe(split, task) for name, split in splits.items()}
    report = DatasetStatistics(task=task.name, splits=described, overlap=[])
    for earlier, later in combinations(splits, 2):
        ours, theirs = splits[later].hashes, splits[earlier].hashes
        same = int(np.isin(ours.keys, theirs.keys).sum())
        alike = int(np.isin(ours.shapes, theirs.shapes).sum())
        pair: Overlap = {"of": later, "in": earlier, "identical": same, "up_to_renaming": alike}
        report["overlap"].append(pair)
    answered = {name: split for name, split in splits.items() if split.has_answer.any()}
    if task.logic and answered:
        _add_baselines(report, answered, task.logic)
    if task.logic and any(split.answers[UNSATISFIABLE] for split in splits.values()):
        report["classifiers"] = _classifier_scores(splits, task.logic)
    return report


def _describe(split: _Split, task: Task) -> SplitStatistics:
    tokenized, steps, loops = split.samples.tokenized, Counter[int](), Counter[int]()
    statistics = SplitStatistics(
        samples=len(split.samples),
        distinct=len(np.unique(split.hashes.keys)),
        unsatisfiable=split.answers[UNSATISFIABLE],
        timed_out=split.answers[TIMED_OUT],
        sizes=_histogram(tokenized.problems.lengths),
        propositions=_histogram(split.hashes.name_counts),
        operators=_operators(tokenized.census.in_problems, task),
        answer_tokens=_histogram(tokenized.answers.lengths[split.has_answer]),
    )
    if task.logic and task.logic.is_temporal:
        for answer in split.answers.keys() - MARKS:
            length, loop_start = baselines.lasso_shape(answer)
            steps[length] += split.answers[answer]
            loops[length - loop_start] += split.answers[answer]
        statistics["answer_steps"] = dict(sorted(steps.items()))
    if task.logic == Logic.LTL:
        statistics["loop_steps"] = dict(sorted(loops.items()))
    return statistics


def _histogram(values: Array) -> Histogram:
    return {value: count for value, count in enumerate(np.bincount(values).tolist()) if count}


def _operators(found: Counter[str], task: Task) -> dict[str, int]:
    """Count the commonest ordinary tokens one by one, and then the others and the symbols."""
    ordinary = task.tokens or [x for x, _ in found.most_common() if not task.tokenizer.is_symbol(x)]
    counts = {token: found[token] for token in ordinary[:_MOST_TOKENS]}
    counts["any other"] = sum(found[token] for token in ordinary[_MOST_TOKENS:])
    counts["proposition"] = found.total() - sum(counts.values())
    return {text: count for text, count in counts.items() if count}


def _classifier_scores(splits: dict[str, _Split], logic: Logic) -> dict[str, dict[str, float]]:
    """Fit the classifiers on the first split that has verdicts, and score them on every one."""
    cues = {
        name: classifiers.Cues.of(split.samples, logic)
        for name, split in splits.items()
        if split.answers[TIMED_OUT] < len(split.samples)
    }
    known = next(iter(cues.values()))
    return {name: classifiers.scores(known, tested) for name, tested in cues.items()}


def _add_baselines(report: DatasetStatistics, splits: dict[str, _Split], logic: Logic) -> None:
    """Choose the fixed answer on the first split, and score the baselines on every split."""
    answered = {
        name: split.samples.tokenized.problems.take(np.flatnonzero(split.has_answer))
        for name, split in splits.items()
    }
    symbols, chosen_on = max(map(baselines.symbol_count, answered.values())), next(iter(splits))
    best = baselines.best_guess(answered[chosen_on], logic, symbols, splits[chosen_on].answers)
    report["baselines"] = {
        name: baselines.scores(baselines.spread(formulas, BASELINE_FORMULAS), logic, symbols, best)
        for name, formulas in answered.items()
    }
    trace = best.trace
    answer = infix.format_trace(trace) if logic.is_temporal else infix.format_formula(trace.loop[0])
    report["fixed_answer"] = {"answer": answer, "chosen_on": chosen_on}
