"""This module compares the output embeddings of two models, for `ltlkit inspect MODEL OTHER`.

Fine-tuning hardly moves them, and so leaves their correlations as they were (arXiv 2410.02284).
"""

import math
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from ltlkit.evaluation.samples import evenly
from ltlkit.metrics import intervals
from ltlkit.studies.navigation.embeddings import Embeddings, directions, open_embeddings
from solvers.support.errors import InputError

FORMAT_VERSION = 1
_NEIGHBOURS = 10  # A small vocabulary uses a quarter of its tokens, if that is fewer.
_PROBED_TOKENS = 1000
_FEWEST_TOKENS = 5
_SHOWN_TOKENS = 8


def compare_embeddings(first: str, second: str) -> dict[str, Any]:
    """Return the report of `inspect MODEL OTHER --json`. Rows are paired by their tokens."""
    models = open_embeddings(first), open_embeddings(second)
    places = [_learned_rows(model) for model in models]
    tokens = [token for token in places[0] if token in places[1]]
    if len(tokens) < _FEWEST_TOKENS:
        cause = f"shares only {len(tokens)} tokens with {first}, which is too few to compare"
        raise InputError(cause, second)
    before, after = (
        model.rows[[own[token] for token in tokens]]
        for model, own in zip(models, places, strict=True)
    )
    units = directions(before), directions(after)
    report = {
        "format_version": FORMAT_VERSION,
        "models": [first, second],
        "tokens": len(tokens),
        "neighbours": _kept_neighbours(*units),
    }
    if before.shape != after.shape:  # Only the neighbours can be compared across widths.
        return report | dict.fromkeys(("cosine", "change", "moved_most"))
    cosines = torch.linalg.vecdot(*units)
    all_pairs = units[0].sum(dim=0) @ units[1].sum(dim=0)
    return report | {
        "cosine": {
            "mean": float(cosines.mean()),
            "lowest": float(cosines.min()),
            "chance": float(all_pairs) / len(tokens) ** 2,
        },
        "change": {
            "rows": _relative_change({"rows": before}, {"rows": after}),
            "layers": _relative_change(*(model.layer_weights for model in models)),
        },
        "moved_most": [tokens[row] for row in cosines.argsort(stable=True)[:_SHOWN_TOKENS]],
    }


def _learned_rows(model: Embeddings) -> dict[str, int]:
    return {
        token: row for row, token in enumerate(model.tokens) if token and token not in model.drawn
    }


def _kept_neighbours(before: Tensor, after: Tensor) -> dict[str, Any]:
    """Measure the share of a token's nearest neighbours that are the same in both models."""
    count = min(_NEIGHBOURS, (len(before) - 1) // 4)
    probed = evenly(list(range(len(before))), _PROBED_TOKENS)

    def nearest(units: Tensor) -> list[list[int]]:
        cosines = units[probed] @ units.T
        cosines[range(len(probed)), probed] = -torch.inf
        return cosines.topk(count).indices.tolist()

    pairs = zip(nearest(before), nearest(after), strict=True)
    shares = [len(set(old) & set(new)) / count for old, new in pairs]
    return {
        "count": count,
        "tokens": len(probed),
        "kept": fmean(shares),
        "interval": intervals.of_mean(shares),
        "chance": count / (len(before) - 1),
    }


def _relative_change(before: dict[str, Tensor], after: dict[str, Tensor]) -> float | None:
    """Divide the Frobenius norm of the matrices' change by their first norm.

    Return None if the two sets of weights differ in their names or shapes.
    """
    old, new = ({name: x for name, x in each.items() if x.dim() > 1} for each in (before, after))
    if {name: x.shape for name, x in old.items()} != {name: x.shape for name, x in new.items()}:
        return None
    change = sum(float((new[name].float() - x).square().sum()) for name, x in old.items())
    size = sum(float(x.float().square().sum()) for x in old.values())
    return math.sqrt(change / size) if size else None
