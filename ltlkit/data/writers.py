"""Writing exported records as JSON Lines, CSV or Parquet, without holding them all in memory."""

import csv
import json
import os
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from solvers.support.errors import InputError, ToolError
from solvers.support.files import inner_suffix, is_packed, named_errors, spreadsheet_text

Records = Iterable[dict[str, Any]]

_ROW_GROUP = 20_000  # records that Parquet packs together
_PACKERS = {".gz": "gzip", ".xz": "lzma", ".bz2": "bz2"}
# A Polish formula may start with `->`, which would reach pandas with its spreadsheet escape.
_NOT_IN_CSV = ("polish", "polish_reference")


def write_records(records: Records, path: Path) -> int:
    """Write the records in the format that the suffix names, and return how many there were.

    The file takes its name only when it is complete.
    """
    write, count = _writer(path), 0

    def counted() -> Iterator[dict[str, Any]]:
        nonlocal count
        for record in records:
            count += 1
            yield record

    with named_errors(path), TemporaryDirectory(".tmp", f".{path.name}.", path.parent) as folder:
        write(counted(), staged := Path(folder) / path.name)
        with staged.open("rb") as file:
            os.fsync(file.fileno())
        staged.replace(path)
    return count


def _writer(path: Path) -> Callable[[Iterator[dict[str, Any]], Path], None]:
    suffix = inner_suffix(path)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _write_json_lines
    if suffix == ".csv":
        return _write_csv
    if suffix != ".parquet" or is_packed(path):
        cause = "must end in .jsonl or .csv, which may be packed as in .csv.gz, or in .parquet"
        raise InputError(cause, path)
    if find_spec("pyarrow") is None:
        raise ToolError("Parquet needs pyarrow: pip install '.[parquet]'")
    return _write_parquet


def _open_text(path: Path) -> IO[str]:
    packer = import_module(_PACKERS.get(path.suffix.lower(), "io"))
    file: IO[str] = packer.open(path, "wt", encoding="utf-8", errors="backslashreplace", newline="")
    return file


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Turn a renaming into JSON text, since a table has no column for a map with any keys."""
    renaming = record.get("renaming")
    return record | {"renaming": json.dumps(renaming)} if renaming else record


def _write_json_lines(records: Records, path: Path) -> None:
    with _open_text(path) as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def _write_csv(records: Iterator[dict[str, Any]], path: Path) -> None:
    first = next(records)
    columns = [key for key in first if key not in _NOT_IN_CSV]
    with _open_text(path) as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        for record in map(_flat, chain([first], records)):
            cells = map(record.__getitem__, columns)
            writer.writerow(spreadsheet_text(x) if isinstance(x, str) else x for x in cells)


def _write_parquet(records: Iterator[dict[str, Any]], path: Path) -> None:
    import pyarrow
    from pyarrow import parquet

    first = next(records)
    types = {int: pyarrow.int64(), bool: pyarrow.bool_()}
    schema = pyarrow.schema({k: types.get(type(v), pyarrow.string()) for k, v in first.items()})
    rows = map(_flat, chain([first], records))
    # pyarrow cannot open a path that is not UTF-8.
    with path.open("wb") as file, parquet.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))
