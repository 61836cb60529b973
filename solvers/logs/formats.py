"""The three formats of a log: a table such as CSV, JSON with an object for each row, and XES.

Each reader gives the cells of the wanted columns as text, a batch of rows at a time.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from enum import IntEnum
from itertools import chain, islice
from operator import itemgetter
from typing import Any, NamedTuple
from xml.parsers import expat

from solvers.specs import tables
from solvers.specs.excerpts import NOT_DATA, listed, skipped
from solvers.specs.kinds import Kind, UserFile
from solvers.specs.tables import Row
from solvers.support.errors import InputError

Batch = tuple[list[int], dict[int, list[str]]]  # the rows' lines, and each column's cells
Record = tuple[int, dict[str, Any]]  # a row's line, and its cells by their titles

XES_TRACE = "(trace)"  # the column that numbers the traces of XES, whose names may repeat

_BATCH = 1 << 12  # rows
_SEPARATORS = ",;\t| "
_FENCE = "```"  # of Markdown
_HASHED_CELL = re.compile(r"#\S")  # `#7` and `#N/A`
_NUMERAL = re.compile(r"[-+]?[\d.,]*\d|true|false", re.IGNORECASE)
_JSON_GAP = re.compile(r"[\s,]*")
_JSON_CONSTANTS = {True: "true", False: "false", None: ""}


class Need(IntEnum):
    """How surely a text is the title of a column that is needed. Values are `MAYBE`."""

    NONE, MAYBE, SURE = range(3)


Wanted = Callable[[str], Need]


class Reading(NamedTuple):
    """A log as it is being read. Its `titles` and `notes` are complete once the batches are."""

    titles: list[str]
    batches: Iterator[Batch]
    notes: list[str]
    title_line: int | None = None
    separator: str = ""


def read(file: UserFile, need_of: Wanted) -> Reading:
    """Start to read a log in its format."""
    if file.kind is Kind.TABLE_LOG:
        return _of_table(file.lines, need_of)
    records = _xes_events if file.kind is Kind.XES_LOG else _json_objects
    return _of_records(records(file.lines), need_of)


def _of_table(lines: list[str], need_of: Wanted) -> Reading:
    separator, header, above = _header(lines, need_of)
    notes = [skipped(above, "the titles come later")] if above else []
    kept = [index for index, title in enumerate(header.cells) if need_of(title)]

    def batches() -> Iterator[Batch]:
        rows = _steps(lines, separator, header, notes)
        while batch := list(islice(rows, _BATCH)):
            numbers, cells, _ = zip(*batch, strict=True)
            yield list(numbers), {index: list(map(itemgetter(index), cells)) for index in kept}

    return Reading(header.cells, batches(), notes, header.line, separator)


def _header(lines: list[str], need_of: Wanted) -> tuple[str, Row, list[int]]:
    """Choose the separator and the row that give the most wanted titles, and list rows above it."""
    trials = []
    for separator, rows in tables.beginnings(lines, _SEPARATORS):
        rows = [row for row in rows if "".join(row.cells).strip(_SEPARATORS)]
        plain = [row.line for row in rows if not _may_be_comment(row)]
        for row in rows:
            titles = [unicodedata.normalize("NFC", cell) for cell in row.cells]
            if row.is_hashed:  # numpy writes its header as a comment.
                is_apart = separator == " " and titles[0] == "#"
                titles = titles[1:] or [""] if is_apart else [titles[0].lstrip("# "), *titles[1:]]
            needs, is_spaced = list(map(need_of, set(titles))), separator == " "
            hits = needs.count(Need.SURE)
            # Any sentence has spaces, so they separate titles only if nothing else does.
            rank = (max(needs), hits * (not is_spaced), not _may_be_comment(row), hits, -row.line)
            header = Row(row.line, titles)
            trials.append(((*rank, len(titles) * (not is_spaced)), separator, header, plain))
    if not trials:
        raise InputError("is empty; a log has a line of titles, and a row a step")
    _, separator, header, plain = max(trials, key=itemgetter(0))
    return separator, header, [line for line in plain if line < header.line]


def _may_be_comment(row: Row) -> bool:
    return row.is_hashed or row.cell(0).startswith(_FENCE)


def _steps(lines: list[str], separator: str, header: Row, notes: list[str]) -> Iterator[Row]:
    """Yield the rows under the header. One that is neither a step nor a comment is an error."""
    titles = header.cells
    width = max((i for i, title in enumerate(titles, start=1) if title), default=1)
    empty, gaps, hashed = list[int](), list[int](), list[int]()
    before: list[str] = []
    for row in islice(tables.rows(lines, separator, header.line), 1, None):
        line, cells, is_hashed = row
        first = cells[0].strip() if cells else ""
        if not first and not "".join(cells).strip():
            empty += [line] * (len(cells) > 1 or width == 1)
            continue
        is_whole = len(cells) == width or (
            len(cells) > width and not any(map(str.strip, cells[width:]))
        )
        if is_hashed and is_whole and _HASHED_CELL.match(first):
            hashed.append(line)
        elif is_hashed or (first.startswith(_FENCE) and len(cells) == 1):
            if is_whole and separator != " " and _looks_like_step(cells, before):
                cause = "this may be a comment or a row; remove it, or put its first cell in quotes"
                raise InputError(cause, line=line)
            continue
        if not is_whole:
            cause = f"this row has {len(cells)} cells, but there are {width} titles"
            raise InputError(cause, line=line)
        if first == titles[0] and width > 1 and [*map(str.strip, cells[:width])] == titles[:width]:
            cause = "the titles come again; remove them, and give several runs a column 'case'"
            raise InputError(cause, line=line)
        if '"' in lines[line - 1] and _swallows_step(cells, separator):
            raise InputError("a quote in this row is closed only in a later row", line=line)
        if empty:
            gaps.append(empty[0])
            empty.clear()
        before = cells
        yield row
    causes = {"empty, and so not a step": gaps, "a row; a comment has a space after '#'": hashed}
    notes += (f"line {listed(found)}: {cause}" for cause, found in causes.items() if found)


def _looks_like_step(cells: list[str], before: list[str]) -> bool:
    """Tell whether a line that starts with `#` goes on as a row does, and not as a sentence."""
    return any(
        _NUMERAL.fullmatch(cell.strip()) or (cell and [cell] == before[index : index + 1])
        for index, cell in enumerate(cells[1:], start=1)
    )


def _swallows_step(cells: list[str], separator: str) -> bool:
    """Tell whether a quoted cell holds a line with this row's width, and a number in its place."""
    inner = (text.split(separator) for cell in cells for text in cell.split("\n")[1:])
    return any(
        _NUMERAL.fullmatch(own.strip()) and _NUMERAL.fullmatch(other.strip())
        for others in inner
        if len(others) == len(cells)
        for own, other in zip(cells, others, strict=True)
    )


