"""A user's own `solvers.py` or `data_gen.py` hides our package of that name, which this detects.

Nothing here may import those packages, so the error is an `ImportError` and no `LtlkitError`.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

_OWN_FILES = {"solvers": "support/jit.py", "data_gen": "pipeline/generation.py"}
_BAD_INPUT = 2


def require_own_packages() -> None:
    """Raise an error that names the hiding file. The command line exits with it instead."""
    for package, own_file in _OWN_FILES.items():
        module = sys.modules.get(package)
        spec = getattr(module, "__spec__", None) if module else find_spec(package)
        folders = (spec and spec.submodule_search_locations) or ()
        if not spec or any(Path(folder, own_file).exists() for folder in folders):
            continue
        message = (
            f"{next(iter(folders), spec.origin)} hides ltlkit's own package '{package}'; "
            "rename it, or keep its folder off Python's path"
        )
        # The word before the program's arguments is its script, or the module after `-m`.
        if any(Path(word).name == "ltlkit" for word in sys.orig_argv[-len(sys.argv) :][:1]):
            print(f"error: {message}", file=sys.stderr)
            sys.exit(_BAD_INPUT)
        raise ImportError(message, name=package)
