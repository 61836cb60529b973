"""Compiling a Python function to machine code that runs without numba, and calling that code.

In numba's calling convention a function returns a status, which is positive after an exception. It
takes the addresses for its result and for the exception, and then the machine words of each
argument. This convention is private to numba, as is much of what `object_code` uses.
"""

import ctypes
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np

_ENTRY = "kernel"
_PUBLIC_OPTIONS = {"error_model": "numpy", "nogil": True}
# Compiled code allocates nothing, so it can do without reference counts, which cost more than the
# work of most helpers.
_PRIVATE_OPTIONS = {"_nrt": False, "no_cfunc_wrapper": True}
_announced: list[Callable[[], None]] = []


def announce(register: Callable[[], None]) -> None:
    """Put off `register`, which tells numba of a function, until something has to be compiled."""
    _announced.append(register)


def register_helper(helper: Callable[..., Any], inline: bool) -> None:
    """Let compiled code call `helper`."""
    import numba.extending

    numba.extending.register_jitable(forceinline=inline, **_options())(helper)


def checks_bounds() -> bool:
    """Tell whether compiled code checks its array indices, as it does in the tests."""
    return os.environ.get("NUMBA_BOUNDSCHECK", "0") != "0"


@cache
def host() -> tuple[str, str, str]:
    """Return this machine's target triple, and the name and the features of its CPU."""
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # Not every system reports them.
        features = ""
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def compiled(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Compile `function` for arguments like these, and return numba's dispatcher for it."""
    import numba

    while _announced:
        _announced.pop()()
    return numba.njit([tuple(map(numba.typeof, for_numba(arguments)))], **_options())(function)


def for_numba(argument: Any) -> Any:
    """Convert an argument to the types that kernels are compiled for: int64 and writable arrays."""
    if isinstance(argument, tuple):
        return tuple.__new__(type(argument), map(for_numba, argument))  # Named tuples stay named.
    if isinstance(argument, np.ndarray):
        return np.require(argument, requirements="W")
    return ctypes.c_int64(int(argument)).value


def object_code(dispatcher: Any, arguments: tuple[Any, ...]) -> bytes:
    """Extract a dispatcher's code as an object file, or raise if it could not run without numba."""
    (signature,) = dispatcher.signatures
    text = dispatcher.inspect_llvm(signature)
    module = llvm.parse_assembly(text)
    module.get_function(dispatcher.overloads[signature].fndesc.mangled_name).name = _ENTRY
    # Drop all that the entry does not need, such as the wrapper through which Python calls it.
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != _ENTRY:
            value.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    options = llvm.create_pipeline_tuning_options()
    passes.run(module, llvm.create_pass_builder(_target_machine(), options))
    if "numba.dynamic.globals" in text or not _stands_alone(module, 2 + len(_words(arguments))):
        raise ValueError("numba's code does not follow the expected calling convention")
    return bytes(_target_machine().emit_object(module))


def linked(
    code: bytes, function: Callable[..., Any], arguments: tuple[Any, ...]
) -> Callable[..., Any]:
    """Load the object file of `function` into this process, and return a callable for it."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    prototype = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * (2 + len(_words(arguments))))
    entry = prototype(engine.get_function_address(_ENTRY))
    result_type = function.__annotations__["return"]

    def call(*arguments: Any, _owner_of_the_code: object = engine) -> Any:
        result, error = ctypes.c_int64(), ctypes.c_int64()
        if entry(ctypes.addressof(result), ctypes.addressof(error), *_words(arguments)) > 0:
            raise IndexError(f"an index is out of bounds in {function.__name__}")
        return result_type and result_type(result.value)

    return call


@cache
def _options() -> dict[str, Any]:
    """Return numba's options, with the private ones only if this release still accepts them."""
    import numba

    options: dict[str, Any] = _PUBLIC_OPTIONS | _PRIVATE_OPTIONS
    with suppress(Exception):
        numba.njit([()], **options)(lambda: 0)
        return options
    return _PUBLIC_OPTIONS


def _words(argument: Any) -> list[int]:
    """Flatten an argument into the machine words by which numba passes it."""
    if isinstance(argument, tuple):
        return [word for field in argument for word in _words(field)]
    if not isinstance(argument, np.ndarray):
        return [int(argument)]
    # The first two are an array's owners, which code without reference counts never looks at.
    memory = (argument.size, argument.itemsize, argument.ctypes.data)
    return [0, 0, *memory, *argument.shape, *argument.strides]


def _target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, cpu, features = host()
    return llvm.Target.from_triple(triple).create_target_machine(cpu, features, 3, jit=True)


def _stands_alone(module: Any, word_count: int) -> bool:
    """Tell whether the entry takes `word_count` words, and needs no more than the C library."""
    types = [argument.type for argument in module.get_function(_ENTRY).arguments]
    needed = [v.name for v in (*module.functions, *module.global_variables) if v.is_declaration]
    return (
        len(types) == word_count
        and all(kind.is_pointer or str(kind) == "i64" for kind in types)
        and all(name.startswith("llvm.") or hasattr(ctypes.CDLL(None), name) for name in needed)
    )
