"""Parsing a record of a predictions file, whether ltlkit or another tool wrote it."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ltlkit.records import values
from ltlkit.records.record import FORMAT_VERSION, Malformed, Record, Status, encode_answer
from ltlkit.records.spellings import (
    DEEPLTL,
    JSON,
    NOT_LITERALS,
    Rules,
    has_only_literals,
    read_answer,
)
from solvers.logic.answers import Answer, Assignment, Trace
from solvers.logic.comparisons import interpret
from solvers.logic.formula import Formula, Logic, require_logic
from solvers.specs import evidence
from solvers.support.errors import InputError, parses
from solvers.support.options import require_version
from solvers.syntax import infix, polish
from solvers.syntax.parser import ParsedFormula


class Reading(NamedTuple):
    """An answer, with the formula that it is to be checked against."""

    formula: Formula
    answer: Answer | Malformed | None
    is_lenient: bool = False  # whether the strict rule would refuse the answer


def parse_record(line: str, rules: Rules = DEEPLTL) -> Record:
    """Parse the fields of a record that `verify` needs.

    An answer that does not parse becomes `Malformed`, and a reference that does not parse leaves a
    `message`. Any other fault raises `InputError`.
    """
    return record_of(parse_fields(line), rules)


def parse_fields(line: str, required: Sequence[str] = ("formula", "answer")) -> dict[str, Any]:
    """Parse a record's JSON, which must have the `required` keys."""
    try:
        fields = JSON.decode(line)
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
    if fields.get("format_version") is not None:
        require_version(fields, FORMAT_VERSION, None)
    for key in required:
        if key not in fields:
            raise InputError(f'the record has no "{key}"')
    if not isinstance(fields["formula"], str):
        raise InputError('"formula" must be a string')
    return fields


def record_of(fields: Mapping[str, Any], rules: Rules) -> Record:
    """Make a record of the fields that `parse_fields` gave."""
    text, (claim, raw) = fields["formula"], read_answer(fields["answer"], rules.extract)
    status = claim or status_of(fields)
    if fields.get("dimacs") is not None:  # `formula` only describes the file that this names.
        answer = decode_prediction(raw, Logic.PROP)
        return Record(fields.get("id"), Logic.PROP, text, status, answer, written=fields)
    named, written = named_logic(fields, rules), read_answer(fields.get("reference"))[1]
    try:
        parsed = read_formula(text, named) if rules.strict else _read_beside(text, raw, named)
    except InputError as error:
        if status == Status.ERROR and raw is None:
            return Record(fields.get("id"), Logic.LTL, text, status, written=fields)
        raise _within("formula", error) from None
    if named and (status != Status.ERROR or raw is not None):
        require_logic(parsed.formula, named)
    if not rules.strict and not named and _looks_temporal(written):
        named = Logic.LTL
    logic = logic_of(parsed.formula.is_temporal, raw, named, rules)
    formula, answer, is_lenient = with_answer(parsed, raw, logic, rules)
    if not rules.strict and answer is not None and _may_be_ambiguous(text):
        with suppress(InputError):
            is_lenient |= read_formula(text, logic).formula != parsed.formula

    reference = message = None
    try:
        kind = logic
        if rules.strict and not logic.is_finite:
            kind = logic_of(parsed.formula.is_temporal, written, None, rules)
        if written is not None and values.gives_values(written, parsed.formula):
            written = encode_answer(with_answer(parsed, written, kind).answer)
        reference = decode_answer(written, kind)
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
        renaming=renaming_of(fields),
        opaque=[name for name, comparison in parsed.atoms.items() if comparison is None],
        is_lenient=is_lenient,
        written=fields,
    )


def logic_of(is_temporal: bool, raw: object, named: Logic | None, rules: Rules) -> Logic:
    """Choose the logic in which an answer is read, given whether its formula is temporal.

    A formula without temporal operators belongs to both logics, and LTL datasets hold some. The
    strict rule takes an assignment for it, or a trace unless the logic is named as propositional.
    """
    if not rules.strict or named == Logic.LTLF:
        return named or (Logic.LTL if is_temporal or _looks_temporal(raw) else Logic.PROP)
    is_trace = isinstance(raw, str) and "{" in raw and named != Logic.PROP
    return Logic.LTL if is_temporal or is_trace else Logic.PROP


def _looks_temporal(raw: object) -> bool:
    return isinstance(raw, str) and ("{" in raw or not parses(polish.parse_assignment, raw))


def read_formula(text: str, logic: Logic | None = None) -> ParsedFormula:
    """Parse infix or Polish text by itself. A word that could be either, as `Uab`, is Polish."""
    if " " not in text.strip():
        with suppress(InputError):
            return ParsedFormula(polish.parse_formula(text))
    try:
        return _read_infix(text, "", logic)
    except InputError:
        if parses(polish.parse_formula, text):
            return ParsedFormula(polish.parse_formula(text))
        raise


def _may_be_ambiguous(text: str) -> bool:
    return " " not in text.strip() or evidence.may_be_glued(text)


def _read_beside(text: str, answer: object, logic: Logic | None) -> ParsedFormula:
    """Parse infix or Polish text. `Uab` could be either, so the answer's notation decides."""
    readers = (polish.parse_trace, polish.parse_assignment)
    is_polish = isinstance(answer, str) and "cycle{" not in answer
    is_polish = is_polish and any(parses(read, str(answer)) for read in readers)
    is_polish |= logic == Logic.LTLF and isinstance(answer, str) and _is_finite_polish(answer)
    is_polish = is_polish or (" " not in text.strip() and not parses(infix.read_formula, text))
    if is_polish and parses(polish.parse_formula, text):
        return ParsedFormula(polish.parse_formula(text))
    return _read_infix(text, " ".join(answer) if isinstance(answer, dict) else str(answer), logic)


