"""The work that is left of some experiments. A job is one run: train it, then score it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from data_gen.task import Task
from ltlkit.evaluation.samples import open_test_set
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.experiments.plan import Plan, Test, Training
from ltlkit.experiments.store import Store, load, run_key, save
from ltlkit.runs import run_files
from solvers.support.errors import LtlkitError
from solvers.support.options import as_plain
from solvers.support.progress import ProgressCallback, ignore_progress


@dataclass(frozen=True)
class Scoring:
    name: str
    test: Test
    settings: EvaluationSettings


@dataclass(frozen=True)
class Job:
    label: str
    task: Task
    run: Training | Path
    folder: Path
    rank: int  # among its model's seeds
    scorings: dict[Path, Scoring] = field(default_factory=dict)  # those left, by their file

    @property
    def training(self) -> Training | None:
        """The training that is left to do, if any."""
        if isinstance(self.run, Path):
            return None
        last = run_files.read_metrics(self.folder)[-1:]
        is_done = last and self.run.settings.progress(last[0]["step"], last[0]["seconds"]) >= 1
        return None if is_done else self.run


def list_jobs(plans: Sequence[Plan], store: Store) -> list[Job]:
    """List a job for each distinct run. First seeds go first, so that all models show early."""
    jobs: dict[str, Job] = {}
    for plan in plans:
        for model in plan.models:
            for rank, run in enumerate[Training | Path](model.runs):
                seed = "" if isinstance(run, Path) else f", seed {run.settings.seed}"
                folder = store.run(plan.task, run, model.name)
                job = Job(f"{plan.name}: {model.name}{seed}", plan.task, run, folder, rank)
                job = jobs.setdefault(run_key(plan.task, run), job)
                for name, test in plan.tests.items():
                    if load(path := store.score(plan.task, run, test, plan.evaluation)) is None:
                        job.scorings[path] = Scoring(name, test, plan.evaluation)
    return sorted(jobs.values(), key=lambda job: job.rank)


def work(
    job: Job, store: Store, threads: int | None, progress: ProgressCallback = ignore_progress
) -> dict[str, float] | str:
    """Do a job, and give the share correct on each test, or what went wrong in this job alone."""
    import torch

    from ltlkit.evaluation.evaluator import Evaluator
    from ltlkit.training.resolve import resolve_settings
    from ltlkit.training.trainer import Trainer

    if threads:
        torch.set_num_threads(threads)
    shares = {}
    try:
        if training := job.training:
            given = {k: v for k, v in as_plain(training.settings).items() if k in training.given}
            data = store.data(job.task, training.data)
            # Without a checkpoint, whatever is in the folder is the start of a killed run.
            settings = resolve_settings(data, given, job.folder, resume=True, overwrite=True)
            trainer = Trainer(settings, job.folder, resume=True)
            trainer.train(lambda loss: progress(trainer.progress, 1, "training"))
        for path, scoring in job.scorings.items():
            test_set = open_test_set(store.data(*scoring.test), scoring.settings.limit)
            score = Evaluator(job.folder, test_set, scoring.settings).score(progress)
            save(path, score)
            shares[scoring.name] = score["correct"] / score["total"]
    except LtlkitError as error:
        return str(error)
    return shares
