"""The transformer layer and its parts: rotary positions, attention and the key-value cache."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from ltlkit.config.settings import TransformerSettings
from ltlkit.runtime.attention import fused_attention

M = TypeVar("M", bound=nn.Module)


class Memory(NamedTuple):
    """The encoder's output, which the decoder attends to."""

    features: Tensor  # (problems, length, width)
    mask: Tensor | None  # (problems, 1, 1, length), false at padding
    rotation: Tensor | None  # None for a formula, which has tree positions instead


@dataclass
class KVCache:
    """One decoder layer's keys and values, each of shape (batch, heads, length, head width)."""

    past: tuple[Tensor, ...] = ()  # of the tokens so far, with a row for each beam
    memory: tuple[Tensor, ...] = ()  # of the encoder's output, with a row for each problem

    def extend(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """Append the keys and values of new tokens, and return those of all tokens so far."""
        if self.past:
            keys = torch.cat([self.past[0], keys], dim=2)
            values = torch.cat([self.past[1], values], dim=2)
        self.past = keys, values
        return keys, values


class Layer(nn.Module):
    """A pre-norm layer: self-attention, optional cross-attention, and a feed-forward network."""

    def __init__(
        self,
        settings: TransformerSettings,
        self_attention: "SelfAttention",
        cross_attention: "CrossAttention | None" = None,
    ) -> None:
        super().__init__()
        self.self_attention_norm = nn.LayerNorm(settings.width)
        self.self_attention = self_attention
        if cross_attention:
            self.cross_attention_norm = nn.LayerNorm(settings.width)
        self.cross_attention = cross_attention
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(settings.width),
            nn.Linear(settings.width, settings.feed_forward, bias=False),
            nn.ReLU(inplace=True),
            nn.Linear(settings.feed_forward, settings.width, bias=False),
        )
        self.dropout = nn.Dropout(settings.dropout)
        # Each block starts close to the identity, which shortens the first plateau of the loss.
        for name, weight in self.named_parameters():
            if name.endswith(("out.weight", "feed_forward.3.weight")):
                weight.data.mul_(0.1)

    def forward(
        self,
        x: Tensor,
        rotation: Tensor | None,
        mask: Tensor | None = None,
        cache: KVCache | None = None,
        memory: Memory | None = None,
    ) -> Tensor:
        """Transform (batch, length, width). A decoder gives a `cache`, which makes it causal."""
        normed = self.self_attention_norm(x)
        x = x + self.dropout(self.self_attention(normed, rotation, mask, cache))
        if self.cross_attention:
            normed = self.cross_attention_norm(x)
            x = x + self.dropout(self.cross_attention(normed, rotation, memory, cache))
        out: Tensor = x + self.dropout(self.feed_forward(x))
        return out


class Attention(nn.Module):
    """Multi-head attention. Its two subclasses differ in where keys and values come from."""

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.heads, self.head_width = settings.heads, settings.head_width
        self.query = nn.Linear(settings.width, settings.width, bias=False)
        self.key_value = nn.Linear(settings.width, 2 * settings.width, bias=False)
        self.out = nn.Linear(settings.width, settings.width, bias=False)

    def keys_values(self, x: Tensor, rotation: Tensor | None) -> tuple[Tensor, Tensor]:
        keys, values = self.key_value(x).unflatten(-1, (2, self.heads, -1)).unbind(2)
        return rotate(keys, rotation).transpose(1, 2), values.transpose(1, 2)

    def attend(
        self,
        x: Tensor,
        rotation: Tensor | None,
        keys_values: tuple[Tensor, ...],
        mask: Tensor | None,
        causal: bool = False,
    ) -> Tensor:
        keys, values = keys_values
        queries = rotate(self.query(x).unflatten(-1, (self.heads, -1)), rotation)
        # The beams of a problem share its memory, so their queries count as one longer sequence.
        queries = queries.reshape(len(keys), -1, *queries.shape[2:]).transpose(1, 2)
        heads = fused_attention(queries, keys, values, mask, causal)
        out: Tensor = self.out(heads.transpose(1, 2).reshape(x.shape))
        return out


class SelfAttention(Attention):
    def forward(
        self, x: Tensor, rotation: Tensor | None, mask: Tensor | None, cache: KVCache | None
    ) -> Tensor:
        keys_values = self.keys_values(x, rotation)
        if cache is None:
            return self.attend(x, rotation, keys_values, mask)
        causal = not cache.past  # after the first call, one token comes at a time and sees all
        return self.attend(x, rotation, cache.extend(*keys_values), mask, causal)


class CrossAttention(Attention):
    def forward(self, x: Tensor, rotation: Tensor, memory: Memory, cache: KVCache) -> Tensor:
        cache.memory = cache.memory or self.keys_values(memory.features, memory.rotation)
        query_rotation = None if memory.rotation is None else rotation
        return self.attend(x, query_rotation, cache.memory, memory.mask)


def rotations(
    start: int, length: int, head_width: int, device: torch.device, base: float = 10_000
) -> Tensor:
    """Return rotary position embeddings (RoPE, arXiv 2104.09864) for positions from `start` on.

    They are complex numbers of modulus 1, with the shape (length, 1, head_width / 2).
    """
    frequencies = base ** -(torch.arange(0, head_width, 2, device=device) / head_width)
    angles = torch.arange(start, start + length, device=device)[:, None, None] * frequencies
    return torch.polar(torch.ones_like(angles), angles)


def rotate(heads: Tensor, rotation: Tensor | None) -> Tensor:
    """Apply `rotations` to queries or keys of shape (batch, length, heads, head_width)."""
    if rotation is None:
        return heads
    pairs = torch.view_as_complex(heads.float().unflatten(-1, (-1, 2)))
    return torch.view_as_real(pairs * rotation).flatten(-2).to(heads.dtype)


class ListOf(nn.ModuleList, Generic[M]):
    """A `ModuleList` whose items have a known type."""

    if TYPE_CHECKING:

        def __iter__(self) -> Iterator[M]: ...
        def __getitem__(self, index: int) -> M: ...  # type: ignore[override]
