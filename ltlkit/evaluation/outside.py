"""Scoring a system that is not one of ltlkit's models, from its predictions or as a function.

Its answers go through the same judge and scoreboard as a model's. Nothing here needs torch.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from data_gen.datasets.folder import file_task, folder_task
from data_gen.datasets.pair_files import read_pairs
from data_gen.task import Task
from ltlkit.evaluation.samples import TestSet
from ltlkit.evaluation.scoring import cell_of, score_samples, score_variants, summarize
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
from ltlkit.records.record import Record, encode_answer
from ltlkit.records.spellings import DEFAULT_RULES, Rules
from ltlkit.reports.results import NamedRecord, RecordFaults, Score
from ltlkit.verification.judgements import NO_ANSWER
from ltlkit.verification.replies import Reply
from ltlkit.verification.scoreboard import Scoreboard, origin_of
from solvers.logic.formula import Formula, Logic
from solvers.portfolio import Portfolio
from solvers.support.errors import InputError, LtlkitError, require_type
from solvers.support.files import describe
from solvers.support.progress import ProgressCallback, ignore_progress
from solvers.syntax import infix, polish
from solvers.syntax.parser import ParsedFormula

_NO_ANSWER = LtlkitError(NO_ANSWER)
_MISSING = LtlkitError("there is no record of this formula")


@dataclass(frozen=True)
class Function:
    """A function is asked for the answers to `batch_size` problems at a time."""

    name: str
    answer: Callable[[list[str]], Iterable[Any]]
    batch_size: int
    is_polish: bool = False  # whether it wants its formulas in Polish notation, and not infix
    plain: Callable[[Any], Any] = lambda answer: answer  # turns its objects into JSON values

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
        return _score(board, "a Python function", "")

    def ask(
        self,
        problems: Sequence[str],
        task: Task,
        rules: Rules = DEFAULT_RULES,
        progress: ProgressCallback = ignore_progress,
    ) -> Iterator[tuple[int, Reply]]:
        noun = "formulas" if task.logic else "problems"
        for start in range(0, len(problems), self.batch_size):
            progress(start, len(problems))
            batch = problems[start : start + self.batch_size]
            if task.logic and not self.is_polish:
                answers = self._answers(
                    map(infix.format_formula, map(polish.parse_formula, batch)), noun
                )
            else:
                answers = self._answers(map(task.text_of, batch), noun)
            for index, (problem, answer) in enumerate(zip(batch, answers, strict=True), start):
                if task.logic:
                    yield index, Pair(problem, *read_reply(answer, task.logic, rules), task.logic)
                else:
                    require_type(str | None, "a string or None", **{"an answer": answer})
                    yield index, _NO_ANSWER if answer is None else task.line_of(answer)

    def _answers(self, problems: Iterable[str], noun: str) -> list[Any]:
        count = len(asked := list(problems))  # The function may change its list.
        answers = self.answer(asked)
        if isinstance(answers, str | bytes | Mapping) or not isinstance(answers, Iterable):
            require_type(
                list, "a list", **{f"given a list of {noun}, what {self.name} returns": answers}
            )
        if len(answers := list(map(self.plain, answers))) != count:
            raise InputError(f"{self.name} gave {len(answers):,} answers to {count:,} {noun}")
        return answers


@dataclass(frozen=True)
class TextPredictions:
    """The predictions for a task without formulas, which are matched by their problems' tokens."""

    path: Path

    def score(
        self,
        test_set: TestSet,
        settings: EvaluationSettings,
        rules: Rules,
        progress: ProgressCallback,
    ) -> Score:
        task, faults = test_set.task, RecordFaults(missing=[], extra=[], repeated=[], errors=[])
        tokenizer, variants = task.tokenizer, []

        def key(problem: str) -> tuple[str, ...]:
            return tuple(tokenizer.tokenize(problem))

        places, unscored = defaultdict(list), set(map(key, test_set.unscored))
        for index, problem in enumerate(test_set.problems):
            places[key(problem)].append(index)
        replies: dict[int, Reply] = {}
        for entry in read_pairs(self.path, task, needs_answers=False):
            try:
                if isinstance(entry, InputError):
                    raise entry
                renaming = renaming_of(entry.fields)
            except InputError as error:
                faults["errors"].append(str(error))
                continue
            named = NamedRecord(line=entry.line, id=None, formula=entry.problem)
            back = {new: old for old, new in (renaming or {}).items()}
            found = places.get(original := key(tokenizer.rename(entry.problem, back)), [])
            if not found:
                faults["extra"] += [named] * (original not in unscored)
            elif renaming:
                variants.append((found[0], renaming, entry.answer))
            elif free := [index for index in found if index not in replies]:
                replies[free[0]] = _NO_ANSWER if entry.answer is None else entry.answer
            else:
                faults["repeated"].append(named)
        for index, problem in enumerate(test_set.problems):
            if replies.setdefault(index, _MISSING) is _MISSING:
                faults["missing"].append(NamedRecord(id=test_set.numbers[index], formula=problem))
        with Portfolio(settings.checker, settings.timeout) as portfolio:
            board = score_samples(task, test_set.samples, lambda _: replies.items(), portfolio)
        for index, renaming, answer in variants:
            board.add_variant(
                cell_of(task, test_set.samples[index].problem), index, renaming, answer
            )
        return {**_score(board, "a file of predictions", describe(self.path)), **faults}


