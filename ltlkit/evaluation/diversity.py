"""Navigation against beam search, as ways to k different answers. No checker steers either."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

from data_gen.datasets.folder import Sample
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.metrics.map_at_k import map_at
from ltlkit.models.base import Model
from solvers.logic.answers import Answer
from solvers.logic.blocking import blocking, extends
from solvers.logic.formula import Formula, Logic
from solvers.portfolio import Portfolio
from solvers.support.budget import Undecided
from solvers.support.errors import InputError, LtlkitError
from solvers.syntax import polish

Ranked = list[Answer | None]  # None: malformed


def compare_ways(
    model: Model, samples: Sequence[Sample], settings: EvaluationSettings, portfolio: Portfolio
) -> dict[str, float]:
    k, logic = settings.solutions, Logic(model.task.name)
    formulas = [polish.parse_formula(sample.problem) for sample in samples]
    wide = model.propose(formulas, replace(settings.decoding, beam=k))
    navigated: list[Ranked] = [[] for _ in formulas]
    for _ in range(k):
        pairs = zip(formulas, navigated, strict=True)
        asked = [blocking(formula, list(filter(None, given))) for formula, given in pairs]
        for given, texts in zip(navigated, model.propose(asked, settings.decoding), strict=True):
            given += _parsed(texts, logic)[:1]

    scores: dict[str, float] = {"k": k, "formulas": len(formulas)}
    for way, lists in (("navigation", navigated), ("beam", [_parsed(x, logic) for x in wide])):
        hits = [_hits(*pair, portfolio) for pair in zip(formulas, lists, strict=True)]
        scores[f"{way}_map"] = fmean(map_at(each, k) for each in hits)
        scores[f"{way}_distinct"] = fmean(map(sum, hits))
    return scores


def _parsed(texts: list[str] | LtlkitError, logic: Logic) -> Ranked:
    def parse(text: str) -> Answer | None:
        with suppress(InputError):
            return polish.parse_answer(text, logic)
        return None

    return list(map(parse, texts)) if isinstance(texts, list) else []


def _hits(formula: Formula, answers: Ranked, portfolio: Portfolio) -> list[bool]:
    """A hit is correct, and differs from each earlier hit by more than added literals."""
    found: list[Answer] = []
    hits = [False] * len(answers)
    for rank, answer in enumerate(answers):
        if answer and not any(extends(answer, x) or extends(x, answer) for x in found):
            with suppress(Undecided):
                hits[rank] = portfolio.check(formula, answer).correct
            found += [answer] * hits[rank]
    return hits
