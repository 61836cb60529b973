"""Finding the formulas in JSON or JSON Lines.

They may be the values of one key in records, at any depth, or a list of strings, or an object that
maps names to formulas.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from solvers.specs import columns, nested_tuples
from solvers.specs.excerpts import NOT_DATA, Excerpt, Extraction, listed, with_whole_characters
from solvers.support.errors import InputError
from solvers.support.files import content_lines

MAX_NESTING = 100

_LEXEME = re.compile(r'("(?:[^"\\\n]|\\.)*+"(\s*:)?)|[][{}\n]')
_FIELD = re.compile(r"formula[es]?|ltl|propert(?:y|ies)|specs?|specifications?|ltl_formula|id|name")
_TOO_LARGE = f"a number is too long, or it is nested deeper than the limit of {MAX_NESTING}"
_SAMPLE = 50  # values of each key, from which the key of formulas is guessed


class JsonText(NamedTuple):
    """A JSON string, with its line."""

    text: str
    line: int


class JsonObject(dict[str, Any]):
    """A JSON object, with the line at which it starts."""

    line = 1


class _Cell(NamedTuple):
    """A value in the file, and the record that holds it."""

    value: Any
    record: JsonObject
    name: str | None = None  # its key, if it is in an object that maps names to formulas


def find(lines: list[str], column: str | None, is_formula: Callable[[str], bool]) -> Extraction:
    """Extract the values of the key `column`, or else of the key that holds formulas."""
    found, faults = documents(lines)
    cells: dict[str, list[_Cell]] = defaultdict(list)
    records: dict[str, list[JsonObject]] = defaultdict(list)  # for each path, the objects there

    def collect(
        value: Any, path: str, record: JsonObject, name: str | None, is_listed: bool
    ) -> None:
        if _is_nested_formula(value):
            text = JsonText(json.dumps(_plain(value), ensure_ascii=False), value[0].line)
            cells[path].append(_Cell(text, record, name))
        elif isinstance(value, list):
            for element in value:
                collect(element, path, record, name, True)
        elif not isinstance(value, JsonObject):
            cells[path].append(_Cell(value, record, name))
        elif not is_listed and _is_map(value, column, is_formula):
            for key, element in value.items():
                collect(element, path, record, key, True)
        else:
            records[path].append(value)
            for key, element in value.items():
                collect(element, f"{path}.{key}" if path else key, value, name, is_listed)

    is_one = len(found) == 1 and not faults
    collect(found[0] if is_one else found, "", JsonObject(), None, False)
    if not cells:
        return Extraction(faults)
    paths = list(cells)
    texts = ((i, cell.value) for i, path in enumerate(paths) for cell in cells[path][:_SAMPLE])
    scores = Counter(
        i for i, value in texts if isinstance(value, JsonText) and is_formula(value.text)
    )
    endings = [path for path in paths if column and path.lower().endswith(f".{column.lower()}")]
    if column not in paths and len(endings) == 1:
        column = endings[0]
    is_plain = paths == [""] and column is None
    path = "" if is_plain else paths[columns.formula_column(scores, paths, column, "key")]
    excerpts = [*faults, *map(_excerpt, cells[path]), *_lacking(path, records)]
    others = [f"'{paths[i]}'" for i in scores if paths[i] != path and column is None]
    notes = [f"only '{path}' is read, and not {listed(others)}; see --column"] if others else []
    excerpts.sort(key=lambda excerpt: excerpt.line)
    return Extraction(excerpts, f"the key '{path}'" if path else "JSON", notes)


def documents(lines: list[str]) -> tuple[list[Any], list[Excerpt]]:
    """Decode the values that follow one another. In JSON Lines, a bad line spoils only itself."""
    lines = ["" if line.lstrip().startswith(NOT_DATA) else line for line in lines]
    try:
        return _decoded("\n".join(lines), 1), []
    except InputError as error:
        texts = [text.strip() for _, text in islice(content_lines(lines), _SAMPLE)]
        is_whole = sum(text[0] + text[-1] in ("{}", '""') for text in texts)
        if 2 * is_whole < len(texts) or texts[0] in ("{", "[") or texts[0].endswith("["):
            raise InputError(error.cause, line=error.line) from None
    found, faults = [], []
    for number, text in content_lines(lines):
        try:
            found += _decoded(text, number)
        except InputError as error:
            faults.append(Excerpt(text, number, None, fault=error.cause))
    return found, faults


def values_in(
    text: str, line: int, decoder: json.JSONDecoder, between: str = ","
) -> Iterator[tuple[int, Any, str]]:
    """Yield the line, the value and the text of each JSON value in a text that starts at `line`.

    White space and the characters `between` may separate them.
    """
    next_value, position = re.compile(rf"[^\s{re.escape(between)}]"), 0
    while found := next_value.search(text, position):
        start = found.start()
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = f"not valid JSON ({error.msg.removesuffix(' at')})"
            line += text.count("\n", start, error.pos)
            raise InputError(cause, line=line, column=error.colno) from None
        except (RecursionError, ValueError):
            raise InputError(_TOO_LARGE, line=line) from None
        except InputError as error:
            raise InputError(error.cause, line=line) from None
        yield line, value, text[start:position]
        line += text.count("\n", start, position)


def _decoded(text: str, line: int) -> list[Any]:
    found = values_in(text, line, json.JSONDecoder(object_pairs_hook=_without_repeats))
    return [_located(value, _lines(document, start)) for start, value, document in found]


def _without_repeats(pairs: list[tuple[str, Any]]) -> JsonObject:
    record = JsonObject((with_whole_characters(key), value) for key, value in pairs)
    if len(record) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key '{key}' occurs twice in one object")
    return record


def _lines(document: str, line: int) -> Iterator[int]:
    """Yield the line of each object and of each string that is no key, in order."""
    depth = 0
    for lexeme in _LEXEME.finditer(document):
        if lexeme[0] == "{" or (lexeme[1] and not lexeme[2]):
            yield line
        line += lexeme[0].count("\n")
        depth += (lexeme[0] in "[{") - (lexeme[0] in "]}")
        if depth > MAX_NESTING:
            raise InputError(_TOO_LARGE, line=line)


def _located(value: Any, lines: Iterator[int]) -> Any:
    """Give each object and each string its line."""
    if isinstance(value, str):
        return JsonText(with_whole_characters(value), next(lines))
    if isinstance(value, JsonObject):
        value.line = next(lines)
        value.update({key: _located(element, lines) for key, element in value.items()})
    return [_located(element, lines) for element in value] if isinstance(value, list) else value


def _is_nested_formula(value: Any) -> bool:
    """Tell whether a value is a list such as `["not", "a"]`, which is one formula."""
    is_list = isinstance(value, list) and len(value) > 1 and isinstance(value[0], JsonText)
    return is_list and value[0].text in nested_tuples.OPERATORS


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.text if isinstance(value, JsonText) else value


def _is_map(record: JsonObject, column: str | None, is_formula: Callable[[str], bool]) -> bool:
    """Tell whether an object's keys are names of formulas or of records, and not of fields."""
    keys = [key.lower() for key in record]
    asked = (column or "").lower().split(".")
    if any(key in asked or _FIELD.fullmatch(key) for key in keys):
        return False
    values = list(record.values())
    if all(isinstance(value, JsonObject) for value in values):
        return (
            len(values) > 1
            and not values[0].keys().isdisjoint(values[1])
            and not any(all(map(str.isdigit, value)) for value in values)
        )
    if all(map(_is_nested_formula, values)):
        return True
    if not all(isinstance(value, JsonText) for value in values):
        return all(map(str.isdigit, keys))
    sample = values[:_SAMPLE]
    return all(map(str.isdigit, keys)) or 2 * sum(is_formula(v.text) for v in sample) >= len(sample)


def _excerpt(cell: _Cell) -> Excerpt:
    keys = list(cell.record)
    index = columns.name_column(keys, -1) if len(keys) < 100 else None
    named = None if index is None else cell.record[keys[index]]
    name = cell.name or (named.text if isinstance(named, JsonText) else named)
    name = str(name) if isinstance(name, str | int) else None
    if isinstance(cell.value, JsonText):
        return Excerpt(cell.value.text, cell.value.line, None, name)
    fault = "expected a formula as a string"
    return Excerpt(json.dumps(cell.value), cell.record.line, None, name, fault)


def _lacking(path: str, records: dict[str, list[JsonObject]]) -> Iterator[Excerpt]:
    """Yield an error for each record on the way to `path` that lacks the next key."""
    for place, found in records.items():
        if place and not path.startswith(f"{place}."):
            continue
        rest = path[len(place) :].removeprefix(".")
        for record in found:
            if not any(rest == key or rest.startswith(f"{key}.") for key in record):
                yield Excerpt("", record.line, None, fault=f"this record has no '{rest}'")