def _of_records(records: Iterator[Record], need_of: Wanted) -> Reading:
    """Make a column of each key. A record that lacks the key has an empty cell there."""
    titles: list[str] = []
    indices: dict[str, int] = {}

    def batches() -> Iterator[Batch]:
        while batch := list(islice(records, _BATCH)):
            numbers, rows = zip(*batch, strict=True)
            columns = {}
            for key in dict.fromkeys(chain.from_iterable(rows)):
                if indices.setdefault(key, len(titles)) == len(titles):
                    titles.append(unicodedata.normalize("NFC", key))
                if need_of(key):
                    cells = [row.get(key) for row in rows]
                    columns[indices[key]] = list(map(_JSON_CONSTANTS.get, cells, cells))
            yield list(numbers), columns  # type: ignore[misc]

    return Reading(titles, batches(), [])


def _json_objects(lines: list[str]) -> Iterator[Record]:
    """Yield the objects of JSON Lines or of an array. Numbers stay text, and so stay exact."""
    text = "\n".join("" if x.lstrip().startswith(NOT_DATA) else x for x in lines).rstrip()
    position, end, line = len(text) - len(text.lstrip()), len(text), 1
    if text[position] == "[":
        if not text.endswith("]"):
            raise InputError("the array is cut off", line=text.count("\n") + 1)
        position, end = position + 1, end - 1
    decoder = json.JSONDecoder(
        parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_without_repeats
    )
    start = 0
    while (gap := _JSON_GAP.match(text, position)) and gap.end() < end:
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            record, position = decoder.raw_decode(text, start)
            if not isinstance(record, dict):
                raise InputError("a row of a log must be a JSON object")
            if text.find("{", start + 1, position) > 0 or text.find("[", start, position) > 0:
                record = _without_repeats(list(_flattened(record, "")))
        except json.JSONDecodeError as error:
            cause = f"not valid JSON ({error.msg.removesuffix(' at')})"
            raise InputError(cause, line=line) from None
        except RecursionError:
            raise InputError("this row is nested too deeply", line=line) from None
        except InputError as error:
            raise InputError(error.cause, line=line) from None
        yield line, record


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        key = next(key for key, _ in pairs if record.pop(key, pairs) is pairs)
        raise InputError(f"the key '{key}' occurs twice in one row")
    return record


