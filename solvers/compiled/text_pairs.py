"""Parsing and checking pairs of infix texts in one kernel, for callers with few pairs at a time.

Handing an array to a kernel takes about as long as checking a pair. So this kernel takes one
text, writes one list of numbers, and keeps its scratch space in one record.
"""

import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from solvers.compiled import rows
from solvers.compiled.checking import STEPS, check_trace, write_counterexample
from solvers.compiled.infix import lex, reorder
from solvers.compiled.results import REFUTED
from solvers.compiled.rows import NAME, Array
from solvers.compiled.workspace import MAX_TOKENS, workspace
from solvers.logic.operators import Op
from solvers.support.jit import helper, kernel

NO_FORMULA, NO_TRACE = -2, -1  # the statuses of a pair with a text that the parser declined

_LONGEST_TEXT = 4 * MAX_TOKENS
_NEWLINE = ord("\n")
_HEADER = 5  # the status, two flags, and how many names and numbers follow
_SCRATCH: list[Any] = [
    *((name, rows.TOKEN, _LONGEST_TEXT + 1) for name in ("lexed", "waiting", "formula", "trace")),
    ("spans", "i8", 2 * rows.MAX_NAMES + 4),
]
_per_thread = threading.local()


class CheckedPair(NamedTuple):
    """The status of a pair, which is that of `check_traces` if both texts were read."""

    status: int
    is_temporal: int  # whether the formula is
    has_only_literals: int  # whether each step is a conjunction of them
    names: list[str]  # those that `numbers` speaks of
    numbers: list[int]  # the counterexample if REFUTED, or the formula's tokens if NO_TRACE


def check_texts(texts: Sequence[str]) -> Iterator[CheckedPair]:
    """Check formulas and traces, which alternate in `texts`."""
    if not hasattr(_per_thread, "scratch"):
        _per_thread.scratch = np.zeros(1, np.dtype(_SCRATCH, align=True))
    text = "".join([f"{x}\n" if x.isascii() and "\n" not in x else "\n" for x in texts])
    out = np.empty(3 * len(text) + _HEADER * len(texts), np.int64)
    characters = np.frombuffer(bytearray(text, "ascii"), np.uint8)
    values = out[: _check_texts(workspace(), _per_thread.scratch, characters, out)].tolist()
    at = 0
    while at < len(values):
        status, is_temporal, has_only_literals, name_count, count = values[at : at + _HEADER]
        spans, start = at + _HEADER, at + _HEADER + 2 * name_count
        names = [text[values[i] : values[i + 1]] for i in range(spans, start, 2)]
        at = start + count
        yield CheckedPair(status, is_temporal, has_only_literals, names, values[start:at])


@kernel
def _check_texts(records: Array, scratches: Array, text: Array, out: Array) -> int:
    """Write the header, the spans of the names and the numbers of each pair, and return the end."""
    work, scratch = records[0], scratches[0]
    start = at = 0
    while start < len(text):
        middle = _line_end(text, start)
        end = _line_end(text, middle + 1)
        first, last, names = _parse(scratch, text, start, middle, 0, False)
        status, own_names, count, only_literals = NO_FORMULA, names, 0, False
        if first < last:
            top, bottom, names = _parse(scratch, text, middle + 1, end, names, True)
            if top < bottom and not _is_temporal(scratch.trace, top, bottom):
                formula, trace = (scratch.formula, first, last), (scratch.trace, top, bottom)
                status = check_trace(work, formula, trace, STEPS)
                only_literals = _has_only_literals(scratch.trace, top, bottom)
            else:
                status = NO_TRACE
        names = own_names if status == NO_TRACE else names if status == REFUTED else 0
        rows.copy(scratch.spans, 0, 2 * names, out, at + _HEADER)
        numbers = at + _HEADER + 2 * names
        if status == REFUTED:
            count = write_counterexample(work, out, numbers) - numbers
        elif status == NO_TRACE:
            count = last - first
            rows.copy(scratch.formula, first, count, out, numbers)
        out[at], out[at + 1] = status, _is_temporal(scratch.formula, first, last)
        out[at + 2], out[at + 3], out[at + 4] = only_literals, names, count
        start, at = end + 1, numbers + count
    return at


@helper
def _line_end(text: Array, position: int) -> int:
    while text[position] != _NEWLINE:
        position += 1
    return position


@helper
def _parse(
    scratch: Any, text: Array, start: int, end: int, names: int, is_trace: bool
) -> tuple[int, int, int]:
    """Return where the tokens start and end, which is the same if declined, and count the names."""
    if end - start > _LONGEST_TEXT:
        return 0, 0, names
    count, names = lex(text, start, end, scratch.spans, 0, names, scratch.lexed)
    out = scratch.trace if is_trace else scratch.formula
    top = reorder(scratch.lexed, count, is_trace, scratch.waiting, out)
    return (top if count - top <= MAX_TOKENS else count), count, names


@helper
def _is_temporal(tokens: Array, start: int, end: int) -> bool:
    found = False
    for position in range(start, end):
        found |= rows.IS_TEMPORAL[tokens[position]] != 0
    return found


@helper
def _has_only_literals(tokens: Array, start: int, end: int) -> bool:
    for position in range(start, end):
        token = tokens[position]
        if token == Op.NOT.value and tokens[position + 1] == Op.AND.value:
            return False
        if token < NAME and rows.ARITIES[token] == 2 and token != Op.AND.value:
            return False
    return True
