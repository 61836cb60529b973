"""Reading a user's problems and answers: JSON Lines, a JSON list or CSV, a line at a time."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from data_gen.datasets.folder import MANIFEST, file_task, split_file
from data_gen.datasets.reader import read_sample
from data_gen.splits import SPLITS
from data_gen.task import Task
from solvers.specs import tables
from solvers.specs.deepltl import entries
from solvers.specs.excerpts import NOT_DATA
from solvers.support.errors import InputError
from solvers.support.files import describe, each_line, inner_suffix, read_lines, unpacked_name

PROBLEM, ANSWER = "problem", "answer"
_OTHER_KEYS = {"formula": PROBLEM}  # as `export` calls a problem of our own tasks
_LINES_TO_GUESS_FROM = 50
_STARTS_AS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_JSON = json.JSONDecoder(parse_int=str, parse_float=str)  # A number keeps its spelling.

Fields = Mapping[str, Any]


class Entry(NamedTuple):
    """A record's problem and answer, as lines of a data file, and all of its `fields`."""

    line: int
    problem: str
    answer: str | None
    fields: Fields


def read_pairs(path: Path, task: Task, needs_answers: bool = True) -> Iterator[Entry | InputError]:
    """Yield each record, or what is wrong with it. Without answers, each line may be a problem."""
    source = describe(path)
    try:
        for line, fields in _records(each_line(path), inner_suffix(path), needs_answers):
            try:
                if isinstance(fields, InputError):
                    raise fields
                yield entry_of(line, fields, task, needs_answers)
            except InputError as error:
                yield error.at(source, line)
    except InputError as error:
        raise error.at(source, error.line) from None


def read_problems(path: Path, task: Task) -> tuple[Task, Iterable[Entry | InputError]]:
    """Read a user's file for `task`, or a dataset's split, which brings its own task."""
    file = split_file(path, "test") if path.is_dir() else path
    if (
        unpacked_name(file).name.removesuffix(".txt") in SPLITS
        and (file.parent / MANIFEST).exists()
    ):
        own, pairs = file_task(file), entries(read_lines(file), is_tree=False)
        if own.name != task.name:
            raise InputError(f"holds {own.name}, but {task.name} is needed", path)
        return own, [Entry(pair.line, *read_sample(pair, own, file), {}) for pair in pairs]
    return task, read_pairs(path, task, needs_answers=False)


def entry_of(line: int, fields: Fields, task: Task, needs_answer: bool = False) -> Entry:
    if PROBLEM not in fields or ANSWER not in fields:
        fields = {_key(key): value for key, value in fields.items()}
    problem, answer = task.normalize_problem(task.line_of(_text(fields, PROBLEM))), None
    if needs_answer:
        answer = task.normalize_answer(task.line_of(_text(fields, ANSWER)))
    elif fields.get(ANSWER) is not None:  # A system's answer may be any text.
        answer = task.line_of(_text(fields, ANSWER))
    return Entry(line, problem, answer, fields)


def _key(title: str) -> str:
    return _OTHER_KEYS.get(key := title.strip().lower(), key)


def _text(fields: Fields, key: str) -> str:
    value = fields.get(key)
    if isinstance(value, list) and all(isinstance(token, str) for token in value):
        value = " ".join(value)
    if isinstance(value, bool):
        return json.dumps(value)
    if value is None:
        others = ", ".join(name for name in fields if name != key) or "nothing else"
        raise InputError(f"the record has no '{key}'; it has {others}")
    if not isinstance(value, str):
        raise InputError(f"'{key}' must be text, not a JSON {type(value).__name__}")
    if "\ufffd" in value:
        raise InputError("this line is not UTF-8; save the file as UTF-8")
    return value.replace("\r\n", "\n")


def _records(
    lines: Iterator[str], suffix: str, needs_answers: bool
) -> Iterator[tuple[int, Fields | InputError]]:
    start = list(islice(lines, _LINES_TO_GUESS_FROM))
    lines, keys = chain(start, lines), (PROBLEM, ANSWER)[: 1 + needs_answers]
    content = "\n".join(line[:200] for line in start if not _is_remark(line))
    if not content:
        raise InputError("has no problems")
    if opening := _STARTS_AS_JSON.match(content):
        is_one_a_line = not opening[1] and "\n" not in opening[0]
        return _json_lines(lines) if is_one_a_line else _json_document(lines)
    for separator, rows in tables.beginnings(start, ",\t;|"):
        if header := next((row for row in rows if {*keys} <= {*map(_key, row.cells)}), None):
            return _table(tables.rows(lines, separator, header.line), separator)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _json_lines(lines)
    if needs_answers or suffix in (".csv", ".tsv"):
        wanted = " and ".join(map(repr, keys))
        raise InputError(f"expected JSON Lines with the keys {wanted}, or CSV with those titles")
    return ((number, {PROBLEM: text}) for number, text in enumerate(lines, 1) if text.strip())


def _is_remark(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith(NOT_DATA)


def _json_lines(lines: Iterable[str]) -> Iterator[tuple[int, Fields | InputError]]:
    for number, line in enumerate(lines, 1):
        if line[:1] == "{" or not _is_remark(line):
            try:
                yield number, _as_record(_JSON.decode(line.rstrip().removesuffix(",")))
            except (json.JSONDecodeError, RecursionError) as error:
                yield number, _invalid(error)


def _json_document(lines: Iterable[str]) -> Iterator[tuple[int, Fields | InputError]]:
    """Read records that are spread over lines, whether or not they are in a list."""
    text = "\n".join("" if _is_remark(line) else line for line in lines)
    between, end, counted, number = re.compile(r"[\s,\[\]]*"), 0, 0, 1
    while (start := between.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        number, counted = number + text.count("\n", counted, start), start
        try:
            value, end = _JSON.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            raise _invalid(error).at(None, getattr(error, "lineno", number)) from None
        yield number, _as_record(value)


def _as_record(value: object) -> Fields | InputError:
    return value if isinstance(value, dict) else InputError("expected a JSON object")


def _invalid(error: Exception) -> InputError:
    cause = getattr(error, "msg", "it nests too deeply").removesuffix(" at")
    return InputError(f"not valid JSON ({cause})", column=getattr(error, "colno", None))


def _table(rows: Iterator[tables.Row], separator: str) -> Iterator[tuple[int, Fields | InputError]]:
    tidied = tables.tidied(rows)
    header = next(tidied)
    titles: Sequence[str] = list(map(_key, header.cells))
    if twice := [key for key in (PROBLEM, ANSWER) if titles.count(key) > 1]:
        raise InputError(f"two columns have the title '{twice[0]}'", line=header.line)
    width = max(index for index, title in enumerate(titles, 1) if title)
    for line, cells, _ in tidied:
        if any(cells[width:]):
            cause = (
                f"has more than the table's {width} cells; quote a cell that holds {separator!r}"
            )
            yield line, InputError(cause)
        elif cells != header.cells:  # Joined files repeat it.
            yield line, dict(zip(titles, cells, strict=False))
