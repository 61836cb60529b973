"""Scoring a system that is not one of ltlkit's models, as a function.

Its answers go through the same judge and scoreboard as a model's. Nothing here needs torch.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from data_gen.task import Task
from ltlkit.evaluation.samples import TestSet
from ltlkit.evaluation.scoring import score_samples, score_variants, summarize
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.records.parse import (
    Pair,
    read_reply,
)
from ltlkit.records.spellings import DEFAULT_RULES, Rules
from ltlkit.reports.results import Score
from ltlkit.verification.judgements import NO_ANSWER
from ltlkit.verification.replies import Reply
from ltlkit.verification.scoreboard import Scoreboard
from solvers.portfolio import Portfolio
from solvers.support.errors import LtlkitError, require_type
from solvers.support.progress import ProgressCallback, ignore_progress
from solvers.syntax import infix, polish

UNANSWERED = LtlkitError(NO_ANSWER)


@dataclass(frozen=True)
class Function:
    """A function is asked for the answers to `batch_size` problems at a time."""

    answer: Callable[[list[str]], Sequence[Any]]
    batch_size: int
    is_polish: bool = False  # whether it wants its formulas in Polish notation, and not infix

    def score(
        self,
        test_set: TestSet,
        settings: EvaluationSettings,
        rules: Rules,
        progress: ProgressCallback,
    ) -> Score:
        """Ask for the answers to the samples, and then to renamed variants of some."""
        task, problems = test_set.task, test_set.problems
        ask = partial(self.ask, task=task, rules=rules, progress=progress)
        with Portfolio(settings.checker, settings.timeout) as portfolio:
            board = score_samples(task, test_set.samples, ask, portfolio, rules)
        how = (settings.renamings, settings.renamed, task.tokenizer.symbols_needed(*problems))
        score_variants(board, task, problems, ask, *how, Rules(settings.strict))
        return outside_score(board, "a Python function", "")

    def ask(
        self,
        problems: Sequence[str],
        task: Task,
        rules: Rules = DEFAULT_RULES,
        progress: ProgressCallback = ignore_progress,
    ) -> Iterator[tuple[int, Reply]]:
        for start in range(0, len(problems), self.batch_size):
            progress(start, len(problems))
            batch = problems[start : start + self.batch_size]
            texts: Iterable[str] = map(task.text_of, batch)
            if task.logic and not self.is_polish:
                texts = map(infix.format_formula, map(polish.parse_formula, batch))
            answers = self.answer(list(texts))
            for index, (problem, answer) in enumerate(zip(batch, answers, strict=True), start):
                if task.logic:
                    yield index, Pair(problem, *read_reply(answer, task.logic, rules), task.logic)
                else:
                    require_type(str | None, "a string or None", **{"an answer": answer})
                    yield index, UNANSWERED if answer is None else task.line_of(answer)


def outside_score(board: Scoreboard, description: str, source: str) -> Score:
    """Complete a score with what is known of an outside system, which is next to nothing."""
    return {
        **summarize(board),  # type: ignore[typeddict-item]
        "draws": None,
        "run": source,
        "seed": None,
        "description": description,
        "parameters": None,
        "trained_on": {"propositions": 0, "size": 0},
        "curve": [],
    }
