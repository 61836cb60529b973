"""This module reads dataset folders.

A folder has one file for each split, in DeepLTL's two-line format, and a manifest, `dataset.yaml`,
that says how it was made. DeepLTL's own folders have no manifest.
"""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from data_gen.splits import NO_RULE, SPLITS
from data_gen.symbols import SYMBOL_INDEX
from data_gen.task import Task
from data_gen.tasks import TASKS, find_task
from data_gen.tokenizers import POLISH
from solvers.specs.deepltl import (
    MARKS,
    LinePair,
    detect_logic,
    entries,
    read_answer,
    task_of_answer,
)
from solvers.support.errors import InputError, parses
from solvers.support.files import (
    content_lines,
    is_packed,
    plain_or_packed,
    read_bytes,
    read_lines,
    split_lines,
    unpacked_name,
)
from solvers.support.options import read_yaml, require_version
from solvers.syntax import polish

if TYPE_CHECKING:
    from solvers.compiled.rows import Rows

FORMAT_VERSION = 1
MANIFEST = "dataset.yaml"
UNFINISHED = "unfinished"  # the folder in which `generate` works

FAST_PATH_BYTES = 100_000  # a smaller file is read in less time than the kernel takes to load
_START_BYTES = 1 << 22


class Sample(NamedTuple):
    problem: str
    answer: str

    @property
    def has_answer(self) -> bool:
        return self.answer not in MARKS


@dataclass(frozen=True)
class TrainingData:
    task: Task
    train: list[Sample]
    val: list[Sample]
    symbols: int = 0  # how many symbols the samples that are drawn during training may use
    split_rule: int = NO_RULE  # the rule that made `train` a training split


def split_file(folder: Path, split: str) -> Path:
    """Return the path of a split's file, which the user may have packed."""
    return plain_or_packed(folder / f"{split}.txt")


def read_normal_form(path: Path, task: Task) -> "tuple[Rows, list[bytes], list[str]] | None":
    """Read a file of formulas quickly if it is exactly as `generate` writes it, else give None.

    The result holds the problems as tokens, the problems as they are written, and the answers.
    """
    from data_gen.compiled.text import parse_problems

    lines = read_bytes(path).split(b"\n")
    if not task.is_tree or lines.pop() or len(lines) % 2:
        return None
    texts = {line: line.decode(errors="replace") for line in set(lines[1::2])}
    for text in set(texts.values()).difference(MARKS):
        fits = task_of_answer(text) == (task.name if text else None) and '"' not in text
        if not fits or not parses(task.normalize_answer, text):
            return None
    problems = parse_problems(lines[::2], task.tokens)
    return None if problems is None else (problems, lines[::2], [texts[x] for x in lines[1::2]])


def read_samples(path: Path, task: Task) -> list[Sample]:
    """Read a data file, with every problem and answer in normal form."""
    is_large = path.is_file() and (is_packed(path) or path.stat().st_size > FAST_PATH_BYTES)
    if is_large and (normal := read_normal_form(path, task)):
        answers = {text: task.normalize_answer(text) for text in {*normal[2]} - {*MARKS}}
        pairs = zip(normal[1], normal[2], strict=True)
        return [Sample(problem.decode(), answers.get(text, text)) for problem, text in pairs]
    return [read_sample(pair, task, path) for pair in entries(read_lines(path), task.is_tree)]


def read_sample(pair: LinePair, task: Task, path: Path | None = None) -> Sample:
    """Bring a problem and its answer into normal form, or say at which line they are wrong."""
    try:
        problem = task.normalize_problem(pair.problem)
    except InputError as error:
        raise error.at(path, pair.line) from None
    sample = Sample(problem, read_answer(pair, task, path))
    if task.tokenizer is POLISH and '"' in (text := ";".join(sample)):
        for name in set(polish.names_in(text)) - SYMBOL_INDEX.keys():
            cause = f"{name!r} is not a standard symbol; `generate --from` renames such names"
            raise InputError(cause, path, pair.line)
    return sample


def read_manifest(folder: Path) -> dict[str, Any]:
    """Read `dataset.yaml`, or return an empty dictionary if there is none.

    Only the format version and the task are validated, so any other key may be missing.
    """
    if not (path := folder / MANIFEST).exists():
        return {}
    values, lines = read_yaml(path)
    require_version(values, FORMAT_VERSION, path)
    find_task(values.get("task"), path, lines.get("task"))
    return values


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
    if unpacked_name(path).stem in SPLITS and (manifest := read_manifest(path.parent)):
        settings = manifest.get("settings")
        try:
            return find_task(manifest["task"]).configured(
                settings if isinstance(settings, dict) else {}
            )
        except InputError as error:
            raise error.at(path.parent / MANIFEST) from None
    lines = split_lines(_read_start(path))
    if logic := detect_logic(lines):
        return TASKS[logic]
    texts = [text for _, text in islice(content_lines(lines), 2)]
    if len(texts) > 1 and texts[0] == texts[1]:
        return TASKS["copy"]
    cause = "has no samples in DeepLTL's two-line format"
    raise InputError(f"{cause}; a split of another task needs its {MANIFEST} beside it", path)


def _read_start(path: Path) -> bytes:
    """Read enough of a data file to tell its task, since all of it may not fit in memory."""
    if path.is_file() and not is_packed(path) and path.stat().st_size > _START_BYTES:
        with suppress(OSError), path.open("rb") as file:
            if b"\0" not in (start := file.read(_START_BYTES)):
                return start
    return read_bytes(path)[:_START_BYTES]  # This explains why a file cannot be read.


def read_answered(path: Path, task: Task) -> list[Sample]:
    """Read the samples that have an answer. A missing file has none."""
    return [s for s in read_samples(path, task) if s.has_answer] if path.exists() else []


def open_for_training(folder: Path) -> TrainingData:
    """Read the training and validation samples that have an answer, and never `test.txt`."""
    task = folder_task(folder)
    if not (train := read_answered(path := split_file(folder, "train"), task)):
        raise InputError("has no sample with an answer to learn from", path)
    return TrainingData(task, train, read_answered(split_file(folder, "val"), task))
