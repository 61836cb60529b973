"""Making a dataset: draw problems until every size is evenly filled, label them, write them.

Work goes in rounds of seeded jobs whose results are taken in a fixed order, so the number of
worker processes changes only the speed.
"""

import logging
import multiprocessing
import os
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from data_gen.dataset import SPLITS, Sample, dataset_files, write_dataset
from data_gen.files import describe, read_lines
from data_gen.formula_files import read_formulas
from data_gen.options import SettingError, as_plain
from data_gen.settings import DataSettings
from data_gen.splits import Cell, Quotas, split_of
from data_gen.symbols import MAX_SYMBOLS, SYMBOLS, place
from data_gen.tasks import UNSATISFIABLE, LogicTask, Task
from solvers import polish
from solvers.errors import InputError
from solvers.reasoner import Checker, Reasoner

JOBS_PER_ROUND = 16
_MAX_DRAWS_PER_JOB = 2000
_LABELS_PER_JOB = 200
# A size has run out after this many problems of that size in a row that could not be used, or,
# being the smallest still wanted or never yet drawn, after this many draws that added nothing.
_USELESS_PROBLEMS = 1000
_USELESS_DRAWS = 50_000

_log = logging.getLogger("ltlkit")

Progress = Callable[[int, int], None]  # samples done, samples in all
_Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]


def generate(
    task: Task,
    settings: DataSettings,
    out: Path,
    workers: int = 1,
    overwrite: bool = False,
    progress: Progress = lambda done, total: None,
) -> tuple[dict[str, Any], list[InputError]]:
    """Write a dataset to `out`. Returns its manifest, and the bad lines of any source file."""
    task.drawer(settings)  # rejects bad settings before any work is done
    if not overwrite and any(path.exists() for path in dataset_files(out)):
        raise InputError("already holds a dataset; pass --overwrite to replace it", out)
    errors: list[InputError] = []
    problems = _own_problems(task, settings.source, errors) if settings.source else None
    out.mkdir(parents=True, exist_ok=True)

    with ExitStack() as stack:
        run: _Map = map
        if workers > 1:
            context = multiprocessing.get_context("spawn")
            pool = ProcessPoolExecutor(workers, context, initializer=_follow_parent)
            stack.callback(pool.shutdown, cancel_futures=True)
            run = pool.map
        if problems is None:
            labelled, total = _drawn_samples(task, settings, run), settings.count
        else:
            labelled, total = _label_all(task, settings, problems, run), len(problems)
        splits: dict[str, list[Sample]] = {split: [] for split in SPLITS}
        for done, sample in enumerate(labelled, start=1):
            splits[split_of(polish.tokenize(sample.problem))].append(sample)
            progress(done, total)

    made = sum(map(len, splits.values()))
    if not made:
        raise InputError(f"no problem of size {settings.size} fits these settings")
    if made < total:
        _log.warning("these settings ran out of distinct problems at %d of %d", made, total)
    for split, samples in splits.items():
        Random(f"{settings.seed}/{split}").shuffle(samples)
    if settings.perturbed:
        splits["train"] = [_perturb(sample) for sample in splits["train"]]
    details = {"seed": settings.seed, "settings": as_plain(settings)}
    return write_dataset(out, task, splits, details), errors


