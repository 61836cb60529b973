"""Transformers to which symbol names are interchangeable, with every answer checked.

The names in `__all__` are the public API; everything else is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ltlkit.embeddings import DualPartEmbedding
    from ltlkit.losses import AdaCos

__all__ = ["AdaCos", "DualPartEmbedding"]

# Imported on first use, so that the commands that need no torch do not load it.
_HOMES = {"AdaCos": "ltlkit.losses", "DualPartEmbedding": "ltlkit.embeddings"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ltlkit' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
