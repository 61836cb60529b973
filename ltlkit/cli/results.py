"""This module prints the records of `solve` as a table, followed by what explains each."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ltlkit.cli.terminal import clipped, print_table, printable
from ltlkit.cli.timeline import fits, print_timeline
from ltlkit.records.record import CONJUNCTION_ID, Record, Status, answer_text, encode_answer
from solvers.logic.answers import Assignment, Trace
from solvers.logic.formula import Formula
from solvers.specs.excerpts import listed
from solvers.specs.read import NO_TRANSITIONS

NOT_A_RUN = "perhaps no run of the model, whose transitions are left out"

_MARKS = {"never_triggered": "never triggered", "implied": "implied by the others"}
_LONGEST_ANSWER_ON_SCREEN = 2000
_LONGEST_DRAWN_ANSWER = 100
_VALUES_SHOWN = 100  # of the answer to a large DIMACS file


def print_records(records: Sequence[Record], timelines: bool) -> None:
    """Print a row for each record. Some columns appear only if they are used."""
    answer_title = "counterexample" if any(record.question for record in records) else "answer"
    rows = [_row(record, answer_title, timelines) for record in records]
    unused = [
        title for title in ("name", "vacuous", "opaque") if not any(row[title] for row in rows)
    ]
    header = [title for title in rows[0] if title not in unused]
    print_table(header, [[row[title] for title in header] for row in rows])
    for record in records:
        if record.clash:
            _print_clash(record)
        _print_vacuity(record)
        if timelines and record.verified and record.renaming is None:
            print_answer(record, f"{record.name or record.id}:" if len(records) > 1 else "")


def print_answer(record: Record, title: str = "") -> None:
    """Print the timeline of a record's trace, if it has one."""
    if isinstance(record.answer, Trace) and isinstance(record.formula, Formula):
        print(f"\n{printable(title)}" if title else "")
        print_timeline(record.answer, record.formula.names)


def is_beside_the_model(record: Record) -> bool:
    """Tell whether a record has a counterexample that the user's model may rule out."""
    return bool(record.question) and record.status == Status.SAT and NO_TRANSITIONS in record.notes


def _row(record: Record, answer_title: str, timelines: bool) -> dict[str, str]:
    values = record.answer.literals if isinstance(record.answer, Assignment) else ()
    if record.dimacs and len(values) > _VALUES_SHOWN:
        answer = answer_text(dict(values[:_VALUES_SHOWN]))
        answer += f", ... (--json gives all {len(values):,})"
    else:
        answer = answer_text(encode_answer(record.answer))
    trace, formula = record.answer, record.formula
    is_drawn = timelines and record.verified and record.renaming is None
    if is_drawn and isinstance(trace, Trace) and isinstance(formula, Formula):
        is_needless = len(answer) > _LONGEST_DRAWN_ANSWER and fits(trace, formula.names)
        answer = "(drawn below)" if is_needless else answer
    text = record.text_of(record.stated) if record.stated else record.formula_text
    if sys.stdout.isatty():
        answer = clipped(answer, _LONGEST_ANSWER_ON_SCREEN)
    if record.status == Status.UNKNOWN:
        answer = f"{answer} ({record.message})".strip()
    if is_beside_the_model(record):
        answer = f"{answer} ({NOT_A_RUN})"
    finder = record.engine or ""
    if record.solver or (record.candidate or 1) > 1:
        finder += f" ({record.solver or f'beam {record.candidate}'})"
    if record.partial:
        finder += ", made partial by the checker"
    marks = Counter(_MARKS[member["reason"]] for member in record.vacuous or ())
    return {
        "#": f"{record.id}{' renamed' * (record.renaming is not None)}",
        "name": record.name or "",
        "formula": "(together)" if record.id == CONJUNCTION_ID else clipped(text),
        "verdict": record.verdict,
        answer_title: answer,
        "found by": finder,
        "vacuous": ", ".join(f"{count:,} {mark}" for mark, count in marks.items()),
        "opaque": clipped("; ".join(record.opaque)),
    }


def _print_clash(record: Record) -> None:
    """Print the unsatisfiable subset of the formulas, and say whether it is minimal."""
    clash = record.clash or []
    these = f"These {len(clash)} formulas clash"
    if len(clash) == 1:
        print("\nThis formula cannot hold, even by itself:")
    elif record.minimal:
        print(f"\n{these}, and without any one of them the others do not:")
    else:
        print(f"\n{these}; time ran out, and fewer may do so too:")
    _print_members(clash)


def _print_vacuity(record: Record) -> None:
    """Print the formulas that mean nothing beside the others, and which were not examined."""
    if record.vacuous:
        print("\nThe formulas hold together, but each of these demands nothing more:")
        _print_members([{**x, "reason": _MARKS[x["reason"]]} for x in record.vacuous], "reason")
    if lines := list(map(str, record.vacuity_unchecked or ())):
        print(f"\nNot settled in time: whether line {listed(lines)} can trigger, or is implied.")


def _print_members(members: Sequence[Mapping[str, Any]], *more: str) -> None:
    keys = ["line", *["name"] * any(member["name"] for member in members), "formula", *more]
    print_table(keys, [[clipped(str(member[key] or "")) for key in keys] for member in members])
