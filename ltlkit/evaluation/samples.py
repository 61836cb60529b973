"""The test sets that models are scored on: a dataset's test split, a data file, or the grid.

The grid of arXiv 2410.17161 has equally many formulas for each size and number of propositions.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, mode
from typing import TypeVar

from data_gen.compiled.fingerprints import fingerprints
from data_gen.compiled.text import encode, encode_formulas
from data_gen.datasets import baselines, classifiers
from data_gen.datasets.folder import (
    Sample,
    file_task,
    folder_task,
    read_samples,
    split_file,
)
from data_gen.datasets.leaks import rule_of
from data_gen.datasets.origins import Origin, read_origins
from data_gen.pipeline.postprocess import end_tools
from data_gen.pipeline.stream import draw_split
from data_gen.settings import DataSettings
from data_gen.splits import NO_RULE, SPLIT_RULE, SPLIT_RULES, SPLITS
from data_gen.task import Task
from solvers.compiled.rows import Rows
from solvers.logic.formula import Formula, Logic
from solvers.specs.deepltl import MARKS, TIMED_OUT
from solvers.support.errors import InputError
from solvers.support.files import unpacked_name
from solvers.syntax import polish

T = TypeVar("T")

GRID = "grid"
_PER_CELL = 100
_VALIDATION = 1000


@dataclass(frozen=True)
class TestSet:
    name: str
    task: Task
    samples: list[Sample]
    validation: list[Sample]  # the only samples on which a choice may be based
    skipped: int = 0  # samples that are left out for being marked as unsatisfiable or timed out
    numbers: Sequence[int] = ()  # the place of each sample in its file, from 1
    unscored: Sequence[str] = ()  # the problems that were skipped, or that the limit left out
    classified: Sequence[Sample] = ()  # validation samples, with the unsatisfiable ones
    origins: Mapping[str, Sequence[Origin]] = field(default_factory=dict)  # with `--from`
    split_rule: int = NO_RULE

    @property
    def problems(self) -> list[str]:
        return [sample.problem for sample in self.samples]

    def spellings(self, problem: str) -> list[Formula]:
        """List a problem's formula under the user's own names, if any, and then as it stands."""
        formula = polish.parse_formula(problem)
        own = [formula.renamed(origin.names) for origin in self.origins.get(problem, ())]
        return list(dict.fromkeys([*own, formula]))


def evenly(items: Sequence[T], most: int | None) -> list[T]:
    """Take at most `most` items, evenly spaced, because a file may be sorted by size."""
    count = min(len(items), len(items) if most is None else most)
    return [items[index * len(items) // count] for index in range(count)]


def is_grid(data: Path) -> bool:
    """Tell whether `data` is the word `grid`, and not a file or folder of that name."""
    return str(data).lower() == GRID and not data.exists()


def task_of(data: Path) -> Task | None:
    """Tell a test set's task ahead of opening it. That explains any fault, so this gives None."""
    with suppress(InputError):
        if data.exists():
            return folder_task(data) if data.is_dir() else file_task(data)
    return None


def open_test_set(data: Path, limit: int | None, with_unsat: bool = False) -> TestSet:
    """Read at most `limit` samples of a dataset's test split, or of a data file.

    Unsatisfiable samples are kept only `with_unsat`, since no model of ours can answer them.
    """
    if not data.exists():
        raise InputError(f"there is no such dataset folder or data file; or say '{GRID}'", data)
    test = split_file(data, "test") if data.is_dir() else data
    if data.is_dir() and not test.exists():
        folder_task(data)  # raises a more exact error if this is no dataset at all
        raise InputError("has no test.txt", data)
    is_split, task = unpacked_name(test).name == "test.txt", file_task(test)
    everything = read_samples(test, task)
    marks = (TIMED_OUT,) if with_unsat and task.logic else MARKS
    if not (kept := [index for index, x in enumerate(everything) if x.answer not in marks]):
        raise InputError("has no sample with an answer to score against", test)
    val = split_file(test.parent, "val")
    known = read_samples(val, task) if is_split and val.exists() else []
    chosen = dict.fromkeys(evenly(kept, limit))
    return TestSet(
        str(data),
        task,
        [everything[index] for index in chosen],
        evenly([sample for sample in known if sample.has_answer], _VALIDATION),
        skipped=len(everything) - len(kept),
        numbers=[index + 1 for index in chosen],
        unscored=[x.problem for index, x in enumerate(everything) if index not in chosen],
        classified=known,
        origins=read_origins(test.parent) if unpacked_name(test).stem in SPLITS else {},
        split_rule=rule_of(test, task, everything, "test"),
    )


