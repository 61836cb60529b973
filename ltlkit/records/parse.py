"""Parsing a record of a predictions file, whether ltlkit or another tool wrote it.

Its JSON becomes a `Pair`, which costs little and is all that compiled code needs. Parsing the
pair's formula and answer then makes a `Record`.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import StrEnum, auto
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

from ltlkit.records import extraction, values
from ltlkit.records.record import FORMAT_VERSION, Malformed, Record, Status, encode_answer
from ltlkit.records.spellings import DEFAULT_RULES, JSON, TOO_WIDE, Rules, read_answer
from solvers.logic.answers import Answer, Assignment, Trace
from solvers.logic.comparisons import interpret
from solvers.logic.formula import Formula, Logic, require_logic
from solvers.logic.step_forms import StepForm, form_of
from solvers.specs import evidence
from solvers.specs.large_dimacs import ClauseFile
from solvers.support.budget import Undecided
from solvers.support.errors import InputError, parses
from solvers.support.options import require_version
from solvers.syntax import infix, polish
from solvers.syntax.parser import ParsedFormula

MAX_ANSWER_CHARACTERS = 100_000  # The time limit does not cover parsing, so its work is bounded.

_PAST_THE_LIMIT = Malformed(
    None,
    f"it has over {MAX_ANSWER_CHARACTERS:,} characters or "
    f"{extraction.MAX_ESCAPED_QUOTES} escaped quotes",
)
_VERSION = repr(FORMAT_VERSION)
_LOGICS = {logic.value: logic for logic in Logic}
_STATUSES = {status.value: status for status in Status}


class Notation(StrEnum):
    """What is known of how a pair is written."""

    EITHER = auto()  # A formula without spaces is Polish if it can be, as `Uab`.
    INFIX = auto()  # of the formula, so that a name such as `Run` stays a name
    POLISH = auto()  # of the formula, the answer and the reference, as in a dataset


_EITHER, _INFIX = Notation.EITHER, Notation.INFIX  # A member of an enum is slow to look up.


class Pair(NamedTuple):
    """A formula and what was said of it, which is the judge's input."""

    formula: str | ParsedFormula | ClauseFile
    claim: Status | None  # such as `unsat`
    answer: Any  # its JSON value, as `read_answer` gives it
    logic: Logic | None = None
    reference: Any = None
    notation: Notation = Notation.EITHER
    written: Mapping[str, Any] = MappingProxyType(
        {}
    )  # the fields of the record, if it is in a file


Entry = tuple[int, str | Pair]  # a line number, with a record's JSON or with what it was read into


class Reading(NamedTuple):
    """An answer, with the formula that it is to be checked against."""

    formula: Formula
    answer: Answer | Malformed | None
    is_lenient: bool = False  # whether the strict rule would refuse the answer


def parse_record(entry: str | Pair, rules: Rules = DEFAULT_RULES) -> Record:
    return record_of(pair_in(entry, rules), rules)


def pair_in(entry: str | Pair, rules: Rules) -> Pair:
    """Give the pair of an entry, which is a record's JSON unless it has been read already."""
    return pair_of(parse_fields(entry), rules) if isinstance(entry, str) else entry


def parse_fields(line: str, required: Sequence[str] = ("formula", "answer")) -> dict[str, Any]:
    """Parse a record's JSON, which must have the `required` keys."""
    try:
        fields, end = JSON.raw_decode(line) if line[:1] == "{" else (None, 0)
        if end != len(line):  # `decode` is slower, but allows spaces and explains the rest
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
    if not "".join(fields).islower():
        fields = {key.lower(): value for key, value in fields.items()}
    if (version := fields.get("format_version")) is not None and repr(version) != _VERSION:
        require_version(fields, FORMAT_VERSION, None)
    if "answer" not in fields and "prediction" in fields:  # as the paper's own code writes it
        fields = {"reference": fields.get("trace"), **fields, "answer": fields["prediction"]}
    for key in required:
        if key not in fields:
            raise InputError(f'the record has no "{key}"')
    if not isinstance(fields["formula"], str):
        raise InputError('"formula" must be a string')
    return fields


