"""What a report shows. `evaluate` has one section and one seed; an experiment, several of each."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

FORMAT_VERSION = 1
METHOD = (
    "Each score is of the model's one top answer: no checker picks among candidates, and no solver "
    "helps. An answer that could not be checked counts as not correct."
)

Score = dict[str, Any]  # of one run on one test set; docs/formats.md lists the fields


@dataclass(frozen=True)
class Entry:
    name: str
    scores: list[Score]  # one for each seed
    published: Mapping[str, float] = field(default_factory=dict)  # percentages, by measure

    def shares(self, measure: str) -> list[float]:
        """`correct`, `exact` or `alpha_covariance`, for each seed that has it."""
        shares = (share(score, measure) for score in self.scores)
        return [value for value in shares if value is not None]

    def means(self, measure: str) -> dict[str, float]:
        """Over the seeds, of a measure that is several numbers. Empty if the scores lack it."""
        parts = self.scores[0].get(measure) or {}
        return {part: fmean(score[measure][part] for score in self.scores) for part in parts}

    def cells(self, count: str) -> Counter[tuple[int, int]]:
        """`total` or `correct` by number of propositions and size, summed over the seeds."""
        sums: Counter[tuple[int, int]] = Counter()
        for cell in (cell for score in self.scores for cell in score["cells"]):
            sums[cell["propositions"], cell["size"]] += cell[count]
        return sums

    @property
    def training_region(self) -> tuple[int, int] | None:
        """The most propositions and the largest size in training, if the run recorded them."""
        region = self.scores[0]["trained_on"]
        return (region["propositions"], region["size"]) if region["size"] else None


@dataclass(frozen=True)
class Section:
    name: str
    task: str
    entries: list[Entry]
    baselines: Mapping[str, float]
    skipped: int = 0

    @property
    def names_noun(self) -> str:
        return "propositions" if self.task in ("ltl", "prop") else "symbols"


@dataclass(frozen=True)
class Findings:
    title: str
    about: str
    sections: list[Section]
    settings: Mapping[str, Any]
    problems: list[str] = field(default_factory=list)  # what is missing from it

    @property
    def entries(self) -> list[Entry]:
        """Each model once, for what does not depend on the test set."""
        return list({e.name: e for section in self.sections for e in section.entries}.values())

    @property
    def has_unknown(self) -> bool:
        return any(s["unknown"] for x in self.sections for e in x.entries for s in e.scores)


def share(tally: Mapping[str, Any], measure: str) -> float | None:
    value: float | None = tally[measure]
    return value if value is None or measure == "alpha_covariance" else value / tally["total"]
