"""The transformer's layers, their attention, and the positions that they are told of.

A layer treats each token by itself, except in the function `attend` that it is given. So one
definition serves every device, for packed tokens (slots, width) in training, and for the newest
token of each beam (beams, 1, width) in decoding. Queries, keys and values have their heads in the
last two axes: (..., heads, head width).
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from ltlkit.config.settings import TransformerSettings
from ltlkit.models.transformer.embedding import look_up
from ltlkit.models.transformer.packing import Packing
from ltlkit.runtime.attention import fused_attention
from solvers.logic.operators import ARITY, OPERATORS, Op

M = TypeVar("M", bound=nn.Module)
Attend = Callable[[Tensor, Tensor, Tensor], Tensor]
# The one part of the model that differs by device. `kernels.py` has the others of this type.
AttentionKernel = Callable[[Tensor, Tensor, Tensor, "PackedAttention"], Tensor]
PATH_STEPS = 16  # nodes deeper than this share their ancestor's path
_FARTHEST = 4  # relations count steps up and down the tree to here
_NEXT_DEPTHS = 8
_REACH, _FIRST_OFFSETS = 12, (-1, -2, 1, 2)
# Stored weights have polarity rows for this many operators. Any later operator counts as a leaf.
_POLARITY_OPERATORS = 15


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


@dataclass(frozen=True)
class PackedAttention:
    """Attention in which each sequence of queries sees only its own sequence of keys."""

    kernel: AttentionKernel
    queries: Packing
    keys: Packing
    causal: bool = False
    bias: "RelationBias | None" = None  # with a row of weights for each head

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


class RelationBias(NamedTuple):
    """A learned bias of the attention scores, by how two tokens are related."""

    relations: Tensor  # (batch, query, key) of bytes: which relation holds between them
    weight: Tensor  # (layers * heads, relations)

    def by_layer(self, layers: int) -> list["RelationBias"]:
        return [
            RelationBias(self.relations, weight)
            for weight in self.weight.contiguous().chunk(layers)
        ]

    def scores(self) -> Tensor:
        """Return what to add to the attention scores (batch, heads, query, key)."""
        return look_up(self.relations.long(), self.weight.T).movedim(-1, 1).contiguous()


class TreePositions(nn.Module):
    """A node's path from the root, one-hot for each step, projected to the model's width.

    This is the encoding of Shiv and Quirk, "Novel positional encodings to enable tree-based
    transformers" (2019). With `context`, which the paper does not have, a node also learns of the
    operators above it (its polarity, and its depth under X), and each attention head gets a bias
    for how two nodes are related. None of it depends on the symbols.
    """

    operators: Tensor
    arities: Tensor

    def __init__(self, tokens: Sequence[str], width: int, heads: int, context: bool) -> None:
        """Take the ordinary `tokens` by id, and the number of `heads` in all layers together."""
        super().__init__()
        operators = [*(OPERATORS.get(token, Op.TRUE) for token in tokens), Op.TRUE]  # any leaf
        self.register_buffer("operators", torch.tensor(operators), persistent=False)
        self.register_buffer(
            "arities", torch.tensor([ARITY[op] for op in operators]), persistent=False
        )
        self.context = context
        self.path = nn.Linear(2 * PATH_STEPS, width, bias=False)
        nn.init.normal_(self.path.weight, std=0.3)
        if context:
            self.polarity = nn.Embedding(4 * _POLARITY_OPERATORS, width)
            self.next_depth = nn.Embedding(_NEXT_DEPTHS, width)
            nn.init.normal_(self.polarity.weight, std=0.7)
            nn.init.normal_(self.next_depth.weight, std=0.3)
            self.relation = nn.Parameter(_first_biases(heads))

    def forward(self, ids: Tensor) -> tuple[Tensor, RelationBias | None]:
        """For ids (batch, length), return the vectors to add and any bias for attention."""
        kinds = ids.clamp(max=len(self.operators) - 1)
        operators, arities = self.operators[kinds], self.arities[kinds]
        with torch.autocast(ids.device.type, enabled=False):  # these products count nodes
            within = subtrees(arities).float()  # (batch, node, node or ancestor)
            depths = within.sum(-1).long() - 1
            is_right = (arities.roll(1, 1) == 0) & (depths > 0)  # a right operand follows a leaf
            steps = (2 * depths - 2 + is_right)[..., None] == torch.arange(
                2 * PATH_STEPS, device=ids.device
            )
            vectors = self.path(within @ steps.float())
            if not self.context:
                return vectors, None

            def count_above(marks: Tensor) -> Tensor:
                return (within @ marks.float()[..., None])[..., 0].long() - marks.long()

            premises = (operators == Op.IMPLIES).roll(1, 1)
            negated = (count_above(operators == Op.NOT) + count_above(premises) + premises) % 2
            both_ways = count_above((operators == Op.XOR) | (operators == Op.EQUIV)) > 0
            known = operators.where(operators < _POLARITY_OPERATORS, Op.TRUE)
            vectors = vectors + look_up(4 * known + 2 * both_ways + negated, self.polarity.weight)
            next_depths = count_above(operators == Op.NEXT).clamp(max=_NEXT_DEPTHS - 1)
            vectors = vectors + look_up(next_depths, self.next_depth.weight)

            up = (depths[..., None] + 1 - (within @ within.mT).long()).clamp(0, _FARTHEST)
            relations = (up * (_FARTHEST + 1) + up.mT).to(torch.uint8)
            return vectors, RelationBias(relations, self.relation.T)


class OffsetBias(nn.Module):
    """A learned bias of attention by how far apart two tokens are, as in T5 (arXiv 1910.10683).

    The paper has none. With it, heads start out reading a token's neighbours, which a small model
    is slow to learn from rotary positions alone. Each layer's last head starts without a bias.
    """

    def __init__(self, layers: int, heads: int) -> None:
        super().__init__()
        offsets, head = torch.arange(-_REACH, _REACH + 1), torch.arange(heads)[:, None]
        looks = torch.tensor(_FIRST_OFFSETS)[head % len(_FIRST_OFFSETS)]
        weight = 5.0 * ((offsets == looks) & (head < heads - 1))
        self.weight = nn.Parameter(weight.repeat(layers, 1))

    def forward(self, ids: Tensor) -> RelationBias:
        places = torch.arange(ids.shape[1], device=ids.device)
        offsets = (places - places[:, None]).clamp(-_REACH, _REACH) + _REACH
        return RelationBias(offsets.to(torch.uint8).repeat(len(ids), 1, 1), self.weight)


def subtrees(arities: Tensor) -> Tensor:
    """For rows of arities in prefix order, tell at [i, j] whether i is in the subtree of j."""
    open_slots = (arities - 1).cumsum(1) - (arities - 1)  # before each node
    later = torch.ones(2 * arities.shape[1:], dtype=torch.bool, device=arities.device).tril()
    # A subtree ends at the first node before which fewer slots are open than before its root.
    ended = (later & (open_slots[:, :, None] < open_slots[:, None, :])).cumsum(1) > 0
    return later & ~ended


def _first_biases(heads: int) -> Tensor:
    """Make heads start out attending to operands, to ancestors, nearby or anywhere, in turn."""
    up, down = torch.cartesian_prod(*2 * [torch.arange(_FARTHEST + 1.0)]).T
    looks = [
        -4 * up.sign() - (down - 1).abs(),
        -4 * down.sign() - (up - 1).abs(),
        -(up + down) / 2,
        0 * up,
    ]
    return torch.stack([looks[head % len(looks)] for head in range(heads)], dim=1)
