"""Reading a user's files, plain or packed, and writing ours so that a failure leaves the old."""

import fcntl
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from solvers.support.errors import InputError

STDIN = Path("-")
MAX_BYTES = 1 << 30  # These three limit what a packed file may unpack to.
MAX_LINES = 50_000_000
MAX_LINE_BYTES = 1 << 27

_BLOCK_BYTES = 1 << 20
# A module is imported on first use, since some builds of Python lack bz2 or lzma.
_PACKERS = {".gz": "gzip", ".xz": "lzma", ".bz2": "bz2"}
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OTHER_ARCHIVES = (".zip", ".tar", ".tgz", ".7z", ".rar", ".zst", ".lzma")
_held: set[int] = set()  # the descriptors of the folders that this process has locked


def describe(path: Path) -> str:
    """Return the name by which messages refer to a file."""
    return "standard input" if path == STDIN else str(path)


def beside(path: Path, config: Path) -> Path:
    """Resolve a path from a config: in the working folder first, and then beside the config."""
    return config.parent / path if not path.exists() and (config.parent / path).exists() else path


def is_packed(path: Path) -> bool:
    """Tell whether the file's suffix says that it is compressed."""
    return path.suffix.lower() in _PACKERS


def unpacked_name(path: Path) -> Path:
    """Return the path that a file would have once it is unpacked."""
    return path.with_suffix("") if is_packed(path) else path


def inner_suffix(path: Path | str) -> str:
    """Return the suffix that tells a file's format, in lower case.

    >>> inner_suffix("pigeons.CNF.gz"), inner_suffix("lift.csv")
    ('.cnf', '.csv')
    """
    return unpacked_name(Path(path)).suffix.lower()


def plain_or_packed(path: Path) -> Path:
    """Return `path`, unless only a packed form of it exists, such as `test.txt.gz`."""
    forms = (path.with_name(path.name + suffix) for suffix in ("", *_PACKERS))
    return next(filter(Path.exists, forms), path)


def _blocks(path: Path) -> Iterator[bytes]:
    """Read a file or standard input, unpacked as its suffix says. A failure is an `InputError`."""
    if (suffix := inner_suffix(path)) in _WORKBOOKS:
        raise InputError("this is a workbook; save its sheet as CSV (UTF-8)", path)
    if suffix in _OTHER_ARCHIVES:
        cause = f"this is a {suffix} archive; unpack it, or pack one file as {', '.join(_PACKERS)}"
        raise InputError(cause, path)
    packer = import_module(_PACKERS[path.suffix.lower()]) if is_packed(path) else io
    unpacker = getattr(packer, "BZ2Decompressor", None) or getattr(packer, "LZMADecompressor", None)
    opened = (io if unpacker else packer).open
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else opened(path, "rb") as file:
            blocks = iter(partial(file.read, _BLOCK_BYTES), b"")
            yield from _unpacked(blocks, unpacker) if unpacker else blocks
    except (OSError, EOFError, zlib.error, getattr(packer, "LZMAError", OSError)) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(f"cannot read it: {reason}", describe(path)) from None
        cause = f"this {path.suffix.lower()} archive is damaged, or is not one: {error}"
        raise InputError(cause, path) from None


def _unpacked(blocks: Iterator[bytes], new_unpacker: Callable[[], Any]) -> Iterator[bytes]:
    """Unpack streams that follow one another. `bz2.open` and `lzma.open` ignore a damaged one."""
    unpacker = new_unpacker()
    for block in blocks:
        while block or not (unpacker.eof or unpacker.needs_input):
            if unpacker.eof:
                if not (block := block.lstrip(b"\0")):  # Zeros may pad a stream.
                    break
                unpacker = new_unpacker()
            if data := unpacker.decompress(block, _BLOCK_BYTES):
                yield data
            block = unpacker.unused_data if unpacker.eof else b""
    if not unpacker.eof:
        raise EOFError("it ends in the middle of a stream")


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    """Read a text file's bytes, and stop as soon as they pass `limit`."""
    content = io.BytesIO()
    content.writelines(_text_blocks(path, limit))
    return content.getvalue()


