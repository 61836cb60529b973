"""The reader of large DIMACS files, which has numpy convert a block of lines at a time.

A block that holds anything but numbers and plain comments goes to the `LineReader` of `dimacs`.
Both readers therefore accept the same files, and give the same errors.
"""

import re
from collections.abc import Iterator

import numpy as np

from solvers.logic.clauses import Clauses, Numbers
from solvers.support.errors import InputError
from solvers.support.files import split_lines
from solvers.syntax.dimacs import LineReader

MAX_CLAUSES = 25_000_000
MAX_LITERALS = 150_000_000

_BLOCK_BYTES = 1 << 15
_LONGEST_LINE = 10_000_000  # A line of nothing but numbers may have any length.
_LINE_END = re.compile(rb"\r\n?|\n")
_WORD_END = re.compile(rb"(?<=[0-9])(?=[ \t]+[-+]?[0-9])")
# A colour code may hide a `c name`, so a comment that has one is not plain.
_COMMENT_LINE = re.compile(rb"\n[ \t]*[cC](?! name)[^\n\x1b]*")
_TRAILING_COMMENT = re.compile(rb"#[^\n]*")
_KINDS = {b"0123456789": b"0", b"-+": b"-", b" \t\n": b" "}
_SHAPES = b"".join(next((_KINDS[k] for k in _KINDS if byte in k), b"?") for byte in range(256))


def parse_clauses(data: bytes) -> Clauses:
    """Read a whole file. An error names its line where it has one."""
    reader, parts = LineReader(), [np.zeros(0, np.int32)]
    clauses = total = 0
    is_too_long = len(data) > 3 * MAX_CLAUSES and _fewest_clauses(data) > MAX_CLAUSES
    for line, block in _blocks(data):
        if (numbers := _plain_numbers(block)) is None or not reader.admits(_largest(numbers)):
            lines = enumerate(split_lines(block), start=line)
            numbers = np.array([n for row in reader.numbers(lines) for n in row[1]], np.int64)
        clauses += len(numbers) - int(np.count_nonzero(numbers))
        total += len(numbers)
        if reader.declared and reader.declared.clauses > MAX_CLAUSES:
            raise InputError(_past(MAX_CLAUSES, "clauses"), line=reader.declared.line)
        if clauses > MAX_CLAUSES or is_too_long:
            raise InputError(_past(MAX_CLAUSES, "clauses"))
        if total - clauses > MAX_LITERALS:
            raise InputError(_past(MAX_LITERALS, "literals"))
        parts.append(numbers.astype(np.int32) if _largest(numbers) < 1 << 31 else numbers)
        if reader.has_ended:
            break
    numbers = np.concatenate([*parts, np.zeros(1, np.int32)])
    parts.clear()
    clauses, change = reader.finish(clauses, numbers[-3:-1].tolist())
    return Clauses.of(numbers[: total + change], clauses, reader.namer())


def _blocks(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield blocks whose lines end in LF, each with the number of its first line.

    A block ends with a line, or else between two numbers of a long line that has only numbers.
    """
    start, line = 0, 1
    while start < len(data):
        goal = start + _BLOCK_BYTES
        if not (end := _LINE_END.search(data, goal, goal + _BLOCK_BYTES)):
            if before := max(data.rfind(b"\n", start, goal), data.rfind(b"\r", start, goal)) + 1:
                end = _LINE_END.match(data, before - 1)
            elif not (end := _WORD_END.search(data, goal, goal + _BLOCK_BYTES)) or (
                b"?" in data[start : end.end()].translate(_SHAPES)
            ):
                end = _LINE_END.search(data, goal)
        stop = end.end() if end else len(data)
        stop += data[stop - 1 : stop + 1] == b"\r\n"
        if stop - start > _LONGEST_LINE:
            raise InputError(f"a line is longer than {_LONGEST_LINE:,} characters", line=line)
        block, start = data[start:stop], stop
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield line, block
        line += block.count(b"\n")


def _plain_numbers(block: bytes) -> Numbers | None:
    """Convert a block of well-formed numbers and plain comments. Return None for any other."""
    text = b"\n" + block
    if b"?" in (shape := text.translate(_SHAPES)):
        text = _TRAILING_COMMENT.sub(b"", _COMMENT_LINE.sub(b"\n", text))
        shape = text.translate(_SHAPES)
    if b"?" in shape or b"0" * 19 in shape or shape.count(b"-") != shape.count(b" -0"):
        return None
    return np.fromstring(text, np.int64, sep=" ") if b"0" in shape else np.zeros(0, np.int64)


def _fewest_clauses(data: bytes) -> int:
    """Bound the number of clauses from below, in a small part of the time of reading them."""
    end = len(data) if (mark := data.find(b"%")) < 0 else mark
    closed_lines = data.count(b" 0\n", 0, end) + data.count(b" 0\r", 0, end)
    comments = sum(map(data.count, b"cC#")) if closed_lines > MAX_CLAUSES else closed_lines
    return closed_lines - comments


def _largest(numbers: Numbers) -> int:
    return int(np.abs(numbers).max(initial=0))


def _past(limit: int, things: str) -> str:
    return f"has more than the limit of {limit:,} {things}"
