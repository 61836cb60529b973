"""What a model's output rows are like: the report of `ltlkit inspect` on a model."""

import re
from collections import defaultdict
from typing import Any

import torch

from ltlkit.config.shipped import PRETRAINED, locate
from ltlkit.metrics.collapse import mean_cosine
from ltlkit.navigation.clusters import cluster
from ltlkit.navigation.huggingface import Pretrained
from ltlkit.runs.model_files import load_model
from solvers.support.errors import InputError

# How tokenizers spell a token that was kept in reserve. A row without a token is spelled "".
RESERVED = r"^$|^[\[<]\|?(unused|reserved|placeholder)"
_SHOWN_CLUSTERS, _SHOWN_TOKENS = 10, 8


def describe_rows(model: str, unseen: str | None, clusters: int | None) -> dict[str, Any]:
    """`unseen` is a regular expression for the tokens that training never met."""
    try:
        pattern = re.compile(unseen or RESERVED)
    except re.error as error:
        raise InputError(f"--unseen is not a regular expression: {error}") from None
    known: set[int] | None = None
    if model.startswith(PRETRAINED):
        pretrained = Pretrained(model.removeprefix(PRETRAINED), torch.device("cpu"))
        rows, tokens = pretrained.rows, pretrained.tokens
    else:
        run = load_model(locate(model), torch.device("cpu"))
        if (output := run.output_rows()) is None:
            raise InputError(f"is a {run.description}, which has no row for a symbol", model)
        rows, tokens = output
        if not unseen:
            known = {tokens.index(run.task.tokenizer.symbols[i]) for i in run.metadata.unseen}
    is_unseen = torch.tensor(
        [bool(pattern.search(x)) if known is None else i in known for i, x in enumerate(tokens)]
    )

    members = defaultdict(list)
    for row, number in enumerate(cluster(rows, clusters)):
        members[number].append(row)
    groups: list[dict[str, Any]] = [
        {
            "rows": len(own),
            "mean_cosine": cosine,
            "tokens": [tokens[i] for i in own[:_SHOWN_TOKENS]],
        }
        for own in members.values()
        if (cosine := mean_cosine(rows[own])) is not None
    ]
    groups.sort(key=lambda group: group["mean_cosine"], reverse=True)
    return {
        "model": model,
        **{
            name: {"rows": int(chosen.sum()), "mean_cosine": mean_cosine(rows[chosen])}
            for name, chosen in (("unseen", is_unseen), ("others", ~is_unseen))
        },
        "clusters": len(members),
        "tightest": groups[:_SHOWN_CLUSTERS],
    }
