"""Parsing and checking pairs of a formula and an answer, as text, in one kernel.

Handing an array to a kernel takes about as long as checking a pair. So this kernel takes one
text, writes one list of numbers, and keeps its scratch space in one record.
"""

import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from solvers.compiled import rows
from solvers.compiled.checking import DIFFERENT, STEPS, check_trace, compare, write_counterexample
from solvers.compiled.infix import lex, reorder
from solvers.compiled.polish import NOT_POLISH, read_assignment, read_polish
from solvers.compiled.results import REFUTED
from solvers.compiled.rows import NAME, Array
from solvers.compiled.workspace import MAX_TOKENS, workspace
from solvers.logic.operators import Op
from solvers.logic.step_forms import StepForm
from solvers.support.jit import helper, kernel

# A text's first character tells its notation. `POLISH_OR_INFIX` is Polish wherever it can be.
INFIX, POLISH, POLISH_OR_INFIX, POLISH_ASSIGNMENT = "ipea"
NO_FORMULA, NO_TRACE, NO_REFERENCE = -3, -2, -1  # the statuses of a text that a parser declined
DECLINED = "\n\n\n"  # in place of a pair that is not for compiled code

_INFIX, _EITHER, _ASSIGNMENT, _NEWLINE = map(ord, (INFIX, POLISH_OR_INFIX, POLISH_ASSIGNMENT, "\n"))
_NOT = Op.NOT.value
_LONGEST_TEXT = 4 * MAX_TOKENS
_FACTS = 8  # the fields of `Facts`
_HEADER = _FACTS + 2  # and then how many names and numbers follow
_TOKEN_ARRAYS = ("lexed", "waiting", "formula", "trace", "reference")
_SCRATCH: list[Any] = [
    *((name, rows.TOKEN, _LONGEST_TEXT + 1) for name in _TOKEN_ARRAYS),
    ("spans", "i8", 2 * rows.MAX_NAMES + 4),
    ("marks", "i8", 2 * (NAME + rows.MAX_NAMES) + 1),
]
_per_thread = threading.local()


class Facts(NamedTuple):
    """What the kernel finds of a pair. Many pairs have the same facts."""

    status: int  # that of `check_traces`, if all texts were read
    is_temporal: int  # whether the formula is
    names: int  # of the formula
    size: int
    form: int  # the `StepForm` of the answer
    match: int  # how it compares with the reference
    literals: int  # of the answer
    reference_literals: int  # -1 without a reference


# The facts as a plain tuple; the names that the numbers speak of; and the numbers, which are the
# counterexample if REFUTED, or the formula's tokens if NO_TRACE.
CheckedPair = tuple[tuple[int, ...], Sequence[str], Sequence[int]]


def check_texts(pairs: Sequence[str]) -> Iterator[CheckedPair]:
    """Check pairs of three ASCII lines each: the formula, the answer, and a reference or none."""
    if not hasattr(_per_thread, "scratch"):
        _per_thread.scratch = np.zeros(1, np.dtype(_SCRATCH, align=True))
    text = "".join(pairs)
    out = np.empty(3 * len(text) + _HEADER * len(pairs), np.int64)
    characters = np.frombuffer(bytearray(text, "ascii"), np.uint8)
    values = tuple(out[: _check_texts(workspace(), _per_thread.scratch, characters, out)].tolist())
    at = 0
    for _ in pairs:
        facts, at = values[at : at + _FACTS], at + _HEADER
        if count := values[at - 1]:
            start = at + 2 * values[at - 2]
            names = [text[values[i] : values[i + 1]] for i in range(at, start, 2)]
            at = start + count
            yield facts, names, values[start:at]
        else:
            yield facts, (), ()


