"""The records of `solve --out` as they are finished, so that a run which is killed loses none."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from ltlkit.records.record import FORMAT_VERSION, Record
from solvers.support.errors import InputError
from solvers.support.files import named_errors, require_writable, write_file
from solvers.support.locks import locked

Fields = Mapping[str, Any]


class Journal:
    """Its first line says what was asked, and the others are records."""

    def __init__(self, file: BinaryIO, out: Path, earlier: list[list[Fields]]) -> None:
        self.earlier = earlier  # for each of the first formulas, its records from a stopped run
        self._file, self._out, self._lines = file, out, list[str]()
        self._stored = sum(map(len, earlier))

    def add(self, line: str) -> None:
        """Every record comes here, the earlier ones too."""
        self._lines.append(f"{line}\n")
        if len(self._lines) > self._stored:
            self._file.write(self._lines[-1].encode())
            self._file.flush()

    def publish(self) -> None:
        if self._lines:
            write_file(self._out, "".join(self._lines))


def journal_of(out: Path) -> Path:
    return out.with_name(f"{out.name}.unfinished")


@contextmanager
def journalled(
    out: Path, recipe: str, blanks: Sequence[Record], is_grouped: bool, overwrite: bool
) -> Iterator[Journal]:
    """Writes `out` when the block ends, or is interrupted. `is_grouped`: a formula may have several
    records."""
    path = journal_of(out)
    header = json.dumps({"format_version": FORMAT_VERSION, "recipe": recipe}).encode() + b"\n"
    with named_errors(path), path.open("a+b") as file, locked(path):
        *lines, _ = path.read_bytes().split(b"\n")  # what follows the last line end was cut off
        earlier = _groups(lines[1:], blanks) if lines[:1] == [header[:-1]] else None
        if earlier is None and lines[1:] and not overwrite:
            cause = "holds unfinished results of another command; run that again"
            raise InputError(f"{cause}, or pass --overwrite to replace them", path)
        require_writable(out, overwrite or (bool(earlier) and _agrees(out, lines[1:])))
        earlier = (earlier or [])[: -1 if is_grouped else None]  # the last may lack some
        kept = lines[: 1 + sum(map(len, earlier))] if earlier else []
        file.truncate(sum(len(line) + 1 for line in kept))
        file.write(b"" if kept else header)
        journal = Journal(file, out, earlier)
        try:
            yield journal
        except (KeyboardInterrupt, BrokenPipeError):
            journal.publish()
            raise
        journal.publish()
        path.unlink()


def _groups(lines: Sequence[bytes], blanks: Sequence[Record]) -> list[list[Fields]] | None:
    """None unless the lines are records of the first of these formulas."""
    groups: list[list[Fields]] = []
    with suppress(ValueError, LookupError, TypeError):
        for fields in map(json.loads, lines):
            if "renaming" not in fields and fields.get("solution", 1) == 1:
                if fields["formula"] != blanks[len(groups)].formula_text:
                    return None
                groups.append([])
            groups[-1].append(fields)
        return groups
    return None


def _agrees(out: Path, lines: Sequence[bytes]) -> bool:
    """Whether `out` is only what an interrupt made of these lines."""
    written = out.read_bytes().splitlines() if out.is_file() else []
    return bool(written) and all(map(bytes.__eq__, written, lines))
