"""The decoder-only transformer, which reads a problem and its answer as one sequence."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import DecoderOnlySettings
from ltlkit.models.transformer.base import DecoderState, TokenNetwork, next_token_labels
from ltlkit.models.transformer.encoder_decoder import DecoderStack
from ltlkit.models.transformer.layers import KVCache, Layer, SelfAttention, rotate, rotations
from ltlkit.models.transformer.other_papers.lexinvariant import LexinvariantEmbedding
from ltlkit.models.transformer.other_papers.probe import Probe
from ltlkit.models.transformer.symbol_heads import start_copying, start_matching
from ltlkit.models.transformer.vocabulary import PAD
from ltlkit.runtime.attention import fused_attention

_TAPS = 4  # the width of the convolution
# Most of a head's dimensions then hardly rotate, so that a symbol matches itself at any distance.
_ROPE_BASE = 1e8


class DecoderOnlyTransformer(TokenNetwork):
    reads_padding = False

    def __init__(
        self, settings: DecoderOnlySettings, ordinary: int, symbols: int, is_text: bool
    ) -> None:
        super().__init__(settings, ordinary, symbols, roles=2)  # input and output
        convolutions = [CausalConvolution(settings) for _ in range(settings.decoder_layers)]
        self.decoder = DecoderStack(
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

    def forward(self, source: Tensor, target: Tensor, padded: bool = True) -> Tensor:
        # Each answer follows its problem at once. Padding then comes last, where nothing sees it.
        tokens, labels = target[:, :-1], next_token_labels(target)
        steps = torch.arange(tokens.shape[1], device=tokens.device)
        positions = (source != PAD).sum(dim=1, keepdim=True) + steps
        ids = functional.pad(source, (0, len(steps))).scatter(1, positions, tokens)
        state = self.new_state(len(ids))
        x = self._read_problem(ids, source, state)
        if source.shape[1]:
            x = x.gather(1, positions[..., None].expand(-1, -1, x.shape[2]))
        loss: Tensor = self.loss(self.outputs(x, state), labels)
        embedding = self.embeddings[0]
        if self.probe and self.training and isinstance(embedding, LexinvariantEmbedding):
            symbols = tokens - embedding.ordinary
            probe_loss = self.probe.loss(x, symbols, embedding.learned_rows(len(ids)))
            loss = loss + (probe_loss - probe_loss.detach())  # adds its gradient, but not its value
        return loss

    def new_state(self, sequences: int) -> DecoderState:
        embedding, output = self.rows(sequences)
        return DecoderState(embedding, output)

    def encode(self, source: Tensor) -> DecoderState:
        state = self.new_state(len(source))
        self._read_problem(source, source, state)
        return state

    def decode(self, tokens: Tensor, state: DecoderState) -> Tensor:
        return self.outputs(self.features(tokens, state), state)

    def features(self, ids: Tensor, state: DecoderState) -> Tensor:
        """Return the last layer's features for tokens that follow those in the cache."""
        head_width = self.settings.head_width
        rotation = rotations(state.length, ids.shape[1], head_width, ids.device, _ROPE_BASE)
        x: Tensor = self.decoder(self.embed(ids, state.embedding), rotation, state)
        return x

    def matrices(self) -> list[nn.Parameter]:
        of_probe = self.probe.parameters() if self.probe else ()
        return super().matrices() + [weight for weight in of_probe if weight.dim() == 2]

    def _read_problem(self, ids: Tensor, source: Tensor, state: DecoderState) -> Tensor:
        """Return the features of `ids`, which start with `source`, and prepare the copy head."""
        x = self.features(ids, state)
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
        self.attend_in_training: Callable[[Tensor, Tensor, Tensor], Tensor] = partial(
            fused_attention, is_causal=True
        )

    def forward(
        self, x: Tensor, rotation: Tensor | None, mask: Tensor | None, cache: KVCache | None
    ) -> Tensor:
        cache, width = cache or KVCache(), x.shape[2]
        causal = not cache.past
        weight = torch.cat([self.query.weight, self.key_value.weight])
        queries_keys, values = functional.linear(x, weight).split(2 * width, dim=2)
        recent = queries_keys.new_zeros(len(x), _TAPS - 1, 2 * width) if causal else cache.past[2]
        queries_keys = torch.cat([recent, queries_keys], dim=1)
        convolved = self.convolve(queries_keys).unflatten(2, (2 * self.heads, -1))
        queries, keys = rotate(convolved, rotation).transpose(1, 2).chunk(2, dim=1)
        keys, values = cache.extend(keys, values.unflatten(2, (self.heads, -1)).transpose(1, 2))
        cache.past += (queries_keys[:, 1 - _TAPS :],)  # what the next convolution looks back at
        if self.training and causal:
            heads = self.attend_in_training(queries, keys, values)
        else:
            heads = fused_attention(queries, keys, values, is_causal=causal)
        out: Tensor = self.out(heads.transpose(1, 2).flatten(2))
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
