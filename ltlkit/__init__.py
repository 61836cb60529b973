"""ltlkit generates formulas, trains networks on them, solves formulas and checks every answer.

The names in `__all__` are the public API, and `api/` defines most of them. The rest is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ltlkit.shadowing import require_own_packages

require_own_packages()

if TYPE_CHECKING:
    from ltlkit.api import Dataset, Report, Result, Run, generate, solve, solve_each, train, verify
    from ltlkit.api.checking import Outcome, check, check_all
    from ltlkit.api.comparing import Equivalence, equivalent
    from ltlkit.api.covariance import alpha_covariance
    from ltlkit.api.evaluating import Evaluation, evaluate
    from ltlkit.api.monitoring import Finding, verify_log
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
_MODULES = dict.fromkeys(__all__, "ltlkit.api") | {
    **dict.fromkeys(("Outcome", "check", "check_all"), "ltlkit.api.checking"),
    **dict.fromkeys(("Equivalence", "equivalent"), "ltlkit.api.comparing"),
    **dict.fromkeys(("Evaluation", "evaluate"), "ltlkit.api.evaluating"),
    **dict.fromkeys(("Finding", "verify_log"), "ltlkit.api.monitoring"),
    "alpha_covariance": "ltlkit.api.covariance",
    "extract": "ltlkit.records.extraction",
    "make_interchangeable": "ltlkit.models.pretrained",
    "AdaCos": "ltlkit.models.transformer.losses",
    "DualPartEmbedding": "ltlkit.models.transformer.embedding",
    "LtlkitError": "solvers.support.errors",
    **dict.fromkeys(["Formula", "parse"], "ltlkit.data.formulas"),
    "Sample": "ltlkit.data.samples",
    **dict.fromkeys(["Split", "load"], "ltlkit.data.splits"),
    **dict.fromkeys(["Stream", "stream"], "ltlkit.data.streams"),
    "Graph": "ltlkit.data.structure",
    **dict.fromkeys(["Batch", "Tokenizer"], "ltlkit.data.tokens"),
    **dict.fromkeys(["TrainedModel", "load_model"], "ltlkit.data.trained"),
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'ltlkit' has no attribute {name!r}")
    require_own_packages()  # The path may have changed since the import.
    return globals().setdefault(name, getattr(import_module(_MODULES[name]), name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