@kernel
def _check_texts(records: Array, scratches: Array, text: Array, out: Array) -> int:
    """Write the header, the spans of the names and the numbers of each pair, and return the end."""
    work, scratch = records[0], scratches[0]
    start = at = 0
    while start < len(text):
        second = _next_line(text, start)
        third = _next_line(text, second)
        end = _next_line(text, third)
        formula, own_names = parse(scratch, text, start, second - 1, 0, False, scratch.formula)
        trace, names = parse(scratch, text, second, third - 1, own_names, True, scratch.trace)
        reference, _ = parse(scratch, text, third, end - 1, names, True, scratch.reference)
        has_reference, match = reference[1] < reference[2], DIFFERENT
        if formula[1] == formula[2]:
            status = NO_FORMULA
        elif third + 1 < end and not has_reference:
            status = NO_REFERENCE
        elif trace[1] == trace[2]:
            status = NO_TRACE
        else:
            status = check_trace(work, formula, trace, STEPS)
            match = compare(trace, reference, scratch.marks) if has_reference else DIFFERENT

        names = own_names if status == NO_TRACE else names if status == REFUTED else 0
        rows.copy(scratch.spans, 0, 2 * names, out, at + _HEADER)
        numbers, size, count = at + _HEADER + 2 * names, formula[2] - formula[1], 0
        if status == REFUTED:
            count = write_counterexample(work, out, numbers) - numbers
        elif status == NO_TRACE:
            count = size
            rows.copy(scratch.formula, formula[1], size, out, numbers)
        out[at], out[at + 1] = status, _is_temporal(*formula)
        out[at + 2], out[at + 3], out[at + 4], out[at + 5] = own_names, size, _form(*trace), match
        out[at + 6] = _count_names(*trace)
        out[at + 7] = _count_names(*reference) if has_reference else -1
        out[at + 8], out[at + 9] = names, count
        start, at = end, numbers + count
    return at


@helper
def parse(
    scratch: Any, text: Array, start: int, end: int, names: int, is_trace: bool, out: Array
) -> tuple[tuple[Array, int, int], int]:
    """Return the span of a text's tokens, which is empty if it is declined, and count the names."""
    notation, first, last, known = text[start], 0, NOT_POLISH, names
    if not 0 < end - start <= _LONGEST_TEXT:
        return (out, 0, 0), names
    if notation == _ASSIGNMENT:
        last, known = read_assignment(text, start + 1, end, scratch.spans, names, out)
    elif notation != _INFIX:
        last, known = read_polish(text, start + 1, end, is_trace, scratch.spans, names, out)
    if notation == _INFIX or (notation == _EITHER and last == NOT_POLISH):
        last, known = lex(text, start + 1, end, scratch.spans, names, scratch.lexed)
        first = reorder(scratch.lexed, last, is_trace, scratch.waiting, out)
    if not 0 < last - first <= MAX_TOKENS or (is_trace and _is_temporal(out, first, last)):
        return (out, 0, 0), names
    return (out, first, last), known


@helper
def _next_line(text: Array, position: int) -> int:
    while text[position] != _NEWLINE:
        position += 1
    return position + 1


@helper
def _is_temporal(tokens: Array, start: int, end: int) -> bool:
    found = False
    for position in range(start, end):
        found |= rows.IS_TEMPORAL[tokens[position]] != 0
    return found


@helper
def _count_names(tokens: Array, start: int, end: int) -> int:
    count = 0
    for position in range(start, end):
        count += tokens[position] >= NAME
    return count


@helper
def _form(tokens: Array, start: int, end: int) -> int:
    """The compiled twin of `form_of`."""
    form, missing = StepForm.LITERALS.value, 0
    for position in range(start, end):
        token = tokens[position]
        arity, is_negated = rows.ARITIES[token], position > start and tokens[position - 1] == _NOT
        if token == Op.OR.value and not missing and not is_negated:
            form = StepForm.ALTERNATIVES.value
        elif arity == 2 and (token != Op.AND.value or is_negated):
            return StepForm.ANY.value
        elif missing or token == Op.AND.value:
            missing = max(missing, 1) + arity - 1
    return form
