"""Reading a file that may be DIMACS with too many clauses to be a `Formula`."""

import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from solvers.logic.formula import MAX_SIZE
from solvers.specs.detect import Syntax
from solvers.specs.excerpts import errors_in
from solvers.specs.kinds import Kind, Role, UserFile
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
    if len(data) > _SURELY_SMALL and _is_dimacs(data, source, syntax):
        from solvers.syntax.dimacs_blocks import parse_clauses

        with errors_in(source):
            clauses = parse_clauses(data)
        if clauses.size > MAX_SIZE:
            lasting = path.resolve() if path != STDIN and path.is_file() else None
            return ClauseFile(clauses, source, lasting, sha256(data).hexdigest())
    return split_lines(data)


def _is_dimacs(data: bytes, source: str, syntax: Syntax | None) -> bool:
    """Try DIMACS's row of the table on what follows the opening comments, which can be long."""
    start = found.end() if (found := _COMMENTS.match(data)) else 0
    lines = split_lines(data[start : start + _BYTES_TO_DETECT_FROM])
    beginning, row = UserFile(lines, source, Role.FORMULAS, syntax), Kind.DIMACS.value
    return row.is_evident_in(beginning) or beginning.named_syntax in row.named