def pair_of(fields: Mapping[str, Any], rules: Rules) -> Pair:
    """Make a pair of the fields that `parse_fields` gave."""
    text, logic = fields["formula"], named_logic(fields, rules)
    claim, raw = read_answer(fields["answer"], logic, rules.extract)
    if (reference := fields.get("reference")) is not None:
        reference = read_answer(reference, logic)[1]
    # ltlkit writes infix, so its own record of a name such as `Run` is not Polish.
    is_infix = " " not in text and not rules.strict and "format_version" in fields
    notation = _INFIX if is_infix and not _is_polish(raw) else _EITHER
    claim = claim or (status_of(fields) if "status" in fields else None)
    return Pair(text, claim, raw, logic, reference, notation, fields)


def read_reply(answer: Any, logic: Logic | None, rules: Rules) -> tuple[Status | None, Any]:
    """Do as `read_answer` does, except that an answer that is slow to parse becomes `Malformed`."""
    if isinstance(answer, str):
        if rules.extract and not (answer := extraction.answer_in(answer)):
            return Status.UNKNOWN, None
        quotes = answer.count('\\"')
        if len(answer) > MAX_ANSWER_CHARACTERS or quotes > extraction.MAX_ESCAPED_QUOTES:
            return None, _PAST_THE_LIMIT
    return read_answer(answer, logic)


def record_of(pair: Pair, rules: Rules) -> Record:
    """Parse a pair's formula, answer and reference.

    An answer that does not parse becomes `Malformed`, and a reference that does not parse leaves a
    `message`. Any other fault raises `InputError`.
    """
    source, raw, written = pair.formula, pair.answer, pair.written
    key, status = written.get("id"), pair.claim or Status.UNKNOWN
    if isinstance(source, ClauseFile):
        answer = decode_prediction(raw, Logic.PROP)
        return Record(key, Logic.PROP, str(source), status, answer, dimacs=source)
    is_error = status == Status.ERROR and raw is None
    try:
        parsed = formula_of(pair, rules)
    except InputError as error:
        if is_error:
            return Record(key, Logic.LTL, str(source), status)
        raise _within("formula", error) if written else error from None
    if pair.logic and not is_error:
        require_logic(parsed.formula, pair.logic)
    logic = logic_of(parsed.formula.is_temporal, pair, rules)
    formula, answer, is_lenient = with_answer(parsed, raw, logic, rules, pair.notation)
    if isinstance(source, str) and not rules.strict and evidence.may_be_glued(source):
        is_lenient |= formula_of(pair, Rules(strict=True)).formula != parsed.formula

    reference = message = None
    try:
        reference = _reference_of(pair, parsed, logic, rules)
    except InputError as error:
        message = _within("reference", error).cause
    opaque: Sequence[str] = ()
    if None in parsed.atoms.values():
        opaque = interpret(parsed.formula.names, parsed.atoms, parsed.domains).free
    return Record(
        key,
        logic,
        formula,
        status,
        answer,
        message=message,
        reference=reference,
        renaming=renaming_of(written),
        opaque=opaque,
        is_lenient=is_lenient,
    )


def logic_of(is_temporal: bool, pair: Pair, rules: Rules) -> Logic:
    """Choose the logic in which an answer is read, given whether its formula is temporal.

    A formula without temporal operators belongs to both logics, and LTL datasets hold some. The
    strict rule takes an assignment for it, or a trace unless the logic is named as propositional.
    """
    named = pair.logic
    if named and (not rules.strict or named == Logic.LTLF or pair.notation == Notation.POLISH):
        return named
    if rules.strict:
        is_trace = isinstance(pair.answer, str) and "{" in pair.answer and named != Logic.PROP
    else:
        is_trace = _looks_temporal(pair.answer) or _looks_temporal(pair.reference)
    return Logic.LTL if is_temporal or is_trace else Logic.PROP


def _reference_of(pair: Pair, parsed: ParsedFormula, logic: Logic, rules: Rules) -> Answer | None:
    if (raw := pair.reference) is None:
        return None
    if rules.strict and not logic.is_finite:  # It may be a trace beside an assignment.
        logic = logic_of(parsed.formula.is_temporal, Pair("", None, raw), rules)
    if parsed.atoms or parsed.domains or values.gives_values(raw, parsed.formula):
        raw = encode_answer(with_answer(parsed, raw, logic, Rules(strict=False)).answer)
        return decode_answer(raw, logic)
    return decode_answer(raw, logic, pair.notation)


