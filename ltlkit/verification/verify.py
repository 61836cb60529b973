"""What `ltlkit verify` does: it reads the records of a file, judges each, and tallies them."""

import json
import logging
import re
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path

from ltlkit.records import answer_files, dimacs_answers
from ltlkit.records.parse import Entry, Pair, pair_of, parse_fields, record_of, renaming_of
from ltlkit.records.record import Line, Record
from ltlkit.records.spellings import DEFAULT_RULES, Rules
from ltlkit.verification.judge import BATCH_SIZE, judge
from ltlkit.verification.logs import is_log
from ltlkit.verification.scoreboard import JudgedRecord, Scoreboard, VerifyReport
from ltlkit.verification.variants import Original, Originals
from solvers.logic.formula import Logic
from solvers.portfolio import Portfolio
from solvers.specs.csv_columns import is_header
from solvers.specs.detect import LINES_TO_GUESS_FROM, TABLE_SEPARATORS, Syntax, by_suffix, by_vote
from solvers.specs.large_dimacs import ClauseFile, read_lines_or_clauses
from solvers.specs.read import read_formulas
from solvers.support.errors import InputError
from solvers.support.files import content_lines, describe, read_lines
from solvers.support.progress import ProgressCallback, ignore_progress

_NOT_DATA = ("//", "```")
_log = logging.getLogger(__name__)
_NEXT_RECORD = re.compile(r"[^\s,\[\]]")


def read_records(
    path: Path,
    answers: Path | None = None,
    syntax: Syntax | None = None,
    logic: Logic | None = None,
    rules: Rules = DEFAULT_RULES,
    answer_lines: list[str] | None = None,
) -> tuple[Sequence[Entry], list[InputError]]:
    """Read the records of a predictions file, a data file, or formulas with their `answers`.

    A caller that has read the answers gives their lines, since a pipe cannot be read twice.
    """
    source = describe(path)
    if answers == path:
        raise InputError("is given both as the formulas and as the answers", source)
    if answers is not None:
        lines = read_lines_or_clauses(path, syntax)
        given = read_lines(answers) if answer_lines is None else answer_lines, describe(answers)
        if not rules.extract and is_log(*given):
            raise InputError("is a log, and no file of answers; give it to verify_log", given[1])
        if isinstance(lines, ClauseFile):
            return dimacs_answers.of_clauses(lines, *given), []
        context = "" if rules.strict else "\n".join(given[0])
        formulas = read_formulas(lines, source, syntax, logic, context=context)
        for note in formulas.notes:
            _log.warning("%s", note)
        if formulas.syntax == Syntax.DIMACS and (found := dimacs_answers.of_formula(lines, *given)):
            return found, []
        return answer_files.paired(formulas, *given, logic, rules)
    lines = read_lines(path)
    content = [line for line in content_lines(lines) if not line[1].lstrip().startswith(_NOT_DATA)]
    if content and (content[0][1].strip() == "{" or content[0][1].lstrip().startswith("[")):
        content = _split_document(content, source)
    if not content:
        raise InputError("has no records: it is empty", source)
    texts = [text for _, text in content[:LINES_TO_GUESS_FROM]]
    if any('":' in text.replace('"":', "") for text in texts):
        return content, []
    if syntax in TABLE_SEPARATORS or by_suffix(source) in TABLE_SEPARATORS or is_header(texts[0]):
        return answer_files.records_of_table(lines, source, syntax, logic, rules)
    if (syntax or by_vote(texts)) == Syntax.DEEPLTL:
        return answer_files.records_of_data_file(lines, source, rules)
    return content, []


def score(
    lines: Sequence[Entry],
    source: str,
    portfolio: Portfolio,
    complain: Callable[[InputError], None],
    progress: ProgressCallback = ignore_progress,
    rules: Rules = DEFAULT_RULES,
) -> VerifyReport:
    """Judge and tally the records. The error of a line that is no record goes to `complain`."""
    board, originals, folder = Scoreboard(), Originals(lines, rules), Path(source).parent
    opaque: dict[str, None] = {}

    def judged(start: int) -> list[JudgedRecord]:
        """Judge a batch of lines, and complain of their errors in order."""
        progress(start, len(lines))
        batch, errors = lines[start : start + BATCH_SIZE], {}
        pairs: dict[int, Pair] = {}
        for index, (number, line) in enumerate(batch):
            try:
                pair = pair_of(parse_fields(line), rules) if isinstance(line, str) else line
                written = pair.written or {}
                if (named := written.get("dimacs")) is not None:
                    pair = dimacs_answers.with_clauses(pair, named, folder)
                if "renaming" in written and renaming_of(written) is not None:
                    variant = record_of(pair, rules)
                    _add_variant(board, variant, originals.of(number, variant))
                else:
                    pairs[index] = pair
            except InputError as error:
                errors[index] = error
        indices, asked = list(pairs), list(pairs.values())
        judgements = judge(
            asked,
            rules,
            portfolio,
            len(lines),
            lambda place, error: errors.update({indices[place]: error}),
            lambda done: progress(start + done, len(lines)),
        )
        records = []
        for place, judgement in judgements.items():
            records.append((batch[indices[place]][0], asked[place].written or {}, judgement))
            if judgement.complaint:
                errors[indices[place]] = InputError(judgement.complaint)
            if judgement.opaque:
                opaque.update(dict.fromkeys(judgement.opaque))
        for index, fault in sorted(errors.items()):
            complain(fault.at(source, batch[index][0]))
        return records

    board.add_records(chain.from_iterable(map(judged, range(0, len(lines), BATCH_SIZE))))
    for number, stray in originals.strays():
        complain(stray.at(source, number))
    answer_files.warn_of_opaque(opaque)
    return board.report_with_engines()


def _add_variant(board: Scoreboard, variant: Record, original: Original) -> None:
    (_, formula), given = original, variant.renaming or {}
    renaming = {name: given.get(name, name) for name in formula.names}
    board.add_variant((len(renaming), formula.size), original, renaming, variant.reply)


def _split_document(content: list[Line], source: str) -> list[Line]:
    """Split a JSON array, or objects that span lines, into records with their first lines."""
    text, records = "\n".join(line for _, line in content), []
    position = row = 0
    while found := _NEXT_RECORD.search(text, position):
        start = found.start()
        row += text.count("\n", position, start)
        try:
            value, position = json.JSONDecoder().raw_decode(text, start)
        except json.JSONDecodeError as error:
            line = content[error.lineno - 1][0]
            raise InputError(f"not valid JSON ({error.msg})", source, line, error.colno) from None
        except (RecursionError, ValueError):
            raise InputError("a value is too large or too deep", source, content[row][0]) from None
        records.append((content[row][0], json.dumps(value)))
        row += text.count("\n", start, position)
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise InputError("the array is cut off", source, content[-1][0])
    return records
