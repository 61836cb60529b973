"""Decorators that mark functions for compilation by numba, and a cache of their machine code.

Numba takes a second and 100 MB to load, even to read its own cache, and every worker would pay
that. So it is loaded only to compile. The machine code is stored, and called through ctypes.
Producing that code relies on numba's private interface. If that fails, numba itself runs the
kernel, with the same results, and every process compiles it anew. A warning then says so.
"""

import os
import re
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cache, partial, wraps
from hashlib import blake2b
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numpy as np

from solvers.support import jit_compiler

F = TypeVar("F", bound=Callable[..., Any])

_LOADING = threading.Lock()  # Without it, each thread would compile the same kernel.
_ROOT = Path(__file__).parents[2]
_PACKAGES = ("solvers", "data_gen", "ltlkit")
_IMPORT = re.compile(r"\n[ \t]*(?:from +(\.*)([\w.]*) +)?import *(\((?:#.*|[^)])*+|(?:.*\\\n)*.*)")


def helper(function: F) -> F:
    """Mark a function that only compiled code calls."""
    jit_compiler.announce(partial(jit_compiler.register_helper, function, inline=False))
    return function


def inlined(function: F) -> F:
    """Mark a `helper` that is copied into its callers, since a call passes 7 words per array."""
    jit_compiler.announce(partial(jit_compiler.register_helper, function, inline=True))
    return function


def kernel(function: F) -> F:
    """Mark a function that Python calls, with integers, contiguous arrays and tuples of them."""
    # The sources are read at import, since they may be edited before the first call.
    digest = _hash(b"".join(sources_of(Path(function.__globals__["__file__"]))))
    entries: dict[Hashable, Callable[..., Any]] = {}

    @wraps(function)
    def call(*arguments: Any) -> Any:
        with _LOADING:
            if (types := _argument_type(arguments)) not in entries:
                entries[types] = _load(function, digest, arguments)
        return entries[types](*arguments)

    return cast(F, call)


def cache_folder() -> Path:
    """Return the folder in which machine code is stored."""
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("LTLKIT_CACHE_DIR") or Path(home, "ltlkit"))


def _argument_type(argument: Any) -> Hashable:
    """Describe as much of an argument as the machine code depends on. An integer gives None."""
    if isinstance(argument, tuple):
        return type(argument), tuple(map(_argument_type, argument))
    if not isinstance(argument, np.ndarray):
        return None
    if not argument.flags.c_contiguous:
        raise ValueError("a kernel takes contiguous arrays only")
    return argument.dtype, argument.ndim


def _load(
    function: Callable[..., Any], digest: bytes, arguments: tuple[Any, ...]
) -> Callable[..., Any]:
    """Return a callable for arguments of these types, compiling it unless its code is stored."""
    # Machines of a cluster may share a home folder, but not their kind of CPU.
    target = (_compiler_versions(), jit_compiler.host(), jit_compiler.checks_bounds())
    key = _hash(repr((digest, _argument_type(arguments), target)).encode()).decode()
    name = f"{function.__module__}.{function.__name__}-{key}"
    # The compilation is outside the `suppress`, so that a mistake in a kernel is reported.
    dispatcher = None if (code := _stored(name)) else jit_compiler.compiled(function, arguments)
    try:
        code = code or jit_compiler.object_code(dispatcher, arguments)
        entry = jit_compiler.linked(code, function, arguments)
    except Exception as error:  # A private interface that has moved may raise anything.
        remedy = "reinstall ltlkit, to get releases of numba and llvmlite that it supports"
        _warn_of_no_cache(f"numba's private interface failed: {error!r}", remedy)
        dispatcher = dispatcher or jit_compiler.compiled(function, arguments)
        return lambda *arguments: dispatcher(*jit_compiler.for_numba(arguments))
    if dispatcher is not None:
        _store(name, code)
    return entry


@cache
def _compiler_versions() -> list[str]:
    """Find numba's version by its metadata folder: importing even `importlib.metadata` is slow."""
    spec = find_spec("numba")
    folders = Path(spec.origin).parents[1].glob("numba-*-info") if spec and spec.origin else ()
    return [llvmlite.__version__, *sorted(folder.name for folder in folders)]


def _stored(name: str) -> bytes | None:
    """Read stored code. A file that is damaged, or is still being written, counts as missing."""
    with suppress(OSError, RuntimeError):
        checksum, _, code = (cache_folder() / name).read_bytes().partition(b"\n")
        if checksum == _hash(code):
            return code
    return None


def _store(name: str, code: bytes) -> None:
    try:
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)
        (cache_folder() / name).write_bytes(_hash(code) + b"\n" + code)
    except (OSError, RuntimeError) as error:  # The second means that there is no home folder.
        remedy = "set LTLKIT_CACHE_DIR to a folder that you can write to"
        _warn_of_no_cache(f"its folder cannot be written: {error}", remedy)


def _warn_of_no_cache(cause: str, remedy: str) -> None:
    from solvers.support.processes import warn_once

    effect = "so every run spends seconds on compiling"
    warn_once(f"the cache of machine code is not in use ({cause}), {effect}; {remedy}")


def _hash(content: bytes) -> bytes:
    return blake2b(content, digest_size=8).hexdigest().encode()


def sources_of(path: Path) -> list[bytes]:
    """Return the contents of a file, and of the project's files that it imports at any depth.

    Imports are found by a regular expression, because parsing every file would slow the start of
    each process. A line of a string that looks like an import only adds a needless dependency.
    """
    files, seen = [path], {path}
    for file in files:  # The list grows as it is walked.
        files += [imported for imported in _read(file)[1] if imported not in seen]
        seen.update(_read(file)[1])
    return [_read(file)[0] for file in files]


@cache
def _read(path: Path) -> tuple[bytes, list[Path]]:
    """Return a file's content, and the project's files that its own statements import."""
    source = path.read_bytes()
    return source, list(dict.fromkeys(filter(None, _imported_files(path, source.decode()))))


def _imported_files(path: Path, text: str) -> Iterator[Path | None]:
    for dots, origin, listed in _IMPORT.findall("\n" + text.replace("\r", "")):
        names = re.findall(r"[\w.]+", re.sub("#.*", "", listed))
        base = path.parents[len(dots) - 1] if dots else _ROOT
        if not dots and not origin:  # `import a.b` also gives access to the names of `a`.
            modules = (m for name in names for m in accumulate(name.split("."), "{}.{}".format))
            yield from (_file(base, module) for module in modules if module.startswith(_PACKAGES))
        elif dots or origin.startswith(_PACKAGES):
            yield (file := _file(base, origin))
            if file is None or file.name == "__init__.py":  # The names may be modules.
                yield from (_file(base, f"{origin}.{name}") for name in names)


@cache
def _file(base: Path, module: str) -> Path | None:
    stem = module.strip(".").replace(".", "/") or "."
    return next(filter(Path.is_file, (base / f"{stem}.py", base / f"{stem}/__init__.py")), None)
