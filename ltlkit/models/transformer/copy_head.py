"""Copy attention: a way to give a symbol that needs no output row for it."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ltlkit.models.transformer.vocabulary import PAD

_NOTHING = 1e-30  # keeps the logarithm finite for a token that is not in the problem


class Pointable(NamedTuple):
    ids: Tensor  # (problems, length)
    keys: Tensor  # (problems, length, width)


class CopyHead(nn.Module):
    """One softmax covers the vocabulary and the problem's positions. A token gets the probability
    of its own row and of all its occurrences."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)

    def prepare(self, ids: Tensor, features: Tensor) -> Pointable:
        return Pointable(ids, self.key(features).float() / math.sqrt(features.shape[-1]))

    def forward(self, logits: Tensor, features: Tensor, problem: Pointable) -> Tensor:
        """`logits` and `features` are (sequences, length, ...), a problem's beams in a run."""
        ids, keys = problem
        queries = self.query(features).reshape(len(ids), -1, features.shape[-1])
        scores = (queries @ keys.mT).masked_fill(ids[:, None] == PAD, -math.inf)
        peak = scores.detach().amax(dim=-1, keepdim=True)
        pointed = scores.new_full((*scores.shape[:2], logits.shape[-1]), _NOTHING)
        pointed = pointed.scatter_add(2, ids[:, None].expand_as(scores), (scores - peak).exp())
        return torch.logaddexp(logits, (pointed.log() + peak).view_as(logits))
