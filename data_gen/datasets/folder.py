"""Dataset folders: three files in DeepLTL's two-line format, and `dataset.yaml`."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from data_gen.splits import SPLITS
from data_gen.symbols import SYMBOL_INDEX
from data_gen.task import Task
from data_gen.tasks import TASKS, find_task
from data_gen.tokenizers import POLISH
from solvers.specs.deepltl import MARKS, answer_task, detect_logic, entries, read_answer
from solvers.support.errors import InputError, parses
from solvers.support.files import content_lines, read_lines
from solvers.support.options import read_yaml, require_version
from solvers.syntax import polish

if TYPE_CHECKING:
    from solvers.compiled.rows import Rows

FORMAT_VERSION = 1
MANIFEST = "dataset.yaml"
UNFINISHED = "unfinished"  # the folder in which `generate` works

_QUICK_FROM_BYTES = 100_000  # a smaller file is read before the kernel would have loaded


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
    symbols: int = 0  # that further samples may use, if there are to be any


def detect_task(lines: list[str]) -> Task | None:
    """Tell the task of a data file from its first lines, or give None if they show no answers."""
    if logic := detect_logic(lines):
        return TASKS[logic]
    texts = [text for _, text in islice(content_lines(lines), 2)]
    return TASKS["copy"] if len(texts) > 1 and texts[0] == texts[1] else None


def read_normal_form(path: Path, task: Task) -> "tuple[Rows, list[bytes], list[str]] | None":
    """The quick way, for a file just as `generate` writes it: problems as tokens and as they are
    written, and answers. None for any other file."""
    from data_gen.compiled.text import parse_problems

    lines = path.read_bytes().split(b"\n")
    if not task.is_tree or lines.pop() or len(lines) % 2:
        return None
    texts = {line: line.decode(errors="replace") for line in set(lines[1::2])}
    for text in set(texts.values()).difference(MARKS):
        fits = answer_task(text) == (task.name if text else None) and '"' not in text
        if not fits or not parses(task.normalize_answer, text):
            return None
    problems = parse_problems(lines[::2], task.tokens)
    return None if problems is None else (problems, lines[::2], [texts[x] for x in lines[1::2]])


def read_samples(path: Path, task: Task) -> list[Sample]:
    is_large = path.is_file() and path.stat().st_size > _QUICK_FROM_BYTES
    if is_large and (normal := read_normal_form(path, task)):
        answers = {text: task.normalize_answer(text) for text in {*normal[2]} - {*MARKS}}
        pairs = zip(normal[1], normal[2], strict=True)
        return [Sample(problem.decode(), answers.get(text, text)) for problem, text in pairs]
    samples = []
    for entry in entries(read_lines(path), task.is_tree):
        try:
            problem = task.normalize_problem(entry.problem)
        except InputError as error:
            raise error.at(path, entry.line) from None
        samples.append(Sample(problem, read_answer(entry, task, path)))
        if task.tokenizer is POLISH and '"' in (text := ";".join(samples[-1])):
            for name in set(polish.names_in(text)) - SYMBOL_INDEX.keys():
                cause = f"{name!r} is not a standard symbol; `generate --from` renames such names"
                raise InputError(cause, path, entry.line)
    return samples


def read_manifest(folder: Path) -> dict[str, Any]:
    """What `dataset.yaml` says, if there is one. Its task is known to exist."""
    if not (path := folder / MANIFEST).exists():
        return {}
    values, lines = read_yaml(path)
    require_version(values, FORMAT_VERSION, path)
    find_task(values.get("task"), path, lines.get("task"))
    return values


def folder_task(folder: Path) -> Task:
    """The task of a dataset folder, by its manifest or else by the look of `train.txt`."""
    train_file = folder / "train.txt"
    if not train_file.is_file():
        if (folder / UNFINISHED).is_dir():
            raise InputError("is unfinished; run the same `ltlkit generate` again", folder)
        cause = "has no train.txt" if folder.is_dir() else "is not a dataset folder"
        raise InputError(f"{cause}; make one with `ltlkit generate`", folder)
    if manifest := read_manifest(folder):
        return find_task(manifest["task"])
    return file_task(train_file)


def file_task(path: Path) -> Task:
    """By the manifest of the dataset that it is a split of, or else by its look."""
    if path.stem in SPLITS and (manifest := read_manifest(path.parent)):
        return find_task(manifest["task"])
    if (task := detect_task(read_lines(path))) is None:
        cause = "has no samples in DeepLTL's two-line format"
        raise InputError(f"{cause}; a split of another task needs its {MANIFEST} beside it", path)
    return task


def read_answered(path: Path, task: Task) -> list[Sample]:
    """The samples that have an answer; none if there is no such file."""
    return [s for s in read_samples(path, task) if s.has_answer] if path.exists() else []


def open_for_training(folder: Path) -> TrainingData:
    """The training and validation samples that have an answer. `test.txt` is never opened."""
    task = folder_task(folder)
    if not (train := read_answered(folder / "train.txt", task)):
        raise InputError("has no sample with an answer to learn from", folder / "train.txt")
    return TrainingData(task, train, read_answered(folder / "val.txt", task))


def dataset_files(folder: Path) -> list[Path]:
    return [*(folder / f"{split}.txt" for split in SPLITS), folder / MANIFEST]
