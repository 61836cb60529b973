"""Making records of answers that other tools wrote as plain text, one answer to a line."""

import json
import re
from contextlib import suppress
from typing import Any

from ltlkit.records.parse import decode_prediction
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

Records = tuple[list[Line], list[InputError]]  # the errors are of formulas that were left out

_CLAIMS = {UNSATISFIABLE: Status.UNSAT, "unsat": Status.UNSAT, "unsatisfiable": Status.UNSAT}
_CLAIMS |= {TIMED_OUT: Status.UNKNOWN, "unknown": Status.UNKNOWN}
_COMMENT = re.compile(rf"({QUOTED})|#.*")
_PAIR = re.compile(rf"({QUOTED}|[\w.]+)\s*=\s*([01]|true|false)\b[\s,;]*", re.IGNORECASE)


def paired(formulas: FormulaFile, lines: list[str], source: str, logic: Logic | None) -> Records:
    """Make a record of each formula with the answer that stands at the same place in `lines`."""
    answers, count = list(content_lines(lines)), len(formulas.problems)
    if len(answers) != count:  # then a blank line may be an empty answer
        spaced = [(n, t) for n, t in enumerate(lines, start=1) if not t.lstrip().startswith("#")]
        if len(spaced) != count:
            cause = f"has {len(answers):,} answers, but {formulas.source} has {count:,} formulas"
            raise InputError(cause, source)
        answers = spaced
    if logic is None:
        has_traces = any("{" in t and isinstance(read_answer_line(t)[1], str) for _, t in answers)
        logic = Logic.LTL if has_traces and formulas.syntax != Syntax.DEEPLTL else formulas.logic
    records, errors = [], []
    for number, (problem, (line, text)) in enumerate(zip(formulas.problems, answers, strict=True)):
        try:
            formula = problem.with_meaning(logic)
        except InputError as error:
            errors.append(problem.placed(error, formulas.source))
            continue
        reference = encode_answer(problem.reference)
        records.append((line, _record(number + 1, formula, text, logic, reference)))
    return records, errors


def records_of_data_file(lines: list[str], source: str) -> Records:
    """Make records of a file in DeepLTL's two-line format, taking its answers as predictions."""
    logic = deepltl.detect_logic(lines) or Logic.LTL
    records, errors = [], []
    for number, entry in enumerate(deepltl.entries(lines), start=1):
        try:
            formula = polish.parse_formula(entry.problem)
            records.append((entry.answer_line, _record(number, formula, entry.answer or "", logic)))
        except InputError as error:
            errors.append(error.at(source, entry.line))
    return records, errors


def _record(number: int, formula: Formula, text: str, logic: Logic, reference: Any = None) -> str:
    status, answer = read_answer_line(text)
    answer = encode_answer(decode_prediction(answer, logic))
    fields = {"id": number, "logic": logic, "formula": infix.format_formula(formula)}
    return json.dumps(fields | {"status": status, "answer": answer, "reference": reference})


def read_answer_line(line: str) -> tuple[Status | None, Any]:
    """Read a line as a claim such as `unsat`, or else as the JSON value of an answer."""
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
