"""What `ltlkit evaluate` does: it scores models and outside systems on one test set."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from data_gen.datasets.leaks import warn_of_leaks
from data_gen.task import Judge, Task
from data_gen.tasks import TASKS
from ltlkit.config.shipped import locate
from ltlkit.evaluation import samples
from ltlkit.evaluation.outside import Function
from ltlkit.evaluation.predictions import FormulaPredictions, Predictions, complaints
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.records.spellings import Rules
from ltlkit.reports.results import FORMAT_VERSION, ModelScores, ReportContent, Score, Section
from ltlkit.runs import run_files
from solvers.logic.formula import Logic
from solvers.support.errors import InputError
from solvers.support.options import as_plain
from solvers.support.progress import ProgressCallback, ignore_progress

Outside = Function | Predictions


def compare(
    data: Path,
    models: Sequence[str],
    settings: EvaluationSettings,
    progress: ProgressCallback = ignore_progress,
    outside: Mapping[str, Outside] | None = None,
    extract: bool = False,
    logic: Logic | None = None,
    judge: Judge | None = None,
) -> ReportContent:
    """Score the outside systems and then the models, all by one rule, beside the baselines."""
    outside = outside or {}
    if not models and not outside:
        raise InputError("name at least one model, or give predictions")
    if twice := outside.keys() & set(models):
        raise InputError(f"the name {min(twice)!r} is given to both a model and an outside system")
    if settings.strict is None and outside:
        settings = replace(settings, strict=True)
    trained = {name: run_files.read_config(locate(name)).metadata.split_rules for name in models}
    if samples.is_grid(data):
        files = [each for each in outside.values() if isinstance(each, FormulaPredictions)]
        answered = (formula for each in files for formula in each.first_formulas())
        rule = samples.grid_rule([*trained.values(), *[()] * len(outside)], answered)
        test_set = samples.draw_grid(_grid_task(logic, models, outside), settings.limit, rule)
    else:
        test_set = samples.open_test_set(data, settings.limit, with_unsat=bool(outside))
    if extract and test_set.task.tokenizer.takes_any_name:
        raise InputError("holds pairs, whose answers cannot be extracted from free text", data)
    if logic and logic != test_set.task.logic:
        raise InputError(f"holds {test_set.task.name}, but the logic given is {logic}", data)
    test_set, evaluators = replace(test_set, task=test_set.task.judged_by(judge)), {}
    if models:  # Only a model needs torch. It loads first, so that a bad one is refused at once.
        from ltlkit.evaluation.evaluator import Evaluator

        evaluators = {name: Evaluator(locate(name), test_set, settings) for name in models}
    rules = Rules(settings.strict, extract)
    scores: dict[str, Score] = {
        **{name: each.score(test_set, settings, rules, progress) for name, each in outside.items()},
        **{name: each.score(progress) for name, each in evaluators.items()},
    }
    has_verdicts = any(score["verdicts"] for score in scores.values())
    section = Section(
        test_set.name,
        test_set.task.name,
        [ModelScores(name, [score]) for name, score in scores.items()],
        samples.baseline_scores(test_set),
        test_set.skipped,
        samples.classifier_scores(test_set) if has_verdicts else {},
    )
    problems = [text for name in outside for text in complaints(name, scores[name])]
    if any(score.get("missing") for score in scores.values()) and not settings.limit:
        problems.append("If the formulas were exported with --limit, give the same one here.")
    leaks = warn_of_leaks(test_set.name, test_set.task, test_set.split_rule, trained)
    for complaint in (text for each in evaluators.values() for text in each.complaints()):
        logging.getLogger("ltlkit").warning("%s", complaint)
        leaks.append(complaint)
    title = f"Scores on {test_set.name}"
    return ReportContent(title, "", [section], as_plain(settings), problems, leaks)


def _grid_task(logic: Logic | None, models: Sequence[str], outside: Mapping[str, Outside]) -> Task:
    if logic is None and models:
        return run_files.read_config(locate(models[0])).task
    logic = logic or next(
        (x.logic for x in outside.values() if isinstance(x, FormulaPredictions)), None
    )
    if logic is None:
        raise InputError("there are two grids; choose one with logic='ltl' or logic='prop'")
    return TASKS[logic]


def report_json(content: ReportContent) -> dict[str, Any]:
    """Make the object that `evaluate --json` prints.

    A single system's score is at the top level, as in `verify --json`. Several are under `models`.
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
        "classifiers": section.classifiers,
        "warnings": content.warnings,
    } | (scores[0] if len(scores) == 1 else {"models": scores})