def _flattened(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Name nested values as a formula does, such as `door.open` and `x[0]`."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(inner, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _flattened(inner, f"{path}[{index}]")
    else:
        yield path, value


def _xes_events(lines: list[str]) -> Iterator[Record]:
    """Yield the events of XES (IEEE 1849), with their trace's attributes as `case:KEY`."""
    parser = expat.ParserCreate("utf-8", " ")
    path: list[str] = []  # the elements that are open
    case: dict[str, str] = {}
    events: list[Record] = []  # of the trace that is open
    finished: list[Record] = []
    traces = 0

    def refuse(cause: str) -> None:
        raise InputError(cause, line=parser.CurrentLineNumber)

    def opened(name: str, attributes: dict[str, str]) -> None:
        path.append(name.rpartition(" ")[2])
        if path[0] != "log":
            refuse(f"this XML starts with <{path[0]}>, but XES starts with <log>")
        elif path[-1] == "event":
            if path != ["log", "trace", "event"]:
                refuse("this event is not directly in a trace, and so has no case")
            events.append((parser.CurrentLineNumber, {}))
        elif len(path) > 2 and path[1] == "trace" and "key" in attributes:
            if len(path) == 3:
                case[f"case:{attributes['key']}"] = attributes.get("value", "")
            elif len(path) == 4 and path[2] == "event":
                if attributes["key"] in events[-1][1]:
                    refuse(f"the key '{attributes['key']}' occurs twice in one event")
                events[-1][1][attributes["key"]] = attributes.get("value", "")

    def closed(name: str) -> None:
        nonlocal traces
        if path.pop() == "trace" and len(path) == 1:
            if not events:
                refuse("this trace has no events, and a trace needs a step")
            case[XES_TRACE] = str(traces := traces + 1)
            finished.extend((line, event | case) for line, event in events)
            events.clear()
            case.clear()

    parser.StartElementHandler, parser.EndElementHandler = opened, closed
    parser.EntityDeclHandler = lambda *_: refuse("XES has no declarations of entities")
    try:
        for start in range(0, len(lines), _BATCH):
            piece = "\n".join(lines[start : start + _BATCH]) + "\n"
            parser.Parse(piece, start + _BATCH >= len(lines))
            yield from finished
            finished.clear()
    except expat.ExpatError as error:
        cause = f"not valid XML ({expat.ErrorString(error.code)})"
        raise InputError(cause, line=min(error.lineno, len(lines))) from None
