"""ltlkit generates formulas, trains networks on them, solves formulas and checks every answer.

The names in `__all__` are the public API, and `api/` defines most of them. The rest is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ltlkit.shadowing import require_own_packages

require_own_packages()

if TYPE_CHECKING:
    from ltlkit.api.checking import Outcome, check, check_all
    from ltlkit.api.comparing import Equivalence, equivalent
    from ltlkit.api.covariance import alpha_covariance
    from ltlkit.api.evaluating import Evaluation, evaluate
    from ltlkit.api.making import Dataset, Run, generate, train
    from ltlkit.api.monitoring import Finding, verify_log
    from ltlkit.api.solving import Result, solve, solve_each
    from ltlkit.api.verifying import Report, verify
    from ltlkit.data.formulas import Formula, parse
    from ltlkit.data.samples import Sample
    from ltlkit.data.splits import Split, load
    from ltlkit.data.streams import Stream, stream
    from ltlkit.data.structure import Graph
    from ltlkit.data.tokens import Batch, Tokenizer
    from ltlkit.data.trained import TrainedModel, load_model
    from ltlkit.models.pretrained import make_interchangeable
    from ltlkit.models.transformer.embedding import DualPartEmbedding
    from ltlkit.models.transformer.losses import AdaCos
    from ltlkit.records.extraction import extract
    from solvers.support.errors import LtlkitError

__all__ = [
    "AdaCos",
    "Batch",
    "Dataset",
    "DualPartEmbedding",
    "Equivalence",
    "Evaluation",
    "Finding",
    "Formula",
    "Graph",
    "LtlkitError",
    "Outcome",
    "Report",
    "Result",
    "Run",
    "Sample",
    "Split",
    "Stream",
    "Tokenizer",
    "TrainedModel",
    "alpha_covariance",
    "check",
    "check_all",
    "equivalent",
    "evaluate",
    "extract",
    "generate",
    "load",
    "load_model",
    "make_interchangeable",
    "parse",
    "solve",
    "solve_each",
    "stream",
    "train",
    "verify",
    "verify_log",
]

# A name is imported on first use, so that the commands that need no torch do not load it.
_NAMES = {
    "ltlkit.api.checking": "Outcome check check_all",
    "ltlkit.api.comparing": "Equivalence equivalent",
    "ltlkit.api.covariance": "alpha_covariance",
    "ltlkit.api.evaluating": "Evaluation evaluate",
    "ltlkit.api.making": "Dataset Run generate train",
    "ltlkit.api.monitoring": "Finding verify_log",
    "ltlkit.api.solving": "Result solve solve_each",
    "ltlkit.api.verifying": "Report verify",
    "ltlkit.data.formulas": "Formula parse",
    "ltlkit.data.samples": "Sample",
    "ltlkit.data.splits": "Split load",
    "ltlkit.data.streams": "Stream stream",
    "ltlkit.data.structure": "Graph",
    "ltlkit.data.tokens": "Batch Tokenizer",
    "ltlkit.data.trained": "TrainedModel load_model",
    "ltlkit.models.pretrained": "make_interchangeable",
    "ltlkit.models.transformer.embedding": "DualPartEmbedding",
    "ltlkit.models.transformer.losses": "AdaCos",
    "ltlkit.records.extraction": "extract",
    "solvers.support.errors": "LtlkitError",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'ltlkit' has no attribute {name!r}")
    require_own_packages()  # The path may have changed since the import.
    return globals().setdefault(name, getattr(import_module(_MODULES[name]), name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
