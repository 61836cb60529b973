"""The encoder-decoder transformer of arXiv 2410.17161. Its baselines are settings of it."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ltlkit.config.settings import EncoderDecoderSettings
from ltlkit.models.transformer.base import DecoderState, TokenNetwork, wanted_tokens
from ltlkit.models.transformer.compiled.autograd import Tokens, fused_layers
from ltlkit.models.transformer.compiled.packing import Packing
from ltlkit.models.transformer.compiled.simd import LANES
from ltlkit.models.transformer.layers import Layer, layers_of
from ltlkit.models.transformer.losses import IGNORE
from ltlkit.models.transformer.rotary import rotations
from ltlkit.models.transformer.tree_positions import TreePositions
from ltlkit.models.transformer.vocabulary import PAD


class Transformer(TokenNetwork):
    def __init__(
        self, settings: EncoderDecoderSettings, tokens: Sequence[str], symbols: int, is_tree: bool
    ) -> None:
        super().__init__(settings, len(tokens), symbols, roles=3)  # encoder, decoder and output
        heads = settings.heads * settings.encoder_layers
        self.tree = (
            TreePositions(tokens, settings.width, heads, settings.tree_context) if is_tree else None
        )
        self.encoder = nn.ModuleList(Layer(settings, False) for _ in range(settings.encoder_layers))
        self.decoder = nn.ModuleList(Layer(settings, True) for _ in range(settings.decoder_layers))
        self.encoder_norm = nn.LayerNorm(settings.width)

    @property
    def fuses(self) -> bool:
        settings, weight = self.settings, self.encoder_norm.weight
        fits = settings.head_width % LANES == settings.feed_forward % LANES == 0
        return fits and not settings.dropout and weight.is_cpu and weight.dtype == torch.float32

    def forward(self, source: Tensor, target: Tensor, padded: bool = True) -> Tensor:
        tokens, wanted = target[:, :-1], wanted_tokens(target)
        if self.training and self.fuses and not torch.is_autocast_enabled("cpu"):
            packing = Packing(wanted != IGNORE)
            outputs, wanted = self._fused_outputs(source, tokens, packing), packing(wanted)[None]
        else:
            outputs = self.decode(tokens, self.encode(source, padded))
        loss: Tensor = self.loss(outputs, wanted)
        return loss

    def encode(self, source: Tensor, padded: bool = True) -> DecoderState:
        first, embedding, output = self.rows(len(source))
        visible = (source != PAD)[:, None, None, :] if padded else None
        x, relations = self._embed_problem(source, first)
        rotation = None if self.tree else self.rotations(0, source)
        masks = self._encoder_masks(relations, visible)
        for layer, mask in zip(layers_of(self.encoder), masks, strict=True):
            normed = layer.own_norm(x)
            context = layer.own.keys_values(normed, rotation)
            x = x + layer.dropout(layer.own(normed, context, rotation, mask))
            x = x + layer.dropout(layer.feed_forward(x))
        x = self.encoder_norm(x)
        memory = [layer.cross.keys_values(x, rotation) for layer in layers_of(self.decoder)]
        state = DecoderState(embedding, output, memory, visible)
        if self.copy_head:
            state.pointable = self.copy_head.prepare(source, x)
        return state

    def decode(self, tokens: Tensor, state: DecoderState) -> Tensor:
        past, state.cache = state.cache, []
        rotation = self.rotations(past[0][0].shape[2] if past else 0, tokens)
        cross_rotation = None if self.tree else rotation
        x = self.embed(tokens, state.embedding)
        for index, layer in enumerate(layers_of(self.decoder)):
            normed = layer.own_norm(x)
            keys, values = layer.own.keys_values(normed, rotation)
            if past:
                keys = torch.cat([past[index][0], keys], dim=2)
                values = torch.cat([past[index][1], values], dim=2)
            state.cache.append((keys, values))
            x = x + layer.dropout(layer.own(normed, (keys, values), rotation, causal=not past))
            read = layer.cross(
                layer.cross_norm(x), state.memory[index], cross_rotation, state.visible
            )
            x = x + layer.dropout(read)
            x = x + layer.dropout(layer.feed_forward(x))
        return self.outputs(x, state)

    def fused_encoding(self, source: Tensor, rows: Tensor) -> Tokens:
        """The encoder's last features, from these rows of the embedding."""
        (x, kinds), problems = self._embed_problem(source, rows), Packing(source != PAD)
        relations = (kinds, self.tree.relation.T) if self.tree and kinds is not None else None
        tokens = Tokens(problems(x), problems, rotary=not self.tree)
        x = fused_layers(layers_of(self.encoder), tokens, None, relations)
        return tokens._replace(x=self.encoder_norm(x))

    def _fused_outputs(self, source: Tensor, tokens: Tensor, answers: Packing) -> Tensor:
        """What `encode` and `decode` give, as (1, tokens, vocabulary)."""
        first, embedding, output = self.rows(len(source))
        state, memory = DecoderState(embedding, output), self.fused_encoding(source, first)
        if self.copy_head:
            state.pointable = self.copy_head.prepare(source, memory.packing.undo(memory.x))
        own = Tokens(answers(self.embed(tokens, embedding)), answers, rotary=True)
        x = fused_layers(layers_of(self.decoder), own, memory)
        if self.copy_head or output.dim() > 2:  # these must know each token's sequence
            return answers(self.outputs(answers.undo(x), state))[None]
        return self.outputs(x, state)[None]

    def _embed_problem(self, source: Tensor, rows: Tensor) -> tuple[Tensor, Tensor | None]:
        """(batch, length, width), and how each pair of nodes is related."""
        x = self.embed(source, rows)
        if self.tree is None:
            return x, None
        places, relations = self.tree(source)
        return x + places, relations

    def rotations(self, start: int, ids: Tensor) -> Tensor:
        return rotations(start, ids.shape[1], self.settings.head_width, ids.device)

    def _encoder_masks(
        self, relations: Tensor | None, visible: Tensor | None
    ) -> Sequence[Tensor | None]:
        layers = len(self.encoder)
        if self.tree is None or relations is None:
            return [visible] * layers
        biases = self.tree.biases(relations)
        if visible is not None:
            biases = biases.masked_fill(~visible.transpose(0, 1), -math.inf)
        return [bias.transpose(0, 1) for bias in biases.chunk(layers)]