def _looks_temporal(raw: object) -> bool:
    return isinstance(raw, str) and ("{" in raw or not parses(polish.parse_assignment, raw))


def formula_of(pair: Pair, rules: Rules) -> ParsedFormula:
    """Parse a pair's formula. Its answer may show that `Fship` is `F ship`, and nothing more."""
    assert not isinstance(pair.formula, ClauseFile), "which is too large to be a formula"
    if isinstance(pair.formula, ParsedFormula):
        return pair.formula
    answer = "" if rules.strict or not isinstance(pair.answer, str | dict) else pair.answer
    names = answer if isinstance(answer, str) else " ".join(answer)
    return read_formula(pair.formula, pair.logic, names, pair.notation)


def read_formula(
    text: str, logic: Logic | None = None, names: str = "", notation: Notation = Notation.EITHER
) -> ParsedFormula:
    """Parse infix or Polish text. `names` is other text that shows which words are names."""
    if notation == Notation.POLISH:
        return ParsedFormula(polish.parse_formula(text))
    if notation == Notation.EITHER and " " not in text.strip():
        with suppress(InputError):
            return ParsedFormula(polish.parse_formula(text))
    dialect = infix.dialect_of(logic)
    if evidence.may_be_glued(text):
        dialect = evidence.with_splits(dialect, f"{text}\n{names}")
    try:
        return infix.read_formula(text, dialect)
    except InputError:
        if parses(polish.parse_formula, text):
            return ParsedFormula(polish.parse_formula(text))
        raise


def _is_polish(answer: object) -> bool:
    """Tell whether an answer is written as a data file has it."""
    if not isinstance(answer, str) or "cycle{" in answer:
        return False
    is_finite = " " not in answer.strip() and ";" in answer
    logics = Logic if is_finite else (Logic.LTL, Logic.PROP)
    return any(parses(partial(polish.parse_answer, logic=logic), answer) for logic in logics)


def with_answer(
    parsed: ParsedFormula,
    raw: object,
    logic: Logic,
    rules: Rules,
    notation: Notation = Notation.EITHER,
) -> Reading:
    """Decode an answer, and restate any values that it gives in the formula's own comparisons."""
    formula, atoms, domains = parsed.formula, parsed.atoms, parsed.domains
    has_values = bool(atoms or domains or values.gives_values(raw, formula))
    given = values.with_comparisons(raw, formula) if has_values else raw
    answer = decode_prediction(given, logic, notation)
    form = form_of(answer) if isinstance(answer, Answer) else StepForm.LITERALS
    if form > rules.widest_form:
        answer = Malformed(raw, TOO_WIDE[rules.widest_form])
    is_lenient = form > StepForm.LITERALS
    if has_values and isinstance(answer, Answer):
        try:
            return Reading(*values.restated(formula, atoms, domains, answer), is_lenient)
        except InputError as error:  # It is past a limit. If the formula is, that is raised below.
            answer = Malformed(raw, error.cause)
        except Undecided:
            answer = Malformed(raw, "it has too many comparisons to tell whether values give it")
    if has_values:
        formula = interpret(formula.names, atoms, domains).applied(formula, logic.is_temporal)
    return Reading(formula, answer, is_lenient)


def decode_prediction(
    raw: object, logic: Logic, notation: Notation = Notation.EITHER
) -> Answer | Malformed | None:
    """Decode an answer that may be malformed."""
    try:
        return raw if isinstance(raw, Malformed) else decode_answer(raw, logic, notation)
    except InputError as error:
        return Malformed(raw, str(error))


def decode_answer(raw: object, logic: Logic, notation: Notation = Notation.EITHER) -> Answer | None:
    """Convert a JSON value, in infix or Polish notation, to an answer, or raise `InputError`."""
    if raw is None:
        return None
    if notation == Notation.POLISH and isinstance(raw, str):
        return polish.parse_answer(raw, logic)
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
    if not (logic := _LOGICS.get(str(name).strip().lower())):
        raise InputError(f'"logic" must be one of {", ".join(Logic)}, not {name!r}')
    return logic


def status_of(fields: Mapping[str, Any]) -> Status:
    """Read the status of a record. Other tools have their own, which count as `unknown`."""
    return _STATUSES.get(str(fields.get("status")).strip().lower()) or Status.UNKNOWN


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
