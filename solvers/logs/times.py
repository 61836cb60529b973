"""Reading a column of times, only so far as to put them in order."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

from solvers.logs.columns import numeral_of

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
CLOCK = re.compile(
    r"(?P<hour>\d{1,4})[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:[.,]\d{1,20})?))?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt)?(?:(?P<hours>[-+]\d\d):?(?P<minutes>\d\d)?)?",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"(?:[a-z]{3,9},? )??(\d{1,4}|[a-z]{3,9})[-/. ]+(\d{1,2}|[a-z]{3,9})[-/., ]+(\d{1,4})"
    rf"(?:[ t:,_]+{CLOCK.pattern})?",
    re.IGNORECASE,
)
_SAMPLE = 1000  # cells
_NANOSECONDS = re.compile(r"[.,]\d{7}")  # `datetime` would drop them.


class Times(NamedTuple):
    """One way to read a column. `keys` sort as its times do, and are None where it fails."""

    keys: list[Any]
    are_dates: bool = False
    has_zones: list[bool] | None = None


def readings(cells: list[str]) -> list[Times]:
    """List the ways that read the most cells. There are two if days may be months."""
    with suppress(ValueError):
        if not cells[0].isdigit() and not any(map(_NANOSECONDS.search, cells)):
            dates = list(map(datetime.fromisoformat, cells))
            return [Times(dates, True, [date.tzinfo is not None for date in dates])]
    ways: list[Callable[[list[str]], Times]] = [
        lambda cells: Times(list(map(numeral_of, cells))),
        partial(_read, _clock, False),
        *(partial(_read, partial(_date, day_first=x), True) for x in (True, False)),
    ]
    for sample in (cells[:: len(cells) // _SAMPLE + 1], cells):  # The first rules most ways out.
        found = {way: way(sample) for way in ways}
        fewest = min(map(_failures, found.values()))
        ways = [way for way in ways if _failures(found[way]) == fewest]
    return [found[way] for way in ways]


def _failures(times: Times) -> int:
    return sum(key is None for key in times.keys)


def _read(read: Callable[[str], Any], are_dates: bool, cells: list[str]) -> Times:
    found = list(map(read, cells))
    return Times([x and x[0] for x in found], are_dates, [bool(x and x[1]) for x in found])


def _clock(cell: str) -> tuple[Any, bool] | None:
    return (match := CLOCK.fullmatch(cell)) and _moment(datetime(2000, 1, 1), match)


def _date(cell: str, day_first: bool) -> tuple[Any, bool] | None:
    if not (match := _DATE.fullmatch(cell)):
        return None
    first, second, third = match.group(1, 2, 3)
    if first.isdigit() and len(first) == 4:
        year, month, day = first, second, third
    elif second.isalpha() or (day_first and first.isdigit()):
        year, month, day = third, second, first
    else:
        year, month, day = third, first, second
    try:
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        century = 0 if len(year) > 2 else 2000 if int(year) < 69 else 1900  # as POSIX has it
        return _moment(datetime(century + int(year), number, int(day)), match)
    except (ValueError, OverflowError):
        return None


def _moment(day: datetime, clock: re.Match[str]) -> tuple[Any, bool]:
    """Return the minute with its seconds, and whether the clock has a time zone."""
    hour, minute = int(clock["hour"] or 0), int(clock["minute"] or 0)
    if half := clock["half"]:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    if hours := clock["hours"]:
        hour, minute = hour - int(hours), minute - int(hours[0] + (clock["minutes"] or "0"))
    seconds = Decimal((clock["second"] or "0").replace(",", "."))
    return (day + timedelta(hours=hour, minutes=minute), seconds), bool(hours or clock["zone"])
