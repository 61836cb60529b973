"""The fast path for a large predictions file, which checks records in batches by compiled code.

It takes only ordinary records: an ASCII formula with a well-formed answer. Every other line is
handed back, to be parsed and judged by itself.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from ltlkit.records.record import FORMAT_VERSION, Line
from ltlkit.records.spellings import DEEPLTL, JSON, LITERAL_OPERATORS, Rules, read_answer
from ltlkit.verification import ordinary
from ltlkit.verification.judge import Outcome
from ltlkit.verification.scoreboard import ORIGIN_FIELDS, Scoreboard, as_written, origin_of
from solvers.compiled.checking import NOT_ONLY_LITERALS, SAME, check_traces, compare_traces
from solvers.compiled.infix import parse_groups
from solvers.compiled.results import CORRECT, UNDECIDED
from solvers.compiled.rows import Array, Rows, token_table
from solvers.logic.operators import Op
from solvers.support.progress import ProgressCallback, ignore_progress

_NO_REFERENCE = "cycle{0}"  # equal to no correct answer
_BEYOND_LITERALS = token_table({op: op not in LITERAL_OPERATORS for op in Op}).astype(np.bool_)
_VERSIONS = (repr(FORMAT_VERSION), repr(float(FORMAT_VERSION)))
_Ordinary = tuple[dict[str, Any], bool, tuple[str, str, str]]


def score_batches(
    lines: Sequence[Line],
    board: Scoreboard,
    progress: ProgressCallback = ignore_progress,
    rules: Rules = DEEPLTL,
) -> list[Line]:
    """Add the ordinary records to `board`, and return the other lines."""
    rest: list[Line] = []
    for start in range(0, len(lines), ordinary.BATCH_SIZE):
        progress(start - len(rest), len(lines))
        rest += _score_batch(lines[start : start + ordinary.BATCH_SIZE], board, rules)
    return rest


def _score_batch(lines: Sequence[Line], board: Scoreboard, rules: Rules) -> list[Line]:
    records, kinds, texts = [], [], list[str]()
    for _, line in lines:
        fields, kind, triple = _read_ordinary(line, rules)
        records.append(fields)
        kinds.append(kind)
        texts += triple
    text = "".join(texts)
    values = np.frombuffer(bytearray(text, "ascii"), np.uint8)
    parsed = parse_groups(Rows.of_lengths(values, np.fromiter(map(len, texts), np.int64)), 3)
    is_assignment = np.array(kinds)
    rows = np.flatnonzero(parsed.is_read & ~(is_assignment & parsed.is_temporal))
    formulas, answers, references = (parsed.tokens.take(3 * rows + part) for part in range(3))
    statuses, counterexamples = check_traces(formulas, answers)
    matches, is_correct = compare_traces(answers, references), statuses == CORRECT

    is_decided = (statuses != UNDECIDED) & ~(is_correct & (matches == NOT_ONLY_LITERALS))
    is_lenient = _has_other_than_literals(answers)
    if rules.strict:
        is_decided &= ~is_lenient
    board.lenient += int((is_decided & is_correct & is_lenient).sum())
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
        spans = parsed.name_spans[row := rows[index]].tolist()
        names = [text[start:end] for start, end in zip(spans[::2], spans[1::2], strict=True)]
        judgement = ordinary.refutation(names, counterexamples[index].tolist(), kinds[row])
        cell, fields = (propositions[index], sizes[index]), records[row]
        board.add(cell, as_written(lines[row][0], fields), judgement, origin_of(fields))
    is_left = np.ones(len(lines), np.bool_)
    is_left[rows[is_decided]] = False
    return [lines[row] for row in np.flatnonzero(is_left).tolist()]


def _has_other_than_literals(traces: Rows) -> Array:
    """Tell of each trace whether the strict rule refuses it, as `has_only_literals` would."""
    tokens = traces.values
    is_beyond = _BEYOND_LITERALS[tokens]
    is_beyond[1:] |= (tokens[:-1] == Op.NOT.value) & (tokens[1:] == Op.AND.value)
    found: Array = np.logical_or.reduceat(is_beyond, traces.bounds[:-1])
    return found


def _is_plain_trace(value: object) -> bool:
    """Tell whether a value needs no conversion. The parser declines it if it is no trace at all."""
    return type(value) is str and "cycle{" in value and value.isascii()


def _read_ordinary(line: str, rules: Rules) -> _Ordinary:
    """Return a record's fields, whether it has an assignment, and its three texts in infix.

    These are the formula, the answer and the reference, and are empty unless it is ordinary.
    """
    try:
        fields, end = JSON.raw_decode(line)
        get = fields.get
        formula, answer, reference = fields["formula"], fields["answer"], get("reference")
        trace, is_assignment = answer, False
        if rules.extract or not _is_plain_trace(answer):
            answer = read_answer(answer, rules.extract)[1]
            trace, is_assignment = ordinary.answer_text(answer, formula)
        formula, is_alike = ordinary.formula_text(formula, None if rules.strict else answer), False
        if reference is None:
            reference, is_alike = _NO_REFERENCE, is_assignment
        elif not _is_plain_trace(reference):
            reference, is_alike = ordinary.answer_text(read_answer(reference)[1], formula)
        hash((get("engine"), get("candidate"), get("solution")))  # a list cannot be grouped by
        if (
            end == len(line)
            and is_alike == is_assignment
            and "".join(fields).islower()
            and get("status") in ("sat", "unknown", None)
            and get("logic") in ("prop" if is_assignment else "ltl", None)
            and get("renaming") is None
            and repr(get("format_version", FORMAT_VERSION)) in _VERSIONS
        ):
            return fields, is_assignment, (formula, trace, reference)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    return {}, False, ("", "", "")