@dataclass(frozen=True)
class Predictions:
    """Predictions are records, which are matched with the samples by their formulas."""

    source: str
    entries: Sequence[Entry]
    errors: Sequence[InputError] = ()  # of the lines that gave no entry

    @classmethod
    def read(cls, path: Path, rules: Rules, data: Path) -> "Predictions | TextPredictions":
        """Read the predictions for the test set `data`."""
        with suppress(InputError):  # It is explained when the test set is opened.
            if data.exists() and not (folder_task if data.is_dir() else file_task)(data).logic:
                return TextPredictions(path)
        from ltlkit.verification.verify import read_records

        return cls(describe(path), *read_records(path, rules=rules))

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

    def score(
        self,
        test_set: TestSet,
        settings: EvaluationSettings,
        rules: Rules,
        progress: ProgressCallback,
    ) -> Score:
        """Judge the first record of each sample, and name the records that do not fit."""
        task, errors = test_set.task, list(self.errors)
        if task.logic is None:
            raise InputError(
                f"give these predictions as a file, since {test_set.name} holds {task.name}"
            )
        matcher, rules = _Matcher(test_set), replace(rules, is_finite=task.logic.is_finite)
        for line, fields, parsed in self._parsed(errors, rules):
            try:
                matcher.add(line, fields, parsed, rules)
            except InputError as error:
                errors.append(error.at(self.source, line))

        def replies(problems: Sequence[str]) -> Iterator[tuple[int, Reply]]:
            for index in range(len(problems)):
                progress(index, len(problems))
                yield index, matcher.pairs.get(index, _MISSING)

        with Portfolio(settings.checker, settings.timeout) as portfolio:
            board = score_samples(task, test_set.samples, replies, portfolio, rules)
        for (index, original, renaming), record in matcher.variants.items():
            cell = cell_of(task, test_set.samples[index].problem)
            board.add_variant(cell, (index, original), dict(renaming), record.reply)
        faults = RecordFaults(
            missing=matcher.missing(),
            extra=matcher.extra,
            repeated=matcher.repeated,
            errors=list(map(str, errors)),
            helped=matcher.helped,
        )
        return {**_score(board, "a file of predictions", self.source), **faults}

    def _parsed(
        self, errors: list[InputError], rules: Rules
    ) -> Iterator[tuple[int, Mapping[str, Any], ParsedFormula]]:
        for line, entry in self.entries:
            try:
                fields = parse_fields(entry) if isinstance(entry, str) else entry.written or {}
                yield line, fields, read_formula(fields["formula"], named_logic(fields, rules))
            except InputError as error:
                errors.append(InputError(error.cause, self.source, line))


