"""Reading a file of tensors, for torch or for numpy alone."""

import json
from pathlib import Path
from typing import Any, Literal

from safetensors import SafetensorError, safe_open

from ltlkit.runs.run_files import FORMAT_VERSION
from solvers.support.errors import InputError
from solvers.support.options import require_version


def read_stored(
    path: Path, framework: Literal["pt", "np"]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Read the tensors of a file, and the facts that were stored with them."""
    if not path.is_file():
        raise InputError("is missing", path)
    try:
        with safe_open(path, framework=framework) as file:
            facts = json.loads((file.metadata() or {}).get("ltlkit", "{}"))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, TypeError, ValueError) as error:
        raise InputError(f"is cut off or damaged ({error})", path) from None
    require_version(facts, FORMAT_VERSION, path)
    return tensors, facts
