"""Scoring a file of predictions, whose records are matched with the samples by their problems."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from data_gen.datasets.pair_files import read_pairs
from data_gen.task import Task
from ltlkit.evaluation.outside import UNANSWERED, outside_score
from ltlkit.evaluation.samples import TestSet, task_of
from ltlkit.evaluation.scoring import cell_of, score_samples
from ltlkit.evaluation.settings import EvaluationSettings
from ltlkit.records.parse import (
    Entry,
    Pair,
    named_logic,
    parse_fields,
    read_formula,
    read_reply,
    record_of,
    renaming_of,
    status_of,
)
from ltlkit.records.record import Malformed, Status, encode_answer
from ltlkit.records.spellings import Rules
from ltlkit.reports.results import NamedRecord, RecordFaults, Score
from ltlkit.verification.replies import Reply
from ltlkit.verification.scoreboard import origin_of
from solvers.logic.answers import Answer
from solvers.logic.formula import Formula, Logic
from solvers.portfolio import Portfolio
from solvers.support.errors import InputError, LtlkitError
from solvers.support.files import describe
from solvers.support.progress import ProgressCallback
from solvers.syntax import infix, polish
from solvers.syntax.parser import ParsedFormula

T = TypeVar("T")

_MISSING = LtlkitError("there is no record of this formula")


class _Prediction(NamedTuple):
    named: NamedRecord
    original: Hashable  # its problem, with any renaming undone
    reply: Reply
    renaming: Mapping[str, str] | None = None  # of all the problem's names
    variant_answer: Answer | Malformed | Status | str | None = None
    is_helped: bool = False  # by a classical solver, or a checker that picked it


class Predictions(ABC):
    """The records of an outside system. Each sample gets the first one that has its problem."""

    source: str

    @abstractmethod
    def _read(
        self, task: Task, rules: Rules, errors: list[InputError]
    ) -> Iterator[_Prediction]: ...

    @abstractmethod
    def _spellings(self, test_set: TestSet, problem: str) -> Sequence[Hashable]:
        """List the values of `original` that mean this problem."""

    def _as_exported(self, test_set: TestSet, problem: str) -> str:
        return test_set.task.text_of(problem)

    def _reply(self, test_set: TestSet, index: int, prediction: _Prediction) -> Reply:
        return prediction.reply

    def score(
        self,
        test_set: TestSet,
        settings: EvaluationSettings,
        rules: Rules,
        progress: ProgressCallback,
    ) -> Score:
        """Judge the first record of each sample, and name the records that do not fit."""
        task, numbers, problems = test_set.task, test_set.numbers, test_set.problems
        rules = replace(rules, is_finite=bool(task.logic and task.logic.is_finite))
        samples = defaultdict(list)
        for index, problem in enumerate(problems):
            for spelling in self._spellings(test_set, problem):
                samples[spelling].append(index)
        unscored = {x for problem in test_set.unscored for x in self._spellings(test_set, problem)}
        faults = RecordFaults(missing=[], extra=[], repeated=[], errors=[], helped=0)
        replies: dict[int, Reply] = {}
        variants: dict[tuple[int, Hashable, Hashable], _Prediction] = {}
        errors: list[InputError] = []
        for each in self._read(task, rules, errors):
            # If the data holds a problem twice, the id that `export` gave tells which is meant.
            found, number = samples.get(each.original, []), each.named["id"]
            own = [index for index in found if numbers[index] == number]
            if not own and each.original in unscored and not (found and number in numbers):
                continue
            if not found:
                faults["extra"].append(each.named)
            elif each.renaming is not None:
                key = ((own or found)[0], each.original, frozenset(each.renaming.items()))
                if variants.setdefault(key, each) is not each:
                    faults["repeated"].append(each.named)
            elif free := [index for index in (*own, *found) if index not in replies]:
                replies[free[0]] = self._reply(test_set, free[0], each)
                faults["helped"] += each.is_helped
            else:
                faults["repeated"].append(each.named)
        faults["errors"] += map(str, errors)

        def in_order(_: Sequence[str]) -> Iterator[tuple[int, Reply]]:
            for index, problem in enumerate(problems):
                progress(index, len(problems))
                if index not in replies:
                    text = self._as_exported(test_set, problem)
                    faults["missing"].append(NamedRecord(id=numbers[index], formula=text))
                yield index, replies.get(index, _MISSING)

        with Portfolio(settings.checker, settings.timeout) as portfolio:
            board = score_samples(task, test_set.samples, in_order, portfolio, rules)
        for (index, original, _), each in variants.items():
            cell = cell_of(task, problems[index])
            board.add_variant(cell, (index, original), each.renaming or {}, each.variant_answer)
        return {**outside_score(board, "a file of predictions", self.source), **faults}


def read_predictions(path: Path, rules: Rules, data: Path) -> Predictions:
    """Open the predictions for the test set `data`."""
    if (task := task_of(data)) and not task.logic:
        return TextPredictions(path)
    from ltlkit.verification.verify import read_records

    return FormulaPredictions(describe(path), *read_records(path, rules=rules))


class TextPredictions(Predictions):
    """The predictions for a task without formulas, in which only a problem's tokens matter."""

    def __init__(self, path: Path) -> None:
        self._path, self.source = path, describe(path)

    def _read(self, task: Task, rules: Rules, errors: list[InputError]) -> Iterator[_Prediction]:
        tokenizer = task.tokenizer
        for entry in read_pairs(self._path, task, needs_answers=False):
            if isinstance(entry, InputError):
                errors.append(entry)
                continue
            line, problem, answer, fields = entry
            try:
                renaming = renaming_of(fields)
                original = _original(problem, renaming, tokenizer.rename)
            except InputError as error:
                errors.append(error.at(self.source, line))
                continue
            number = int(text) if (text := str(fields.get("id"))).isdecimal() else None
            named = NamedRecord(line=line, id=number, formula=task.text_of(problem))
            whole = _completed(renaming, tokenizer.names_in(original))
            key = tuple(tokenizer.tokenize(original))
            yield _Prediction(named, key, answer or UNANSWERED, whole, answer)

    def _spellings(self, test_set: TestSet, problem: str) -> list[Hashable]:
        return [tuple(test_set.task.tokenizer.tokenize(problem))]


