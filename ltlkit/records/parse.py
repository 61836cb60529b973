"""Parsing a record of a predictions file, whether ltlkit or another tool wrote it."""

import json
import re
from collections.abc import Mapping
from typing import Any

from ltlkit.records import values
from ltlkit.records.record import FORMAT_VERSION, Malformed, Record, Status, encode_answer
from solvers.logic.answers import Answer, Assignment
from solvers.logic.comparisons import interpret
from solvers.logic.formula import Formula, Logic, require_logic
from solvers.specs import evidence
from solvers.support.errors import InputError, parses
from solvers.support.options import require_version
from solvers.syntax import infix, polish
from solvers.syntax.dialects import SPOT
from solvers.syntax.parser import ParsedFormula


def parse_record(line: str) -> Record:
    """Parse the fields of a record that `verify` needs.

    An answer that does not parse becomes `Malformed`, and a reference that does not parse leaves a
    `message`. Any other fault raises `InputError`.
    """
    try:
        fields = json.loads(line)
    except json.JSONDecodeError as error:
        is_cut = (
            error.pos >= len(line.rstrip())
            or error.msg.startswith("Unterminated")
            or (line.lstrip().startswith("{") and not line.rstrip().endswith("}"))
        )
        cause = "the record is cut off" if is_cut else "not valid JSON"
        raise InputError(f"{cause} ({error.msg.removesuffix(' at')})", column=error.colno) from None
    except (RecursionError, ValueError):
        raise InputError("not a record: a value is too large or nests too deeply") from None
    if not isinstance(fields, dict):
        raise InputError('expected one JSON object a line, with "formula" and "answer"')
    fields = {key.lower(): value for key, value in fields.items()}
    require_version({"format_version": 1} | fields, FORMAT_VERSION, None)
    for key in ("formula", "answer"):
        if key not in fields:
            raise InputError(f'the record has no "{key}"')
    text, raw = fields["formula"], fields["answer"]
    if not isinstance(text, str):
        raise InputError('"formula" must be a string')

    claim = str(fields.get("status")).strip().lower()  # other tools have statuses of their own
    status = Status(claim) if claim in list(Status) else Status.UNKNOWN
    if fields.get("dimacs") is not None:  # `formula` only describes the file that this names.
        answer = decode_prediction(raw, Logic.PROP)
        return Record(fields.get("id"), Logic.PROP, text, status, answer, written=fields)
    try:
        parsed = _parse_formula(text, raw)
    except InputError as error:
        if status == Status.ERROR and raw is None:
            return Record(fields.get("id"), Logic.LTL, text, status, written=fields)
        raise _within("formula", error) from None
    formula = parsed.formula
    looks_temporal = formula.is_temporal or any(
        isinstance(value, str) and not parses(polish.parse_assignment, value)
        for value in (raw, fields.get("reference"))
    )
    logic = _logic(fields) or (Logic.LTL if looks_temporal else Logic.PROP)
    if status != Status.ERROR or raw is not None:
        require_logic(formula, logic)
    formula, answer = with_answer(parsed, raw, logic)

    reference = message = None
    try:
        written = fields.get("reference")
        if written is not None and values.gives_values(written, parsed.formula):
            written = encode_answer(with_answer(parsed, written, logic)[1])
        reference = decode_answer(written, logic)
    except InputError as error:
        message = _within("reference", error).cause
    return Record(
        fields.get("id"),
        logic,
        formula,
        status,
        answer,
        message=message,
        reference=reference,
        renaming=_renaming(fields),
        opaque=[name for name, comparison in parsed.atoms.items() if comparison is None],
        written=fields,
    )


def _parse_formula(text: str, answer: object) -> ParsedFormula:
    """Parse infix or Polish text. `Uab` could be either, so the answer's notation decides."""
    readers = (polish.parse_trace, polish.parse_assignment)
    is_polish = isinstance(answer, str) and "cycle{" not in answer
    is_polish = is_polish and any(parses(read, str(answer)) for read in readers)
    is_polish = is_polish or (" " not in text.strip() and not parses(infix.read_formula, text))
    if is_polish and parses(polish.parse_formula, text):
        return ParsedFormula(polish.parse_formula(text))
    if evidence.may_be_glued(text):  # The answer's names show whether `Fship` is `F ship`.
        names = " ".join(answer) if isinstance(answer, dict) else str(answer)
        return infix.read_formula(text, evidence.with_splits(SPOT, f"{text}\n{names}"))
    return infix.read_formula(text)


def with_answer(
    parsed: ParsedFormula, raw: object, logic: Logic
) -> tuple[Formula, Answer | Malformed | None]:
    """Decode an answer, and return it with the formula that it is to be checked against."""
    formula, atoms, domains = parsed.formula, parsed.atoms, parsed.domains
    if not (atoms or domains or values.gives_values(raw, formula)):
        return formula, decode_prediction(raw, logic)
    answer = decode_prediction(values.with_comparisons(raw, formula), logic)
    if isinstance(answer, Answer):
        return values.restated(formula, atoms, domains, answer)
    return interpret(formula.names, atoms, domains).applied(formula, logic.is_temporal), answer


def decode_prediction(raw: object, logic: Logic) -> Answer | Malformed | None:
    """Decode an answer that may be malformed."""
    try:
        return decode_answer(raw, logic)
    except InputError as error:
        return Malformed(raw, str(error))


def decode_answer(raw: object, logic: Logic) -> Answer | None:
    """Convert a JSON value, in infix or Polish notation, to an answer, or raise `InputError`."""
    if raw is None:
        return None
    if isinstance(raw, str) and not logic.is_temporal:
        return polish.parse_assignment(raw)
    if isinstance(raw, str) and not re.search(r"cycle\s*\{", raw, re.IGNORECASE):
        if "{" not in raw:
            raise InputError(infix.NO_LOOP)
        return polish.parse_trace(raw)
    if logic.is_temporal:
        if not isinstance(raw, str):
            raise InputError('an LTL answer must be a string such as "a; cycle{b}"')
        return infix.parse_trace(raw)
    if not isinstance(raw, dict) or any(value not in (True, False) for value in raw.values()):
        raise InputError('a propositional answer must be an object such as {"a": true}')
    return Assignment.of({name: bool(value) for name, value in raw.items()})


def _logic(fields: Mapping[str, Any]) -> Logic | None:
    if (name := fields.get("logic")) is None:
        return None
    if (logic := str(name).strip().lower()) not in list(Logic):
        raise InputError(f'"logic" must be one of {", ".join(Logic)}, not {name!r}')
    return Logic(logic)


def _renaming(fields: Mapping[str, Any]) -> dict[str, str] | None:
    renaming = fields.get("renaming")
    if renaming is None:
        return None
    new_names = renaming.values() if isinstance(renaming, dict) else [None]
    if not all(isinstance(n, str) for n in new_names) or len(set(new_names)) != len(new_names):
        raise InputError('"renaming" must map each name to a different new name')
    if fields.get("id") is None:
        raise InputError('a record with "renaming" needs the "id" of its formula')
    return dict(renaming)


def _within(key: str, error: InputError) -> InputError:
    column = f", at its character {error.column}" if error.column else ""
    return InputError(f'in "{key}"{column}: {error.cause}')
