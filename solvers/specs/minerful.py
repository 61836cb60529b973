"""Finding the Declare constraints in the JSON and CSV files that the miner MINERful exports."""

import re
from collections.abc import Iterable
from typing import Any

from solvers.specs import json_records, tables
from solvers.specs.columns import FORMULA_TITLE
from solvers.specs.declare import BRANCHED, constraint_text, is_constraint
from solvers.specs.excerpts import Excerpt, Extraction, skipped
from solvers.specs.json_records import JsonObject, JsonText

_KEYS = ('"constraints"', '"template"', '"parameters"')
_HEADER_WITHIN = 20  # lines
_NEEDED = ({"constraint", "template"}, {"template", "activation", "target"})
# These columns mark what the miner has dropped from the model. It spells one of them so.
_MARKS = ("marked for exclusion", "below thresholds", "redudant", "redundant", "conflicting")
_SHAPE = 'expected a constraint such as {"template": "Response", "parameters": [["a"], ["b"]]}'


def find(lines: list[str], is_json: bool) -> Extraction | None:
    """Extract the constraints, or give None if the text is no export of MINERful."""
    if not is_json:
        return _from_table(lines)
    return _from_json(lines) if all(any(key in x for x in lines) for key in _KEYS) else None


def _from_json(lines: list[str]) -> Extraction | None:
    models, excerpts = json_records.documents(lines)  # The first excerpts are its bad lines.
    for model in models:
        records = model.get("constraints") if isinstance(model, JsonObject) else None
        if not isinstance(records, list):
            return None
        if any(isinstance(record, JsonObject) and _has_formulas(record) for record in records):
            return None
        excerpts += (_from_record(record, model.line) for record in records)
    return Extraction(excerpts, "MINERful's JSON")


def _from_record(record: Any, line: int) -> Excerpt:
    if not isinstance(record, JsonObject):
        return Excerpt("", line, None, fault=_SHAPE)
    title, parameters = record.get("template"), record.get("parameters")
    if not isinstance(title, JsonText) or not isinstance(parameters, list):
        return Excerpt("", record.line, None, fault=_SHAPE)
    sets = [each if isinstance(each, list) else [each] for each in parameters]
    if not all(each and all(isinstance(x, JsonText) and x.text for x in each) for each in sets):
        return Excerpt(title.text, record.line, None, fault=_SHAPE)
    if any(len(each) > 1 for each in sets):
        return Excerpt(title.text, record.line, None, fault=BRANCHED)
    return Excerpt(constraint_text(title.text, [each[0].text for each in sets]), record.line, None)


def _from_table(lines: list[str]) -> Extraction | None:
    if not any("template" in line.lower() for line in lines[:_HEADER_WITHIN]):
        return None
    for separator, first in tables.beginnings(lines, ";,\t"):
        for header in first[:_HEADER_WITHIN]:
            titles = [title.lower() for title in _unquoted(header.cells, separator)]
            if any(needed.issubset(titles) for needed in _NEEDED) and not _has_formulas(titles):
                found = _under(header, titles, lines, separator)
                is_declare = any(is_constraint(excerpt.text) for excerpt in found.excerpts)
                return found if is_declare or not found.excerpts else None
    return None


def _under(header: tables.Row, titles: list[str], lines: list[str], separator: str) -> Extraction:
    excerpts, dropped = [], []
    for line, written, is_comment in tables.tidied(tables.rows(lines, separator, header.line + 1)):
        if is_comment or written == header.cells:
            continue
        row = dict(zip(titles, _unquoted(written, separator), strict=False))
        if any(row.get(mark, "").lower() == "true" for mark in _MARKS):
            dropped.append(line)
        else:
            excerpts.append(Excerpt(_from_row(row), line, None))
    notes = [skipped(dropped, "marked for exclusion from the model")] if dropped else []
    return Extraction(excerpts, "MINERful's CSV", notes)


def _unquoted(cells: list[str], separator: str) -> list[str]:
    """Take cells out of MINERful's apostrophes, between which it escapes nothing."""
    whole: list[str] = []
    for cell in cells:
        if whole and whole[-1].startswith("'") and not whole[-1].endswith("'", 1):
            whole[-1] += separator + cell
        else:
            whole.append(cell)
    return [cell.removeprefix("'").removesuffix("'") for cell in whole]


def _has_formulas(titles: Iterable[str]) -> bool:
    """Tell whether a file states its formulas too, which makes it a list of those."""
    return any(map(FORMULA_TITLE.fullmatch, titles))


def _from_row(row: dict[str, str]) -> str:
    """Write a row's constraint. Only the column `Constraint` has its activities in order.

    The columns `Activation` and `Target` tell where a name ends, since it may hold a comma.
    """
    title, stated = row.get("template", ""), row.get("constraint")
    cells = [cell for key in ("activation", "target") if (cell := row.get(key))]
    # Newer versions put each name in brackets.
    unlisted = [re.sub(r"^\[(.*)\]$", r"\1", cell) for cell in cells]
    if not stated:
        return constraint_text(title, unlisted[:: -1 if "precedence" in title.lower() else 1])
    for names in (unlisted, unlisted[::-1], cells, cells[::-1]):
        if stated == f"{title}({', '.join(names)})":
            return constraint_text(title, names)
    return stated
