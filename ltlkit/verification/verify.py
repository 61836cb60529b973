"""What `ltlkit verify` does: it reads the records of a file, judges each, and tallies them."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ltlkit.records import answer_files, dimacs_answers
from ltlkit.records.answer_files import Records
from ltlkit.records.parse import Entry, Pair, pair_in, renaming_of
from ltlkit.records.record import Line
from ltlkit.records.spellings import DEFAULT_RULES, Rules
from ltlkit.verification.judge import BATCH_SIZE, judge
from ltlkit.verification.logs import is_log
from ltlkit.verification.scoreboard import JudgedRecord, Scoreboard, VerifyReport
from ltlkit.verification.variants import add_variants
from solvers.logic.formula import Logic
from solvers.portfolio import Portfolio
from solvers.specs.detect import Syntax
from solvers.specs.excerpts import NOT_DATA, errors_in, listed
from solvers.specs.json_records import values_in
from solvers.specs.kinds import Kind, Role, UserFile
from solvers.specs.large_dimacs import ClauseFile, read_lines_or_clauses
from solvers.specs.read import formulas_in
from solvers.support.errors import InputError
from solvers.support.files import describe
from solvers.support.progress import ProgressCallback, ignore_progress

_OPAQUE = "opaque, and so free wherever an answer leaves them open: %s"
_log = logging.getLogger(__name__)


def read_records(
    path: Path,
    answers: Path | None = None,
    syntax: Syntax | None = None,
    logic: Logic | None = None,
    rules: Rules = DEFAULT_RULES,
) -> Records:
    """Read the records of a predictions file, a data file, or formulas with their `answers`."""
    if answers is not None:
        return answered(*open_both(path, answers, syntax, rules), logic, rules)
    file = UserFile.open(path, Role.PREDICTIONS, syntax)
    if file.first and file.kind is Kind.PAIRS:
        advice = "score it with `ltlkit evaluate DATA --predictions FILE`"
        raise InputError(f"has answers to problems that are no formulas; {advice}", file.source)
    if file.first and file.kind is Kind.TABLE_WITH_ANSWERS:
        return answer_files.records_of_table(file, logic, rules)
    if file.first and file.kind is Kind.DATA:
        return answer_files.records_of_data_file(file, rules)
    if not (records := _json_records(file)):
        raise InputError("has no records: it is empty", file.source)
    return list(records), []


def open_both(
    path: Path, other: Path, syntax: Syntax | None, rules: Rules, has_log: bool = False
) -> tuple[UserFile | ClauseFile, UserFile]:
    """Open a file of formulas, and the `other` file, which has their answers or is a log."""
    if other == path:
        raise InputError("is given both as the formulas and as the answers", describe(path))
    roles = Role.ANSWERS if rules.extract else Role.LOG if has_log else Role.ANSWERS | Role.LOG
    second, first = UserFile.open(other, roles), read_lines_or_clauses(path, syntax)
    if isinstance(first, ClauseFile):
        return first, second
    return UserFile(first, describe(path), Role.FORMULAS, syntax), second


def answered(
    file: UserFile | ClauseFile, answers: UserFile, logic: Logic | None, rules: Rules
) -> Records:
    """Make a record of each formula of a file with its answer."""
    if is_log(answers):
        raise InputError("is a log, and no file of answers; give it to verify_log", answers.source)
    if isinstance(file, ClauseFile):
        return dimacs_answers.of_clauses(file, answers), []
    formulas = formulas_in(file, logic, context="" if rules.strict else answers.text)
    for note in formulas.notes:
        _log.warning("%s", note)
    if file.kind is Kind.DIMACS and (found := dimacs_answers.of_formula(file.lines, answers)):
        return found, []
    return answer_files.paired(formulas, answers, logic, rules)


def score(
    entries: Sequence[Entry],
    source: str,
    portfolio: Portfolio,
    complain: Callable[[InputError], None],
    progress: ProgressCallback = ignore_progress,
    rules: Rules = DEFAULT_RULES,
) -> tuple[VerifyReport, list[Entry]]:
    """Judge and tally the records, and give the entries that the total counts too.

    The error of a line that is no record goes to `complain`.
    """
    board, folder = Scoreboard(), Path(source).parent
    scored, variants, opaque = list[Entry](), list[Entry](), dict[str, None]()

    def judged(start: int) -> Iterator[JudgedRecord]:
        """Judge a batch, except for its variants, and complain of its errors in order."""
        progress(done := start - len(variants), len(entries))
        asked, pairs, errors = list[Entry](), list[Pair](), list[tuple[int, InputError]]()
        for entry in entries[start : start + BATCH_SIZE]:
            try:
                pair = pair_in(entry[1], rules)
                if (named := pair.written.get("dimacs")) is not None:
                    pair = dimacs_answers.with_clauses(pair, named, folder)
                elif "renaming" in pair.written and renaming_of(pair.written) is not None:
                    variants.append(entry)
                    continue
                asked.append(entry)
                pairs.append(pair)
            except InputError as error:
                errors.append((entry[0], error))
        judgements = judge(
            pairs,
            rules,
            portfolio,
            len(entries),
            lambda index, error: errors.append((asked[index][0], error)),
            lambda count: progress(done + count, len(entries)),
        )
        scored.extend(map(asked.__getitem__, sorted(judgements)))
        for index, judgement in judgements.items():
            yield asked[index][0], pairs[index].written, judgement
            if judgement.complaint:
                errors.append((asked[index][0], InputError(judgement.complaint)))
            if judgement.opaque:
                opaque.update(dict.fromkeys(judgement.opaque))
        for line, fault in sorted(errors, key=lambda error: error[0]):
            complain(fault.at(source, line))

    def counted_variants() -> Iterator[Entry]:
        for done, variant in enumerate(variants, len(entries) - len(variants)):
            progress(done, len(entries))
            yield variant

    board.add_records(chain.from_iterable(map(judged, range(0, len(entries), BATCH_SIZE))))
    for line, fault in add_variants(board, counted_variants(), scored, rules) if variants else ():
        complain(fault.at(source, line))
    if opaque:
        _log.warning(_OPAQUE, listed(opaque))
    return board.report_with_engines(), scored


def _json_records(file: UserFile) -> list[Line]:
    """Split JSON Lines, a JSON array, or objects that span lines, into records."""
    lines = ["" if line.lstrip().startswith(NOT_DATA) else line for line in file.lines]
    opening = "".join(file.first[:1]).strip()
    if opening != "{" and not opening.startswith("["):
        return [(number, line) for number, line in enumerate(lines, start=1) if line.strip()]
    text = "\n".join(lines).rstrip()
    with errors_in(file.source):
        records = [(line, x) for line, _, x in values_in(text, 1, json.JSONDecoder(), ",[]")]
    if opening != "{" and not text.endswith("]"):
        raise InputError("the array is cut off", file.source, text.count("\n") + 1)
    return records
