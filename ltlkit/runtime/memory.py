"""Keeping the host's freed memory, and explaining a device's lack of it. Nothing needs torch."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from solvers.support.errors import LtlkitError

# For glibc's mallopt: the free memory to keep, and the size from which a block is mapped by itself.
_MALLOC_SETTINGS = {-1: 1 << 30, -3: 32 << 20}
# Only some of these come as torch.OutOfMemoryError. MPS, cuBLAS and the CPU raise a RuntimeError.
_OUT_OF_MEMORY = re.compile("out of memory|_ALLOC_FAILED|can't allocate memory")

WHEN_ANSWERING = "try a smaller --beam, or --device cpu"


def keep_freed_memory() -> None:
    """Speed up training, whose tensors would otherwise go back to the system after each step.

    glibc cannot undo this, so it is for commands, and never for a caller's process.
    """
    with suppress(AttributeError, OSError):
        for setting, value in _MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, value)


@contextmanager
def explain_out_of_memory(advice: str) -> Iterator[None]:
    """Turn torch's failure to allocate memory into an error that gives the user this advice."""
    try:
        yield
    except RuntimeError as error:
        if not _OUT_OF_MEMORY.search(str(error)):
            raise
        raise LtlkitError(f"the device ran out of memory; {advice}") from None
