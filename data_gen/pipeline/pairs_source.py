"""This source takes a user's own problems and answers, and splits them by the problems' shapes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import islice
from pathlib import Path

import numpy as np

from data_gen.compiled.fingerprints import Fingerprints
from data_gen.datasets.pair_files import Entry, read_pairs
from data_gen.pipeline.candidates import SampleBatch
from data_gen.pipeline.file_sources import FileSource
from data_gen.settings import DataSettings
from data_gen.splits import SPLITS
from data_gen.task import Task
from data_gen.tasks.pairs import MAX_ORDINARY, PairsTask, commonest_names
from data_gen.words import digest
from solvers.compiled.results import SOLVED
from solvers.compiled.rows import Array, Rows
from solvers.support.errors import InputError
from solvers.support.files import describe
from solvers.support.processes import Map

_PAIRS_PER_BATCH = 1 << 13
_MOST_ERRORS = 20
_SHOWN_SAMPLES, _SHOWN_TOKENS, _SHOWN_NAMES = 3, 40, 12


class PairsSource(FileSource):
    """It keeps each distinct pair once, as the bytes that it will write."""

    ignored_settings = ("count", "timeout", "audit")

    def __init__(self, task: Task, settings: DataSettings, source: Path, rule: int) -> None:
        assert isinstance(task, PairsTask)
        self._words, self._settings, self._name = task.tokenizer, settings, describe(source)
        self._counts, self._keys, self._ordinary = Counter[str](), set[int](), set[str]()
        self._batches: list[SampleBatch] = []
        errors: list[InputError] = []
        first: list[Entry] = []
        good = bad = 0
        content, records = blake2b(digest_size=16), read_pairs(source, task)
        while chunk := list(islice(records, _PAIRS_PER_BATCH)):
            entries = [each for each in chunk if isinstance(each, Entry)]
            errors += (each for each in chunk if isinstance(each, InputError))
            errors, bad = errors[:_MOST_ERRORS], bad + len(chunk) - len(entries)
            first, good = first or entries, good + len(entries)
            self._count_tokens(entries)
            self._batches.append(batch := self._batch(entries))
            content.update(batch.texts.values.data)
        if not first:
            raise errors[0] if errors else InputError("has no pairs", self._name)
        if bad > len(errors):
            errors.append(InputError(f"{bad - len(errors):,} more lines are left out", self._name))
        self.errors, self.digest = errors, content.hexdigest()
        self.total = sum(len(batch.keys) for batch in self._batches)
        self.notes = self._describe(first)
        if (repeats := good - self.total) and not settings.shard:
            self.notes.append(f"{repeats:,} pairs repeat an earlier one, and are left out")

    def batches(self, run: Map) -> Iterator[SampleBatch]:
        for batch in self._batches[self._done :]:
            self._done += 1
            yield batch

    def _count_tokens(self, entries: Sequence[Entry]) -> None:
        counts = self._words.count_tokens([x for entry in entries for x in _lines(entry)])
        self._counts.update(counts)
        self._ordinary.update(token for token in counts if not self._words.is_symbol(token))
        if len(self._ordinary) > MAX_ORDINARY:
            rare = " ".join(sorted(self._ordinary, key=self._counts.__getitem__)[:5])
            cause = f"is past the limit of {MAX_ORDINARY:,} ordinary tokens, such as: {rare}"
            raise InputError(f"{cause}; if those are names, --symbols must match them", self._name)

    def _batch(self, entries: Iterable[Entry]) -> SampleBatch:
        (index, shards), words = self._settings.shard_position, self._words
        texts, hashes = [], []
        for _, problem, answer, _ in entries:
            key = digest(text := f"{problem}\n{answer}\n") | 1
            if key not in self._keys and (key >> 1) % shards == index:
                self._keys.add(key)
                texts.append(text.encode())
                hashes.append((key, words.shape(words.tokenize(problem))))
        keys, shapes = np.array(hashes, np.uint64).reshape(-1, 2).T
        splits: Array = Fingerprints(keys, shapes, keys).splits
        if self._settings.all_test:
            splits[:] = SPLITS.index("test")
        statuses = np.full(len(texts), SOLVED, np.int8)
        batch = SampleBatch(Rows.of_bytes(texts), keys, splits, statuses, Counter(), [])
        return batch.sorted(np.arange(len(texts)))

    def _describe(self, first: Sequence[Entry]) -> list[str]:
        """Show what the pattern made of the file, so that a wrong one is seen at once."""
        words = self._words

        def shown(line: str) -> str:
            tokens = [f"<{t}>" if words.is_symbol(t) else t for t in words.tokenize(line)]
            return "  ".join(tokens[:_SHOWN_TOKENS]) + "  ..." * (len(tokens) > _SHOWN_TOKENS)

        def listed(title: str, tokens: Sequence[str]) -> str:
            return f"{title} ({len(tokens):,}), commonest first: {' '.join(tokens[:_SHOWN_NAMES])}"

        if not (names := commonest_names(words, self._counts)):
            cause = f"--symbols '{words.pattern}' matches no whole token. The first problem's are:"
            raise InputError(f"{cause}  {shown(first[0].problem)}", self._name)
        notes = ["tokens, with the names in <>:"]
        for entry in first[:_SHOWN_SAMPLES]:
            problem, answer = map(shown, _lines(entry))
            notes += [f"  line {entry.line}, problem: {problem}", f"  its answer: {answer}"]
        ordinary = sorted(self._ordinary, key=lambda token: (-self._counts[token], token))
        notes += [listed("names", names), listed("ordinary tokens", ordinary)]
        new = Counter(
            name
            for problem, answer in map(_lines, first)
            for name in set(words.names_in(answer)).difference(words.names_in(problem))
        )
        if new:
            title = "names that an answer brings in, which count as equal to any other new name"
            notes.append(listed(title, commonest_names(words, new)))
        # The names by which alone two answers differ are more likely words, as `Yes` and `No` are.
        spellings = defaultdict(set)
        for problem, answer in map(_lines, first):
            if set(names := words.names_in(answer)).isdisjoint(words.names_in(problem)):
                spellings[words.shape(words.tokenize(answer))].update(names[:1])
        if len(alike := sorted(max(spellings.values(), key=len, default=()))) > 1:
            logging.getLogger("ltlkit").warning(
                "answers that differ only in %r and %r count as equal, since both are new names; "
                "if they are words, make --symbols leave them out, as in '(?!%s$|%s$)...'",
                *alike[:2] * 2,
            )
        return notes


def _lines(entry: Entry) -> tuple[str, str]:
    return entry.problem, entry.answer or ""