def grid_rule(trained: Iterable[Collection[int]], answered: Iterable[Formula] = ()) -> int:
    """Choose the grid's split rule, given the rules of each system's training data.

    Predictions are for the grid that was exported, which the formulas that they `answered` tell.
    Otherwise it follows the systems if they agree, since most test formulas of one rule are
    training formulas of the other.
    """
    rules, formulas = {frozenset(each) for each in trained}, encode_formulas(answered)

    def fit(rule: int) -> tuple[int, bool]:
        in_test = fingerprints(formulas, rule).splits == SPLITS.index("test")
        return int(in_test.sum()), rules == {frozenset([rule])}

    return max(SPLIT_RULES, key=fit)


def draw_grid(task: Task, limit: int | None, rule: int = SPLIT_RULE) -> TestSet:
    """Generate the grid. Its formulas are the same every time, and in the test split of `rule`."""
    task.require_supported(settings := DataSettings(grid=True))
    # A formula with n propositions has at least 2n - 1 tokens.
    cells = sum(
        size >= 2 * g.start - 1 for g in settings.symbol_count_groups for size in settings.sizes
    )
    test, validation = (
        [sample for sample in draw_split(task, settings, split, count, rule) if sample.has_answer]
        for split, count in (("test", limit or cells * _PER_CELL), ("val", _VALIDATION))
    )
    end_tools()
    return TestSet(GRID, task, test, validation, numbers=range(1, len(test) + 1), split_rule=rule)


def baseline_scores(test_set: TestSet) -> dict[str, float]:
    """Score answers that ignore the problem. The best fixed answer is chosen on validation data."""
    task, known = test_set.task, test_set.validation
    if task.logic is None:
        return _text_baselines(task, test_set.samples, known)
    formulas, others = (Rows.of([encode(s.problem) for s in x]) for x in (test_set.samples, known))
    symbols = max(map(baselines.symbol_count, (formulas, others)))
    answers = Counter(sample.answer for sample in known)
    fixed = baselines.best_guess(others, task.logic, symbols, answers) if known else None
    shares = baselines.scores(formulas, task.logic, symbols, fixed)
    if unsatisfiable := sum(not sample.has_answer for sample in test_set.samples):
        shares["always_unsat"] = unsatisfiable / len(formulas)
    return shares


def _text_baselines(
    task: Task, samples: Sequence[Sample], known: Sequence[Sample]
) -> dict[str, float]:
    def score(answer: str | None) -> float:
        return fmean(task.is_solved(x, answer or x, label) for x, label in samples)

    shares = {"best_fixed_answer": score(mode(x.answer for x in known))} if known else {}
    if task.tokenizer.takes_any_name:
        shares["the_problem_itself"] = score(None)
        if not known:  # To choose it on the test set can only favour the baseline.
            shares["commonest_answer"] = score(mode(sample.answer for sample in samples))
    return shares


def classifier_scores(test_set: TestSet) -> dict[str, float]:
    """Score the verdicts of trivial classifiers, which are fitted to the validation samples."""
    logic = Logic(test_set.task.name)
    return classifiers.verdict_baselines(test_set.classified, test_set.samples, logic)
