"""Making records of answers that other tools wrote as plain text, one answer to a line."""

import json
import logging
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ltlkit.records.parse import with_answer
from ltlkit.records.record import Line, Status, encode_answer
from solvers.logic.formula import Formula, Logic
from solvers.specs import columns, csv_columns, deepltl
from solvers.specs.deepltl import TIMED_OUT, UNSATISFIABLE
from solvers.specs.detect import CONTAINERS, Syntax
from solvers.specs.excerpts import listed
from solvers.specs.formula_reader import holds_formula
from solvers.specs.read import FormulaFile, read_excerpts
from solvers.support.errors import InputError
from solvers.support.files import content_lines
from solvers.syntax import infix, polish
from solvers.syntax.lexer import QUOTED, unquote
from solvers.syntax.parser import ParsedFormula

Records = tuple[list[Line], list[InputError]]  # the errors are of formulas that were left out

_CLAIMS = {UNSATISFIABLE: Status.UNSAT, "unsat": Status.UNSAT, "unsatisfiable": Status.UNSAT}
_CLAIMS |= {TIMED_OUT: Status.UNKNOWN, "unknown": Status.UNKNOWN}
_COMMENT = re.compile(rf"({QUOTED}|(?<=\w)#\w(?=[^#]*[=}}]))|#.*")  # `#` may be in a name.
_PAIR = re.compile(rf"({QUOTED}|(?<![\w.])[\w.\[\]]+)\s*==?\s*({QUOTED}|-?[\w.]+)[\s,;&]*")
_LOOP = re.compile(r"(?:cycle\s*|;|^)\{[^{}]*\}$")
_ANSWER_TITLE = re.compile(
    r"(?:.*[\W_])?(?:answer|trace|prediction|predicted|witness|assignment|solution|output|model)s?",
    re.I,
)
_REFERENCE_TITLE = re.compile(r"(?:reference|expected|gold|target|ground.truth)(?:[\W_].*)?", re.I)
_log = logging.getLogger(__name__)


def paired(formulas: FormulaFile, lines: list[str], source: str, logic: Logic | None) -> Records:
    """Make a record of each formula with the answer that stands at the same place in `lines`."""
    answers, count = list(content_lines(lines)), len(formulas.problems)
    if len(answers) != count:  # then a blank line may be an empty answer
        spaced = [(n, t) for n, t in enumerate(lines, start=1) if not t.lstrip().startswith("#")]
        if len(spaced) != count:
            cause = f"has {len(answers):,} answers, but {formulas.source} has {count:,} formulas"
            raise InputError(cause, source)
        answers = spaced
    return _records(
        formulas, answers, [encode_answer(p.reference) for p in formulas.problems], logic
    )


def records_of_table(
    lines: list[str], source: str, syntax: Syntax | None, logic: Logic | None
) -> Records:
    """Make records of a CSV or TSV file that has a column of formulas and one of answers."""
    syntax = None if syntax in CONTAINERS else syntax
    is_formula = partial(holds_formula, syntax)
    try:
        table = csv_columns.read_table(lines, None, is_formula)
        titles = table.header.cells if table.header else []
        references = [i for i, title in enumerate(titles) if _REFERENCE_TITLE.fullmatch(title)]
        answers = [i for i, title in enumerate(titles) if _ANSWER_TITLE.fullmatch(title)]
        answers = [i for i in answers if i not in references]
        answers = [i for i in answers if titles[i].lower() != "model"] or answers  # a system's name
        answers = answers or _trace_columns(table, references)
        if len(answers) != 1:
            cause = "several columns hold" if answers else "no column holds"
            raise InputError(f"{cause} answers; give the title 'answer' to just one")
        scores = Counter({i: n for i, n in table.scores.items() if i not in answers + references})
        found = csv_columns.extract(table, columns.formula_column(scores, titles, None), is_formula)
    except InputError as error:
        cause = re.sub("choose one with --column.*", "give the title 'formula' to one", error.cause)
        raise InputError(cause, source, error.line) from None
    if not found.excerpts:
        raise InputError("has no records: it is only a header", source)
    by_line = {row.line: row for row in table.rows}
    rows = [by_line[excerpt.line] for excerpt in found.excerpts]
    # An empty cell is no answer, and not the empty assignment.
    given = [(row.line, row.cell(answers[0]) or TIMED_OUT) for row in rows]
    formulas = read_excerpts(found, source, syntax, "\n".join(text for _, text in given))
    is_temporal = any(
        isinstance(p.formula, Formula) and p.formula.is_temporal for p in formulas.problems
    )
    formulas = replace(formulas, logic=Logic.LTL if is_temporal else Logic.PROP)
    labels = [
        read_answer_line(row.cell(references[0]))[1] or None if references else None for row in rows
    ]
    for note in formulas.notes:
        _log.warning("%s", note)
    return _records(formulas, given, labels, logic)


