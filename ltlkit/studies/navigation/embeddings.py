"""This module clusters a model's output embeddings, and describes them for `ltlkit inspect`.

It measures how far the embeddings of tokens that training never met have collapsed onto one
direction (arXiv 2604.21632), and finds the tightest clusters (arXiv 2410.02284).
"""

import re
from collections import defaultdict
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from ltlkit.config.shipped import PRETRAINED, locate
from ltlkit.metrics.collapse import mean_cosine
from ltlkit.runs.model_files import load_model
from ltlkit.runtime.device import CPU
from ltlkit.studies.navigation.huggingface import LanguageModel
from solvers.support.errors import InputError

# Tokenizers spell a reserved token like this. An embedding without a token is spelled "".
RESERVED = r"^$|^[\[<]\|?(unused|reserved|placeholder)"
_SHOWN_CLUSTERS, _SHOWN_TOKENS = 10, 8
ROWS_PER_CLUSTER = 50  # This is the average, unless a number of clusters is given.
_ITERATIONS = 8
_BATCH_SIZE = 1 << 13
_EMBEDDING = re.compile(r"embeddings\.|^kinds\.")  # in the name of a run's weight


class Embeddings(NamedTuple):
    """These are a model's output embeddings, with what else `inspect` needs of the model."""

    rows: Tensor
    tokens: list[str]
    untrained: list[int] | None  # the rows that training never met, if that is known
    drawn: set[str]  # the tokens whose rows are partly random
    layer_weights: dict[str, Tensor]


def open_embeddings(model: str) -> Embeddings:
    """Load the output embeddings of a run, a shipped model or `hf:NAME`."""
    if model.startswith(PRETRAINED):
        loaded = LanguageModel(model.removeprefix(PRETRAINED), CPU)
        return Embeddings(
            loaded.output_embeddings, loaded.tokens, None, set(), loaded.layer_weights
        )
    run = load_model(locate(model), CPU)
    if (output := run.output_rows()) is None:
        raise InputError(f"is a {run.description}, which has no row for a symbol", model)
    (rows, tokens), symbols = output, run.task.tokenizer.symbols
    unseen = {symbols[i] for i in run.metadata.unseen}
    untrained = [row for row, token in enumerate(tokens) if token in unseen]
    named = run.network.named_parameters()
    layers = {name: weight.detach() for name, weight in named if not _EMBEDDING.search(name)}
    return Embeddings(rows, tokens, untrained, set(symbols if run.has_draws else ()), layers)


def describe_embeddings(model: str, unseen: str | None, clusters: int | None) -> dict[str, Any]:
    """Return the report of `inspect --json`. `unseen` is a pattern for the untrained tokens."""
    try:
        pattern = re.compile(unseen or RESERVED)
    except re.error as error:
        raise InputError(f"--unseen is not a regular expression: {error}") from None
    rows, tokens, untrained, *_ = open_embeddings(model)
    rows = rows.float()
    if unseen or untrained is None:
        untrained = [row for row, token in enumerate(tokens) if pattern.search(token)]

    def summary(chosen: list[int]) -> dict[str, Any]:
        return {"rows": len(chosen), "mean_cosine": mean_cosine(rows[chosen])}

    members = defaultdict(list)
    for row, number in enumerate(cluster(rows, clusters)):
        members[number].append(row)
    groups: list[dict[str, Any]] = [
        summary(own) | {"tokens": [tokens[i] for i in own[:_SHOWN_TOKENS]]}
        for own in members.values()
        if len(own) > 1
    ]
    groups.sort(key=lambda group: group["mean_cosine"], reverse=True)
    return {
        "model": model,
        "unseen": summary(untrained),
        "others": summary(sorted(set(range(len(rows))) - set(untrained))),
        "clusters": len(members),
        "tightest": groups[:_SHOWN_CLUSTERS],
    }


def directions(rows: Tensor) -> Tensor:
    """Subtract the mean row, which affects no probability, and scale each row to length 1."""
    units = rows.detach().to(torch.float32, copy=True)
    return functional.normalize(units.sub_(units.mean(dim=0)), dim=1, out=units)


def cluster(rows: Tensor, count: int | None = None) -> list[int]:
    """Return each row's cluster, by spherical k-means on the `directions` of the rows."""
    units = directions(rows)
    count = min(len(rows), count or max(2, len(rows) // ROWS_PER_CLUSTER))
    order = torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))
    centres = units[order[:count].to(units.device)]
    for _ in range(_ITERATIONS):
        columns = centres.T.to(rows.dtype)  # The search is most of the work, and bf16 halves it.
        cosines = (part.to(rows.dtype) @ columns for part in units.split(_BATCH_SIZE))
        nearest = torch.cat([part.argmax(dim=1) for part in cosines])
        # A small share of the old centre keeps an empty cluster from vanishing.
        centres = functional.normalize((1e-3 * centres).index_add(0, nearest, units), dim=1)
    clusters: list[int] = nearest.tolist()
    return clusters
