"""Splitting a log's rows into cases, and putting the rows of each case in time order.

A *case* is one run of a process, and so a trace of its own. A *step* is a row's place once the
cases stand end to end.
"""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from solvers.logs import times, titles
from solvers.logs.columns import TRUTH_WORDS
from solvers.logs.formats import XES_TRACE
from solvers.logs.table import Log, Rows
from solvers.specs.excerpts import listed
from solvers.support.errors import InputError

NONE = "none"  # in place of a title, it says that the log has no such column
_KEEP_ORDER = f"--time-column {NONE} keeps the file's order"


@dataclass(frozen=True)
class Roles:
    """The titles that the user has given for the columns of cases and of times."""

    case: str | None = None
    time: str | None = None


@dataclass(frozen=True)
class Cases:
    """`rows` has the row of each step, and `starts` tells whether it is the first of its case."""

    rows: Rows
    starts: NDArray[np.bool_]
    case: str | None  # the titles of the columns that were used
    time: str | None

    def name(self, log: Log, row: int) -> str | None:
        if self.case != XES_TRACE:
            return self.case and log.cell(self.case, row)
        name = log.cell("case:concept:name", row) if log.has("case:concept:name") else ""
        return name or f"trace {log.cell(XES_TRACE, row)}"


def arrange(log: Log, roles: Roles, variables: Collection[str], stepped: Collection[str]) -> Cases:
    """Find the cases and their order.

    A requirement reads the `variables`, and compares those that are `stepped` from row to row.
    """
    case = _case_title(log, roles.case, {name.casefold() for name in variables})
    numbers = _numbered(log, case) if case else np.zeros(len(log), np.int64)
    rows = np.argsort(numbers, kind="stable")
    time = roles.time or _only(log, titles.matching(titles.TIMES, log.titles), "times", "time")
    is_of_events = bool(case or log.activity)
    # A requirement on how a signal's time advances is about the file's own order.
    is_checked = not is_of_events and str(time).casefold() in map(str.casefold, stepped)
    if time == NONE or (is_checked and not roles.time):
        time = None
    if time and not _is_rising(log, time, numbers, rows):
        rows = _in_time_order(log, time, numbers, rows, bool(roles.time), is_of_events)
    return Cases(rows, np.diff(numbers[rows], prepend=-1) != 0, case, time)


def _only(log: Log, found: list[str], what: str, flag: str) -> str | None:
    if len(found) > 1:
        cause = f"{' and '.join(map(repr, found))} may each hold the {what}"
        raise InputError(f"{cause}; choose with --{flag}-column", log.source, log.title_line)
    return found[0] if found else None


def _case_title(log: Log, given: str | None, variables: set[str]) -> str | None:
    if given or XES_TRACE in log.titles:
        return None if given == NONE else given or XES_TRACE
    flags = {*TRUTH_WORDS, "0", "1"}

    def values(title: str) -> set[str]:
        return set(map(str.lower, chain.from_iterable(log.cells(title))))

    # `trace` is no column of cases where it is a proposition.
    others = [x for x in log.titles if x.casefold() not in variables or not titles.has_role(x)]
    others += (x for x in log.titles if x not in others and not values(x) <= flags)
    if found := titles.matching(titles.CASES, others):
        return _only(log, found, "cases", "case")
    doubtful = titles.matching(titles.DOUBTFUL_CASES, log.titles)
    doubtful += filter(titles.is_identifier, log.titles if log.activity else ())
    for title in doubtful:
        is_variable = not log.activity and (title.casefold() in variables or values(title) <= flags)
        if not is_variable and 1 < len(values(title)) < len(log):
            cause = (
                f"the column '{title}' may tell cases apart; give --case-column '{title}' if it "
                f"does, or --case-column {NONE} if the log is one trace"
            )
            raise InputError(cause, log.source, log.title_line)
    return None


def _numbered(log: Log, title: str) -> Rows:
    """Number the cases in the order in which they first appear."""
    numbers: dict[str, int] = {}
    cells = chain.from_iterable(log.cells(title))
    found = np.fromiter((numbers.setdefault(x, len(numbers)) for x in cells), np.int64, len(log))
    for cell, number in numbers.items():
        if not cell or "\ufffd" in cell:
            cause = f"the column '{title}' has {'no UTF-8 text' if cell else 'an empty cell'}"
            raise log.error(f"{cause}, so this row has no case", int(np.argmax(found == number)))
    return found


def _is_rising(log: Log, title: str, cases: Rows, by_case: Rows) -> bool:
    """Tell cheaply whether the times are numbers that rise in each case, as they mostly are."""
    try:
        numbers = np.fromiter(map(float, chain.from_iterable(log.cells(title))), float)[by_case]
    except ValueError:
        return False
    return bool(((numbers[1:] > numbers[:-1]) | (np.diff(cases[by_case]) != 0)).all())


def _in_time_order(
    log: Log, title: str, cases: Rows, by_case: Rows, is_given: bool, is_of_events: bool
) -> Rows:
    """Sort the rows of each case by their times. Rows of the same time keep the file's order."""
    cells = list(chain.from_iterable(log.cells(title)))
    if times.CLOCK.fullmatch(cells[0]) and ":" in cells[0] and log.has("date"):
        days = chain.from_iterable(log.cells("date"))
        cells = [f"{day} {clock}" for day, clock in zip(days, cells, strict=True)]
    readings = times.readings(cells)
    keys, are_dates, has_zones = readings[0]
    is_read = np.array([key is not None for key in keys])
    unread, read = np.flatnonzero(~is_read), np.flatnonzero(is_read)

    def refusal(row: int, cause: str) -> InputError:
        return log.error(f"the time {cells[row][:60]!r} in '{title}' {cause}; {_KEEP_ORDER}", row)

    if not len(read):
        if is_given or (is_of_events and any(cells)):
            raise refusal(0, "is neither a number nor a date such as 2024-03-05 16:00")
        return by_case
    if has_zones and (zoned := np.array(has_zones)[read]).any() and not zoned.all():
        raise refusal(int(read[np.argmin(zoned)]), "has no time zone, though others have")

    def order_of(reading: times.Times) -> Rows:
        by_time = np.array(sorted(read.tolist(), key=reading.keys.__getitem__))
        return by_time[np.argsort(cases[by_time], kind="stable")]

    order = order_of(readings[0])
    for other in readings[1:]:
        differs = np.array([key is not None for key in other.keys]) != is_read
        if differs.any():
            raise refusal(int(np.argmax(differs)), "is not written as the others are")
        if (differs := order_of(other) != order).any():
            cause = "may start with its day or its month; write it as in 2024-03-05"
            raise refusal(int(order[np.argmax(differs)]), cause)
    if not (moved := order != by_case[is_read[by_case]]).any():
        if lines := [log.row_lines[row] for row in unread]:
            cause = f"'{title}' has no time there, so the row stays where it is"
            log.notes.append(f"{log.source}, line {listed(lines)}: {cause}")
        return by_case
    if len(unread):
        raise refusal(int(unread[0]), "cannot be read, and the other rows are out of order")
    # Numbers may be durations, and a clock may have passed midnight.
    is_stamp = is_of_events or titles.matching(titles.TIMESTAMPS, [title])
    if not (is_given or are_dates or (is_stamp and has_zones is None)):
        cause = f"is earlier than one above it; --time-column '{title}' sorts the rows"
        raise refusal(int(order[np.argmax(moved)]), cause)
    log.notes.append(f"{log.source}: its rows are put in the order of '{title}'; {_KEEP_ORDER}")
    return order