def each_line(path: Path) -> Iterator[str]:
    """Yield what `read_lines` lists, without holding all of the file."""
    rest = b""
    for block in _text_blocks(path, None):
        whole, end, rest = (rest + block).rpartition(b"\n")
        yield from split_lines(whole + end)
    yield from split_lines(rest)


def _text_blocks(path: Path, limit: int | None) -> Iterator[bytes]:
    """A packed file always has limits, because a small one can hold more than any memory."""
    size, packed = 0, is_packed(path)
    limit = limit or (MAX_BYTES if packed else sys.maxsize)
    lines = unbroken = 0  # the line ends so far, and the bytes of the blocks since the last

    def past(most: str) -> InputError:
        return InputError(f"is past the limit of {most}{' when unpacked' * packed}", describe(path))

    for block in _blocks(path):
        if b"\0" in block:
            cause = "this is UTF-16 or not text at all; save it as UTF-8"
            raise InputError(cause, describe(path))
        if (size := size + len(block)) > limit:
            raise past(f"{limit:,} bytes")
        if packed:
            ends = max(block.count(end) if end in block else 0 for end in (b"\n", b"\r"))
            lines, unbroken = lines + ends, 0 if ends else unbroken + len(block)
        if lines > MAX_LINES:
            raise past(f"{MAX_LINES:,} lines")
        if unbroken > MAX_LINE_BYTES:
            raise past(f"{MAX_LINE_BYTES:,} bytes in one line")
        yield block


def read_lines(path: Path, limit: int | None = None) -> list[str]:
    """Read the lines of a UTF-8 file."""
    return split_lines(read_bytes(path, limit))


def split_lines(data: bytes) -> list[str]:
    """Decode UTF-8 into lines. A stray byte becomes U+FFFD, and spoils its own line only."""
    if b"\x1b" in data:  # Text that was saved from a terminal has its colour codes.
        data = re.sub(rb"\x1b\[[0-9;]*m", b"", data)
    text = data.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    lines = text.removesuffix("\n").split("\n") if text else []
    return [line.removeprefix("\ufeff") for line in lines] if "\ufeff" in text else lines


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


def write_file(path: Path, content: str | bytes) -> None:
    """Write a file atomically: a reader sees either the old content or the new."""
    write_files({path: content})


def write_files(contents: Mapping[Path, str | bytes], outdated: Iterable[Path] = ()) -> None:
    """Write files, packed as their suffixes say, and `swap_in` all once they are on the disk."""
    staged = {path: _temporary(path) for path in contents}
    with ExitStack() as cleanup:
        for path, content in contents.items():
            escape = "backslashreplace"  # Users' text may hold a lone surrogate.
            data = content.encode(errors=escape) if isinstance(content, str) else content
            if is_packed(path):
                data = import_module(_PACKERS[path.suffix.lower()]).compress(data)
            path.parent.mkdir(parents=True, exist_ok=True)
            cleanup.callback(staged[path].unlink, missing_ok=True)
            with named_errors(path), staged[path].open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        swap_in(staged, list(outdated))


def swap_in(staged: Mapping[Path, Path], outdated: Sequence[Path]) -> None:
    """Set the `outdated` files aside, and then give each staged file the name that is its key.

    Both happen in the given order, so even a kill never leaves a new file beside an outdated one.
    An error or an interrupt puts the outdated files back. Other files of the folder are untouched.
    """
    moves = [(path, _temporary(path, ".old")) for path in outdated if path.is_file()]
    with ExitStack() as undo:
        for source, target in (*moves, *zip(staged.values(), staged, strict=True)):
            if target not in staged or not target.exists():  # A file that is replaced is gone.
                undo.callback(_move_back, target, source)
            source.replace(target)
        undo.pop_all()
    for path in outdated:
        remove_leftovers(path.parent, path.name)


def _temporary(path: Path, kind: str = "") -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}{kind}.tmp")


def _move_back(target: Path, source: Path) -> None:
    if not source.exists():  # Otherwise this is the move that failed.
        target.rename(source)


def remove_leftovers(folder: Path, name: str = "*") -> None:
    """Remove the temporary forms of the file `name`, or of all. No other run may be writing it."""
    for path in folder.glob(f".{name}.*.tmp"):
        if re.fullmatch(r"\..+\.\d+(\.old)?\.tmp", path.name):
            path.unlink(missing_ok=True)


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
