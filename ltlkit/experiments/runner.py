"""This module runs the unfinished jobs of experiments, and gathers their scores for a report.

A job is one run, which is trained and then scored.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from data_gen.datasets.leaks import warn_of_leaks
from data_gen.pipeline.generation import generate
from data_gen.settings import DataSettings
from data_gen.splits import NO_RULE
from data_gen.task import Task
from ltlkit.evaluation.samples import baseline_scores, open_test_set
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.experiments.plan import Plan, Test, Training
from ltlkit.experiments.store import Store, changed, load, save
from ltlkit.reports.results import FORMAT_VERSION, ModelScores, ReportContent, Section
from ltlkit.runs import run_files
from ltlkit.runtime.memory import keep_freed_memory
from solvers.support.errors import LtlkitError
from solvers.support.processes import available_cores, job_runner
from solvers.support.progress import ProgressCallback, ignore_progress

Say = Callable[[str], None]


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
    store: Store  # under the split rule of the job's experiment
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
    jobs: dict[tuple[str, Store], Job] = {}
    for plan in plans:
        own = store.for_plan(plan)
        for model in plan.models:
            for rank, run in enumerate[Training | Path](model.runs):
                seed = "" if isinstance(run, Path) else f", seed {run.settings.seed}"
                folder = own.run(plan.task, run, model.name)
                job = Job(f"{plan.name}: {model.name}{seed}", plan.task, run, own, folder, rank)
                job = jobs.setdefault((own.run_key(plan.task, run), own), job)
                for name, test in plan.tests.items():
                    if load(path := own.score(plan.task, run, test, plan.evaluation)) is None:
                        job.scorings[path] = Scoring(name, test, plan.evaluation)
    return sorted(jobs.values(), key=lambda job: job.rank)


def work(
    job: Job, threads: int | None, progress: ProgressCallback = ignore_progress
) -> dict[str, float] | str:
    """Do a job, and give the share correct on each test, or what went wrong in this job alone."""
    import torch

    from ltlkit.evaluation.evaluator import Evaluator
    from ltlkit.training.trainer import Trainer

    keep_freed_memory()
    if threads:
        torch.set_num_threads(threads)
    shares = {}
    try:
        if training := job.training:
            settings = replace(training.settings, data=job.store.data(job.task, training.data))
            trainer = Trainer(settings, job.folder, resume=True)
            trainer.train(lambda loss: progress(trainer.progress, 1, "training"))
        for path, scoring in job.scorings.items():
            test_set = open_test_set(job.store.data(*scoring.test), scoring.settings.limit)
            score = Evaluator(job.folder, test_set, scoring.settings).score(progress)
            save(path, score)
            shares[scoring.name] = score["correct"] / score["total"]
    except LtlkitError as error:
        return str(error)
    return shares


def run_jobs(jobs: Sequence[Job], at_once: int, say: Say, progress: ProgressCallback) -> list[str]:
    """Generate the data, then train and score. Return a message for each job that failed."""
    left = [job for job in jobs if job.scorings]
    say(f"{len(jobs) - len(left)} of {len(jobs)} runs are finished already")
    needs = [(job.task, job.training.data, job.store) for job in left if job.training]
    needs += [(*scoring.test, job.store) for job in left for scoring in job.scorings.values()]
    for task, settings, _ in dict.fromkeys(needs):
        task.require_supported(settings)
    for need in dict.fromkeys(needs):
        _generate(*need, say)

    at_once, problems = max(1, min(at_once, len(left))), []
    each = partial(work, threads=None, progress=progress)
    if at_once > 1:
        each = partial(work, threads=max(1, available_cores() // at_once))
    with job_runner(at_once) as run:
        results = [run(each, [job]) for job in left]  # one by one, so that none waits in a bundle
        for done, (job, pending) in enumerate(zip(left, results, strict=True)):
            progress(done, len(left), "runs")
            if isinstance(result := next(pending), str):
                problems.append(f"{job.label}: {result}")
                say(f"error: {problems[-1]}")
            else:
                shares = ", ".join(f"{name} {share:.1%}" for name, share in result.items())
                say(f"[{done + 1}/{len(left)}] {job.label}: {shares}")
    return problems


def gather(plan: Plan, store: Store, say: Say) -> ReportContent:
    """Collect the stored scores of an experiment, and name the runs that have none."""
    sections, missing, warnings, store = [], [], [], store.for_plan(plan)
    for name, test in plan.tests.items():
        scored = []
        for model in plan.models:
            paths = (store.score(plan.task, run, test, plan.evaluation) for run in model.runs)
            if scores := [score for path in paths if (score := load(path))]:
                scored.append(ModelScores(model.name, scores, model.published.get(name, {})))
            if len(scores) < len(model.runs):
                count = f"{len(model.runs) - len(scores)} of {len(model.runs)}"
                missing.append(f"{model.name} has no score on {name} for {count} runs.")
        if scored:
            baselines = _baselines(plan, test, store, say)
            sections.append(Section(name, test.task.name, scored, **baselines))
            warnings += _leaks(plan, name, store)
    return ReportContent(plan.title, plan.about, sections, _settings(plan), missing, warnings)


def report_json(content: ReportContent) -> dict[str, Any]:
    """Make the object for `report.json`. It leaves the failures, which are many, to their CSV."""

    def describe(model: ModelScores) -> dict[str, Any]:
        scores = [{k: v for k, v in score.items() if k != "failures"} for score in model.scores]
        return {"model": model.name, "published": model.published, "scores": scores}

    tests = [
        {"test": s.name, "task": s.task, "skipped": s.skipped, "baselines": s.baselines}
        | {"models": list(map(describe, s.models))}
        for s in content.sections
    ]
    about = {"title": content.title, "settings": content.settings, "missing": content.missing}
    return {"format_version": FORMAT_VERSION, **about, "warnings": content.warnings, "tests": tests}


def _generate(task: Task, settings: DataSettings, store: Store, say: Say) -> None:
    folder = store.data(task, settings)
    if not (folder / "dataset.yaml").exists():
        say(f"generating {folder}: {_in_words(settings)}")
    for error in generate(task, settings, folder, available_cores(), rule=store.split_rule).errors:
        raise error


def _baselines(plan: Plan, test: Test, store: Store, say: Say) -> Any:
    path = store.baselines(test, plan.evaluation.limit)
    if (result := load(path)) is None:
        _generate(*test, store, say)
        test_set = open_test_set(store.data(*test), plan.evaluation.limit)
        save(path, result := {"baselines": baseline_scores(test_set), "skipped": test_set.skipped})
    return result


def _leaks(plan: Plan, name: str, store: Store) -> list[str]:
    """Warn of what the models' training may have seen of one test. Their seeds share their data."""
    (task, data), trained = plan.tests[name], {}
    for model in plan.models:
        with suppress(LtlkitError):  # A run that has failed or was deleted cannot say.
            run = store.run(plan.task, model.runs[0], model.name)
            trained[model.name] = run_files.read_config(run).metadata.split_rules
    rule = NO_RULE if data.source and data.all_test else store.split_rule
    return warn_of_leaks(f"the test {name!r}", task, rule, trained)


def _settings(plan: Plan) -> dict[str, Any]:
    models = dict.fromkeys((model.name for model in plan.models), "trained elsewhere")
    for model in plan.models:
        if isinstance(run := model.runs[0], Training):
            models[model.name] = f"{_in_words(run.settings)}; data: {_in_words(run.data)}"
    tests = {name: _in_words(test.data) for name, test in plan.tests.items()}
    return {"model": models, "test": tests, "evaluate": _in_words(plan.evaluation)}


def _in_words(settings: Any) -> str:
    return ", ".join(f"{key} {value}" for key, value in changed(settings).items()) or "the defaults"
