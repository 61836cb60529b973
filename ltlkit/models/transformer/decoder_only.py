"""The decoder-only transformer: a problem and its answer are one sequence."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import DecoderOnlySettings
from ltlkit.models.transformer.base import DecoderState, TokenNetwork, wanted_tokens
from ltlkit.models.transformer.compiled.causal_attention import can_attend, causal_attention
from ltlkit.models.transformer.embeddings.lexinvariant import LexinvariantEmbedding
from ltlkit.models.transformer.layers import Layer, layers_of
from ltlkit.models.transformer.probe import Probe
from ltlkit.models.transformer.rotary import rotate, rotations
from ltlkit.models.transformer.vocabulary import PAD

_TAPS = 4
# Most of a head's dimensions then hardly turn, so that a symbol matches itself at any distance.
_ROPE_BASE = 1e8


class Lags(nn.Module):
    """Makes each channel of the queries and keys a learned mix of the last few positions.

    A head can so find "the token after the last occurrence of this one" by itself. Without that it
    takes two layers, which a small model is slow to bring together.
    """

    def __init__(self, settings: DecoderOnlySettings) -> None:
        super().__init__()
        head_width = settings.head_width
        heads, pairs = torch.arange(settings.heads)[:, None], torch.arange(head_width) // 2
        # Every other head starts out matching the last few tokens with those before the key.
        is_matching = (heads % 2 == 0) & settings.head_start
        lags = (is_matching * (pairs % (_TAPS - 1))).flatten()
        lags = torch.cat([lags, lags + is_matching.expand(-1, head_width).flatten()])
        self.weight = nn.Parameter(functional.one_hot(_TAPS - 1 - lags, _TAPS).float())

    def forward(self, x: Tensor) -> Tensor:
        """(batch, length, channels), whose first `_TAPS - 1` positions are only looked back at."""
        kernel = self.weight[:, None, None]
        return functional.conv2d(x.mT[:, :, None], kernel, groups=len(kernel))[:, :, 0].mT


class Decoder(TokenNetwork):
    reads_padding = False

    def __init__(
        self, settings: DecoderOnlySettings, ordinary: int, symbols: int, is_text: bool
    ) -> None:
        super().__init__(settings, ordinary, symbols, roles=2)  # input and output
        depth = range(settings.decoder_layers)
        self.decoder = nn.ModuleList(Layer(settings, False) for _ in depth)
        self.lags = nn.ModuleList(Lags(settings) for _ in depth)
        self.problem_norm = nn.LayerNorm(settings.width) if self.copy_head else None
        has_probe = is_text and isinstance(self.tables[0], LexinvariantEmbedding)
        self.probe = Probe(settings.width, symbols) if has_probe else None
        if settings.head_start:
            self._start_heads(is_text)

    def _start_heads(self, is_text: bool) -> None:
        width = self.settings.width
        for layer in layers_of(self.decoder):  # like is drawn to like from the start
            layer.own.key_value.weight.data[:width] = layer.own.query.weight.data
            if is_text:  # and a head passes on what it finds: a random vector can only be copied
                turn = nn.init.orthogonal_(torch.empty(width, width))
                layer.own.key_value.weight.data[width:] = 0.6 * turn
                layer.own.out.weight.data[:] = 0.5 * turn.T

    def forward(self, source: Tensor, target: Tensor, padded: bool = True) -> Tensor:
        # Each answer follows its problem at once. Padding then comes last, where nothing sees it.
        tokens, wanted = target[:, :-1], wanted_tokens(target)
        steps = torch.arange(tokens.shape[1], device=tokens.device)
        places = (source != PAD).sum(dim=1, keepdim=True) + steps
        ids = functional.pad(source, (0, len(steps))).scatter(1, places, tokens)
        state = self.new_state(len(ids))
        x = self._read_problem(ids, source, state)
        if source.shape[1]:
            x = x.gather(1, places[..., None].expand(-1, -1, x.shape[2]))
        loss: Tensor = self.loss(self.outputs(x, state), wanted)
        table = self.tables[0]
        if self.probe and self.training and isinstance(table, LexinvariantEmbedding):
            lesson = self.probe.loss(x, tokens - table.ordinary, table.stand_ins(len(ids)))
            loss = loss + (lesson - lesson.detach())  # it learns, and is not part of the figure
        return loss

    def new_state(self, sequences: int) -> DecoderState:
        embedding, output = self.rows(sequences)
        return DecoderState(embedding, output)

    def encode(self, source: Tensor) -> DecoderState:
        state = self.new_state(len(source))
        self._read_problem(source, source, state)
        return state

    def decode(self, tokens: Tensor, state: DecoderState) -> Tensor:
        return self.outputs(self.read(tokens, state), state)

    def read(self, ids: Tensor, state: DecoderState) -> Tensor:
        """The last layer's features, for tokens that follow those in the cache."""
        past, state.cache = state.cache, []
        width, heads = self.settings.width, self.settings.heads
        start = past[0][0].shape[2] if past else 0
        rotation = rotations(start, ids.shape[1], self.settings.head_width, ids.device, _ROPE_BASE)
        x = self.embed(ids, state.embedding)
        for index, (layer, lags) in enumerate(zip(layers_of(self.decoder), self.lags, strict=True)):
            weight = torch.cat([layer.own.query.weight, layer.own.key_value.weight])
            pairs, values = functional.linear(layer.own_norm(x), weight).split(2 * width, dim=2)
            recent = past[index][2] if past else pairs.new_zeros(len(x), _TAPS - 1, 2 * width)
            pairs = torch.cat([recent, pairs], dim=1)
            turned = rotate(lags(pairs).contiguous().unflatten(2, (2 * heads, -1)), rotation)
            queries, keys = turned.transpose(1, 2).chunk(2, dim=1)
            values = values.unflatten(2, (heads, -1)).transpose(1, 2)
            if past:
                keys = torch.cat([past[index][0], keys], dim=2)
                values = torch.cat([past[index][1], values], dim=2)
            state.cache.append((keys, values, pairs[:, 1 - _TAPS :]))
            seen = self._attend(queries, keys, values, causal=not past)
            x = x + layer.dropout(layer.own.out(seen.transpose(1, 2).flatten(2)))
            x = x + layer.dropout(layer.feed_forward(x))
        return x

    def _attend(self, queries: Tensor, keys: Tensor, values: Tensor, causal: bool) -> Tensor:
        if self.training and causal and can_attend(queries):
            return causal_attention(queries, keys, values)
        return functional.scaled_dot_product_attention(queries, keys, values, is_causal=causal)

    def _read_problem(self, ids: Tensor, source: Tensor, state: DecoderState) -> Tensor:
        """As `read`, for `ids` that start with `source`."""
        x = self.read(ids, state)
        if self.copy_head and self.problem_norm:
            features = self.problem_norm(x[:, : source.shape[1]])
            state.pointable = self.copy_head.prepare(source, features)
        return x
