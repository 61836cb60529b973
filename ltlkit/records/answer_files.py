"""Making records of answers that other tools wrote as plain text, one answer to a line."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from ltlkit.records.parse import Entry, Notation, Pair, logic_of, with_answer
from ltlkit.records.record import Line, Status, encode_answer
from ltlkit.records.spellings import Rules, read_answer, read_answer_line
from solvers.logic.formula import Logic
from solvers.specs import columns, csv_columns, deepltl
from solvers.specs.deepltl import TIMED_OUT
from solvers.specs.detect import Syntax
from solvers.specs.formula_reader import holds_formula
from solvers.specs.kinds import UserFile
from solvers.specs.read import FormulaFile, read_excerpts
from solvers.support.errors import InputError
from solvers.support.files import content_lines
from solvers.syntax import infix, polish
from solvers.syntax.parser import ParsedFormula

Records = tuple[list[Entry], list[InputError]]  # the errors are of formulas that were left out

_LOOP = re.compile(r"(?:cycle\s*|;|^)\{[^{}]*\}$")
_ANSWER_TITLE = re.compile(
    r"(?:.*[\W_])?(?:answer|trace|prediction|predicted|witness|assignment|solution|output|model)s?",
    re.I,
)
_REFERENCE_TITLE = re.compile(r"(?:reference|expected|gold|target|ground.truth)(?:[\W_].*)?", re.I)
_CARRIED = ("id", "renaming", "engine")  # columns that become fields of the same name
_log = logging.getLogger(__name__)


def paired(formulas: FormulaFile, answers: UserFile, logic: Logic | None, rules: Rules) -> Records:
    """Make a record of each formula with the answer that stands at the same place."""
    given = one_each(answers, len(formulas.problems), formulas.source)
    others = [{"reference": encode_answer(problem.reference)} for problem in formulas.problems]
    return _records(formulas, given, others, logic, rules)


def one_each(answers: UserFile, count: int, formulas: str) -> list[Line]:
    """List the answers to the `count` formulas of the file that is called `formulas`."""
    if len(given := list(content_lines(answers.lines))) == count:
        return given
    # Then a blank line may be an empty answer.
    spaced = [(n, x) for n, x in enumerate(answers.lines, 1) if not x.lstrip().startswith("#")]
    if len(spaced) != count:
        cause = (
            f"has {len(given):,} answers, but {formulas} has {count:,} formula{'s' * (count != 1)}"
        )
        raise InputError(cause, answers.source)
    return spaced


def records_of_table(file: UserFile, logic: Logic | None, rules: Rules) -> Records:
    """Make records of a CSV or TSV file that has a column of formulas and one of answers."""
    source, syntax = file.source, file.syntax and file.syntax.notation
    is_formula = partial(holds_formula, syntax)
    try:
        table = csv_columns.read_table(file.lines, None, is_formula)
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
    context = "" if rules.strict else "\n".join(text for _, text in given)
    formulas = read_excerpts(found, source, syntax, context, logic=logic)
    for note in formulas.notes:
        _log.warning("%s", note)
    carried = {title.lower(): i for i, title in enumerate(titles) if title.lower() in _CARRIED}
    if "renaming" not in carried:  # Records are then numbered, as in any other answer file.
        carried.pop("id", None)
    if references:
        carried["reference"] = references[0]
    others = [{key: row.cell(index) or None for key, index in carried.items()} for row in rows]
    return _records(formulas, given, others, logic, rules)


def _trace_columns(table: csv_columns.Table, taken: list[int]) -> list[int]:
    """List the columns in which most cells end with a loop."""
    rows = table.rows[:50]
    counts = Counter(i for row in rows for i, cell in enumerate(row.cells) if _LOOP.search(cell))
    return [i for i, count in counts.items() if 2 * count >= len(rows) and i not in taken]


def _records(
    formulas: FormulaFile,
    answers: list[Line],
    others: Sequence[Mapping[str, Any]],
    logic: Logic | None,
    rules: Rules,
) -> Records:
    """Make a record of each formula with its answer, and with its `others` fields."""
    named = logic = Logic.LTLF if formulas.logic.is_finite else logic
    if logic is None:
        has_traces = any("{" in t and isinstance(_read(t, None, rules)[1], str) for _, t in answers)
        logic = Logic.LTL if has_traces and formulas.syntax != Syntax.DEEPLTL else formulas.logic
        named = logic if formulas.syntax == Syntax.DEEPLTL or not rules.strict else None
    records: list[Entry] = []
    errors = []
    rows = zip(formulas.problems, answers, others, strict=True)
    for number, (problem, (line, text), other) in enumerate(rows, start=1):
        try:
            parsed = ParsedFormula(problem.parsed(), dict(problem.atoms), dict(problem.domains))
            records.append((line, _record({"id": number, **other}, parsed, text, named, rules)))
        except InputError as error:
            errors.append(problem.placed(error, formulas.source))
    return records, errors


def records_of_data_file(file: UserFile, rules: Rules) -> Records:
    """Make records of a file in DeepLTL's two-line format, taking its answers as predictions."""
    logic = deepltl.detect_logic(file.lines) or (Logic.LTLF if rules.is_finite else Logic.LTL)
    records: list[Entry] = []
    errors = []
    for number, entry in enumerate(deepltl.entries(file.lines), start=1):
        try:
            formula = ParsedFormula(polish.parse_formula(entry.problem))
            record = _record({"id": number}, formula, entry.answer or "", logic, rules)
            records.append((entry.answer_line, record))
        except InputError as error:
            errors.append(error.at(file.source, entry.line))
    return records, errors


def _record(
    given: Mapping[str, Any], parsed: ParsedFormula, line: str, named: Logic | None, rules: Rules
) -> Pair:
    """Pair a formula with its answer, and spell both in infix for the report."""
    reference = read_answer(given.get("reference"), named)[1]
    pair = Pair(parsed, *_read(line, named, rules), named, reference)
    logic = logic_of(parsed.formula.is_temporal, pair._replace(reference=None), rules)
    formula, decoded, _ = with_answer(parsed, pair.answer, logic, rules)
    text = infix.format_formula(formula, infix.dialect_of(logic))
    written = {**given, "logic": named or logic, "formula": text, "status": pair.claim}
    # `evaluate` reads the answer again, and its test set may show that `;` separates steps.
    may_be_steps = ";" in line and isinstance(pair.answer, dict) and not parsed.atoms
    written["answer"] = line if may_be_steps else encode_answer(decoded)
    # Text is quicker to judge, but lacks what the file has declared about its variables.
    source = parsed if parsed.atoms or parsed.domains or formula != parsed.formula else text
    return pair._replace(
        formula=source, logic=named or logic, notation=Notation.INFIX, written=written
    )


def _read(text: str, logic: Logic | None, rules: Rules) -> tuple[Status | None, Any]:
    return (
        read_answer(text, logic, extract=True) if rules.extract else read_answer_line(text, logic)
    )
