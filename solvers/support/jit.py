"""Marking functions as compiled, and calling them.

Numba takes a second and 100 MB to load, even to read its own cache, and every worker would pay
that. So it is loaded only to compile. The machine code is stored, and called through ctypes.
"""

import ctypes
import os
import re
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial, wraps
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numpy as np

from solvers.support import jit_compiler
from solvers.support.jit_compiler import Kind

F = TypeVar("F", bound=Callable[..., Any])

_IMPORT = re.compile(r"^from ((?:solvers|data_gen|ltlkit)\.[\w.]+) import", re.MULTILINE)
_LOADING = threading.Lock()  # or each thread would compile the same kernel


def helper(function: F) -> F:
    """Mark a function that only compiled code calls."""
    jit_compiler.announce(partial(jit_compiler.register_helper, function, inline=False))
    return function


def inlined(function: F) -> F:
    """A `helper` that is copied into its callers: a call passes seven words for each array."""
    jit_compiler.announce(partial(jit_compiler.register_helper, function, inline=True))
    return function


def kernel(function: F) -> F:
    """Mark a function that Python calls, with integers, contiguous arrays and tuples of them."""
    loaded = cache(partial(_load, function, _digest(function.__module__)))

    @wraps(function)
    def call(*arguments: Any) -> Any:
        with _LOADING:
            entry = loaded(tuple(map(_kind, arguments)))
        return entry(*arguments)

    return cast(F, call)


def cache_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("LTLKIT_CACHE_DIR") or Path(home, "ltlkit"))


def _kind(argument: Any) -> Kind:
    if isinstance(argument, tuple):
        return type(argument), tuple(map(_kind, argument))
    if not isinstance(argument, np.ndarray):
        return None
    if not argument.flags.c_contiguous:
        raise ValueError("a kernel takes contiguous arrays only")
    return argument.dtype, argument.ndim


def _load(function: Callable[..., Any], digest: bytes, kinds: Sequence[Kind]) -> Callable[..., Any]:
    # Machines of a cluster may share a home folder, but not their kind of processor.
    build = (digest, kinds, jit_compiler.host(), jit_compiler.checks_bounds())
    name = f"{function.__module__}.{function.__name__}-{_hash(repr(build).encode()).hex()}"
    if (code := _stored(name)) is None:
        dispatcher, code = jit_compiler.compile_kernel(function, kinds)
        if code is None:
            return dispatcher
        _store(name, code)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), jit_compiler.target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * jit_compiler.word_count(kinds))
    entry = prototype(engine.get_function_address(jit_compiler.ENTRY))
    result_type = function.__annotations__["return"]

    def call(*arguments: Any, _owner_of_the_code: object = engine) -> Any:
        result, error = ctypes.c_int64(), ctypes.c_int64()
        words = [word for argument in arguments for word in jit_compiler.words(argument)]
        if entry(ctypes.addressof(result), ctypes.addressof(error), *words) > 0:
            raise IndexError(f"an index is out of bounds in {function.__name__}")
        return result_type and result_type(result.value)

    return call


def _stored(name: str) -> bytes | None:
    """A file that is damaged, or is still being written, counts as missing."""
    with suppress(OSError, RuntimeError):
        checksum, _, code = (cache_folder() / name).read_bytes().partition(b"\n")
        if checksum == _hash(code).hex().encode():
            return code
    return None


def _store(name: str, code: bytes) -> None:
    with suppress(OSError, RuntimeError):  # without a home to write to, every run compiles
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)
        (cache_folder() / name).write_bytes(_hash(code).hex().encode() + b"\n" + code)


@cache
def _digest(module: str) -> bytes:
    """Of a module's source and, if it is compiled, of the project's modules that it imports."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imports = _IMPORT.findall(source.decode()) if ".compiled." in module else []
    return _hash(b"".join([source, *map(_digest, imports)]))


def _hash(content: bytes) -> bytes:
    return blake2b(content, digest_size=8).digest()
