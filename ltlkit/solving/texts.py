"""Answering the problems of a task that has no formulas, such as the user's own."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Any

from data_gen.datasets.pair_files import PROBLEM, Entry, entry_of, read_problems
from data_gen.task import Judge, Task
from ltlkit.config.metadata import Decoding
from ltlkit.records.record import FORMAT_VERSION
from ltlkit.runs.model_files import load_model
from ltlkit.runtime.memory import WHEN_ANSWERING, explain_out_of_memory
from solvers.support.errors import InputError, LtlkitError

_AT_ONCE = 4096


class Status(StrEnum):
    CORRECT = "correct"
    INCORRECT = "incorrect"
    UNCHECKED = "unchecked"  # There is no checker, judge or reference.
    ERROR = "error"


def answer_problems(
    source: Path | Sequence[str],
    run: Path,
    beam: int | None,
    device: str,
    judge: Judge | None,
    symbols: str | None,
) -> Iterator[dict[str, Any]]:
    """Yield a record of the model's first answer to each problem of a file, or of a list."""
    model = load_model(run, device)
    if symbols:
        model.switch_task(model.task.configured({"symbols": symbols}))
    if isinstance(source, Path):
        task, found = read_problems(source, model.task)
    else:
        task, found = model.task, [_inline(*each, model.task) for each in enumerate(source, 1)]
    model.switch_task(task.judged_by(judge))
    task, numbered = model.task, enumerate(found, 1)
    while chunk := list(islice(numbered, _AT_ONCE)):
        problems = [entry.problem for _, entry in chunk if isinstance(entry, Entry)]
        with explain_out_of_memory(WHEN_ANSWERING):
            replies = iter(sorted(model.top_answers(problems, Decoding(beam), 0)))
        for number, entry in chunk:
            record = {"id": number, "task": task.name, PROBLEM: None, "answer": None}
            if isinstance(entry, InputError):
                record |= {"status": Status.ERROR, "message": str(entry)}
            else:
                place = source if isinstance(source, Path) else "-f"
                record |= _judged(task, entry, next(replies)[1], place)
            yield record | {"engine": "model", "format_version": FORMAT_VERSION}


def _inline(number: int, text: str, task: Task) -> Entry | InputError:
    try:
        return entry_of(number, {PROBLEM: text}, task)
    except InputError as error:
        return error.at("-f", number)


def _judged(task: Task, entry: Entry, reply: str | LtlkitError, source: object) -> dict[str, Any]:
    fields = {PROBLEM: task.text_of(entry.problem)}
    if isinstance(reply, LtlkitError):
        message = str(InputError(str(reply), source, entry.line))
        return fields | {"status": Status.ERROR, "message": message}
    status = Status.UNCHECKED
    if task.judge or task.has_checker or entry.answer is not None:
        is_solved = task.is_solved(entry.problem, reply, entry.answer)
        status = Status.CORRECT if is_solved else Status.INCORRECT
    return fields | {"answer": task.text_of(reply), "status": status}
