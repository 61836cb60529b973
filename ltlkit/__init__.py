"""ltlkit generates formulas, trains networks on them, solves formulas and checks every answer.

The names in `__all__` are the public API, and `api.py` defines most of them. The rest is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ltlkit.shadowing import require_own_packages

require_own_packages()

if TYPE_CHECKING:
    from ltlkit.api import Dataset, Report, Result, Run, generate, solve, solve_each, train, verify
    from ltlkit.models.transformer.embeddings.dual_part import DualPartEmbedding
    from ltlkit.models.transformer.losses import AdaCos
    from solvers.support.errors import LtlkitError

__all__ = [
    "AdaCos",
    "Dataset",
    "DualPartEmbedding",
    "LtlkitError",
    "Report",
    "Result",
    "Run",
    "generate",
    "solve",
    "solve_each",
    "train",
    "verify",
]

# A name is imported on first use, so that the commands that need no torch do not load it.
_MODULES = dict.fromkeys(__all__, "ltlkit.api") | {
    "AdaCos": "ltlkit.models.transformer.losses",
    "DualPartEmbedding": "ltlkit.models.transformer.embeddings.dual_part",
    "LtlkitError": "solvers.support.errors",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'ltlkit' has no attribute {name!r}")
    require_own_packages()  # The path may have changed since the import.
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