Outside = Function | Predictions | TextPredictions
_Variant = tuple[int, Formula, frozenset[tuple[str, str]]]  # a sample, as named, and its renaming


@dataclass
class _Matcher:
    """Gives each sample the first record that has its formula, and lists the other records."""

    test_set: TestSet
    pairs: dict[int, Pair] = field(default_factory=dict)  # by the index of the sample
    variants: dict[_Variant, Record] = field(default_factory=dict)
    extra: list[NamedRecord] = field(default_factory=list)
    repeated: list[NamedRecord] = field(default_factory=list)
    helped: int = 0

    def __post_init__(self) -> None:
        test_set = self.test_set
        self._samples: dict[Formula, list[int]] = defaultdict(list)
        for index, sample in enumerate(test_set.samples):
            for formula in test_set.spellings(sample.problem):
                self._samples[formula].append(index)
        self._unscored = {f for problem in test_set.unscored for f in test_set.spellings(problem)}

    def add(
        self, line: int, fields: Mapping[str, Any], parsed: ParsedFormula, rules: Rules
    ) -> None:
        named = NamedRecord(line=line, id=fields.get("id"), formula=fields["formula"])
        original, renaming = parsed.formula, renaming_of(fields)
        if renaming is not None:
            original = original.renamed({new: old for old, new in renaming.items()})
            if original.renamed(renaming) != parsed.formula:
                raise InputError('"renaming" does not turn any formula into this one')
        # A formula that the data holds twice is told from its twin by the id that `export` gave.
        numbers, found = self.test_set.numbers, self._samples.get(original, [])
        own = [index for index in found if numbers[index] == named["id"]]
        if not own and original in self._unscored and (not found or self._is_unscored(named["id"])):
            return
        if not found:
            self.extra.append(named)
            return
        logic = self.test_set.task.logic
        claim, answer = read_reply(fields["answer"], logic, rules)
        pair = Pair(parsed, claim or status_of(fields), answer, logic)
        if renaming is not None:
            record = record_of(pair, rules)
            names = frozenset((name, renaming.get(name, name)) for name in original.names)
            key = ((own or found)[0], original, names)
            is_first = self.variants.setdefault(key, record) is record
        elif is_first := bool(free := [i for i in (*own, *found) if i not in self.pairs]):
            self.pairs[free[0]] = pair._replace(reference=self._own_label(free[0], original))
            engine, is_picked = origin_of(fields)
            self.helped += engine == "classical" or is_picked
        if not is_first:
            self.repeated.append(named)

    def missing(self) -> list[NamedRecord]:
        pairs = enumerate(zip(self.test_set.numbers, self.test_set.samples, strict=True))
        return [
            NamedRecord(id=number, formula=infix.format_formula(self._as_exported(sample.problem)))
            for index, (number, sample) in pairs
            if index not in self.pairs
        ]

    def _own_label(self, index: int, formula: Formula) -> object:
        """Give a sample's label in the names of the user's own file, if the record has those."""
        sample, logic = self.test_set.samples[index], self.test_set.task.logic
        renaming = dict(zip(polish.names_in(sample.problem), formula.names, strict=True))
        if not (logic and sample.has_answer) or all(old == new for old, new in renaming.items()):
            return None
        return encode_answer(polish.parse_answer(sample.answer, logic).renamed(renaming))

    def _as_exported(self, problem: str) -> Formula:
        return self.test_set.spellings(problem)[0]

    def _is_unscored(self, number: object) -> bool:
        return number not in self.test_set.numbers


def _score(board: Scoreboard, description: str, source: str) -> Score:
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
