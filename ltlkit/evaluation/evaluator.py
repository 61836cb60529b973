"""One model's score on one test set."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from data_gen.datasets.folder import Sample
from data_gen.tasks import can_take
from data_gen.tasks.characters import TextTask
from data_gen.tasks.logic import LogicTask
from ltlkit.evaluation.diversity import compare_ways
from ltlkit.evaluation.predict import Mark, Reply, mark, undone
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.evaluation.test_sets import TestSet, evenly
from ltlkit.metrics import intervals
from ltlkit.metrics.alpha_covariance import covariance, renamings
from ltlkit.reports.results import Score
from ltlkit.runs import model_files, run_files
from ltlkit.runtime.device import choose_device
from ltlkit.verification.judge import Tallies, Tally
from solvers.logic.formula import Logic
from solvers.portfolio import Portfolio
from solvers.support.errors import InputError
from solvers.support.options import SettingError

Progress = Callable[[int, int, str], None]  # done, total, and of what
Cell = tuple[int, int]  # distinct names, size

_AT_ONCE = 4000  # problems between two updates of the progress


class Evaluator:
    """Raises when it is made, if the model does not fit the samples."""

    def __init__(self, run: Path, test_set: TestSet, settings: EvaluationSettings) -> None:
        self._run, self._test_set, self._settings = run, test_set, settings
        self._model = model = model_files.load_model(run, choose_device(settings.device))
        if not can_take(model.task, test_set.task):
            cause = (
                f"is a model for {model.task.name}, but {test_set.name} holds {test_set.task.name}"
            )
            raise InputError(cause, run)
        if settings.complete and test_set.task.name != Logic.PROP:
            raise SettingError("complete", "needs a model for propositional logic")
        if settings.solutions and not isinstance(test_set.task, LogicTask):
            raise SettingError("solutions", "needs a model for formulas")
        model.switch_task(test_set.task)
        self._tokenizer = test_set.task.tokenizer
        self._symbols = self._tokenizer.symbols_needed(*(s.problem for s in test_set.samples))

    def score(self, progress: Progress = lambda done, total, note: None) -> Score:
        model, samples, settings = self._model, self._test_set.samples, self._settings
        self._progress = progress
        with Portfolio(settings.checker, settings.timeout) as portfolio:
            draws = self._choose_draw(portfolio)
            marks = self._marks(samples, portfolio, "solving")
            measures = self._own_measures(portfolio)
        cells = list(map(self._cell, samples))
        distances = [mark.edit_distance for mark in marks if mark.edit_distance is not None]
        failures = [
            {"propositions": names, "size": size} | mark.failure
            for (names, size), mark in zip(cells, marks, strict=True)
            if mark.failure
        ]
        return {
            **self._tallies(cells, marks),
            "edit_distance": fmean(distances) if distances else None,
            "draws": draws,
            "collapse": model.collapse,
            **measures,
            "run": str(self._run),
            "seed": model.settings.seed,
            "description": model.description,
            "parameters": sum(parameter.numel() for parameter in model.network.parameters()),
            "trained_on": {
                "propositions": model.metadata.most_names,
                "size": model.metadata.largest_problem,
            },
            "curve": run_files.read_metrics(self._run),
            "failures": sorted(failures, key=lambda failure: failure["size"]),
        }

    def _own_measures(self, portfolio: Portfolio) -> Score:
        """Those that only some tasks or settings have."""
        model, test_set, settings = self._model, self._test_set, self._settings
        if isinstance(test_set.task, TextTask):
            self._progress(0, 1, "reading")
            texts = ["".join(chain(*map(self._tokenizer.tokenize, s))) for s in test_set.samples]
            return {
                "perplexity": model.perplexities(texts),
                "deciphered": model.deciphered(evenly(texts, settings.ciphers)),
            }
        if settings.solutions:
            self._progress(0, 1, "several solutions")
            few = evenly(test_set.samples, settings.spread or None)
            return {"solutions": compare_ways(model, few, settings, portfolio)}
        return {}

    def _cell(self, sample: Sample) -> Cell:
        names, tokens = self._tokenizer.names_in, self._tokenizer.tokenize
        return len(names(sample.problem)), len(tokens(sample.problem))

    def _choose_draw(self, portfolio: Portfolio) -> dict[str, Any] | None:
        """Leave the model with the draw of median loss; without validation data, with the first."""
        model, settings = self._model, self._settings
        if not model.has_draws or settings.draws < 2:
            return None
        few, known = evenly(self._test_set.samples, settings.spread), self._test_set.validation
        losses, shares = [], []
        for draw in range(settings.draws):
            model.use_draw(draw)
            if (loss := model.loss_on(known)) is not None:
                losses.append(loss)
            if few:
                marks = self._marks(few, portfolio, f"draw {draw + 1} of {settings.draws}")
                shares.append(fmean(mark.is_correct for mark in marks))
        chosen = sorted(range(len(losses)), key=losses.__getitem__)[len(losses) // 2 :] or [0]
        model.use_draw(chosen[0])
        return {"chosen": chosen[0], "losses": losses, "samples": len(few), "correct": shares}

    def _replies(self, problems: Sequence[str], note: str) -> Iterator[Reply]:
        for start in range(0, len(problems), _AT_ONCE):
            self._progress(start, len(problems), note)
            some = problems[start : start + _AT_ONCE]
            yield from self._model.top_answers(some, self._settings.decoding, self._symbols)

    def _marks(self, samples: Sequence[Sample], portfolio: Portfolio, note: str) -> list[Mark]:
        replies = self._replies([sample.problem for sample in samples], note)
        pairs = zip(samples, replies, strict=True)
        return [mark(self._test_set.task, sample, reply, portfolio) for sample, reply in pairs]

    def _covariances(self, cells: Sequence[Cell]) -> Iterator[tuple[Cell, float]]:
        settings, groups = self._settings, defaultdict(list)
        for cell, sample in zip(cells, self._test_set.samples, strict=True):
            groups[cell[0]].append((cell, sample.problem))
        trained, tokenizer = self._model.metadata.symbols, self._tokenizer
        cases = [
            (cell, problem, ways)
            for group in groups.values()
            for cell, problem in evenly(group, settings.renamed)
            if len(
                ways := renamings(tokenizer.names_in(problem), problem, trained, settings.renamings)
            )
            >= 2
        ]
        variants = [tokenizer.rename(problem, way) for _, problem, ways in cases for way in ways]
        replies = self._replies(variants, "renaming")
        for cell, _, ways in cases:
            pairs = zip(ways, replies, strict=False)
            answers = [
                undone(self._test_set.task, r, way) for way, r in pairs if isinstance(r, str)
            ]
            if len(answers) >= 2:
                yield cell, covariance(answers)

    def _tallies(self, cells: Sequence[Cell], marks: Sequence[Mark]) -> Score:
        tallies = Tallies()
        by_cell: dict[Cell, list[bool]] = defaultdict(list)
        for (names, size), each in zip(cells, marks, strict=True):
            by_cell[names, size].append(each.is_correct)
            for tally in tallies.of(size, names):
                tally.outcomes[each.outcome] += 1
        for (names, size), value in self._covariances(cells):
            for tally in tallies.of(size, names):
                tally.covariances.append(value)
        return tallies.as_json(_summary) | {
            "cells": [
                {"propositions": names, "size": size, "total": len(hits), "correct": sum(hits)}
                for (names, size), hits in sorted(by_cell.items())
            ],
        }


def _summary(tally: Tally) -> dict[str, Any]:
    counts = tally.as_json()
    ends = {key: intervals.of_share(counts[key], counts["total"]) for key in ("correct", "exact")}
    return counts | {
        "renamed": len(tally.covariances),
        "intervals": ends | {"alpha_covariance": intervals.of_mean(tally.covariances)},
    }
