"""Comparing navigation with beam search as ways to get k different answers to a formula.

Navigation (arXiv 2410.02284) asks k times, and each time blocks the earlier answers in the formula.
No checker steers either method.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

from data_gen.datasets.folder import Sample
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.metrics.map_at_k import mean_average_precision
from ltlkit.models.base import Model
from ltlkit.models.proposer import Candidates
from ltlkit.records.parse import Notation, decode_prediction
from solvers.logic.answers import Answer
from solvers.logic.blocking import blocking, extends
from solvers.logic.formula import Formula, Logic
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided
from solvers.syntax import polish

Ranked = list[Answer | None]  # best first, with None for a malformed answer


def compare_with_beam_search(
    model: Model, samples: Sequence[Sample], settings: EvaluationSettings, portfolio: Portfolio
) -> dict[str, float]:
    """Give each method's MAP@k, and its mean number of distinct correct answers."""
    k, logic = settings.solutions, Logic(model.task.name)
    formulas = [polish.parse_formula(sample.problem) for sample in samples]
    beams = model.propose(formulas, replace(settings.decoding, beam=k))
    navigated: list[Ranked] = [[] for _ in formulas]
    for _ in range(k):
        pairs = zip(formulas, navigated, strict=True)
        asked = [blocking(formula, list(filter(None, given))) for formula, given in pairs]
        for given, texts in zip(navigated, model.propose(asked, settings.decoding), strict=True):
            given += _parsed(texts, logic)[:1]

    scores: dict[str, float] = {"k": k, "formulas": len(formulas)}
    for method, lists in (("navigation", navigated), ("beam", [_parsed(x, logic) for x in beams])):
        hits = [_hits(*pair, portfolio) for pair in zip(formulas, lists, strict=True)]
        scores[f"{method}_map"] = fmean(mean_average_precision(each, k) for each in hits)
        scores[f"{method}_distinct"] = fmean(map(sum, hits))
    return scores


def _parsed(candidates: Candidates, logic: Logic) -> Ranked:
    texts = candidates if isinstance(candidates, list) else []
    replies = [decode_prediction(text, logic, Notation.POLISH) for text in texts]
    return [reply if isinstance(reply, Answer) else None for reply in replies]


def _hits(formula: Formula, answers: Ranked, portfolio: Portfolio) -> list[bool]:
    """Mark the correct answers that differ from all earlier hits by more than added literals."""
    found: list[Answer] = []
    hits = [False] * len(answers)
    for rank, answer in enumerate(answers):
        if answer and not any(extends(answer, x) or extends(x, answer) for x in found):
            with suppress(Undecided):
                hits[rank] = portfolio.check(formula, answer).correct
            found += [answer] * hits[rank]
    return hits
