"""The fast path for a large predictions file, which checks records in batches by compiled code.

It takes only ordinary records: an ASCII infix formula with a well-formed answer. Every other line
is handed back, to be parsed and judged by itself.
"""

import json
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np

from ltlkit.records.record import FORMAT_VERSION, EncodedAnswer, Line
from ltlkit.verification.judge import ALLOWS_COUNTEREXAMPLE, ALLOWS_NOTHING, Judgement, Outcome
from ltlkit.verification.scoreboard import ORIGIN_FIELDS, Scoreboard, as_written, origin_of
from solvers.compiled.checking import NOT_ONLY_LITERALS, SAME, check_traces, compare_traces
from solvers.compiled.infix import parse_groups
from solvers.compiled.results import CORRECT, REFUTED, UNDECIDED
from solvers.compiled.rows import Array, Rows
from solvers.specs.evidence import may_be_glued, with_splits
from solvers.support.progress import ProgressCallback, ignore_progress
from solvers.syntax import infix
from solvers.syntax.dialects import SPOT

_BATCH_SIZE = 4096
_NO_REFERENCE = "cycle{0}"  # equal to no correct answer
_SIGNS: dict[object, str] = {True: "", False: "!"}
_VERSION = repr(FORMAT_VERSION)
_decode = json.JSONDecoder().raw_decode
_format_name = lru_cache(4096)(infix.format_name)


def score_batches(
    lines: Sequence[Line], board: Scoreboard, progress: ProgressCallback = ignore_progress
) -> list[Line]:
    """Add the ordinary records to `board`, and return the other lines."""
    rest: list[Line] = []
    for start in range(0, len(lines), _BATCH_SIZE):
        progress(start - len(rest), len(lines))
        rest += _score_batch(lines[start : start + _BATCH_SIZE], board)
    return rest


def _score_batch(lines: Sequence[Line], board: Scoreboard) -> list[Line]:
    records: list[dict[str, Any]] = []
    texts: list[str] = []
    for _, line in lines:
        fields, triple = _read_ordinary(line)
        records.append(fields)
        texts += triple
    text = "".join(texts)
    values = np.frombuffer(bytearray(text, "ascii"), np.uint8)
    parsed = parse_groups(Rows.of_lengths(values, np.fromiter(map(len, texts), np.int64)), 3)
    is_assignment = np.array([type(fields.get("answer")) is dict for fields in records])
    rows = np.flatnonzero(parsed.is_read & ~(is_assignment & parsed.is_temporal))
    formulas, answers, references = (parsed.tokens.take(3 * rows + part) for part in range(3))
    statuses, counterexamples = check_traces(formulas, answers)
    matches, is_correct = compare_traces(answers, references), statuses == CORRECT

    is_decided = (statuses != UNDECIDED) & ~(is_correct & (matches == NOT_ONLY_LITERALS))
    propositions, sizes = parsed.name_counts[rows].tolist(), formulas.lengths.tolist()
    checked = [records[row] for row in rows.tolist()]
    # Records are grouped by their raw fields, so that an origin is worked out once for a group.
    raw_origins = ([fields.get(key) for fields in checked] for key in ORIGIN_FIELDS)
    groups = zip(propositions, sizes, (matches == SAME).tolist(), *raw_origins, strict=True)
    correct = Counter(compress(groups, (is_decided & is_correct).tolist()))
    for (name_count, size, is_exact, *raw), count in correct.items():
        outcome = Outcome.EXACT if is_exact else Outcome.CORRECT
        origin = origin_of(dict(zip(ORIGIN_FIELDS, raw, strict=True)))
        board.count((name_count, size), outcome, origin, count)

    for index in np.flatnonzero(is_decided & ~is_correct).tolist():
        row, reason, counterexample = rows[index], ALLOWS_NOTHING, None
        if statuses[index] == REFUTED:
            spans = parsed.name_spans[row].tolist()
            names = [text[start:end] for start, end in zip(spans[::2], spans[1::2], strict=True)]
            reason = ALLOWS_COUNTEREXAMPLE
            counterexample = _encoded(counterexamples[index], names, is_assignment[row])
        judgement = Judgement(Outcome.INCORRECT, reason, counterexample)
        cell, fields = (propositions[index], sizes[index]), records[row]
        board.add(cell, as_written(lines[row][0], fields), judgement, origin_of(fields))
    is_left = np.ones(len(lines), np.bool_)
    is_left[rows[is_decided]] = False
    return [lines[row] for row in np.flatnonzero(is_left).tolist()]


def _read_ordinary(line: str) -> tuple[dict[str, Any], tuple[str, str, str]]:
    """Return a record's fields, and its formula, answer and reference as infix text.

    Both are empty if the record is not ordinary.
    """
    try:
        fields, end = _decode(line)
        get = fields.get
        formula, answer, reference = fields["formula"], fields["answer"], get("reference")
        is_trace = type(answer) is str
        if not is_trace:
            answer = _as_trace(answer)
            reference = None if reference is None else _as_trace(reference)
        hash((get("engine"), get("candidate"), get("solution")))  # a list cannot be grouped by
        texts = (formula, answer, _NO_REFERENCE if reference is None else reference)
        if (
            end == len(line)
            and "".join(texts).isascii()
            and not (may_be_glued(formula) and with_splits(SPOT, f"{formula}\n{answer}").splits)
            and "".join(fields).islower()
            and get("status") in ("sat", "unknown", None)
            and get("logic") in ("ltl" if is_trace else "prop", None)
            and get("renaming") is None
            and repr(get("format_version", FORMAT_VERSION)) == _VERSION
        ):
            return fields, texts
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    return {}, ("", "", "")


def _as_trace(assignment: dict[str, Any]) -> str:
    literals = [_SIGNS[value] + _format_name(name) for name, value in assignment.items()]
    return f"cycle{{{'&'.join(literals) or 1}}}"


def _encoded(lasso: Array, names: list[str], as_assignment: bool) -> EncodedAnswer:
    """Convert a counterexample from `check_traces` to the JSON value that a record holds."""
    length, loop_start, *values = lasso.tolist()
    names = names[: len(values)]  # the others occur only in the reference
    if as_assignment:
        return {name: bool(value & 1) for name, value in zip(names, values, strict=True)}
    pairs = list(zip(map(_format_name, names), values, strict=True))
    steps = [
        " & ".join([_SIGNS[value >> step & 1] + name for name, value in pairs]) or "1"
        for step in range(length)
    ]
    return infix.join_steps(steps[:loop_start], steps[loop_start:])
