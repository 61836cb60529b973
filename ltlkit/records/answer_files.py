"""Other tools' answers, one a line, made into records together with their formulas."""

import json
import re
from contextlib import suppress
from typing import Any

from ltlkit.records.parse import decode_answer
from ltlkit.records.record import Line, Status, encode_answer
from solvers.logic.formula import Formula, Logic
from solvers.specs import deepltl
from solvers.specs.deepltl import TIMED_OUT, UNSATISFIABLE
from solvers.specs.detect import Syntax
from solvers.specs.read import FormulaFile
from solvers.support.errors import InputError
from solvers.support.files import content_lines
from solvers.syntax import infix, polish
from solvers.syntax.lexer import QUOTED, unquote

Records = tuple[list[Line], list[InputError]]  # and the formulas that could not be read

_CLAIMS = {UNSATISFIABLE: Status.UNSAT, "unsat": Status.UNSAT, "unsatisfiable": Status.UNSAT}
_CLAIMS |= {TIMED_OUT: Status.UNKNOWN, "unknown": Status.UNKNOWN}
_COMMENT = re.compile(rf"({QUOTED})|#.*")
_PAIR = re.compile(rf"({QUOTED}|[\w.]+)\s*=\s*([01]|true|false)\b[\s,;]*", re.IGNORECASE)


def paired(formulas: FormulaFile, lines: list[str], source: str, logic: Logic | None) -> Records:
    """The nth answer belongs to the nth formula."""
    answers, count = list(content_lines(lines)), len(formulas.problems)
    if len(answers) != count:  # then a blank line may be an empty answer
        spaced = [(n, t) for n, t in enumerate(lines, start=1) if not t.lstrip().startswith("#")]
        if len(spaced) != count:
            cause = f"has {len(answers):,} answers, but {formulas.source} has {count:,} formulas"
            raise InputError(cause, source)
        answers = spaced
    if logic is None:
        has_traces = any(isinstance(_value(text)[1], str) and "{" in text for _, text in answers)
        is_open = formulas.syntax != Syntax.DEEPLTL
        logic = Logic.LTL if has_traces and is_open else formulas.logic
    records, errors = [], []
    for number, (problem, (line, text)) in enumerate(zip(formulas.problems, answers, strict=True)):
        try:
            formula = problem.with_meaning(logic)
        except InputError as error:
            errors.append(error if error.source else error.at(formulas.source, problem.line))
            continue
        reference = encode_answer(problem.reference)
        records.append((line, _record(number + 1, formula, text, logic, reference)))
    return records, errors


def of_data_file(lines: list[str], source: str) -> Records:
    """DeepLTL's two-line format, with its answers taken as predictions."""
    logic = deepltl.detect_logic(lines) or Logic.LTL
    records, errors = [], []
    for number, entry in enumerate(deepltl.entries(lines), start=1):
        try:
            formula = polish.parse_formula(entry.problem)
        except InputError as error:
            errors.append(error.at(source, entry.line))
            continue
        records.append((entry.answer_line, _record(number, formula, entry.answer or "", logic)))
    return records, errors


def _record(number: int, formula: Formula, text: str, logic: Logic, reference: Any = None) -> str:
    status, answer = _value(text)
    with suppress(InputError):  # a malformed answer stays as it came
        answer = encode_answer(decode_answer(answer, logic))
    fields = {"id": number, "logic": logic, "formula": infix.format_formula(formula)}
    return json.dumps(fields | {"status": status, "answer": answer, "reference": reference})


def _value(line: str) -> tuple[Status | None, Any]:
    """What a line claims, or else its answer as a record would hold it."""
    text = _COMMENT.sub(lambda match: match[1] or "", line).strip()
    if claim := _CLAIMS.get(text.lower()):
        return claim, None
    if text and not _PAIR.sub("", text):
        pairs = {(unquote(n) if n[0] == '"' else n, v[0] in "1tT") for n, v in _PAIR.findall(text)}
        return None, dict(sorted(pairs)) if len(dict(pairs)) == len(pairs) else text
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return None, value
    return None, text
