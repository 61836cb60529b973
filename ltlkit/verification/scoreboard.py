"""The one place where judged answers are added up, for both `verify` and `evaluate`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping
from statistics import fmean
from typing import Any, NotRequired, TypedDict

from data_gen.tokenizers import POLISH, Tokenizer
from ltlkit.metrics import intervals
from ltlkit.metrics.alpha_covariance import covariance, inverse
from ltlkit.records.record import EncodedAnswer, Malformed
from ltlkit.verification.judge import Judgement, Outcome
from solvers.logic.answers import Answer

Cell = tuple[int, int]  # a problem's number of propositions, and its size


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
    counterexample: EncodedAnswer


class Tally(TypedDict):
    """How many answers had each outcome. `correct` includes `exact`."""

    total: int
    correct: int
    exact: int
    incorrect: int
    malformed: int
    unknown: int
    alpha_covariance: float | None
    renamed: NotRequired[int]  # how many problems alpha-covariance is the mean of
    intervals: NotRequired[dict[str, intervals.Interval | None]]


class VerifyReport(Tally):
    """The tally of all answers, the same for each group of formulas, and the failures."""

    by_size: dict[str, Tally]
    by_propositions: dict[str, Tally]
    failures: list[Failure]


def as_written(line: int, given: Mapping[str, Any]) -> Attempt:
    """Describe a record of a predictions file in the spelling of that file."""
    return Attempt(line=line, id=given.get("id"), formula=given["formula"], answer=given["answer"])


class Scoreboard:
    """Collects judgements, and the answers to renamed variants, by cell."""

    def __init__(self, tokenizer: Tokenizer = POLISH) -> None:
        self._tokenizer = tokenizer  # for the answers that are text
        # A formula that did not parse has no cell, and counts only in the total.
        self.outcomes: dict[Cell | None, Counter[Outcome]] = defaultdict(Counter)
        self.failures: list[Failure] = []
        self.edit_distances: list[int] = []
        self._variants: dict[Cell | None, dict[Hashable, dict[Hashable, Hashable]]] = {}

    def add(self, cell: Cell | None, attempt: Attempt, judgement: Judgement) -> None:
        """Count an answer's outcome, and list the answer as a failure if it is not correct."""
        self.outcomes[cell][judgement.outcome] += 1
        if judgement.edit_distance is not None:
            self.edit_distances.append(judgement.edit_distance)
        if reason := judgement.reason:
            outcome, example = judgement.outcome.value, judgement.counterexample
            self.failures.append(
                {**attempt, "outcome": outcome, "reason": reason, "counterexample": example}
            )

    def add_variant(
        self,
        cell: Cell,
        original: Hashable,
        renaming: Mapping[str, str],
        answer: Answer | Malformed | str | None,
    ) -> None:
        """Keep the answer to a renamed variant of `original`, with the renaming undone."""
        undone: Hashable = None
        if isinstance(answer, Answer):
            undone = answer.renamed(inverse(renaming, answer.names)).key()
        elif answer is not None:
            text = answer if isinstance(answer, str) else str(answer.raw)
            undone = self._tokenizer.rename(text, inverse(renaming, self._tokenizer.names_in(text)))
        answers = self._variants.setdefault(cell, {}).setdefault(original, {})
        answers.setdefault(frozenset(renaming.items()), undone)

    def report(self, with_intervals: bool = False) -> VerifyReport:
        """Tally the answers in all, by size and by number of propositions."""
        cells = {*self.outcomes, *(cell for cell in self._variants if self._covariances([cell]))}

        def grouped(axis: int) -> dict[str, Tally]:
            groups = defaultdict(list)
            for cell in filter(None, cells):
                groups[cell[axis]].append(cell)
            return {str(key): self._tally(groups[key], with_intervals) for key in sorted(groups)}

        return {
            **self._tally(cells, with_intervals),
            "by_size": grouped(1),
            "by_propositions": grouped(0),
            "failures": sorted(self.failures, key=lambda f: f.get("line") or f.get("size", 0)),
        }

    def cells(self) -> list[dict[str, int]]:
        """Count the answers, and the correct ones, in each cell."""
        tallies = ((cell, self._tally([cell])) for cell in sorted(filter(None, self.outcomes)))
        return [
            {"propositions": cell[0], "size": cell[1], "total": t["total"], "correct": t["correct"]}
            for cell, t in tallies
        ]

    def _tally(self, cells: Collection[Cell | None], with_intervals: bool = False) -> Tally:
        counts = sum((self.outcomes.get(cell, Counter()) for cell in cells), Counter[Outcome]())
        covariances = self._covariances(cells)
        tally = Tally(
            total=counts.total(),
            exact=counts[Outcome.EXACT],
            correct=counts[Outcome.CORRECT] + counts[Outcome.EXACT],
            incorrect=counts[Outcome.INCORRECT],
            malformed=counts[Outcome.MALFORMED],
            unknown=counts[Outcome.UNKNOWN],
            alpha_covariance=fmean(covariances) if covariances else None,
        )
        if with_intervals:
            tally["renamed"] = len(covariances)
            tally["intervals"] = {
                "correct": intervals.of_share(tally["correct"], tally["total"]),
                "exact": intervals.of_share(tally["exact"], tally["total"]),
                "alpha_covariance": intervals.of_mean(covariances),
            }
        return tally

    def _covariances(self, cells: Collection[Cell | None]) -> list[float]:
        groups = (group for cell in cells for group in self._variants.get(cell, {}).values())
        return [covariance(answers.values()) for answers in groups if len(answers) >= 2]
