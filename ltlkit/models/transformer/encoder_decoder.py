"""The encoder-decoder transformer of arXiv 2410.17161. The paper's baselines are settings of it.

The encoder reads a problem, such as a formula, and the decoder writes its answer token by token.
The embedding and the output projection, which all networks here share, are in `base.py`.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ltlkit.config.settings import EncoderDecoderSettings
from ltlkit.models.transformer.attention import PackedAttention
from ltlkit.models.transformer.base import (
    DecoderState,
    Encoding,
    Slots,
    TokenNetwork,
    next_token_labels,
)
from ltlkit.models.transformer.embeddings.base import Draw
from ltlkit.models.transformer.layers import (
    CachedMemory,
    CrossAttention,
    Layer,
    ListOf,
    Memory,
    SelfAttention,
    rotations,
)
from ltlkit.models.transformer.losses import IGNORE
from ltlkit.models.transformer.packing import Packing
from ltlkit.models.transformer.tree_positions import TreeBias, TreePositions
from ltlkit.models.transformer.vocabulary import PAD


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
        if state.copy_source or state.output.dim() > 2:  # each sequence has outputs of its own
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
            x = self.run_encoder(x, problems, rotation, None)
        is_rotary = self._rotary_cross_attention or not self.tree_positions
        encoding = Encoding(x, problems, rotation if is_rotary else None)
        copy_source = self.copy_head.prepare(source, problems.unpack(x)) if self.copy_head else None
        return DecoderState(target_rows, output_rows, encoding, copy_source)

    def run_encoder(
        self, x: Tensor, problems: Packing, rotation: Tensor | None, bias: TreeBias | None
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