def _trace_columns(table: csv_columns.Table, taken: list[int]) -> list[int]:
    """List the columns in which most cells end with a loop."""
    rows = table.rows[:50]
    counts = Counter(i for row in rows for i, cell in enumerate(row.cells) if _LOOP.search(cell))
    return [i for i, count in counts.items() if 2 * count >= len(rows) and i not in taken]


def _records(
    formulas: FormulaFile, answers: list[Line], references: list[Any], logic: Logic | None
) -> Records:
    if logic is None:
        has_traces = any("{" in t and isinstance(read_answer_line(t)[1], str) for _, t in answers)
        logic = Logic.LTL if has_traces and formulas.syntax != Syntax.DEEPLTL else formulas.logic
    records, errors = [], []
    rows = zip(formulas.problems, answers, references, strict=True)
    for number, (problem, (line, text), reference) in enumerate(rows, start=1):
        try:
            parsed = ParsedFormula(problem.parsed(), dict(problem.atoms), dict(problem.domains))
            records.append((line, _record(number, parsed, text, logic, reference)))
        except InputError as error:
            errors.append(problem.placed(error, formulas.source))
    atoms = (item for problem in formulas.problems for item in problem.atoms.items())
    warn_of_opaque({name: None for name, comparison in atoms if comparison is None})
    return records, errors


def warn_of_opaque(expressions: Collection[str]) -> None:
    """Say that a counterexample may give these expressions values that cannot occur together."""
    if expressions:
        _log.warning(
            "opaque, and so free wherever an answer leaves them open: %s", listed(expressions)
        )


def records_of_data_file(lines: list[str], source: str) -> Records:
    """Make records of a file in DeepLTL's two-line format, taking its answers as predictions."""
    logic = deepltl.detect_logic(lines) or Logic.LTL
    records, errors = [], []
    for number, entry in enumerate(deepltl.entries(lines), start=1):
        try:
            formula = ParsedFormula(polish.parse_formula(entry.problem))
            records.append((entry.answer_line, _record(number, formula, entry.answer or "", logic)))
        except InputError as error:
            errors.append(error.at(source, entry.line))
    return records, errors


def _record(
    number: int, parsed: ParsedFormula, text: str, logic: Logic, reference: Any = None
) -> str:
    status, raw = read_answer_line(text)
    formula, decoded = with_answer(parsed, raw, logic)
    if reference is not None and (parsed.atoms or parsed.domains):
        reference = encode_answer(with_answer(parsed, reference, logic)[1])
    answer = encode_answer(decoded)
    fields = {"id": number, "logic": logic, "formula": infix.format_formula(formula)}
    return json.dumps(fields | {"status": status, "answer": answer, "reference": reference})


def read_answer_line(line: str) -> tuple[Status | None, Any]:
    """Read a line as a claim such as `unsat`, or else as the JSON value of an answer."""
    text = _COMMENT.sub(lambda match: match[1] or "", line).strip()
    if claim := _CLAIMS.get(text.lower()):
        return claim, None
    if text and not _PAIR.sub("", text):
        pairs = [(unquote(n) if n[0] == '"' else n, _value(v)) for n, v in _PAIR.findall(text)]
        return None, dict(sorted(dict(pairs).items())) if len(dict(pairs)) == len(
            set(pairs)
        ) else text
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(text), dict):
            return None, value
    return None, text


def _value(text: str) -> object:
    """Read the right side of `name = value` as a truth value, a number or a word."""
    with suppress(ValueError):
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    return text
