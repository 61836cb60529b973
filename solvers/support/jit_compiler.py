"""From a Python function to machine code that runs without numba, and how that code is called.

In numba's calling convention a function returns a status, which is positive after an exception. It
takes the addresses for its result and for the exception, and then the `words` of each argument.
"""

import ctypes
import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np

# An array's type and dimensions, or a named tuple's class and fields. None is a whole number.
Kind = tuple[np.dtype[Any], int] | tuple[type, tuple["Kind", ...]] | None

ENTRY = "kernel"

# Compiled code allocates nothing, so it can do without reference counts, which cost more than the
# work of most helpers.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_announced: list[Callable[[], None]] = []


def announce(register: Callable[[], None]) -> None:
    """`register` tells numba of a function. It is called only if something has to be compiled."""
    _announced.append(register)


def register_helper(helper: Callable[..., Any], inline: bool) -> None:
    import numba.extending

    numba.extending.register_jitable(forceinline=inline, **_OPTIONS)(helper)


def checks_bounds() -> bool:
    return os.environ.get("NUMBA_BOUNDSCHECK", "0") != "0"


def words(argument: Any) -> tuple[int, ...]:
    if isinstance(argument, tuple):
        return tuple(word for field in argument for word in words(field))
    if not isinstance(argument, np.ndarray):
        return (int(argument),)
    # The first two are an array's owners, which code without reference counts never looks at.
    memory = (argument.size, argument.itemsize, argument.ctypes.data)
    return 0, 0, *memory, *argument.shape, *argument.strides


def word_count(kinds: Sequence[Kind]) -> int:
    return 2 + sum(map(_word_count, kinds))


def _word_count(kind: Kind) -> int:
    if kind is None:
        return 1
    return 5 + 2 * kind[1] if isinstance(kind[1], int) else sum(map(_word_count, kind[1]))


def _numba_type(kind: Kind) -> Any:
    import numba

    if kind is None:
        return numba.int64
    if isinstance(kind[1], int):
        return numba.types.Array(numba.from_dtype(kind[0]), kind[1], "C")
    tuples: Any = numba.types.BaseTuple
    return tuples.from_types(list(map(_numba_type, kind[1])), kind[0])


@cache
def host() -> tuple[str, str, str]:
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # not every system tells
        features = ""
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, processor, features = host()
    return llvm.Target.from_triple(triple).create_target_machine(processor, features, 3, jit=True)


def compile_kernel(
    function: Callable[..., Any], kinds: Sequence[Kind]
) -> tuple[Callable[..., Any], bytes | None]:
    """Numba's own callable, and an object file with the same code as `ENTRY`.

    There is no file if a release of numba makes code of another form than is described above.
    """
    import numba

    while _announced:
        _announced.pop()()
    signature = tuple(map(_numba_type, kinds))
    dispatcher = numba.njit([signature], **_OPTIONS)(function)
    compiled: Any = dispatcher.overloads[signature]
    text = dispatcher.inspect_llvm(signature)
    module = llvm.parse_assembly(text)
    module.get_function(compiled.fndesc.mangled_name).name = ENTRY
    _keep_only_entry(module)
    if "numba.dynamic.globals" in text or not _stands_alone(module, kinds):
        return dispatcher, None
    return dispatcher, target_machine().emit_object(module)


def _keep_only_entry(module: Any) -> None:
    """Drop the wrapper through which Python would call it."""
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name != ENTRY:
            value.linkage = "internal"
    passes = llvm.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    options = llvm.create_pipeline_tuning_options()
    passes.run(module, llvm.create_pass_builder(target_machine(), options))


def _stands_alone(module: Any, kinds: Sequence[Kind]) -> bool:
    """Whether the entry takes the expected words, and needs no more than the C library."""
    types = [argument.type for argument in module.get_function(ENTRY).arguments]
    needed = [v.name for v in (*module.functions, *module.global_variables) if v.is_declaration]
    return (
        len(types) == word_count(kinds)
        and all(kind.is_pointer or str(kind) == "i64" for kind in types)
        and all(name.startswith("llvm.") or hasattr(ctypes.CDLL(None), name) for name in needed)
    )