def _drawn_samples(task: Task, settings: DataSettings, run: _Map) -> Iterator[Sample]:
    """Distinct satisfiable problems with their labels, evenly over sizes within each split."""
    least_names = settings.name_counts.start
    least_size = 2 * least_names - 1 if task.is_tree else least_names
    quotas = Quotas(settings.count, (size for size in settings.sizes if size >= least_size))
    seen: set[str] = set()
    useless_problems: Counter[int] = Counter()
    useless_draws: Counter[int] = Counter()
    never_drawn = set(settings.sizes)
    for round_number in count():
        missing = quotas.missing()
        if not missing:
            return
        sizes = frozenset(size for size, _ in missing)
        draws = min(_MAX_DRAWS_PER_JOB, max(100, missing.total() // 4))
        seeds = [f"{settings.seed}/{round_number}/{job}" for job in range(JOBS_PER_ROUND)]
        for size in {min(sizes), *(sizes & never_drawn)}:
            useless_draws[size] += draws * len(seeds)

        chosen: dict[str, Cell] = {}
        for drawn in run(partial(_draw, task, settings, sizes, draws), seeds):
            for problem, cell in drawn:
                useless_problems[cell[0]] += 1
                never_drawn.discard(cell[0])
                if missing[cell] > 0 and problem not in seen:
                    missing[cell] -= 1
                    seen.add(problem)
                    chosen[problem] = cell
        for sample in _label_all(task, settings, list(chosen), run):
            if sample.answer != UNSATISFIABLE:
                cell = chosen[sample.problem]
                quotas.add(cell)
                useless_problems[cell[0]] = useless_draws[cell[0]] = 0
                yield sample
        for size in sizes:
            if useless_problems[size] > _USELESS_PROBLEMS or useless_draws[size] > _USELESS_DRAWS:
                quotas.exhaust(size)


def _draw(
    task: Task, settings: DataSettings, sizes: frozenset[int], draws: int, seed: str
) -> list[tuple[str, Cell]]:
    draw, rng = task.drawer(settings), Random(seed)
    least_size, name_counts = min(sizes), settings.name_counts
    symbols = [polish.token_of(name) for name in SYMBOLS[: name_counts[-1]]]
    drawn = []
    for _ in range(draws):
        tokens = draw(rng, least_size)
        if len(tokens) in sizes and _spread_names(tokens, name_counts, symbols, rng):
            drawn.append((polish.join(tokens), (len(tokens), split_of(tokens))))
    return drawn


def _spread_names(tokens: list[str], counts: range, symbols: list[str], rng: Random) -> bool:
    """Turn repeated names into unused ones until there are enough; False if that cannot be done.

    Waiting for chance to give ten distinct names among a dozen would take thousands of draws.
    """
    if not counts.start:
        return True
    places = [index for index, token in enumerate(tokens) if polish.is_name(token)]
    if len(places) < counts.start:
        return False
    wanted = rng.randint(counts.start, min(counts[-1], len(places)))
    uses = Counter(tokens[index] for index in places)
    unused = [symbol for symbol in symbols if symbol not in uses]
    for index in rng.sample(places, len(places)):
        if len(uses) < wanted and uses[tokens[index]] > 1:
            uses[tokens[index]] -= 1
            tokens[index] = unused.pop(rng.randrange(len(unused)))
            uses[tokens[index]] = 1
    return True


def _label_all(
    task: Task, settings: DataSettings, problems: list[str], run: _Map
) -> Iterator[Sample]:
    starts = range(0, len(problems), _LABELS_PER_JOB)
    jobs = [problems[start : start + _LABELS_PER_JOB] for start in starts]
    for samples in run(partial(_label, task, settings), jobs):
        yield from samples


def _label(task: Task, settings: DataSettings, problems: list[str]) -> list[Sample]:
    with Reasoner(Checker.SPOT, settings.timeout) as ground_truth:
        return [
            Sample(problem, task.label(problem, settings, ground_truth)) for problem in problems
        ]


def _own_problems(task: Task, source: Path, errors: list[InputError]) -> list[str]:
    """The distinct formulas of a user's file, with their names put onto standard symbols."""
    if not isinstance(task, LogicTask):
        raise SettingError("--from", f"takes formulas, which the {task.name} task does not have")
    problems = []
    name = describe(source)
    for problem in read_formulas(read_lines(source), name, logic=task.logic).problems:
        if isinstance(formula := problem.formula, InputError):
            errors.append(formula)
        elif len(formula.names) > MAX_SYMBOLS:
            cause = f"has more than the limit of {MAX_SYMBOLS} propositions for a dataset"
            errors.append(InputError(cause, name, problem.line))
        else:
            problems.append(polish.format_formula(formula.renamed(place(formula.names, 26))))
    if not problems:
        raise errors[0]
    return list(dict.fromkeys(problems))


def _perturb(sample: Sample) -> Sample:
    names = polish.names_in(f"{sample.answer};{sample.problem}")
    renaming = dict(zip(names, SYMBOLS, strict=False))
    return Sample(polish.rename(sample.problem, renaming), polish.rename(sample.answer, renaming))


def _follow_parent() -> None:
    """In a worker: leave Ctrl-C to the parent, and end when it does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
