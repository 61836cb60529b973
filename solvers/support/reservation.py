"""Keeping a result file for one run, from the check that it is free until it is written."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from solvers.support.errors import InputError
from solvers.support.files import locked, require_writable


@contextmanager
def reserved(path: Path, overwrite: bool) -> Iterator[None]:
    """Refuse a file that exists, or that another run is about to write. Write it in the block.

    The lock is on a hidden file beside it, so that other files of the folder stay free.
    """
    require_writable(path, overwrite)
    marker = path.with_name(f".{path.name}.lock")
    try:
        with marker.open("a"), locked(marker):
            try:
                require_writable(path, overwrite)  # Another run may have finished meanwhile.
                yield
            finally:
                marker.unlink(missing_ok=True)
    except InputError as error:
        raise error.at(path) if error.source == marker else error from None
