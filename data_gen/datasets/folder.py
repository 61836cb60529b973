"""This module reads dataset folders.

A folder has one file for each split, in DeepLTL's two-line format, and a manifest, `dataset.yaml`,
that says how it was made. DeepLTL's own folders have no manifest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from data_gen.datasets.reader import read_blocks
from data_gen.settings import DataSettings
from data_gen.splits import NO_RULE, SPLITS
from data_gen.task import Task
from data_gen.tasks import TASKS, find_task
from data_gen.tokenizers import Tokenizer
from solvers.portfolio import DEFAULT_TIMEOUT
from solvers.specs.deepltl import MARKS, detect_logic
from solvers.support.errors import InputError
from solvers.support.files import (
    content_lines,
    each_line,
    inner_suffix,
    plain_or_packed,
    unpacked_name,
)
from solvers.support.options import as_plain, read_yaml, require_version

if TYPE_CHECKING:
    from data_gen.compiled.tokenized import Tokenized

FORMAT_VERSION = 1
MANIFEST = "dataset.yaml"
PAIR_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".tsv")
NOT_YET_A_DATASET = "is no dataset; make one of it with `ltlkit generate TASK --from FILE`"
UNFINISHED = "unfinished"  # the folder in which `generate` works

_LINES_TO_TELL_TASK = 20_000


class Sample(NamedTuple):
    problem: str
    answer: str

    @property
    def has_answer(self) -> bool:
        return self.answer not in MARKS


@dataclass
class Samples(Sequence[Sample]):
    """Many samples, as two lists of lines. They are cut into tokens once, when that is needed."""

    problems: list[str]
    answers: list[str]
    tokenizer: Tokenizer

    @classmethod
    def of(cls, samples: Sequence[Sample], tokenizer: Tokenizer) -> "Samples":
        if isinstance(samples, Samples):
            return samples
        return cls([x.problem for x in samples], [x.answer for x in samples], tokenizer)

    @cached_property
    def tokenized(self) -> "Tokenized":
        from data_gen.compiled.tokenized import Tokenized

        return Tokenized(self.problems, self.answers, self.tokenizer)

    def where(self, is_kept: Sequence[bool]) -> "Samples":
        problems, answers = (list(compress(x, is_kept)) for x in (self.problems, self.answers))
        return Samples(problems, answers, self.tokenizer)

    def __len__(self) -> int:
        return len(self.problems)

    def __iter__(self) -> Iterator[Sample]:
        return map(Sample, self.problems, self.answers)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> "Samples": ...
    def __getitem__(self, index: int | slice) -> "Sample | Samples":
        if isinstance(index, slice):
            return Samples(self.problems[index], self.answers[index], self.tokenizer)
        return Sample(self.problems[index], self.answers[index])


@dataclass(frozen=True)
class TrainingData:
    task: Task
    train: Samples
    val: Samples
    symbols: int = 0  # how many symbols the samples that are drawn during training may use
    split_rule: int = NO_RULE  # the rule that made `train` a training split


def split_file(folder: Path, split: str) -> Path:
    """Return the path of a split's file, which the user may have packed."""
    return plain_or_packed(folder / f"{split}.txt")


def read_file(path: Path, task: Task) -> Samples:
    """Read a data file, with every problem and answer in normal form."""
    samples = Samples([], [], task.tokenizer)
    for block in read_blocks(path, task):
        samples.problems += block[::2]
        samples.answers += block[1::2]
    return samples


def read_samples(path: Path, task: Task) -> list[Sample]:
    return list(read_file(path, task))


def read_manifest(folder: Path, limits_work: bool = False) -> dict[str, Any]:
    """Read `dataset.yaml` as `upgraded` gives it, even if there is none.

    Only the format version and the task are validated, so any other key may be missing.
    """
    if not (path := folder / MANIFEST).exists():
        return upgraded({})
    values, lines = read_yaml(path)
    require_version(values, FORMAT_VERSION, path)
    find_task(values.get("task"), path, lines.get("task"))
    return upgraded(values, limits_work)


def upgraded(stored: dict[str, Any], limits_work: bool = False) -> dict[str, Any]:
    """Bring a manifest, or the checkpoint of an unfinished dataset, into today's form.

    Its `settings` are then complete, or else empty. Datasets were once made without a limit on
    Spot's work. Those that are finished pass for made with one, if the caller `limits_work`.
    """
    if "recipe" in stored and "task" not in stored:
        source = {"replacements": {}} | stored["source"]
        return stored | {"recipe": upgraded(stored["recipe"]), "source": source}
    if not isinstance(settings := stored.get("settings"), dict):
        return stored | {"settings": {}}
    settings = as_plain(DataSettings(timeout=DEFAULT_TIMEOUT)) | settings
    if limits_work and "replaced" not in stored and settings["timeout"] == DEFAULT_TIMEOUT:
        settings["timeout"] = None
    return stored | {"settings": settings}


def manifest_beside(file: Path) -> dict[str, Any]:
    """Read the manifest that describes a data file. Only a split's file has one."""
    return read_manifest(file.parent) if unpacked_name(file).stem in SPLITS else upgraded({})


def folder_task(folder: Path) -> Task:
    """Tell the task of a dataset folder from its manifest, or else from `train.txt`."""
    train_file = split_file(folder, "train")
    if not train_file.is_file():
        if (folder / UNFINISHED).is_dir():
            raise InputError("is unfinished; run the same `ltlkit generate` again", folder)
        cause = "has no train.txt" if folder.is_dir() else "is not a dataset folder"
        raise InputError(f"{cause}; make one with `ltlkit generate`", folder)
    return file_task(train_file)


def file_task(path: Path) -> Task:
    """Tell the task of a data file from the manifest beside it, or else from its first lines."""
    if "task" in (manifest := manifest_beside(path)):
        try:
            return find_task(manifest["task"]).configured(manifest["settings"])
        except InputError as error:
            raise error.at(path.parent / MANIFEST) from None
    lines = list(islice(each_line(path), _LINES_TO_TELL_TASK))  # All may not fit in memory.
    if inner_suffix(path) in PAIR_SUFFIXES:
        raise InputError(NOT_YET_A_DATASET, path)
    if logic := detect_logic(lines):
        return TASKS[logic]
    texts = [text for _, text in islice(content_lines(lines), 2)]
    if len(texts) > 1 and texts[0] == texts[1]:
        return TASKS["copy"]
    cause = "has no samples in DeepLTL's two-line format"
    raise InputError(f"{cause}; a split of another task needs its {MANIFEST} beside it", path)


def read_answered(path: Path, task: Task) -> Samples:
    """Read the samples that have an answer. A missing file has none."""
    samples = read_file(path, task) if path.exists() else Samples.of([], task.tokenizer)
    return samples.where([answer not in MARKS for answer in samples.answers])


def open_for_training(folder: Path) -> TrainingData:
    """Read the training and validation samples that have an answer, and never `test.txt`."""
    task = folder_task(folder)
    if not (train := read_answered(path := split_file(folder, "train"), task)):
        raise InputError("has no sample with an answer to learn from", path)
    return TrainingData(task, train, read_answered(split_file(folder, "val"), task))
