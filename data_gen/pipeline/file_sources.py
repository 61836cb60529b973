"""These sources take their samples from a user's file of formulas, or of running text."""

import logging
import unicodedata
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from data_gen.datasets.origins import NAMES, Origin, format_origins
from data_gen.pipeline import candidates
from data_gen.pipeline.candidates import SampleBatch
from data_gen.pipeline.sources import Source
from data_gen.settings import DataSettings
from data_gen.splits import SPLIT_PATTERN, SPLITS
from data_gen.symbols import MAX_SYMBOLS, place
from data_gen.task import RowTask, Task
from data_gen.tokenizers import CHARACTERS
from solvers.compiled.rows import Array
from solvers.specs.read import read_formulas
from solvers.support.errors import InputError
from solvers.support.files import MAX_BYTES, describe, read_lines
from solvers.support.options import SettingError
from solvers.support.processes import Map
from solvers.syntax import polish

_GIVEN_PER_JOB, _GIVEN_JOBS_PER_ROUND = 64, 16
_BLOCK_LENGTH = 1 << 14  # consecutive characters of a text that go to one split together
_WINDOWS_PER_BATCH = 1 << 14
_MAX_UNKNOWN_SHARE = 0.01  # the share of a text's characters that may be lost
_RARE_SHARE = 1e-5  # one stray letter of another script would cost a model hundreds of embeddings
_LOOK_ALIKES = {"\t": " ", "\u2018": "'", "\u2019": "'", "\u2013": "-", "\u2014": "--"}
_LOOK_ALIKES |= dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"')


class FileSource(Source):
    """A file source works through a list of distinct problems that it has read beforehand."""

    problems: list[str]
    ignored_settings: tuple[str, ...]
    _done = 0

    @abstractmethod
    def __init__(self, task: Task, settings: DataSettings, source: Path, rule: int) -> None: ...

    def state(self) -> dict[str, Any]:
        return {"done": self._done}

    def restore(self, state: dict[str, Any], keys: Iterable[Array]) -> None:
        self._done = state["done"]

    def _take(self, count: int) -> list[str]:
        taken = self.problems[self._done : self._done + count]
        self._done += len(taken)
        return taken


class FormulaFileSource(FileSource):
    """This source labels a file's formulas, with their propositions put onto standard symbols."""

    ignored_settings = ("count", "aps", "size", "operators")

    def __init__(self, task: Task, settings: DataSettings, source: Path, rule: int) -> None:
        if task.logic is None or not isinstance(task, RowTask):
            cause = f"takes formulas, which the {task.name} task does not have"
            raise SettingError("--from", cause)
        origins, errors = [], []
        name = describe(source)
        file = read_formulas(read_lines(source), name, logic=task.logic)
        for note in file.notes:
            logging.getLogger("ltlkit").warning("%s", note)
        for problem in file.problems:
            try:
                formula = problem.with_meaning(task.logic)
                if len(formula.names) > MAX_SYMBOLS:
                    cause = f"has more than the limit of {MAX_SYMBOLS} propositions for a dataset"
                    raise InputError(cause)
                symbols = place(formula.names, 26)
                text = polish.format_formula(formula.renamed(symbols))
            except InputError as error:
                errors.append(error if error.source else error.at(name, problem.line))
            else:
                own = {symbol: name for name, symbol in symbols.items()}
                origins.append(Origin(text, problem.line, problem.name, own))
        if not origins:
            raise errors[0]
        self.problems = list(dict.fromkeys(origin.problem for origin in origins))
        self.files = {NAMES: names} if (names := format_origins(origins)) else {}
        self.errors = errors
        self.digest = digest_of("\n".join(self.problems))
        self.total = -(-len(self.problems) // settings.shard_position[1])
        self._label = partial(candidates.label_given, task, settings, rule)

    def batches(self, run: Map) -> Iterator[SampleBatch]:
        while texts := self._take(_GIVEN_PER_JOB * _GIVEN_JOBS_PER_ROUND):
            jobs = [texts[at : at + _GIVEN_PER_JOB] for at in range(0, len(texts), _GIVEN_PER_JOB)]
            batch = SampleBatch.joined(list(run(self._label, jobs)))
            yield batch.sorted(np.arange(len(batch.keys)))


class TextFileSource(FileSource):
    """This source cuts a text into windows of `context` characters.

    A window's position in the file decides its split, so the splits do not depend on `context`.
    """

    ignored_settings = ("count", "timeout", "audit")

    def __init__(self, task: Task, settings: DataSettings, source: Path, rule: int) -> None:
        text, length = read_corpus(source), settings.context
        block = min(_BLOCK_LENGTH, len(text) // len(SPLIT_PATTERN))
        if block < 2:
            raise InputError(f"has only {len(text)} characters to learn from", describe(source))
        splits: dict[str, int] = {}
        pattern = [SPLITS.index("test")] if settings.all_test else SPLIT_PATTERN
        for number, start in enumerate(range(0, len(text), block)):
            part = text[start : start + block]
            for window in (part[at : at + length] for at in range(0, len(part) - 1, length)):
                splits.setdefault(window, pattern[number % len(pattern)])
        index, parts = settings.shard_position
        self.problems = list(splits)[index::parts]
        self.total, self.digest = len(self.problems), digest_of("\n".join(self.problems))
        self._task, self._splits, self._rule = task, splits, rule

    def batches(self, run: Map) -> Iterator[SampleBatch]:
        while windows := self._take(_WINDOWS_PER_BATCH):
            samples = [(CHARACTERS.join(text[:-1]), CHARACTERS.join(text[-1])) for text in windows]
            splits = np.array([self._splits[window] for window in windows], np.int8)
            batch = candidates.solved_batch(self._task, samples, self._rule)
            yield replace(batch, splits=splits).sorted(np.arange(len(windows)))


def digest_of(text: str) -> str:
    return blake2b(text.encode(), digest_size=16).hexdigest()


def read_corpus(path: Path) -> str:
    """Read a text, replacing each character outside the alphabet by its plain form or a space."""
    lines = [unicodedata.normalize("NFC", line) for line in read_lines(path, MAX_BYTES)]
    text = "\n".join(lines)
    counts = Counter(text)
    forms = {
        character: _plain_form(character, is_rare=count < _RARE_SHARE * len(text))
        for character, count in counts.items()
    }
    if unknown := {character for character, form in forms.items() if form is None}:
        count = sum(counts[character] for character in unknown)
        number, line = next(x for x in enumerate(lines, 1) if not unknown.isdisjoint(x[1]))
        cause = (
            f"{min(unknown.intersection(line))!r} is neither ASCII nor a Latin, Greek or "
            f"Cyrillic letter that is common here; the file has {count:,} such characters"
        )
        error = InputError(cause, describe(path), number)
        if count > _MAX_UNKNOWN_SHARE * len(text):
            raise error
        logging.getLogger("ltlkit").warning("%s, which are read as spaces", error)
    return text.translate({ord(character): form or " " for character, form in forms.items()})


def _plain_form(character: str, is_rare: bool) -> str | None:
    def is_kept(part: str) -> bool:
        return part in CHARACTERS.index and (part.isascii() or not is_rare)

    if is_kept(character):
        return character
    parts = unicodedata.normalize("NFKD", _LOOK_ALIKES.get(character, character))
    return "".join(filter(is_kept, parts)) or None
