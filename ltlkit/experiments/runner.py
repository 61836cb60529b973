"""Running the unfinished jobs of experiments, and gathering their scores for a report."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from data_gen.pipeline.generation import generate
from data_gen.settings import DataSettings
from data_gen.task import Task
from ltlkit.evaluation.samples import baseline_scores, open_test_set
from ltlkit.experiments.jobs import Job, work
from ltlkit.experiments.plan import Plan, Test, Training
from ltlkit.experiments.store import Store, changed, load, save
from ltlkit.reports.results import FORMAT_VERSION, ModelScores, ReportContent, Section
from solvers.support.processes import available_cores, job_runner
from solvers.support.progress import ProgressCallback

Say = Callable[[str], None]


def run_jobs(
    jobs: Sequence[Job], store: Store, at_once: int, say: Say, progress: ProgressCallback
) -> list[str]:
    """Generate the data, then train and score. Return a message for each job that failed."""
    left = [job for job in jobs if job.scorings]
    say(f"{len(jobs) - len(left)} of {len(jobs)} runs are finished already")
    needs = [(job.task, job.training.data) for job in left if job.training]
    needs += [scoring.test for job in left for scoring in job.scorings.values()]
    for task, settings in dict.fromkeys(needs):
        task.require_supported(settings)
    for task, settings in dict.fromkeys(needs):
        _generate(task, settings, store, say)

    at_once, problems = max(1, min(at_once, len(left))), []
    each = partial(work, store=store, threads=None, progress=progress)
    if at_once > 1:
        each = partial(work, store=store, threads=max(1, available_cores() // at_once))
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
    sections, missing = [], []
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
    return ReportContent(plan.title, plan.about, sections, _settings(plan), missing)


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
    return {"format_version": FORMAT_VERSION, **about, "tests": tests}


def _generate(task: Task, settings: DataSettings, store: Store, say: Say) -> None:
    folder = store.data(task, settings)
    if not (folder / "dataset.yaml").exists():
        say(f"generating {folder}: {_in_words(settings)}")
    for error in generate(task, settings, folder, available_cores()).errors:
        raise error


def _baselines(plan: Plan, test: Test, store: Store, say: Say) -> Any:
    path = store.baselines(test, plan.evaluation.limit)
    if (result := load(path)) is None:
        _generate(*test, store, say)
        test_set = open_test_set(store.data(*test), plan.evaluation.limit)
        save(path, result := {"baselines": baseline_scores(test_set), "skipped": test_set.skipped})
    return result


def _settings(plan: Plan) -> dict[str, Any]:
    def describe(run: object) -> str:
        if not isinstance(run, Training):
            return "trained elsewhere"
        return f"{_in_words(run.settings)}; data: {_in_words(run.data)}"

    return {
        "model": {model.name: describe(model.runs[0]) for model in plan.models},
        "test": {name: _in_words(test.data) for name, test in plan.tests.items()},
        "evaluate": _in_words(plan.evaluation),
    }


def _in_words(settings: Any) -> str:
    return ", ".join(f"{key} {value}" for key, value in changed(settings).items()) or "the defaults"
