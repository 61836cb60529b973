"""One call of `evaluate`: several models on one test set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ltlkit.config.shipped import locate
from ltlkit.evaluation.evaluator import Evaluator, Progress
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.evaluation.test_sets import draw_grid, is_grid, open_test_set, trivial_scores
from ltlkit.reports.results import FORMAT_VERSION, Entry, Findings, Section
from ltlkit.runs import run_files
from solvers.support.errors import InputError
from solvers.support.options import as_plain


def compare(
    data: Path,
    models: Sequence[str],
    settings: EvaluationSettings,
    progress: Progress = lambda done, total, note: None,
) -> Findings:
    if not models:
        raise InputError("name at least one model")
    if is_grid(data):
        test_set = draw_grid(run_files.read_config(locate(models[0])).task, settings.limit)
    else:
        test_set = open_test_set(data, settings.limit)
    evaluators = {name: Evaluator(locate(name), test_set, settings) for name in models}
    entries = [Entry(name, [evaluator.score(progress)]) for name, evaluator in evaluators.items()]
    section = Section(
        test_set.name, test_set.task.name, entries, trivial_scores(test_set), test_set.skipped
    )
    return Findings(f"Scores on {test_set.name}", "", [section], as_plain(settings))


def as_json(findings: Findings) -> dict[str, Any]:
    """One model's score stands at the top level, as in `verify --json`; several, under `models`."""
    (section,) = findings.sections
    scores = [{"model": entry.name} | entry.scores[0] for entry in section.entries]
    return {
        "format_version": FORMAT_VERSION,
        "data": section.name,
        "task": section.task,
        "settings": findings.settings,
        "skipped": section.skipped,
        "baselines": section.baselines,
    } | (scores[0] if len(scores) == 1 else {"models": scores})
