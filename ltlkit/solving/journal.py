"""The journal keeps the records of `solve --out` as they are finished, so a killed run loses none.

It is a write-ahead log beside the predictions file. Its first line holds a fingerprint of the
command, and each other line is a record. The same command, run again, resumes from it.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any, BinaryIO

from ltlkit.records.record import FORMAT_VERSION, Record
from ltlkit.solving.options import SolveOptions
from solvers.logic.theory import ArithmeticFormula
from solvers.support.errors import InputError
from solvers.support.files import locked, named_errors, read_bytes, require_writable, write_file

StoredRecords = list[Mapping[str, Any]]  # These are one formula's records, as JSON objects.


class Journal:
    """An open journal takes records. `resumed` has those of a stopped run, formula by formula."""

    def __init__(self, file: BinaryIO, out: Path, resumed: list[StoredRecords]) -> None:
        self._file, self._out, self._lines, self.resumed = file, out, list[str](), resumed
        self._stored = sum(map(len, resumed))

    def add(self, line: str) -> None:
        """Take the next record. A resumed record is added too, but is not written twice."""
        self._lines.append(f"{line}\n")
        if len(self._lines) > self._stored:
            self._file.write(self._lines[-1].encode())
            self._file.flush()

    def publish(self) -> None:
        """Write the predictions file from the records that were added so far."""
        if self._lines:
            write_file(self._out, "".join(self._lines))


def fingerprint(options: SolveOptions, weights: bytes) -> str:
    """Hash everything that a record depends on besides its formula.

    The hashed text is part of the journal's format, so it is spelled out here and does not follow
    the names in the code. A new option may add to it only when it differs from its default.
    """

    def choice(label: str, value: str | None) -> str:
        return f"<{label}.{value.upper()}: '{value}'>" if value else "None"

    text = (
        f"Options(logic={choice('Logic', options.logic)}, "
        f"syntax={choice('Syntax', options.syntax)}, column={options.column!r}, "
        f"together={options.together}, valid={options.valid}, "
        f"engine={choice('Engine', options.engine)}, model={options.model!r}, "
        f"decoding=Decoding(beam={options.beam}, loops={options.loops}, "
        f"complete={options.complete}), renamings={options.renamings}, "
        f"solutions={options.solutions}, device={options.device!r}, "
        f"timeout={options.solver_seconds}, checker={choice('Checker', options.checker)})"
    ) + " partial" * options.partial
    return blake2b(text.encode() + weights, digest_size=16).hexdigest()


def journal_path(out: Path) -> Path:
    return out.with_name(f"{out.name}.unfinished")


@contextmanager
def open_journal(
    out: Path, digests: Sequence[str], pending: Sequence[Record], is_grouped: bool, overwrite: bool
) -> Iterator[Journal]:
    """Open and lock the journal of `out`, and write `out` when the block ends or is interrupted.

    `digests` are the command's fingerprints, of which a new journal gets the first. If
    `is_grouped`, a formula may have several records, so the last stored formula may be incomplete
    and is solved again.
    """
    path = journal_path(out)
    headers = [
        json.dumps({"format_version": FORMAT_VERSION, "recipe": x}).encode() for x in digests
    ]
    with named_errors(path), path.open("a+b") as file, locked(path):
        *lines, _ = path.read_bytes().split(b"\n")  # A line without its end was cut off.
        resumed = _by_formula(lines[1:], pending) if lines and lines[0] in headers else None
        if resumed is None and lines[1:] and not overwrite:
            cause = "holds unfinished results of another command; run that again"
            raise InputError(f"{cause}, or pass --overwrite to replace them", path)
        # What an interrupted run published from this journal may be replaced.
        written = read_bytes(out).splitlines() if resumed and out.is_file() else []
        is_ours = bool(written) and all(map(bytes.__eq__, written, lines[1:]))
        require_writable(out, overwrite or is_ours)
        resumed = (resumed or [])[: -1 if is_grouped else None]
        kept = lines[: 1 + sum(map(len, resumed))] if resumed else []
        file.truncate(sum(len(line) + 1 for line in kept))
        file.write(b"" if kept else headers[0] + b"\n")
        journal = Journal(file, out, resumed)
        try:
            yield journal
        except (KeyboardInterrupt, BrokenPipeError):
            journal.publish()
            raise
        journal.publish()
        path.unlink()


def _by_formula(lines: Sequence[bytes], pending: Sequence[Record]) -> list[StoredRecords] | None:
    """Group the lines by formula. Return None unless they belong to the first pending records."""
    groups: list[StoredRecords] = []
    with suppress(ValueError, LookupError, TypeError):
        for fields in map(json.loads, lines):
            if "renaming" not in fields and fields.get("solution", 1) == 1:
                if not _is_about(fields, pending[len(groups)]):
                    return None
                groups.append([])
            groups[-1].append(fields)
        return groups
    return None


def _is_about(fields: Mapping[str, Any], pending: Record) -> bool:
    """Tell whether a stored record has a pending one's formula, to which lemmas may be added."""
    if isinstance(formula := pending.formula, ArithmeticFormula) and "stated" in fields:
        return bool(fields["stated"] == pending.text_of(pending.stated or formula))
    return bool(fields["formula"] == pending.formula_text)
