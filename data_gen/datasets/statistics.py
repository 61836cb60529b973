"""What is in a dataset: the report of `ltlkit inspect`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import encode_lines
from data_gen.datasets import baselines
from data_gen.datasets.folder import file_task, folder_task, read_normal_form, read_samples
from data_gen.splits import SPLITS
from data_gen.task import Task
from data_gen.tasks.logic import LogicTask
from data_gen.tokenizers import POLISH
from solvers.compiled.rows import NAME, Array, Rows
from solvers.logic.formula import Logic
from solvers.logic.operators import SPELLING
from solvers.specs.deepltl import TIMED_OUT, UNSATISFIABLE
from solvers.syntax import infix

BASELINE_FORMULAS = 100_000  # of each split
_MARKS = (UNSATISFIABLE, TIMED_OUT)


@dataclass(frozen=True)
class _Split:
    problems: Rows
    answers: Counter[str]
    answered: Rows  # the problems whose answer is no mark


def inspect(path: Path) -> dict[str, Any]:
    """The report on a dataset folder, or on one data file."""
    if path.is_file():
        task, files = file_task(path), {path.stem: path}
    else:
        task, files = folder_task(path), {split: path / f"{split}.txt" for split in SPLITS}
    splits = {name: _read(file, task) for name, file in files.items() if file.exists()}
    prints = {name: fingerprints(split.problems) for name, split in splits.items()}
    report: dict[str, Any] = {"task": task.name, "splits": {}, "overlap": []}
    for name, split in splits.items():
        report["splits"][name] = {
            "samples": len(split.problems),
            "distinct": len(np.unique(prints[name].keys)),
            "unsatisfiable": split.answers[UNSATISFIABLE],
            "timed_out": split.answers[TIMED_OUT],
            "sizes": _histogram(split.problems.lengths),
            "propositions": _histogram(prints[name].name_counts),
            "operators": _operators(split.problems, task),
            **_answer_lengths(split.answers, task),
        }
    for first, second in combinations(splits, 2):
        same = np.isin(prints[second].keys, prints[first].keys).sum()
        alike = np.isin(prints[second].shapes, prints[first].shapes).sum()
        pair = {"of": second, "in": first, "identical": int(same), "up_to_renaming": int(alike)}
        report["overlap"].append(pair)
    if isinstance(task, LogicTask):
        report |= _baselines(splits, task.logic)
    return report


def _read(path: Path, task: Task) -> _Split:
    if normal := read_normal_form(path, task):
        problems, _, answers = normal
    else:
        samples = read_samples(path, task)
        problems = encode_lines(task, [sample.problem for sample in samples])
        answers = [sample.answer for sample in samples]
    counts = Counter(answers)
    if counts.keys().isdisjoint(_MARKS):
        return _Split(problems, counts, problems)
    answered = np.flatnonzero([answer not in _MARKS for answer in answers])
    return _Split(problems, counts, problems.take(answered))


def _histogram(values: Array) -> dict[int, int]:
    return {value: count for value, count in enumerate(np.bincount(values).tolist()) if count}


def _operators(problems: Rows, task: Task) -> dict[str, int]:
    tokens = SPELLING.items() if task.tokenizer is POLISH else enumerate(task.tokens)
    counts = {text: int((problems.values == int(number)).sum()) for number, text in tokens}
    counts["proposition"] = int((problems.values >= NAME).sum())
    return {text: count for text, count in counts.items() if count}


def _answer_lengths(answers: Counter[str], task: Task) -> dict[str, dict[int, int]]:
    lengths: dict[str, Counter[int]] = {"answer_tokens": Counter()}
    if task.name == Logic.LTL:
        lengths |= {"answer_steps": Counter(), "loop_steps": Counter()}
    for answer, count in answers.items():
        if answer not in _MARKS:
            steps, loop_start = baselines.shape(answer)
            measures = (len(task.tokenizer.tokenize(answer)), steps, steps - loop_start)
            for counter, measure in zip(lengths.values(), measures, strict=False):
                counter[measure] += count
    return {key: dict(sorted(counter.items())) for key, counter in lengths.items()}


def _baselines(splits: Mapping[str, _Split], logic: Logic) -> dict[str, Any]:
    """The fixed answer is chosen on the first split that has formulas, and scored on each."""
    splits = {name: split for name, split in splits.items() if len(split.answered)}
    if not splits:
        return {}
    symbols = max(baselines.symbol_count(split.answered) for split in splits.values())
    chosen_on, first = next(iter(splits.items()))
    best = baselines.best_guess(first.answered, symbols, first.answers)
    scores = {
        name: baselines.scores(
            baselines.spread(split.answered, BASELINE_FORMULAS), logic, symbols, best
        )
        for name, split in splits.items()
    }
    format_ = (
        infix.format_trace if logic == Logic.LTL else lambda t: infix.format_formula(t.loop[0])
    )
    fixed = {"answer": format_(best.trace), "chosen_on": chosen_on}
    return {"baselines": scores, "fixed_answer": fixed}
