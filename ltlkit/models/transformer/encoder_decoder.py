"""The encoder-decoder transformer of arXiv 2410.17161. The paper's baselines are settings of it.

The encoder reads a problem, such as a formula, and the decoder writes its answer token by token.
The embedding and the output projection, which all networks here share, are in `base.py`.
"""

from collections.abc import Callable, Sequence

from torch import Tensor, nn

from ltlkit.config.settings import EncoderDecoderSettings
from ltlkit.models.transformer.base import DecoderState, TokenNetwork, next_token_labels
from ltlkit.models.transformer.layers import (
    CrossAttention,
    Layer,
    ListOf,
    Memory,
    SelfAttention,
    rotations,
)
from ltlkit.models.transformer.losses import IGNORE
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
        self.encoder = EncoderStack(
            Layer(settings, SelfAttention(settings)) for _ in range(settings.encoder_layers)
        )
        self.decoder = DecoderStack(
            Layer(settings, SelfAttention(settings), CrossAttention(settings))
            for _ in range(settings.decoder_layers)
        )
        self.encoder_norm = nn.LayerNorm(settings.width)
        self._rotary_cross_attention = settings.rotary_cross_attention

    def forward(self, source: Tensor, target: Tensor, padded: bool = True) -> Tensor:
        state, labels = self.encode(source, padded), next_token_labels(target)
        x = self._decoder_features(target[:, :-1], state, needed=labels != IGNORE)
        x, labels = self.decoder.positions_to_score(x, labels, state)
        loss: Tensor = self.loss(self.outputs(x, state), labels)
        return loss

    def encode(
        self, source: Tensor, padded: bool = True, encoder: Callable[..., Tensor] | None = None
    ) -> DecoderState:
        """Encode problems (batch, length) into `state.memory`. `encoder` replaces the stack."""
        source_rows, target_rows, output_rows = self.rows(len(source))
        mask = (source != PAD)[:, None, None, :] if padded else None
        x, rotation, bias = self.embed(source, source_rows), None, None
        if self.tree_positions:
            positions, bias = self.tree_positions(source)
            x = x + positions
        else:
            rotation = rotations(0, source.shape[1], self.settings.head_width, source.device)
        x = self.encoder_norm((encoder or self.encoder)(x, rotation, mask, bias))
        if self._rotary_cross_attention:
            rotation = rotations(0, source.shape[1], self.settings.head_width, source.device)
        copy_source = self.copy_head.prepare(source, x) if self.copy_head else None
        return DecoderState(target_rows, output_rows, Memory(x, mask, rotation), copy_source)

    def decode(self, tokens: Tensor, state: DecoderState) -> Tensor:
        return self.outputs(self._decoder_features(tokens, state), state)

    def _decoder_features(
        self, tokens: Tensor, state: DecoderState, needed: Tensor | None = None
    ) -> Tensor:
        head_width = self.decoder[0].self_attention.head_width
        rotation = rotations(state.length, tokens.shape[1], head_width, tokens.device)
        x: Tensor = self.decoder(self.embed(tokens, state.embedding), rotation, state, needed)
        return x


class EncoderStack(ListOf[Layer]):
    """The encoder's layers. It keeps no state, so it can be applied to its own output."""

    def forward(
        self, x: Tensor, rotation: Tensor | None, mask: Tensor | None, bias: TreeBias | None
    ) -> Tensor:
        masks = bias.masks(len(self), mask) if bias else [mask] * len(self)
        for layer, layer_mask in zip(self, masks, strict=True):
            x = layer(x, rotation, layer_mask)
        return x


class DecoderStack(ListOf[Layer]):
    """The decoder's layers, each with its own key-value cache in the state."""

    def forward(
        self, x: Tensor, rotation: Tensor, state: DecoderState, needed: Tensor | None = None
    ) -> Tensor:
        """Run the layers. A subclass may skip the padding, where `needed` is false."""
        for index, layer in enumerate(self):
            x = layer(x, rotation, cache=state.caches[index], memory=state.memory)
        return x

    def positions_to_score(
        self, x: Tensor, labels: Tensor, state: DecoderState
    ) -> tuple[Tensor, Tensor]:
        """Return the features and labels for the loss. A subclass may leave out the padding."""
        return x, labels
