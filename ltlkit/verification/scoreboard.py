"""The one place where judged answers are added up, for both `verify` and `evaluate`."""

from typing import Any, NotRequired, TypedDict


class Attempt(TypedDict):
    """A problem and its answer as a report shows them, with where the problem was found."""

    line: NotRequired[int]  # `line` and `id` come from a predictions file
    id: NotRequired[Any]
    propositions: NotRequired[int]  # `propositions`, `size` and `reference` come from a test set
    size: NotRequired[int]
    formula: str
    answer: Any  # a malformed answer can be any JSON value
    reference: NotRequired[Any]


class Failure(Attempt):
    """An answer that is not correct, and why."""

    outcome: str
    reason: str
    counterexample: str | dict[str, bool] | None


class Tally(TypedDict):
    """How many answers had each outcome. `correct` includes `exact`."""

    total: int
    correct: int
    exact: int
    incorrect: int
    malformed: int
    unknown: int
    alpha_covariance: float | None


class VerifyReport(Tally):
    """The tally of all answers, the same for each group of formulas, and the failures."""

    by_size: dict[str, Tally]
    by_propositions: dict[str, Tally]
    failures: list[Failure]
