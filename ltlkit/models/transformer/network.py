"""The encoder-decoder transformer of arXiv 2410.17161. The paper's baselines are settings of it.

`TokenNetwork` is its two ends, from tokens to vectors and back to scores. In `Transformer`, between
them, an encoder reads a problem, such as a formula, and a decoder writes its answer.
"""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import EncoderDecoderSettings, Loss, TransformerSettings
from ltlkit.models.base import Network
from ltlkit.models.transformer.embedding import Draw, Rows, TokenEmbedding
from ltlkit.models.transformer.layers import (
    AttentionKernel,
    CachedMemory,
    CrossAttention,
    KVCache,
    Layer,
    ListOf,
    Memory,
    OffsetBias,
    PackedAttention,
    RelationBias,
    SelfAttention,
    TreePositions,
    padded_attention,
    rotations,
)
from ltlkit.models.transformer.losses import IGNORE, AdaCos, CrossEntropy
from ltlkit.models.transformer.packing import Packing
from ltlkit.models.transformer.parts import CopySource, new_copy_head, new_embedding
from ltlkit.models.transformer.vocabulary import PAD, START

Slots = tuple[int | None, int | None]  # for a batch's problems, and for its answers


class Encoding(NamedTuple):
    """The encoder's output for a batch of problems."""

    features: Tensor  # (slots, width)
    packing: Packing
    rotation: Tensor | None  # of its keys, if the decoder's attention to them is rotary


@dataclass
class DecoderState:
    """What decoding carries from one step to the next."""

    embedding: Rows  # the matrices of the decoder's input and output, from `TokenNetwork.rows`
    output: Rows
    encoding: Encoding | None = None
    copy_source: CopySource | None = None
    caches: defaultdict[int, KVCache] = field(default_factory=lambda: defaultdict(KVCache))
    memories: list[CachedMemory] = field(default_factory=list)  # of `encoding`, for each layer

    def positions(self, tokens: Tensor) -> Tensor:
        """Number the columns of `tokens`, which follow those that the decoder has read."""
        read = self.caches[0].past[0].shape[1] if self.caches else 0
        return torch.arange(read, read + tokens.shape[1], device=tokens.device)

    def keep_beams(self, rows: Tensor) -> None:
        for cache in self.caches.values():
            cache.past = tuple(part.index_select(0, rows) for part in cache.past)

    def keep_problems(self, rows: Tensor) -> None:
        """Drop the other problems. The encoding stays whole, as only `memories` are read again."""
        for layer, (keys, values, is_token, is_rotary) in enumerate(self.memories):
            self.memories[layer] = CachedMemory(keys[rows], values[rows], is_token[rows], is_rotary)
        if self.copy_source:
            self.copy_source = tuple(part[rows] for part in self.copy_source)


def _any_device(x: Tensor, packing: Packing) -> AttentionKernel:
    return padded_attention


