"""Copy attention, with which a model can write a symbol without a trained output row for it."""

import math

import torch
from torch import Tensor, nn

from ltlkit.models.transformer.parts import CopySource
from ltlkit.models.transformer.vocabulary import PAD

_EPSILON = 1e-30  # keeps the logarithm finite for a token that is not in the problem


class CopyHead(nn.Module):
    """One softmax covers the vocabulary and the problem's positions, as in CopyNet.

    A token gets the probability of its own row plus those of all its occurrences in the problem (Gu
    et al., arXiv 1603.06393).
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)

    def prepare(self, ids: Tensor, features: Tensor) -> CopySource:
        """Keep the problems' tokens (problems, length), and their attention keys."""
        return (ids, self.key(features).float() / math.sqrt(features.shape[-1]))

    def forward(self, logits: Tensor, features: Tensor, problem: CopySource) -> Tensor:
        """Add copying to `logits` (sequences, length, ...). A problem's beams are adjacent."""
        ids, keys = problem
        queries = self.query(features).reshape(len(ids), -1, features.shape[-1])
        scores = (queries @ keys.mT).masked_fill(ids[:, None] == PAD, -math.inf)
        peak = scores.detach().amax(dim=-1, keepdim=True)
        copied = scores.new_full((*scores.shape[:2], logits.shape[-1]), _EPSILON)
        copied = copied.scatter_add(2, ids[:, None].expand_as(scores), (scores - peak).exp())
        return torch.logaddexp(logits, (copied.log() + peak).view_as(logits))
