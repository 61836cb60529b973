"""What `ltlkit evaluate` does: it scores one or more models on one test set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ltlkit.config.shipped import locate
from ltlkit.evaluation.evaluator import Evaluator
from ltlkit.evaluation.samples import baseline_scores, draw_grid, is_grid, open_test_set
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.reports.results import FORMAT_VERSION, ModelScores, ReportContent, Section
from ltlkit.runs import run_files
from solvers.support.errors import InputError
from solvers.support.options import as_plain
from solvers.support.progress import ProgressCallback, ignore_progress


def compare(
    data: Path,
    models: Sequence[str],
    settings: EvaluationSettings,
    progress: ProgressCallback = ignore_progress,
) -> ReportContent:
    """Score each model on `data`, beside the trivial baselines."""
    if not models:
        raise InputError("name at least one model")
    if is_grid(data):
        test_set = draw_grid(run_files.read_config(locate(models[0])).task, settings.limit)
    else:
        test_set = open_test_set(data, settings.limit)
    evaluators = {name: Evaluator(locate(name), test_set, settings) for name in models}
    scores = [ModelScores(name, [each.score(progress)]) for name, each in evaluators.items()]
    baselines = baseline_scores(test_set)
    section = Section(test_set.name, test_set.task.name, scores, baselines, test_set.skipped)
    return ReportContent(f"Scores on {test_set.name}", "", [section], as_plain(settings))


def report_json(content: ReportContent) -> dict[str, Any]:
    """Make the object that `evaluate --json` prints.

    A single model's score is at the top level, as in `verify --json`. Several are under `models`.
    """
    (section,) = content.sections
    scores = [{"model": model.name, **model.scores[0]} for model in section.models]
    return {
        "format_version": FORMAT_VERSION,
        "data": section.name,
        "task": section.task,
        "settings": content.settings,
        "skipped": section.skipped,
        "baselines": section.baselines,
    } | (scores[0] if len(scores) == 1 else {"models": scores})