class TokenNetwork(Network):
    """A network from token ids to scores for the next token.

    Its vocabulary has ordinary tokens, such as operators, and then interchangeable symbols, such
    as propositions.
    """

    # Weight files of format version 1 have the names on the right.
    STORED_NAMES: ClassVar[Mapping[str, str]] = {
        "self_attention": "own",
        "self_attention_norm": "own_norm",
        "cross_attention": "cross",
        "cross_attention_norm": "cross_norm",
        "tree_positions": "tree",
    }
    is_packed = True  # If not, it works on rows, and `encode` takes problems of one length only.
    # `kernels.py` may supply a faster beam search, which returns None where it does not apply.
    fast_search: Callable[..., list[list[list[int]]] | None] | None = None

    def __init__(
        self, settings: TransformerSettings, ordinary: int, symbols: int, roles: int
    ) -> None:
        """Build an embedding for each of `roles`, the output last, or one for all if tied."""
        super().__init__()
        self.settings, self._roles = settings, roles
        # It picks the attention for these features. `kernels.py` supplies one that knows devices.
        self.choose_kernel: Callable[[Tensor, Packing], AttentionKernel] = _any_device
        self.embeddings = ListOf[TokenEmbedding](
            new_embedding(settings, ordinary, symbols) for _ in range(1 if settings.tie else roles)
        )
        self.decoder_norm = nn.LayerNorm(settings.width)
        self.copy_head = new_copy_head(settings)
        # Unnormalised rows and features each have a norm near sqrt(width).
        self._has_unit_rows = self.embeddings[0].has_unit_rows
        unit_factors = self._has_unit_rows + settings.normalize_features
        self.loss: AdaCos | CrossEntropy = (
            AdaCos(ordinary + symbols)
            if settings.loss == Loss.ADACOS
            else CrossEntropy(scale=math.sqrt(settings.width) ** (unit_factors - 1))
        )

    @abstractmethod
    def forward(
        self,
        source: Tensor,
        target: Tensor,
        slots: Slots = (None, None),
        draw: Draw | None = None,
    ) -> Tensor:
        """Return the loss of padded problems and answers (batch, length).

        With the `slots` to pack each into, it never waits for the device. With a `draw` as well,
        it reads nothing but tensors, and so can be captured.
        """

    @abstractmethod
    def encode(self, source: Tensor) -> DecoderState:
        """Read problems (batch, length), and return the state from which decoding starts."""

    @abstractmethod
    def decode(self, tokens: Tensor, state: DecoderState) -> Tensor:
        """Return scores (batch, length, vocabulary) for a whole answer, or for one more token."""

    def rows(self, sequences: int, draw: Draw | None = None) -> list[Rows]:
        """Return each role's embedding matrix, for a batch of so many sequences."""
        draw = self.embeddings[0].draw(sequences) if draw is None else draw
        matrices = [embedding.rows_with(*draw) for embedding in self.embeddings]
        return matrices * (self._roles // len(matrices))

    def embed(self, ids: Tensor, rows: Rows, packing: Packing | None = None) -> Tensor:
        """Look up `ids` (batch, length) in a matrix from `rows`. With a `packing`, pack them."""
        scale = math.sqrt(self.settings.width) if self._has_unit_rows else 1.0
        rows = Rows(*(scale * part for part in rows if part is not None))
        if packing is None:
            return rows.look_up(ids)
        if rows.own is None:
            return rows.look_up(packing.pack(ids))
        return packing.pack(rows.look_up(ids))

    def outputs(self, x: Tensor, state: DecoderState) -> Tensor:
        """Score every token from the decoder's features. Times `loss.scale`, these are logits."""
        # Symbols' cosines lie close together and are scaled by up to 100: too fine for bf16.
        with torch.autocast(x.device.type, enabled=False):
            features = normed = self.decoder_norm(x.float())
            if self.settings.normalize_features:
                features = functional.normalize(features, dim=-1)
            outputs = state.output.scores(features)
            if self.settings.mask_special_tokens:
                ids = torch.arange(outputs.shape[-1], device=x.device)
                outputs = outputs.masked_fill((ids == PAD) | (ids == START), -math.inf)
            if self.copy_head and state.copy_source:
                scale = self.loss.scale
                outputs = self.copy_head(scale * outputs, normed, state.copy_source) / scale
            return outputs

    def grow(self, symbols: int) -> None:
        """Make room for at least this many symbols."""
        for embedding in self.embeddings:
            embedding.grow(symbols)

    def redraw(self, seed: int) -> None:
        """Draw new random parts. Untied embeddings get the same ones."""
        for embedding in self.embeddings:
            embedding.redraw(seed)

    def reset_symbols(self) -> None:
        """Initialise the symbols' learned rows again."""
        for embedding in self.embeddings:
            embedding.reset()

    def matrices(self) -> list[nn.Parameter]:
        parts = (
            x for name, x in self.named_modules() if isinstance(x, Layer) or name == "copy_head"
        )
        return [weight for part in parts for weight in part.parameters() if weight.dim() == 2]


def next_token_labels(target: Tensor) -> Tensor:
    """Return the label of each position: the next token, or `IGNORE` if that is padding."""
    return target[:, 1:].masked_fill(target[:, 1:] == PAD, IGNORE)


class Transformer(TokenNetwork):
    def __init__(
        self, settings: EncoderDecoderSettings, tokens: Sequence[str], symbols: int, is_tree: bool
    ) -> None:
        """Build it for these ordinary `tokens` and this many interchangeable `symbols`.

        With `is_tree`, problems are formulas, which get tree positions in place of rotary ones.
        """
        super().__init__(settings, len(tokens), symbols, roles=3)  # encoder, decoder and output
        heads = settings.heads * settings.encoder_layers
        self.tree_positions = (
            TreePositions(tokens, settings.width, heads, settings.tree_context) if is_tree else None
        )
        self.offset_bias = (
            OffsetBias(settings.encoder_layers, settings.heads)
            if settings.neighbour_heads
            else None
        )
        self.encoder = ListOf[Layer](
            Layer(settings, SelfAttention(settings)) for _ in range(settings.encoder_layers)
        )
        self.decoder = ListOf[Layer](
            Layer(settings, SelfAttention(settings), CrossAttention(settings))
            for _ in range(settings.decoder_layers)
        )
        self.encoder_norm = nn.LayerNorm(settings.width)
        self._rotary_cross_attention = settings.rotary_cross_attention

    def forward(
        self,
        source: Tensor,
        target: Tensor,
        slots: Slots = (None, None),
        draw: Draw | None = None,
    ) -> Tensor:
        state, labels = self.encode(source, slots[0], draw), next_token_labels(target)
        answers = Packing.of(labels != IGNORE, slots[1])
        x = self.run_decoder(target[:, :-1], answers, state)
        if (
            state.copy_source or state.output.own is not None
        ):  # each sequence has outputs of its own
            x = answers.unpack(x)
        else:
            labels = answers.pack(labels).masked_fill(answers.is_spare, IGNORE)
        loss: Tensor = self.loss(self.outputs(x, state), labels)
        return loss

    def encode(
        self, source: Tensor, slots: int | None = None, draw: Draw | None = None
    ) -> DecoderState:
        source_rows, target_rows, output_rows = self.rows(len(source), draw)
        problems = Packing.of(source != PAD, slots)
        x = self.embed(source, source_rows, problems)
        rotation = rotations(problems.positions, self.settings.head_width)
        if self.tree_positions:
            positions, bias = self.tree_positions(source)
            x = self.run_encoder(x + problems.pack(positions), problems, None, bias)
        else:
            bias = self.offset_bias(source) if self.offset_bias else None
            x = self.run_encoder(x, problems, rotation, bias)
        is_rotary = self._rotary_cross_attention or not self.tree_positions
        encoding = Encoding(x, problems, rotation if is_rotary else None)
        copy_source = self.copy_head.prepare(source, problems.unpack(x)) if self.copy_head else None
        return DecoderState(target_rows, output_rows, encoding, copy_source)

    def run_encoder(
        self, x: Tensor, problems: Packing, rotation: Tensor | None, bias: RelationBias | None
    ) -> Tensor:
        """Run the encoder's layers on packed features (slots, width)."""
        kernel, layers = self.choose_kernel(x, problems), len(self.encoder)
        biases = bias.by_layer(layers) if bias else [None] * layers
        for layer, own in zip(self.encoder, biases, strict=True):
            x = layer(x, rotation, PackedAttention(kernel, problems, problems, bias=own))
        features: Tensor = self.encoder_norm(x)
        return features

    def run_decoder(self, tokens: Tensor, answers: Packing, state: DecoderState) -> Tensor:
        """Read whole answers (batch, length) at once, and return their packed features."""
        assert state.encoding
        features, problems, memory_rotation = state.encoding
        if torch.is_autocast_enabled(device := features.device.type):  # once, not in each layer
            features = features.to(torch.get_autocast_dtype(device))
        x = self.embed(tokens, state.embedding, answers)
        kernel, rotation = self.choose_kernel(x, answers), self._rotations(answers.positions)
        attend = PackedAttention(kernel, answers, answers, causal=True)
        memory = Memory(features, memory_rotation, PackedAttention(kernel, answers, problems))
        for layer in self.decoder:
            x = layer(x, rotation, attend, memory)
        return x

    def decode(self, tokens: Tensor, state: DecoderState) -> Tensor:
        state.memories = state.memories or [_cached_memory(layer, state) for layer in self.decoder]
        x, rotation = self.embed(tokens, state.embedding), self._rotations(state.positions(tokens))
        for index, layer in enumerate(self.decoder):
            x = layer(x, rotation, state.caches[index], state.memories[index])
        return self.outputs(x, state)

    def _rotations(self, positions: Tensor) -> Tensor:
        return rotations(positions, self.decoder[0].self_attention.head_width)


def _cached_memory(layer: Layer, state: DecoderState) -> CachedMemory:
    assert layer.cross_attention and state.encoding
    features, problems, rotation = state.encoding
    keys, values = map(problems.unpack, layer.cross_attention.keys_values(features, rotation))
    return CachedMemory(keys, values, problems.is_token, rotation is not None)
