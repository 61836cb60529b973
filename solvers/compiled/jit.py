"""How functions are compiled and cached."""

import re
import sys
from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code allocates nothing, so it can do without reference counts, which cost more than the
# work of most helpers.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_IMPORT = re.compile(r"^from ((?:solvers|data_gen)\.[\w.]+) import", re.MULTILINE)


def helper(function: F) -> F:
    """Compile a function that only compiled code calls."""
    compiled: F = register_jitable(**_OPTIONS)(function)
    return compiled


def inlined(function: F) -> F:
    """A `helper` that is copied into its callers: a call passes seven words for each array."""
    compiled: F = register_jitable(forceinline=True, **_OPTIONS)(function)
    return compiled


def kernel(function: F) -> F:
    """Compile a function that Python calls, at its first call, and keep the result on disk."""
    # Numba looks for changes in a function's own file only, not in those of its helpers and
    # constants. The name of its cache file follows the function's, so that is made to show them.
    function.__qualname__ += f"_{_digest(function.__module__).hex()}"
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder for the cache can be written
        return cast(F, numba.njit(**_OPTIONS)(function))


@cache
def _digest(module: str) -> bytes:
    """Of a module's source and, if it is compiled, of the project's modules that it imports."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imports = _IMPORT.findall(source.decode()) if ".compiled." in module else []
    return blake2b(b"".join([source, *map(_digest, imports)]), digest_size=4).digest()
