"""Validation during training, which has a time limit because a weak model is slow to answer."""

import time
from collections.abc import Sequence

from data_gen.datasets.folder import Sample
from ltlkit.config.settings import TrainSettings
from ltlkit.models.base import Model
from ltlkit.records.spellings import DEFAULT_RULES
from ltlkit.verification.replies import judge_replies
from solvers.portfolio import Checker, Portfolio

_TIME_SHARE = 0.2
_LEAST_PERIOD = 30.0  # in seconds; more frequent reports do not make each one less exact
_FIRST_SAMPLES = 16
_SECONDS_TO_CHECK = 1.0  # one answer
_GROWTH = 8  # a chunk has at most this many times the samples whose time is known


def time_limit(settings: TrainSettings) -> float:
    """Give the seconds for one validation: a fifth of a report's period, or of a shorter run."""
    period = max(settings.report_seconds, _LEAST_PERIOD)
    return _TIME_SHARE * min(period, 60 * settings.minutes if settings.minutes else period)


def validate(model: Model, samples: Sequence[Sample], seconds: float) -> list[bool]:
    """Tell whether the model solves each of the first samples, as many as fit into `seconds`."""
    started, count = time.monotonic(), _FIRST_SAMPLES
    verdicts: list[bool] = []
    while chunk := samples[len(verdicts) : len(verdicts) + count]:
        answers = model.validation_answers([sample.problem for sample in chunk])
        replies = list(zip(chunk, answers, strict=True))
        with Portfolio(Checker.BUILTIN, _SECONDS_TO_CHECK) as portfolio:
            judgements = judge_replies(model.task, replies, DEFAULT_RULES, portfolio, len(chunk))
        verdicts += (judgement.reason is None for judgement in judgements)
        spent = time.monotonic() - started
        count = int(len(verdicts) * min(_GROWTH, seconds / spent - 1))
        if count < _FIRST_SAMPLES:  # a smaller chunk would take almost as long
            break
    return verdicts
