"""The scores that a report shows.

A report has a section for each test set, and each section has a score for each model and seed.
`evaluate` gives one section and one seed. An experiment may give several of each.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal, NotRequired, TypedDict

from ltlkit.verification.judgements import Cell
from ltlkit.verification.scoreboard import GroupedTally, Tally
from solvers.logic.formula import Logic

FORMAT_VERSION = 1
METHOD = (
    "Each score is of the model's one top answer: no checker picks among candidates, and no solver "
    "helps. An answer that could not be checked counts as not correct."
)
OUTSIDE = "An outside system's answers are scored as it gave them, one for each formula."

Measure = Literal["correct", "exact", "malformed", "unknown", "alpha_covariance"]


class Draws(TypedDict):
    """How a model did under several draws of its random embedding."""

    chosen: int
    losses: list[float]  # on validation data
    samples: int
    correct: list[float]  # the share of those test samples


class AnswerScore(GroupedTally):
    """The part of a score that follows from the answers, whichever system gave them."""

    cells: list[dict[str, int]]  # `propositions`, `size`, `total` and `correct`
    edit_distance: float | None
    literals: NotRequired[float | None]  # the mean in a correct answer
    reference_literals: NotRequired[float | None]  # the same in the references of those answers


class NamedRecord(TypedDict):
    line: NotRequired[int]  # A missing record has none.
    id: Any
    formula: str


class RecordFaults(TypedDict, total=False):
    """What did not fit when a file of predictions was matched with the test set."""

    missing: list[NamedRecord]
    extra: list[NamedRecord]
    repeated: list[NamedRecord]
    errors: list[str]  # the lines that could not be read
    helped: int  # the answers that, by their records, a solver gave or a checker picked


class Score(AnswerScore, RecordFaults):
    """The score of one run on one test set. docs/reference/formats.md describes each field.

    A field that is not required is missing where it does not apply, or from an older stored score.
    """

    budget: NotRequired[dict[str, int]]
    draws: Draws | None
    collapse: NotRequired[float | None]
    perplexity: NotRequired[dict[str, float] | None]
    deciphered: NotRequired[dict[str, float] | None]
    ciphers: NotRequired[int]
    solutions: NotRequired[dict[str, float]]
    run: str
    seed: int | None  # This and `parameters` are None for an outside system.
    description: str
    parameters: int | None
    trained_on: dict[Literal["propositions", "size"], int]
    curve: list[dict[str, Any]]


@dataclass(frozen=True)
class ModelScores:
    name: str
    scores: list[Score]  # one for each seed
    published: Mapping[str, float] = field(default_factory=dict)  # percentages, by measure

    def shares(self, measure: Measure) -> list[float]:
        """Return the measure, from 0 to 1, for each seed that has it."""
        return [value for score in self.scores if (value := share(score, measure)) is not None]

    def means(self, measure: Literal["perplexity", "deciphered", "solutions"]) -> dict[str, float]:
        """Average each part of a measure over the seeds. It has no parts if it was not taken."""
        seeds = [score.get(measure) or {} for score in self.scores]
        return {part: fmean(seed[part] for seed in seeds) for part in seeds[0]}

    def cells(self, count: Literal["total", "correct"]) -> Counter[Cell]:
        """Sum a count over the seeds, for each number of propositions and size."""
        sums: Counter[Cell] = Counter()
        for cell in (cell for score in self.scores for cell in score["cells"]):
            sums[cell["propositions"], cell["size"]] += cell[count]
        return sums

    @property
    def samples(self) -> dict[Cell, int]:
        """Count the test samples in each cell. All seeds are tested on the same ones."""
        return {(c["propositions"], c["size"]): c["total"] for c in self.scores[0]["cells"]}

    @property
    def training_region(self) -> Cell | None:
        """Return the most propositions and the largest size in training, if they were recorded."""
        region = self.scores[0]["trained_on"]
        return (region["propositions"], region["size"]) if region["size"] else None


@dataclass(frozen=True)
class Section:
    """The scores of all models on one test set."""

    name: str
    task: str
    models: list[ModelScores]
    baselines: Mapping[str, float]
    skipped: int = 0  # samples without a reference answer
    classifiers: Mapping[str, float] = field(default_factory=dict)  # the baselines for verdicts

    @property
    def sample_noun(self) -> str:
        return "formulas" if self.task in list(Logic) else "samples"

    @property
    def symbol_noun(self) -> str:
        return "propositions" if self.task in list(Logic) else "symbols"


@dataclass(frozen=True)
class ReportContent:
    title: str
    about: str
    sections: list[Section]
    settings: Mapping[str, Any]
    missing: list[str] = field(default_factory=list)  # a sentence for each missing score or record
    warnings: list[str] = field(default_factory=list)  # what training may have seen of the tests

    @property
    def models(self) -> list[ModelScores]:
        """List each model once, for the parts of a report that do not depend on the test set."""
        return list({m.name: m for section in self.sections for m in section.models}.values())

    @property
    def scores(self) -> list[Score]:
        return [score for section in self.sections for m in section.models for score in m.scores]

    @property
    def method(self) -> str:
        """Say what the scores are of. Nothing is known of how an outside system came by them."""
        outside = {score["parameters"] is None for score in self.scores}
        return " ".join([METHOD] * (outside != {True}) + [OUTSIDE] * (True in outside))

    @property
    def has_bad_records(self) -> bool:
        return any(s.get("extra") or s.get("repeated") or s.get("errors") for s in self.scores)

    @property
    def has_unknown(self) -> bool:
        return any(score["unknown"] for score in self.scores)


def share(tally: Tally, measure: Measure) -> float | None:
    """Return a measure from 0 to 1. Alpha-covariance is None where it was not measured."""
    return tally[measure] if measure == "alpha_covariance" else tally[measure] / tally["total"]
