"""The decoder-only transformer, which reads a problem and its answer as one sequence."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import DecoderOnlySettings
from ltlkit.models.transformer.embedding import Draw
from ltlkit.models.transformer.layers import (
    Attend,
    KVCache,
    Layer,
    ListOf,
    PackedAttention,
    SelfAttention,
    rotate,
    rotations,
)
from ltlkit.models.transformer.network import DecoderState, Slots, TokenNetwork, next_token_labels
from ltlkit.models.transformer.packing import Packing
from ltlkit.models.transformer.symbol_heads import start_copying, start_matching
from ltlkit.models.transformer.vocabulary import PAD
from ltlkit.studies.lexinvariant import LexinvariantEmbedding
from ltlkit.studies.probe import Probe

_TAPS = 4  # the width of the convolution
# Most of a head's dimensions then hardly rotate, so that a symbol matches itself at any distance.
_ROPE_BASE = 1e8


class DecoderOnlyTransformer(TokenNetwork):
    is_packed = False

    def __init__(
        self, settings: DecoderOnlySettings, ordinary: int, symbols: int, is_text: bool
    ) -> None:
        super().__init__(settings, ordinary, symbols, roles=2)  # input and output
        convolutions = [CausalConvolution(settings) for _ in range(settings.decoder_layers)]
        self.decoder = ListOf[Layer](
            Layer(settings, ConvolvedAttention(settings, each.forward)) for each in convolutions
        )
        # They are registered apart from the layers, where weight files and optimizers expect them.
        self.lags = nn.ModuleList(convolutions)
        self.problem_norm = nn.LayerNorm(settings.width) if self.copy_head else None
        is_lexinvariant = isinstance(self.embeddings[0], LexinvariantEmbedding)
        has_probe = settings.probe and is_text and is_lexinvariant
        self.probe = Probe(settings.width, symbols) if has_probe else None
        if settings.head_start:
            self._start_as_induction_heads(is_text)
        if settings.symbol_heads:
            self._start_symbol_heads()

    def forward(
        self,
        source: Tensor,
        target: Tensor,
        slots: Slots = (None, None),
        draw: Draw | None = None,
    ) -> Tensor:
        # Each answer follows its problem at once. Padding then comes last, where nothing sees it.
        tokens, labels = target[:, :-1], next_token_labels(target)
        steps = torch.arange(tokens.shape[1], device=tokens.device)
        positions = (source != PAD).sum(dim=1, keepdim=True) + steps
        ids = functional.pad(source, (0, len(steps))).scatter(1, positions, tokens)
        state = self.new_state(len(ids), draw)
        x = self._read_problem(ids, source, state, is_last=True)
        if source.shape[1]:
            x = x.gather(1, positions[..., None].expand(-1, -1, x.shape[2]))
        loss: Tensor = self.loss(self.outputs(x, state), labels)
        embedding = self.embeddings[0]
        if self.probe and self.training and isinstance(embedding, LexinvariantEmbedding):
            symbols = tokens - embedding.ordinary
            probe_loss = self.probe.loss(x, symbols, embedding.learned_rows(len(ids)))
            loss = loss + (probe_loss - probe_loss.detach())  # adds its gradient, but not its value
        return loss

    def new_state(self, sequences: int, draw: Draw | None = None) -> DecoderState:
        embedding, output = self.rows(sequences, draw)
        return DecoderState(embedding, output)

    def encode(self, source: Tensor) -> DecoderState:
        state = self.new_state(len(source))
        self._read_problem(source, source, state)
        return state

    def decode(self, tokens: Tensor, state: DecoderState) -> Tensor:
        return self.outputs(self.features(tokens, state), state)

    def features(self, ids: Tensor, state: DecoderState, is_last: bool = False) -> Tensor:
        """Return the last layer's features for tokens that follow those in the cache.

        With `is_last`, none come before or after them, and nothing is cached.
        """
        x, whole = self.embed(ids, state.embedding), None
        rotation = rotations(state.positions(ids), self.settings.head_width, _ROPE_BASE)
        if is_last:
            rows = Packing.of(torch.ones_like(ids, dtype=torch.bool), ids.numel())
            whole = PackedAttention(self.choose_kernel(x, rows), rows, rows, causal=True)
        for index, layer in enumerate(self.decoder):
            x = layer(x, rotation, whole or state.caches[index])
        return x

    def matrices(self) -> list[nn.Parameter]:
        of_probe = self.probe.parameters() if self.probe else ()
        return super().matrices() + [weight for weight in of_probe if weight.dim() == 2]

    def _read_problem(
        self, ids: Tensor, source: Tensor, state: DecoderState, is_last: bool = False
    ) -> Tensor:
        """Return the features of `ids`, which start with `source`, and prepare the copy head."""
        x = self.features(ids, state, is_last)
        if self.copy_head and self.problem_norm:
            features = self.problem_norm(x[:, : source.shape[1]])
            state.copy_source = self.copy_head.prepare(source, features)
        return x

    def _start_as_induction_heads(self, is_text: bool) -> None:
        """Make keys equal queries, so that a token attends to its like from the first step."""
        width = self.settings.width
        for attention in (layer.self_attention for layer in self.decoder):
            attention.key_value.weight.data[:width] = attention.query.weight.data
            if is_text:  # A head passes on what it finds, as a random vector can only be copied.
                orthogonal = nn.init.orthogonal_(torch.empty(width, width))
                attention.key_value.weight.data[width:] = 0.6 * orthogonal
                attention.out.weight.data[:] = 0.5 * orthogonal.T

    def _start_symbol_heads(self) -> None:
        """Make the first and the last head compare random parts alone, and the first copy them."""
        random_width = self.settings.random_width
        for attention in (layer.self_attention for layer in self.decoder):
            for head in (0, -1):
                start_matching(attention, head, random_width)
            start_copying(attention, 0, random_width)


class ConvolvedAttention(SelfAttention):
    """Causal self-attention whose queries and keys pass through a short convolution."""

    def __init__(self, settings: DecoderOnlySettings, convolve: Callable[[Tensor], Tensor]) -> None:
        super().__init__(settings)
        self.convolve = convolve

    def forward(self, x: Tensor, rotation: Tensor | None, attend: Attend) -> Tensor:
        """Attend within (batch, length, width). Its convolution needs rows, not packed tokens."""
        cache, width = attend if isinstance(attend, KVCache) else None, x.shape[2]
        weight = torch.cat([self.query.weight, self.key_value.weight])
        inputs, values = functional.linear(x, weight).split(2 * width, dim=2)
        past = cache.past if cache else ()
        recent = past[2] if past else inputs.new_zeros(len(x), _TAPS - 1, 2 * width)
        inputs = torch.cat([recent, inputs], dim=1)
        convolved = rotate(self.convolve(inputs).unflatten(2, (2 * self.heads, -1)), rotation)
        parts = (*convolved.chunk(2, dim=2), values.unflatten(2, (self.heads, -1)))
        if cache:
            heads = cache(*parts)
            cache.past += (inputs[:, 1 - _TAPS :],)  # what the next convolution looks back at
        else:
            heads = attend(*(part.flatten(0, 1) for part in parts))
        out: Tensor = self.out(heads.reshape(x.shape))
        return out


class CausalConvolution(nn.Module):
    """A depthwise convolution: each channel becomes a learned mix of the last few positions.

    With it, one head can be an induction head, which finds the token after the last occurrence of
    the current one. Without it that takes two layers, which a small model is slow to coordinate.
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
        """Convolve (batch, length, channels). The first `_TAPS - 1` positions give no output."""
        # On a CPU, torch's own depthwise convolution takes up to four times as long to train.
        length, taps = x.shape[1] - _TAPS + 1, self.weight.T.contiguous().to(x.dtype)
        mixed = x[:, :length] * taps[0]
        for start in range(1, _TAPS):
            mixed = torch.addcmul(mixed, x[:, start : start + length], taps[start])
        return mixed
