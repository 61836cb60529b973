"""The ways in which an answer may be written, and the rules on what it may be.

Answer files, records and `ltlkit.check` all read an answer through `read_answer`.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ltlkit.records import extraction
from ltlkit.records.record import VERDICT_WORDS, Status
from solvers.logic.formula import Logic
from solvers.logic.step_forms import StepForm
from solvers.specs.deepltl import TIMED_OUT, UNSATISFIABLE
from solvers.syntax.lexer import QUOTED, unquote

# The fault of a step that is not of the widest form that the rules allow.
TOO_WIDE = {
    StepForm.LITERALS: "a step must be a conjunction of literals, such as 'a & !b', or 1",
    StepForm.ALTERNATIVES: "a step must list its alternatives, as in 'a & !b | c', or be 1",
}

_CLAIMS = VERDICT_WORDS | {UNSATISFIABLE: Status.UNSAT, TIMED_OUT: Status.UNKNOWN}
_COMMENT = re.compile(rf"({QUOTED}|(?<=\w)#\w(?=[^#]*[=}}]))|#.*")  # `#` may be in a name.
_PAIR = re.compile(rf"({QUOTED}|[\w.\[\]]++)\s*+==?\s*+({QUOTED}|-?[\w.]++)[\s,;&]*+")
_PAIRS = re.compile(rf"(?:{_PAIR.pattern})+")
_BITS = re.compile(r"\w++=[01](?:, \w++=[01])*+")
_VALUES = {"0": 0, "1": 1, "true": True, "false": False}
# pandas writes a missing value as NaN.
JSON = json.JSONDecoder(parse_constant=lambda _: None)


@dataclass(frozen=True)
class Rules:
    """The rules by which answers are read.

    If `strict`, a step may hold only literals, and the answer has no say in how its formula is
    read. If that is None, a step may also list alternatives, and if it is False, a step may be any
    propositional formula, which is DeepLTL's rule. With `extract`, the answer is looked for in free
    text. With `is_finite`, a record that names no logic is about finite traces.
    """

    strict: bool | None = None
    extract: bool = False
    is_finite: bool = False

    @property
    def widest_form(self) -> StepForm:
        if self.strict is None:
            return StepForm.ALTERNATIVES
        return StepForm.LITERALS if self.strict else StepForm.ANY


DEFAULT_RULES = Rules()


def read_answer(
    given: Any, logic: Logic | None = None, extract: bool = False
) -> tuple[Status | None, Any]:
    """Read a record's answer as a claim such as `unsat`, or else as the JSON value of an answer.

    On finite traces `;` separates steps. In any other `logic` it may separate the pairs of one
    assignment.

    >>> read_answer("a=1, c=false"), read_answer("UNSAT")[0].value
    ((None, {'a': 1, 'c': False}), 'unsat')
    """
    if not isinstance(given, str):
        if isinstance(given, dict) and None in given.values():  # Arrow pads objects with nulls.
            return None, {name: value for name, value in given.items() if value is not None}
        return None, given
    if extract and not (given := extraction.answer_in(given)):
        return Status.UNKNOWN, None
    if "cycle{" in given and "#" not in given and '"' not in given:
        return None, given
    claim, value = read_answer_line(given, logic)
    return claim, given if isinstance(value, str) and logic is not Logic.LTLF else value


def read_answer_line(line: str, logic: Logic | None = None) -> tuple[Status | None, Any]:
    """Do as `read_answer` does for a line of a file, and take off its comment."""
    text = (_COMMENT.sub(lambda match: match[1] or "", line) if "#" in line else line).strip()
    if claim := _CLAIMS.get(text.lower()):
        return claim, None
    if _BITS.fullmatch(text):  # the usual spelling of an assignment, read the quick way
        bits = dict(sorted([(pair[:-2], int(pair[-1])) for pair in text.split(", ")]))
        if len(bits) == text.count("="):
            return None, bits
    if "=" in text and _PAIRS.fullmatch(text):
        if logic is Logic.LTLF and (steps := _steps(text)):
            return None, steps
        pairs = {(unquote(n) if n[0] == '"' else n, _value(v)) for n, v in _PAIR.findall(text)}
        values = dict(pairs)
        return None, dict(sorted(values.items())) if len(values) == len(pairs) else text
    if text.startswith("{") and (":" in text or not text[1:-1].strip()):
        with suppress(ValueError, RecursionError):
            return read_answer(JSON.decode(text))
    return None, text


def _steps(pairs: str) -> str | None:
    """Write pairs of a name and a value as a finite trace, if `;` divides them into steps."""
    pieces = []
    for pair in _PAIR.finditer(pairs):
        truth, separator = _VALUES.get(pair[2].lower()), pairs[pair.end(2) : pair.end()]
        pieces.append(f"{pair[1]} = {pair[2] if truth is None else int(truth)}")
        pieces.append("; " * separator.count(";") or " & ")
    return "".join(pieces[:-1]) if any(";" in sign for sign in pieces[1:-1:2]) else None


def _value(text: str) -> object:
    """Read the right side of `name = value` as a truth value, a number or a word."""
    if (value := _VALUES.get(text.lower())) is not None:
        return value
    with suppress(ValueError):
        return json.loads(text)
    return text
