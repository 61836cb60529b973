"""Dataset folders: three files in DeepLTL's two-line format, and `dataset.yaml`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from data_gen.files import content_lines, read_lines, write_file
from data_gen.options import read_yaml, require_version
from data_gen.symbols import SYMBOL_INDEX
from data_gen.tasks import TASKS, TIMED_OUT, UNSATISFIABLE, Task, find_task
from solvers import polish
from solvers.errors import InputError, parses
from solvers.infix import QUOTED

FORMAT_VERSION = 1
SPLITS = ("train", "val", "test")
MANIFEST = "dataset.yaml"

_ASSIGNMENT = re.compile(r"(?:[a-z][01])+")
_QUOTED_OR_COMMENT = re.compile(rf"{QUOTED}|(#.*|\s+)")


class Sample(NamedTuple):
    problem: str
    answer: str

    @property
    def has_answer(self) -> bool:
        return self.answer not in (UNSATISFIABLE, TIMED_OUT)


class Entry(NamedTuple):
    """Two lines of a data file that belong together, not yet parsed."""

    line: int
    problem: str
    answer_line: int
    answer: str | None  # None: the line is blank or missing


@dataclass(frozen=True)
class Dataset:
    task: Task
    train: list[Sample]
    val: list[Sample]


def answer_task(line: str) -> str | None:
    """The task whose answers look like this line; None for a formula.

    No Polish formula looks like an answer, which is how the reader tells a stray blank line from
    the empty assignment of a tautology. The marks for "no answer" fit any task, and give "".
    """
    shape = _QUOTED_OR_COMMENT.sub(lambda match: "" if match[1] else "a", line)
    if shape in (UNSATISFIABLE, TIMED_OUT):
        return ""
    if "{" in shape or ";" in shape:
        return "ltl"
    return "prop" if _ASSIGNMENT.fullmatch(shape) else None


def detect_task(lines: list[str]) -> Task | None:
    """The task of a data file, by a vote of its first lines. None if they show no answers."""
    texts = [text for _, text in islice(content_lines(lines), 1000)]
    votes = Counter(filter(None, map(answer_task, texts)))
    if votes:
        return TASKS[votes.most_common(1)[0][0]]
    return TASKS["copy"] if len(texts) > 1 and texts[0] == texts[1] else None


def entries(lines: list[str], task: Task) -> Iterator[Entry]:
    """Pair each problem with its answer, so that one bad or missing line spoils only its pair."""
    content = list(content_lines(lines))
    index = 0
    while index < len(content):
        (number, problem), following = content[index], content[index + 1 : index + 3]
        # The next line is the answer if it looks like one, or stands where only an answer can.
        is_answer = bool(following) and (
            not task.is_tree
            or answer_task(following[0][1]) is not None
            or (
                following[0][0] == number + 1
                and not parses(polish.parse_formula, following[0][1])
                and (len(following) == 1 or answer_task(following[1][1]) is None)
            )
        )
        yield Entry(number, problem, *(following[0] if is_answer else (number + 1, None)))
        index += 1 + is_answer


def read_answer(entry: Entry, task: Task, path: object) -> str:
    """The entry's answer in normal form, or a mark."""
    try:
        if entry.answer is None:
            # Only the empty assignment is an empty line, so its formula must be a tautology.
            if not task.is_correct(entry.problem, ""):
                raise InputError(f"the answer to line {entry.line} is missing")
            return ""
        if answer_task(entry.answer) == "":
            return polish.join(polish.tokenize(entry.answer))
        return task.normalize_answer(entry.answer)
    except InputError as error:
        raise error.at(path, entry.answer_line) from None


def read_samples(path: Path, task: Task) -> list[Sample]:
    samples = []
    for entry in entries(read_lines(path), task):
        try:
            problem = task.normalize_problem(entry.problem)
        except InputError as error:
            raise error.at(path, entry.line) from None
        samples.append(Sample(problem, read_answer(entry, task, path)))
        if '"' in (text := ";".join(samples[-1])):
            for name in set(polish.names_in(text)) - SYMBOL_INDEX.keys():
                cause = f"{name!r} is not a standard symbol; `generate --from` renames such names"
                raise InputError(cause, path, entry.line)
    return samples


def open_for_training(folder: Path) -> Dataset:
    """The training and validation samples that have an answer. `test.txt` is never opened."""
    train_file, val_file = folder / "train.txt", folder / "val.txt"
    if not train_file.is_file():
        cause = "has no train.txt" if folder.is_dir() else "is not a dataset folder"
        raise InputError(f"{cause}; make one with `ltlkit generate`", folder)
    if (folder / MANIFEST).exists():
        values, lines = read_yaml(folder / MANIFEST)
        require_version(values, FORMAT_VERSION, folder / MANIFEST)
        task = find_task(values.get("task"), folder / MANIFEST, lines.get("task"))
    elif detected := detect_task(read_lines(train_file)):
        task = detected
    else:
        raise InputError("has no samples in DeepLTL's two-line format", train_file)
    train = [sample for sample in read_samples(train_file, task) if sample.has_answer]
    if not train:
        raise InputError("has no sample with an answer to learn from", train_file)
    val = read_samples(val_file, task) if val_file.exists() else []
    return Dataset(task, train, [sample for sample in val if sample.has_answer])


def dataset_files(folder: Path) -> list[Path]:
    return [*(folder / f"{split}.txt" for split in SPLITS), folder / MANIFEST]


def write_dataset(
    folder: Path, task: Task, splits: Mapping[str, Sequence[Sample]], details: Mapping[str, Any]
) -> dict[str, Any]:
    """Write the folder, the manifest last, and return the manifest."""
    for split in SPLITS:
        text = "".join(f"{problem}\n{answer}\n" for problem, answer in splits[split])
        write_file(folder / f"{split}.txt", text)
    answers = Counter(sample.answer for split in SPLITS for sample in splits[split])
    manifest = {
        "format_version": FORMAT_VERSION,
        "task": task.name,
        **details,
        "counts": {split: len(splits[split]) for split in SPLITS},
        "unsatisfiable": answers[UNSATISFIABLE],
        "timed_out": answers[TIMED_OUT],
    }
    write_file(folder / MANIFEST, yaml.safe_dump(manifest, sort_keys=False))
    return manifest
