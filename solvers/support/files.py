"""Reading a user's text files, and writing ours so that a crash never leaves half of one."""

import fcntl
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from solvers.support.errors import InputError

STDIN = Path("-")
_held: set[int] = set()  # the descriptors of the folders that this process has locked


def describe(path: Path) -> str:
    """Return the name by which messages refer to a file."""
    return "standard input" if path == STDIN else str(path)


def beside(path: Path, config: Path) -> Path:
    """Resolve a path from a config: in the working folder first, and then beside the config."""
    return config.parent / path if not path.exists() and (config.parent / path).exists() else path


def read_lines(path: Path) -> list[str]:
    """Read the lines of a UTF-8 file. A stray byte becomes U+FFFD, and spoils its own line only."""
    try:
        data = sys.stdin.buffer.read() if path == STDIN else path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", path) from None
    if b"\0" in data:
        raise InputError("this is UTF-16 or not text at all; save it as UTF-8", describe(path))
    if b"\x1b" in data:  # Text that was saved from a terminal has its colour codes.
        data = re.sub(rb"\x1b\[[0-9;]*m", b"", data)
    lines = [line.decode(errors="replace") for line in data.splitlines()]
    return [line.removeprefix("\ufeff") for line in lines]


def content_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield the lines that are neither blank nor a comment, numbered from one."""
    for number, line in enumerate(lines, start=1):
        if line.strip() and not line.lstrip().startswith("#"):
            yield number, line


@contextmanager
def named_errors(path: Path) -> Iterator[None]:
    """Add `path` to an `OSError` that names no file, such as that of a write to a full disk."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or path
        raise


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with named_errors(path), temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_file(path: Path, content: str | bytes) -> None:
    """Write a file atomically: a reader sees either the old content or the new."""
    write_files({path: content})


def write_files(contents: Mapping[Path, str | bytes], outdated: Iterable[Path] = ()) -> None:
    """Write several files, changing none of them until all are on the disk.

    Then the `outdated` files are removed, and the new ones take their places in the given order.
    """
    with ExitStack() as stack:
        for path, content in reversed(list(contents.items())):
            file = stack.enter_context(replacing(path))
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
        for path in outdated:
            path.unlink(missing_ok=True)


def remove_leftovers(folder: Path) -> None:
    """Remove the temporary files of killed runs. The caller must hold the folder's lock."""
    for path in folder.glob(".*.tmp"):
        if re.fullmatch(r"\..+\.\d+\.tmp", path.name):
            path.unlink()


def require_writable(path: Path, overwrite: bool) -> None:
    """Refuse a result file now, rather than after the work that was to fill it."""
    if path.exists() and not path.is_file():
        raise InputError("is not a regular file, so results cannot be written to it", path)
    if path.exists() and not overwrite:
        raise InputError("already exists; pass --overwrite to replace it", path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise InputError("cannot write to this folder", path.parent)


def spreadsheet_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula of its own.

    >>> spreadsheet_text("->ab"), spreadsheet_text(" =1+1"), spreadsheet_text("a -> b")
    ("'->ab", "' =1+1", 'a -> b')
    """
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs from writing to `folder` until the block ends, or this process does."""
    lock = os.open(folder, os.O_RDONLY)
    _held.add(lock)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            cause = "another run is writing here; each run or shard needs an --out of its own"
            raise InputError(cause, folder) from None
        except OSError:
            pass  # Some network file systems have no locks.
        yield
    finally:
        if lock in _held:
            _held.remove(lock)
            os.close(lock)


def _leave_to_parent() -> None:
    """Drop the locks in a forked worker, which outlives a killed run and would block the rerun."""
    while _held:
        os.close(_held.pop())


os.register_at_fork(after_in_child=_leave_to_parent)
