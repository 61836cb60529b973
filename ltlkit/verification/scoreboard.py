"""The one place where judged answers are added up, for both `verify` and `evaluate`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from statistics import fmean
from typing import Any, NotRequired, TypedDict, cast

from data_gen.tokenizers import POLISH, Tokenizer
from ltlkit.metrics import intervals
from ltlkit.metrics.alpha_covariance import covariance, inverse, undone
from ltlkit.records.record import EncodedAnswer, Malformed, Status
from ltlkit.verification.judgements import Cell, Judgement, Outcome
from solvers.logic.answers import Answer

Origin = tuple[str, bool]  # the engine that answered, and whether the checker picked the answer
JudgedRecord = tuple[int, Mapping[str, Any], Judgement]  # with its line and its fields

NO_ORIGIN = ("", False)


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
    renamed: int  # how many problems alpha-covariance is the mean of
    intervals: dict[str, intervals.Interval | None]


class Verdicts(TypedDict):
    """How many of the verdicts `sat` and `unsat` were true, whatever came with them."""

    total: int
    correct: int
    interval: intervals.Interval


class GroupedTally(Tally):
    """The tally of all answers, the same for each group of problems, and the failures."""

    by_size: dict[str, Tally]
    by_propositions: dict[str, Tally]
    failures: list[Failure]
    # An older stored score lacks these two.
    lenient: NotRequired[int]  # the correct answers that the strict rule would not accept
    verdicts: NotRequired[Verdicts | None]


class VerifyReport(GroupedTally):
    """The report on a predictions file, whose answers may come from several engines."""

    by_engine: dict[str, Tally]
    model_alone: int | None  # the correct answers that were a model's first, if any is a model's


def origin_of(given: Mapping[str, Any]) -> Origin:
    """Read who answered from a record. The checker picks each answer of `solve --solutions`."""
    engine = str(given.get("engine") or "").strip().lower()
    return engine, given.get("candidate") not in (None, 1) or given.get("solution") is not None


class Scoreboard:
    """Collects judgements, and the answers to renamed variants, by cell."""

    def __init__(self, tokenizer: Tokenizer = POLISH) -> None:
        self._tokenizer = tokenizer  # for the answers that are text
        # A formula that did not parse has no cell, and counts only in the total.
        self.outcomes: dict[Cell | None, Counter[Outcome]] = defaultdict(Counter)
        self.failures: list[Failure] = []
        self.edit_distances: list[int] = []
        self.literals: list[tuple[int, int]] = []
        self.lenient = 0
        self.verdicts: Counter[bool] = Counter()
        self._origins: dict[Origin, Counter[Outcome]] = defaultdict(Counter)
        self._variants: dict[Cell | None, dict[Hashable, dict[Hashable, Hashable]]] = {}

    def add_records(self, judged: Iterable[JudgedRecord]) -> None:
        """Count the records of a file. A failure keeps the file's spelling."""
        correct: Counter[tuple[Judgement, Origin]] = Counter()  # Most of them are alike.
        for line, written, judgement in judged:
            origin = origin_of(written) if "engine" in written else NO_ORIGIN
            if judgement.reason is None:
                correct[judgement, origin] += 1
                continue
            self.add(judgement.cell, judgement, origin)
            given = {key: written.get(key) for key in ("id", "formula", "answer")}
            self.list_failure(cast(Attempt, {"line": line, **given}), judgement)
        for (judgement, origin), count in correct.items():
            self.add(judgement.cell, judgement, origin, count)

    def add(
        self, cell: Cell | None, judgement: Judgement, origin: Origin = NO_ORIGIN, count: int = 1
    ) -> None:
        """Count so many answers that have this judgement."""
        self.outcomes[cell][judgement.outcome] += count
        self._origins[origin][judgement.outcome] += count
        self.lenient += count * judgement.is_lenient
        if judgement.verdict is not None:
            self.verdicts[judgement.verdict] += count
        if judgement.edit_distance is not None:
            self.edit_distances += count * [judgement.edit_distance]
        if judgement.literals:
            self.literals += count * [judgement.literals]

    def list_failure(self, attempt: Attempt, judgement: Judgement) -> None:
        outcome, reason, example, *_ = judgement
        assert reason, "only an answer that is not correct has one"
        self.failures.append(
            {**attempt, "outcome": outcome.value, "reason": reason, "counterexample": example}
        )

    def add_variant(
        self,
        cell: Cell,
        original: Hashable,
        renaming: Mapping[str, str],
        answer: Answer | Malformed | Status | str | None,
    ) -> None:
        """Keep the answer to a renamed variant of `original`, with the renaming undone.

        `renaming` maps exactly the original's symbols, and counts once however often it comes.
        A bare verdict is an answer too. A missing or malformed one agrees with no other.
        """
        key: Hashable
        if isinstance(answer, Answer):
            key = answer.renamed(inverse(renaming, answer.names)).key()
        elif isinstance(answer, Status):
            key = answer
        elif isinstance(answer, str) and answer:
            key = undone(answer, renaming, self._tokenizer)
        else:
            key = object()
        answers = self._variants.setdefault(cell, {}).setdefault(original, {})
        answers.setdefault(frozenset(renaming.items()), key)

    def report(self) -> GroupedTally:
        """Tally the answers in all, by size and by number of propositions."""
        cells = {*self.outcomes, *(cell for cell in self._variants if self._covariances([cell]))}

        def grouped(axis: int) -> dict[str, Tally]:
            groups = defaultdict(list)
            for cell in filter(None, cells):
                groups[cell[axis]].append(cell)
            return {str(key): self._tally_of(groups[key]) for key in sorted(groups)}

        return {
            **self._tally_of(cells),
            "by_size": grouped(1),
            "by_propositions": grouped(0),
            "failures": sorted(self.failures, key=lambda f: f.get("line") or f.get("size", 0)),
            "lenient": self.lenient,
            "verdicts": _verdicts(self.verdicts) if self.verdicts else None,
        }

    def report_with_engines(self) -> VerifyReport:
        """Add to `report` a tally for each engine that is named, and a model's own count."""
        engines: dict[str, Counter[Outcome]] = defaultdict(Counter)
        for (engine, _), counts in self._origins.items():
            engines[engine] += counts
        alone = _correct(self._origins.get(("model", False), Counter()))
        return {
            **self.report(),
            "by_engine": {name: _tally(engines[name], []) for name in sorted(engines) if name},
            "model_alone": alone if "model" in engines else None,
        }

    def cells(self) -> list[dict[str, int]]:
        """Count the answers, and the correct ones, in each cell."""
        cells = sorted((cell, counts) for cell, counts in self.outcomes.items() if cell)
        return [
            {"propositions": names, "size": size, "total": n.total(), "correct": _correct(n)}
            for (names, size), n in cells
        ]

    def _tally_of(self, cells: Collection[Cell | None]) -> Tally:
        counts = sum((self.outcomes.get(cell, Counter()) for cell in cells), Counter[Outcome]())
        return _tally(counts, self._covariances(cells))

    def _covariances(self, cells: Collection[Cell | None]) -> list[float]:
        groups = (group for cell in cells for group in self._variants.get(cell, {}).values())
        return [covariance(answers.values()) for answers in groups if len(answers) >= 2]


def _correct(counts: Counter[Outcome]) -> int:
    return counts[Outcome.CORRECT] + counts[Outcome.EXACT]


def _verdicts(counts: Counter[bool]) -> Verdicts:
    total, correct = counts.total(), counts[True]
    return Verdicts(total=total, correct=correct, interval=intervals.of_share(correct, total))


def _tally(counts: Counter[Outcome], covariances: list[float]) -> Tally:
    total, correct, exact = counts.total(), _correct(counts), counts[Outcome.EXACT]
    return Tally(
        total=total,
        exact=exact,
        correct=correct,
        incorrect=counts[Outcome.INCORRECT],
        malformed=counts[Outcome.MALFORMED],
        unknown=counts[Outcome.UNKNOWN],
        alpha_covariance=fmean(covariances) if covariances else None,
        renamed=len(covariances),
        intervals={
            "correct": intervals.of_share(correct, total) if total else None,
            "exact": intervals.of_share(exact, total) if total else None,
            "alpha_covariance": intervals.of_mean(covariances),
        },
    )
