"""Reading a file that may be DIMACS with too many clauses to be a `Formula`."""

import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from solvers.logic.formula import MAX_SIZE
from solvers.specs import detect
from solvers.specs.detect import Syntax
from solvers.support.errors import InputError
from solvers.support.files import MAX_BYTES, STDIN, describe, read_bytes, split_lines

if TYPE_CHECKING:
    from solvers.logic.clauses import Clauses

_SURELY_SMALL = MAX_SIZE // 2  # bytes; each operator and name takes at least one
_BYTES_TO_DETECT_FROM = 1 << 16
_COMMENTS = re.compile(rb"(?:\xef\xbb\xbf|\s|(?:[cC](?!\S)|#)[^\r\n]*+)*+")


@dataclass(frozen=True)
class ClauseFile:
    """The clauses of a large DIMACS file, and what a record needs to find that file again."""

    clauses: "Clauses"
    source: str
    path: Path | None  # absolute, or None for a pipe
    sha256: str  # of the unpacked bytes

    def __str__(self) -> str:
        return f"{self.clauses.count:,} clauses in {self.source}"


def read_lines_or_clauses(path: Path, syntax: Syntax | None = None) -> list[str] | ClauseFile:
    """Return the clauses of a large DIMACS file, and the lines of any other file."""
    data, source = read_bytes(path, MAX_BYTES), describe(path)
    try:
        if len(data) > _SURELY_SMALL and (syntax or _detect(data, source)) == Syntax.DIMACS:
            from solvers.syntax.dimacs_blocks import parse_clauses

            if (clauses := parse_clauses(data)).size > MAX_SIZE:
                lasting = path.resolve() if path != STDIN and path.is_file() else None
                return ClauseFile(clauses, source, lasting, sha256(data).hexdigest())
    except InputError as error:
        raise error.at(source, error.line) from None
    return split_lines(data)


def _detect(data: bytes, source: str) -> Syntax | None:
    """Detect the syntax from what follows the opening comments, which can be very long."""
    start = found.end() if (found := _COMMENTS.match(data)) else 0
    lines = split_lines(data[start : start + _BYTES_TO_DETECT_FROM])
    try:
        return detect.by_structure(lines) or detect.by_suffix(source)
    except InputError:  # The reader of the whole file reports this, with the right line.
        return None