@dataclass(frozen=True)
class FormulaPredictions(Predictions):
    """The predictions for formulas, which may be in any syntax and in the user's own names."""

    source: str
    entries: Sequence[Entry]
    errors: Sequence[InputError] = ()  # of the lines that gave no entry

    @property
    def logic(self) -> Logic:
        """Tell which grid these are answers to."""
        for _, fields, parsed in self._parsed([], Rules()):
            if (
                is_finite := named_logic(fields, Rules()) == Logic.LTLF
            ) or parsed.formula.is_temporal:
                return Logic.LTLF if is_finite else Logic.LTL
        return Logic.PROP

    def first_formulas(self) -> list[Formula]:
        """Return enough formulas to tell under which split rule their grid was exported."""
        return [parsed.formula for _, _, parsed in islice(self._parsed([], Rules()), 1000)]

    def _read(self, task: Task, rules: Rules, errors: list[InputError]) -> Iterator[_Prediction]:
        if task.logic is None:
            raise InputError(f"predictions for the {task.name} task must be given as a file")
        errors += self.errors
        for line, fields, parsed in self._parsed(errors, rules):
            try:
                renaming = renaming_of(fields)
                original = _original(parsed.formula, renaming, lambda x, names: x.renamed(names))
                claim, answer = read_reply(fields["answer"], task.logic, rules)
                pair = Pair(parsed, claim or status_of(fields), answer, task.logic)
                variant_answer = None if renaming is None else record_of(pair, rules).reply
            except InputError as error:
                errors.append(error.at(self.source, line))
                continue
            named = NamedRecord(line=line, id=fields.get("id"), formula=fields["formula"])
            (engine, is_picked), whole = origin_of(fields), _completed(renaming, original.names)
            is_helped = engine == "classical" or is_picked
            yield _Prediction(named, original, pair, whole, variant_answer, is_helped)

    def _spellings(self, test_set: TestSet, problem: str) -> list[Formula]:
        return test_set.spellings(problem)

    def _as_exported(self, test_set: TestSet, problem: str) -> str:
        return infix.format_formula(test_set.spellings(problem)[0])

    def _reply(self, test_set: TestSet, index: int, prediction: _Prediction) -> Reply:
        """Add the sample's label in the names of the user's own file, if the record has those."""
        pair, formula = prediction.reply, prediction.original
        assert isinstance(pair, Pair) and isinstance(formula, Formula)
        sample, logic = test_set.samples[index], test_set.task.logic
        renaming = dict(zip(polish.names_in(sample.problem), formula.names, strict=True))
        if not (logic and sample.has_answer) or all(old == new for old, new in renaming.items()):
            return pair
        label = polish.parse_answer(sample.answer, logic).renamed(renaming)
        return pair._replace(reference=encode_answer(label))

    def _parsed(
        self, errors: list[InputError], rules: Rules
    ) -> Iterator[tuple[int, Mapping[str, Any], ParsedFormula]]:
        for line, entry in self.entries:
            try:
                fields = parse_fields(entry) if isinstance(entry, str) else entry.written or {}
                yield line, fields, read_formula(fields["formula"], named_logic(fields, rules))
            except InputError as error:
                errors.append(InputError(error.cause, self.source, line))


def _original(
    variant: T, renaming: Mapping[str, str] | None, rename: Callable[[T, Mapping[str, str]], T]
) -> T:
    """Undo a record's renaming, if it has one."""
    if not renaming:
        return variant
    original = rename(variant, {new: old for old, new in renaming.items()})
    if rename(original, renaming) != variant:
        raise InputError('"renaming" does not turn any formula into this one')
    return original


def _completed(renaming: Mapping[str, str] | None, names: Iterable[str]) -> dict[str, str] | None:
    return None if renaming is None else {name: renaming.get(name, name) for name in names}


def complaints(name: str, score: Score, most: int = 10) -> Iterable[str]:
    """Name the first few records of each kind that did not fit the test set."""
    kinds: list[tuple[list[NamedRecord], str]] = [
        (score.get("missing", []), "is missing, and counts as not correct"),
        (score.get("extra", []), "is extra: its formula is not in the test set"),
        (score.get("repeated", []), "is repeated, and only the first one counts"),
    ]
    for records, fault in kinds:
        for record in records[:most]:
            place = f"{score['run']}, line {record['line']}: " if "line" in record else ""
            number = "" if record["id"] is None else f" {record['id']}"
            yield f"{name}: {place}record{number} ({record['formula'][:200]}) {fault}"
        if len(records) > most:
            yield f"{name}: and so for {len(records) - most:,} more; the JSON report names them all"
    yield from (f"{name}: {error}" for error in score.get("errors", []))
    if helped := score.get("helped"):
        yield f"{name}: a classical solver gave, or a checker picked, {helped:,} of these answers"
