"""For `--labels spot`, the samples that a round has kept get the answers of Spot or PySAT."""

import math
import os
from collections.abc import Iterator, Sequence
from functools import cache, partial

from data_gen.settings import DataSettings, Labels
from data_gen.task import Task
from solvers.backends.worker import Worker
from solvers.logic.formula import Logic
from solvers.support.processes import Map

# A job's formulas have sizes whose cubes add up to this. That is some 150 standard formulas, or two
# wide ones, so progress keeps moving. A change gives other labels, as a job is Spot's whole past.
_JOB_WEIGHT = 2_000_000


def has_spot_traces(task: Task, settings: DataSettings) -> bool:
    """Tell whether the labels come from Spot itself, and not from PySAT or the generator."""
    return settings.labels == Labels.SPOT and task.logic is not None and task.logic.is_temporal


def limits_work(task: Task, settings: DataSettings) -> bool:
    """Tell whether Spot's work on a label is limited, as it is unless the user sets a time."""
    return has_spot_traces(task, settings) and settings.timeout is None


def tool_labels(
    task: Task, settings: DataSettings, problems: Sequence[str], can_replace: bool, run: Map
) -> Iterator[list[str]]:
    """Yield the problems' labels, job by job. A formula that is given up gets the mark `-`."""
    solver = "solve"
    if limits_work(task, settings):
        solver = "solve_if_small" if can_replace else "solve_with_less_pruning"
    return run(partial(_label_job, task.logic, solver, settings.time_limit), _jobs(problems))


def end_worker() -> None:
    """End the tool's worker, if this process has started one."""
    _worker(os.getpid()).close()


def _jobs(problems: Sequence[str]) -> list[list[str]]:
    jobs: list[list[str]] = []
    weight = math.inf
    for problem in problems:
        if weight >= _JOB_WEIGHT:
            jobs.append([])
            weight = 0
        jobs[-1].append(problem)
        weight += len(problem) ** 3
    return jobs


def _label_job(logic: Logic | None, solver: str, seconds: float, problems: list[str]) -> list[str]:
    request = ("solvers.labels_backend", "label_all", problems, logic, solver, seconds)
    labels: list[str] = _worker(os.getpid()).call(*request, seconds=math.inf)
    return labels


@cache
def _worker(process: int) -> Worker:
    """Share one worker among the jobs of a process. The audit's has a past, and would not do."""
    return Worker()
