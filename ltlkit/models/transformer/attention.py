"""What queries attend to: packed sequences in one pass, or a cache that grows token by token.

Queries, keys and values have their heads in the last two axes: (..., heads, head width).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from ltlkit.models.transformer.packing import Packing
from ltlkit.models.transformer.tree_positions import TreeBias
from ltlkit.runtime.attention import fused_attention

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]
# The one part of the model that differs by device. `kernels.py` has the others of this type.
AttentionKernel = Callable[[Tensor, Tensor, Tensor, "PackedAttention"], Tensor]


@dataclass(frozen=True)
class PackedAttention:
    """Attention in which each sequence of queries sees only its own sequence of keys."""

    kernel: AttentionKernel
    queries: Packing
    keys: Packing
    causal: bool = False
    bias: TreeBias | None = None  # with a row of weights for each head

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return self.kernel(queries, keys, values, self)


def padded_attention(queries: Tensor, keys: Tensor, values: Tensor, how: PackedAttention) -> Tensor:
    """Attend on any device, by padding the sequences for torch's own kernels."""
    mask = None if how.causal else how.keys.is_token[:, None, None, :]  # padding comes last
    if how.bias:
        assert mask is not None, "only an encoder has a bias"
        mask = how.bias.scores().masked_fill(~mask, -math.inf)
    parts = (how.queries.unpack(queries), how.keys.unpack(keys), how.keys.unpack(values))
    return how.queries.pack(fused_attention(*parts, mask, how.causal))


@dataclass
class KVCache:
    """The keys and values of the tokens that a decoder layer has read, (beams, length, ...)."""

    past: tuple[Tensor, ...] = ()

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Add the keys and values of new tokens, and attend to those of all tokens so far."""
        causal = not self.past  # after the first call, one token comes at a time and sees all
        if self.past:
            keys, values = torch.cat([self.past[0], keys], 1), torch.cat([self.past[1], values], 1)
        self.past = keys, values
        return fused_attention(queries, keys, values, is_causal=causal)
