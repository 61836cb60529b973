"""The two ends that all transformers here share: from tokens to vectors, and back to scores."""

import math
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import Embedding, Loss, TransformerSettings
from ltlkit.models.base import Network
from ltlkit.models.transformer.attention import AttentionKernel, KVCache, padded_attention
from ltlkit.models.transformer.embeddings import dual_part
from ltlkit.models.transformer.embeddings.base import Draw, TokenEmbedding, look_up
from ltlkit.models.transformer.embeddings.plain import PlainEmbedding
from ltlkit.models.transformer.layers import CachedMemory, Layer, ListOf
from ltlkit.models.transformer.losses import IGNORE, AdaCos, CrossEntropy
from ltlkit.models.transformer.other_papers import lexinvariant
from ltlkit.models.transformer.other_papers.copy_head import CopyHead, CopySource
from ltlkit.models.transformer.packing import Packing
from ltlkit.models.transformer.vocabulary import PAD, START

# Each takes the settings, the number of ordinary tokens and the number of symbols.
EMBEDDINGS: dict[Embedding, Callable[[TransformerSettings, int, int], TokenEmbedding]] = {
    Embedding.DUAL_PART: dual_part.from_settings,
    Embedding.PLAIN: PlainEmbedding,
    Embedding.ALPHA_RENAMING: PlainEmbedding,  # the trainer renames each sample at random
    Embedding.LEXINVARIANT: lexinvariant.from_settings,
}
Slots = tuple[int | None, int | None]  # for a batch's problems, and for its answers


class Encoding(NamedTuple):
    """The encoder's output for a batch of problems."""

    features: Tensor  # (slots, width)
    packing: Packing
    rotation: Tensor | None  # of its keys, if the decoder's attention to them is rotary


@dataclass
class DecoderState:
    """What decoding carries from one step to the next."""

    embedding: Tensor  # the matrices of the decoder's input and output, from `TokenNetwork.rows`
    output: Tensor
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
            self.copy_source = CopySource(*(part[rows] for part in self.copy_source))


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
            EMBEDDINGS[settings.embedding](settings, ordinary, symbols)
            for _ in range(1 if settings.tie else roles)
        )
        self.decoder_norm = nn.LayerNorm(settings.width)
        self.copy_head = CopyHead(settings.width) if settings.copy_head else None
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

    def rows(self, sequences: int, draw: Draw | None = None) -> list[Tensor]:
        """Return each role's embedding matrix: (vocabulary, width), or one for each sequence."""
        draw = self.embeddings[0].draw(sequences) if draw is None else draw
        matrices = [embedding.rows_with(*draw) for embedding in self.embeddings]
        return matrices * (self._roles // len(matrices))

    def embed(self, ids: Tensor, rows: Tensor, packing: Packing | None = None) -> Tensor:
        """Look up `ids` (batch, length) in a matrix from `rows`. With a `packing`, pack them."""
        rows = rows * (math.sqrt(self.settings.width) if self._has_unit_rows else 1.0)
        if packing is None:
            return look_up(ids, rows)
        if rows.dim() > 2:
            return packing.pack(look_up(ids, rows))
        return look_up(packing.pack(ids), rows)

    def outputs(self, x: Tensor, state: DecoderState) -> Tensor:
        """Score every token from the decoder's features. Times `loss.scale`, these are logits."""
        # Symbols' cosines lie close together and are scaled by up to 100: too fine for bf16.
        with torch.autocast(x.device.type, enabled=False):
            features = normed = self.decoder_norm(x.float())
            if self.settings.normalize_features:
                features = functional.normalize(features, dim=-1)
            outputs: Tensor = features @ state.output.mT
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
        parts = (part for part in self.modules() if isinstance(part, Layer | CopyHead))
        return [weight for part in parts for weight in part.parameters() if weight.dim() == 2]


def next_token_labels(target: Tensor) -> Tensor:
    """Return the label of each position: the next token, or `IGNORE` if that is padding."""
    return target[:, 1:].masked_fill(target[:, 1:] == PAD, IGNORE)
