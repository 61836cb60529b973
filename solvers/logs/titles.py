"""The usual titles of the columns that give a row's activity, its case and its time.

A pattern is matched without regard to letter case, punctuation or a unit in brackets. Where a list
has several patterns, the first that matches any title decides.
"""

import re
from collections.abc import Iterable, Sequence

_ID = "(?:id|identifier|key|name|no|nr|num|number)"
ACTIVITIES = (
    "activity",
    "conceptname",
    "activity(?:name|label)",
    "event(?:name)?",
    "task(?:name)?",
)
CASES = (
    "caseconceptname",
    f"case{_ID}",
    "case",
    f"(?:trace|episode|(?:process|proc)inst(?:ance)?){_ID}?|traceconceptname|run{_ID}",
)
# These may as well be variables, and so the user is asked.
DOUBTFUL_CASES = (f"run|(?:session|trial|instance|scenario|trajectory){_ID}?",)
TIMESTAMPS = (
    "timetimestamp",
    "(?:event)?(?:timestamp|datetime)(?:utc|[mun]?s)?|eventtime",
    "(?:complete|completion|end)(?:timestamp|time|date)",
    "start(?:timestamp|time|date)",
)
TIMES = (*TIMESTAMPS, "time(?:[mun]?s|sec|seconds)?|ts", "date")  # `time` may be a duration.
_ANY_ROLE = re.compile("|".join((*ACTIVITIES, *CASES, *DOUBTFUL_CASES, *TIMES)))
_IDENTIFIER = re.compile(r".*(?:[\W_](?i:id)|[a-z]I[dD])")
_NO_CASE = re.compile("event|activity|task|row|resource|user|org")


def matching(patterns: Sequence[str], titles: Iterable[str]) -> list[str]:
    """List the titles that match the first pattern that any does."""
    keys = {title: _key(title) for title in titles}
    found = ([title for title in keys if re.fullmatch(x, keys[title])] for x in patterns)
    return next(filter(None, found), [])


def is_identifier(title: str) -> bool:
    """Tell whether a title such as `order_id` may name the cases of an event log."""
    return (
        len(title) < 100 and bool(_IDENTIFIER.fullmatch(title)) and not _NO_CASE.match(_key(title))
    )


def has_role(title: str) -> bool:
    return is_identifier(title) or _ANY_ROLE.fullmatch(_key(title)) is not None


def _key(title: str) -> str:
    return re.sub(r"(?<=.)[(\[][^()\[\]\d]*[)\]]$|[\W_]", "", title[:200].lower())
