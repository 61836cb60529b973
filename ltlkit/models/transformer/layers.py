"""The transformer layer, defined once for training and decoding, and for every device.

A layer treats each token by itself, except in the function `attend` that it is given. So its
tokens may be packed, as (slots, width), or be the newest of each beam, as (beams, 1, width).
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from ltlkit.config.settings import TransformerSettings
from ltlkit.models.transformer.attention import Attend
from ltlkit.runtime.attention import fused_attention

M = TypeVar("M", bound=nn.Module)


class Memory(NamedTuple):
    """The encoder's output, as the decoder attends to it in one pass over whole answers."""

    features: Tensor  # (slots, width)
    rotation: Tensor | None  # None for a formula, which has tree positions instead
    attend: Attend

    @property
    def is_rotary(self) -> bool:
        return self.rotation is not None

    def read(self, attention: "Attention", queries: Tensor) -> Tensor:
        return self.attend(queries, *attention.keys_values(self.features, self.rotation))


class CachedMemory(NamedTuple):
    """One layer's keys and values of the encoder's output, kept for decoding token by token."""

    keys: Tensor  # (problems, length, heads, head width)
    values: Tensor
    is_token: Tensor  # (problems, length)
    is_rotary: bool

    def read(self, attention: "Attention", queries: Tensor) -> Tensor:
        # The beams of a problem share its memory, so their queries count as one longer sequence.
        joined = queries.reshape(len(self.keys), -1, *queries.shape[-2:])
        heads = fused_attention(joined, self.keys, self.values, self.is_token[:, None, None, :])
        return heads.reshape(queries.shape)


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
        attend: Attend,
        memory: Memory | CachedMemory | None = None,
    ) -> Tensor:
        x = x + self.dropout(self.self_attention(self.self_attention_norm(x), rotation, attend))
        if self.cross_attention:
            normed = self.cross_attention_norm(x)
            x = x + self.dropout(self.cross_attention(normed, rotation, memory))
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

    def queries(self, x: Tensor, rotation: Tensor | None) -> Tensor:
        return rotate(self.query(x).unflatten(-1, (self.heads, -1)), rotation)

    def keys_values(self, x: Tensor, rotation: Tensor | None) -> tuple[Tensor, Tensor]:
        keys, values = self.key_value(x).unflatten(-1, (2 * self.heads, -1)).chunk(2, -2)
        return rotate(keys, rotation), values


class SelfAttention(Attention):
    def forward(self, x: Tensor, rotation: Tensor | None, attend: Attend) -> Tensor:
        heads = attend(self.queries(x, rotation), *self.keys_values(x, rotation))
        out: Tensor = self.out(heads.flatten(-2))
        return out


class CrossAttention(Attention):
    def forward(self, x: Tensor, rotation: Tensor, memory: Memory | CachedMemory) -> Tensor:
        heads = memory.read(self, self.queries(x, rotation if memory.is_rotary else None))
        out: Tensor = self.out(heads.flatten(-2))
        return out


def rotations(positions: Tensor, head_width: int, base: float = 10_000) -> Tensor:
    """Return rotary position embeddings (RoPE, arXiv 2104.09864) for a row of positions.

    They are pairs of a cosine and a sine, of shape (positions, 1, head_width / 2, 2).
    """
    frequencies = base ** -(torch.arange(0, head_width, 2, device=positions.device) / head_width)
    angles = positions[:, None, None] * frequencies
    return torch.stack([angles.cos(), angles.sin()], -1)


def rotate(heads: Tensor, rotation: Tensor | None) -> Tensor:
    """Apply `rotations` to queries or keys of shape (..., positions, heads, head_width)."""
    if rotation is None:
        return heads
    pairs = heads.float().unflatten(-1, (-1, 2))
    if torch.compiler.is_compiling():  # It fuses no complex numbers, which are quicker otherwise.
        (a, b), (cos, sin) = pairs.unbind(-1), rotation.unbind(-1)
        turned = torch.stack([a * cos - b * sin, a * sin + b * cos], -1)
    else:
        turned = torch.view_as_real(torch.view_as_complex(pairs) * torch.view_as_complex(rotation))
    return turned.flatten(-2).to(heads.dtype)


class ListOf(nn.ModuleList, Generic[M]):
    """A `ModuleList` whose items have a known type."""

    if TYPE_CHECKING:

        def __iter__(self) -> Iterator[M]: ...
        def __getitem__(self, index: int) -> M: ...  # type: ignore[override]
