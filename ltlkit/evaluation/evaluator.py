"""Scoring one trained model on one test set, together with what a report says of the model."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from data_gen.datasets.leaks import hash_problems
from data_gen.tasks import can_be_tested_on
from ltlkit.evaluation.diversity import compare_with_beam_search
from ltlkit.evaluation.samples import TestSet, evenly
from ltlkit.evaluation.scoring import score_samples, score_variants, summarize
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.records.spellings import Rules
from ltlkit.reports.results import Draws, Score
from ltlkit.runs import model_files, run_files
from ltlkit.runtime.memory import WHEN_ANSWERING, explain_out_of_memory
from ltlkit.training.setup import open_data
from ltlkit.verification.replies import Reply
from solvers.portfolio import Portfolio
from solvers.support.errors import InputError, LtlkitError
from solvers.support.options import SettingError
from solvers.support.progress import ProgressCallback, ignore_progress

_CHUNK_SIZE = 1 << 15  # problems that a model is given at once
_PROGRESS_EVERY = 100  # answers


class Evaluator:
    """Loads a run's model, and raises an error at once if it does not fit the test set."""

    def __init__(self, run: Path, test_set: TestSet, settings: EvaluationSettings) -> None:
        self._run, self._test_set, self._settings, task = run, test_set, settings, test_set.task
        self._model = model = model_files.load_model(run, settings.device)
        if not can_be_tested_on(model.task, task):
            cause = f"is a model for {model.task.name}, but {test_set.name} holds {task.name}"
            raise InputError(cause, run)
        if settings.complete and (task.logic is None or task.logic.is_temporal):
            raise SettingError("complete", "needs a model for propositional logic")
        if settings.solutions and task.logic is None:
            raise SettingError("solutions", "needs a model for formulas")
        model.switch_task(task)
        self._refusals: dict[int, LtlkitError] = {}
        self._symbols = task.tokenizer.symbols_needed(*test_set.problems)

    @explain_out_of_memory(WHEN_ANSWERING)
    def score(self, progress: ProgressCallback = ignore_progress) -> Score:
        model, test_set, settings = self._model, self._test_set, self._settings
        task, samples, known = test_set.task, test_set.samples, model.metadata
        self._progress = progress
        with Portfolio(settings.checker, settings.timeout) as portfolio:
            draws = self._choose_draw(portfolio)
            board = score_samples(
                task, samples, partial(self._ask, "solving"), portfolio, Rules(settings.strict)
            )
            ask, how = partial(self._ask, "renaming"), (settings.renamings, settings.renamed)
            score_variants(
                board, task, test_set.problems, ask, *how, known.symbols, Rules(settings.strict)
            )
            score: Score = {
                **summarize(board),  # type: ignore[typeddict-item]
                "budget": model.budget(settings.decoding),
                "draws": draws,
                "collapse": model.collapse,
                "run": str(self._run),
                "seed": model.settings.seed,
                "description": model.description,
                "parameters": sum(parameter.numel() for parameter in model.network.parameters()),
                "trained_on": {"propositions": known.most_names, "size": known.largest_problem},
                "curve": run_files.read_metrics(self._run),
            }
            if settings.solutions:
                progress(0, 1, "several solutions")
                few = evenly(samples, settings.spread or None)
                score["solutions"] = compare_with_beam_search(model, few, settings, portfolio)
        if task.continues and not task.has_checker:  # running text
            progress(0, 1, "reading")
            texts = ["".join(chain(*map(task.tokenizer.tokenize, sample))) for sample in samples]
            score["perplexity"] = model.perplexities(texts)
            score["deciphered"] = model.deciphered(enciphered := evenly(texts, settings.ciphers))
            score["ciphers"] = len(enciphered)
        return score

    def complaints(self) -> Iterator[str]:
        """Say what a reader of the score must know, such as that the model refused problems."""
        if self._refusals:
            yield (
                f"{self._run} cannot read {len(self._refusals):,} of the problems, which count as "
                f"not correct; for one, {next(iter(self._refusals.values()))}"
            )
        tokenizer = self._model.task.tokenizer
        names = (
            name for problem in self._test_set.problems for name in tokenizer.names_in(problem)
        )
        is_measured = tokenizer.takes_any_name and self._settings.renamings
        if is_measured and tokenizer.index.keys().isdisjoint(names):
            yield (
                f"the alpha-covariance of {self._run} is 100% by construction: all these names are "
                "new to it, and so it numbers them in order of appearance"
            )
        if count := self._count_trained_on():
            yield (
                f"{count:,} of the test problems are in the training data of {self._run}, up to "
                f"renaming; `train --hold-out {self._test_set.name}` leaves them out"
            )

    def _count_trained_on(self) -> int:
        """Look for the problems of a user's own test set, which no split rule has kept apart."""
        settings, test = self._model.settings, self._test_set
        if not test.task.tokenizer.takes_any_name or (folder := settings.data) is None:
            return 0
        with suppress(InputError, OSError):  # The training data may be gone.
            trained_at, held = (self._run / run_files.WEIGHTS).stat().st_mtime, settings.hold_out
            if held and held.stat().st_mtime > trained_at:  # It is not what was held out.
                held = None
            if not any(path and path.samefile(test.name) for path in (folder, held)):
                data = open_data(folder, replace(settings, hold_out=held))[0]
                trained = hash_problems(data.task, [sample.problem for sample in data.train])
                tested = hash_problems(test.task, test.problems)
                return int(np.isin(tested.shapes, trained.shapes).sum())
        return 0

    def _choose_draw(self, portfolio: Portfolio) -> Draws | None:
        """Give the model the draw of median validation loss, as arXiv 2410.17161 does.

        Without validation data it keeps the first draw, because test data may not decide.
        """
        model, test_set, settings = self._model, self._test_set, self._settings
        if not model.has_draws or settings.draws < 2:
            return None
        few, losses, shares = evenly(test_set.samples, settings.spread), [], []
        for draw in range(settings.draws):
            model.use_draw(draw)
            if (loss := model.loss_on(test_set.validation)) is not None:
                losses.append(loss)
            if few:
                ask = partial(self._ask, f"draw {draw + 1} of {settings.draws}")
                board = score_samples(test_set.task, few, ask, portfolio, Rules(settings.strict))
                shares.append(board.report()["correct"] / len(few))
        ranking = sorted(range(len(losses)), key=losses.__getitem__) or [0]
        model.use_draw(chosen := ranking[len(ranking) // 2])
        return {"chosen": chosen, "losses": losses, "samples": len(few), "correct": shares}

    def _ask(self, stage: str, problems: Sequence[str]) -> Iterator[tuple[int, Reply]]:
        self._progress(0, len(problems), stage)
        for start in range(0, len(problems), _CHUNK_SIZE):
            chunk = problems[start : start + _CHUNK_SIZE]
            answers = self._model.top_answers(chunk, self._settings.decoding, self._symbols)
            for done, (index, answer) in enumerate(answers, start + 1):
                if done % _PROGRESS_EVERY == 0:
                    self._progress(done, len(problems), stage)
                if isinstance(answer, LtlkitError) and stage == "solving":
                    self._refusals[start + index] = answer
                yield start + index, answer