def _is_finite_polish(text: str) -> bool:
    """Tell whether a finite trace is written as a data file has it. `a;b;` is the same in infix."""
    return " " not in text.strip() and ";" in text and parses(polish.parse_finite_trace, text)


def _read_infix(text: str, names: str, logic: Logic | None) -> ParsedFormula:
    """Parse infix text. Other `names` show whether `Fship` is `F ship`."""
    dialect = infix.dialect_of(logic)
    if evidence.may_be_glued(text):
        dialect = evidence.with_splits(dialect, f"{text}\n{names}")
    return infix.read_formula(text, dialect)


def with_answer(
    parsed: ParsedFormula, raw: object, logic: Logic, rules: Rules = DEEPLTL
) -> Reading:
    """Decode an answer, and restate any values that it gives in the formula's own comparisons."""
    formula, atoms, domains = parsed.formula, parsed.atoms, parsed.domains
    has_values = bool(atoms or domains or values.gives_values(raw, formula))
    answer = decode_prediction(values.with_comparisons(raw, formula) if has_values else raw, logic)
    is_lenient = isinstance(answer, Answer) and not has_only_literals(answer)
    if is_lenient and rules.strict:
        answer, is_lenient = Malformed(raw, NOT_LITERALS), False
    if has_values and isinstance(answer, Answer):
        try:
            return Reading(*values.restated(formula, atoms, domains, answer), is_lenient)
        except InputError as error:  # It is past a limit. If the formula is, that is raised below.
            answer = Malformed(raw, error.cause)
    if has_values:
        formula = interpret(formula.names, atoms, domains).applied(formula, logic.is_temporal)
    return Reading(formula, answer, is_lenient)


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
    if logic.is_finite:
        return _finite_trace(raw)
    if isinstance(raw, str) and not logic.is_temporal:
        if "=" in raw and '"' not in raw:
            raise InputError("an assignment must give each name one value, as in 'a=1, b=0'")
        if raw.rstrip().endswith("}"):
            raise InputError("the answer must be an assignment such as 'a=1, b=0', not a trace")
        return polish.parse_assignment(raw)
    if isinstance(raw, str) and not re.search(r"cycle\s*\{", raw, re.IGNORECASE):
        if "{" not in raw:
            raise InputError(infix.NO_LOOP)
        return polish.parse_trace(raw)
    if logic.is_temporal:
        if not isinstance(raw, str):
            raise InputError('an LTL answer must be a string such as "a; cycle{b}"')
        return infix.parse_trace(raw)
    return Assignment.of(_cube(raw, 'a propositional answer must be an object such as {"a": true}'))


def _cube(raw: object, fault: str) -> dict[str, bool]:
    """Read a JSON object of truth values, and raise `fault` for any other value."""
    if not isinstance(raw, dict) or any(value not in (True, False) for value in raw.values()):
        raise InputError(fault)
    return {name: bool(value) for name, value in raw.items()}


def _finite_trace(raw: object) -> Trace:
    """Read a finite trace. An assignment is a trace of one step."""
    if not isinstance(raw, str):
        return Trace.of_cubes([_cube(raw, 'an LTLf answer must be a string such as "a; b"')], 1)
    if not parses(infix.parse_finite_trace, raw) and parses(polish.parse_finite_trace, raw):
        return polish.parse_finite_trace(raw)
    return infix.parse_finite_trace(raw)


def named_logic(fields: Mapping[str, Any], rules: Rules) -> Logic | None:
    """Return the logic that a record names, or else the one that the rules do, if any."""
    if (name := fields.get("logic")) is None:
        return Logic.LTLF if rules.is_finite else None
    if (logic := str(name).strip().lower()) not in list(Logic):
        raise InputError(f'"logic" must be one of {", ".join(Logic)}, not {name!r}')
    return Logic(logic)


def status_of(fields: Mapping[str, Any]) -> Status:
    """Read the status of a record. Other tools have their own, which count as `unknown`."""
    stated = str(fields.get("status")).strip().lower()
    return Status(stated) if stated in list(Status) else Status.UNKNOWN


def renaming_of(fields: Mapping[str, Any]) -> dict[str, str] | None:
    """Read the renaming of a variant, or give None for any other record."""
    renaming: Any = fields.get("renaming")
    if isinstance(renaming, str):  # A table holds the map as text.
        with suppress(ValueError, RecursionError):
            renaming = JSON.decode(renaming.strip() or "null")
    if renaming is None:
        return None
    pairs: Any = renaming.items() if isinstance(renaming, dict) else [("", False)]
    names = {old: new for old, new in pairs if new is not None}  # Arrow pads objects with nulls.
    if not all(isinstance(n, str) for n in names.values()) or len({*names.values()}) != len(names):
        raise InputError('"renaming" must map each name to a different new name')
    if fields.get("id") is None:
        raise InputError('a record with "renaming" needs the "id" of its formula')
    return names


def _within(key: str, error: InputError) -> InputError:
    column = f", at its character {error.column}" if error.column else ""
    return InputError(f'in "{key}"{column}: {error.cause}')
