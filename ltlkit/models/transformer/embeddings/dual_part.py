"""The dual-part embedding, which is the interchangeable token embedding of the paper."""

from typing import SupportsIndex

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import RandomMethod, TransformerSettings
from ltlkit.models.transformer.embeddings.base import Draw, TokenEmbedding, unit
from ltlkit.models.transformer.embeddings.random_vectors import (
    draw_many,
    draw_vectors,
    require_capacity,
)
from ltlkit.runtime.device import send
from solvers.support.errors import require_type


class DualPartEmbedding(TokenEmbedding):
    """An embedding whose rows are a learned part followed by a random part (arXiv 2410.17161).

    An ordinary token has its own learned part, and zeros. All symbols share one learned part and
    differ only in the random one, so a model cannot learn anything about a particular symbol.

    In training mode each call draws new random parts. Where one forward pass looks up twice (an
    encoder and a decoder), give `redraw=False` the second time. In evaluation mode the random parts
    are those of `seed`.

    >>> embedding = DualPartEmbedding(ordinary=3, symbols=5, width=16, random_width=5)
    >>> features = embedding(torch.tensor([[0, 3, 7]]))
    >>> (features @ embedding.weight.T).shape  # tied output: a cosine per token
    torch.Size([1, 3, 8])
    >>> embedding.grow(20)
    >>> embedding.weight.shape
    torch.Size([23, 16])
    """

    has_random_rows = True
    random_parts: Tensor

    def __init__(
        self,
        ordinary: int,
        symbols: int,
        width: int,
        random_width: int,
        method: str = "hypercube",
        normalize_parts: bool = True,
        normalize_rows: bool = True,
        seed: int = 0,
    ) -> None:
        super().__init__()
        sizes = {"ordinary": ordinary, "symbols": symbols, "width": width}
        require_type(SupportsIndex, "a whole number", **sizes, random_width=random_width)
        require_type(int | float | str | bytes | None, "a whole number", seed=seed)
        if not 0 < random_width < width:
            raise ValueError(f"random_width must be between 1 and {width - 1}, not {random_width}")
        self.ordinary = ordinary
        self.method = RandomMethod(method)
        self.normalize_parts = normalize_parts
        self.normalize_rows = normalize_rows
        self.has_unit_rows = normalize_parts or normalize_rows
        self.seed = self._drawn_with = seed
        # The last row is the one that all symbols share.
        self.learned = nn.Parameter(torch.randn(ordinary + 1, width - random_width))
        parts = draw_vectors(self.method, symbols, random_width, seed)
        self.register_buffer("random_parts", parts, persistent=False)

    @property
    def symbols(self) -> int:
        return len(self.random_parts)

    @property
    def weight(self) -> Tensor:
        """The matrix of the current draw, (ordinary + symbols, width); use it to tie an output."""
        return self.rows_with(self.random_parts)

    def draw(self, sequences: int) -> Draw:
        return (self.random_parts,)

    def rows_with(self, *draw: Tensor) -> Tensor:
        """Build the matrix for random parts (symbols, random width), or one for each of a batch."""
        (random,) = draw
        learned: Tensor = self.learned
        if self.normalize_parts:
            learned, random = unit(learned), unit(random)
        learned = torch.cat([learned[:-1], learned[-1:].expand(random.shape[-2], -1)])
        learned = learned.expand(*random.shape[:-2], -1, -1)
        rows = torch.cat([learned, functional.pad(random, (0, 0, self.ordinary, 0))], dim=-1)
        return unit(rows) if self.normalize_rows else rows

    def forward(self, ids: Tensor, redraw: bool = True) -> Tensor:
        if self.training and redraw:
            self.redraw()
        return functional.embedding(ids, self.weight)

    def redraw(self, seed: int | None = None) -> None:
        """Draw new random parts, from `seed` or else from torch's global generator."""
        self._draw(self.symbols, int(torch.randint(1 << 62, ())) if seed is None else seed)

    def require_room(self, symbols: int) -> None:
        require_capacity(self.method, self.random_parts.shape[1], symbols)

    def grow(self, symbols: int) -> None:
        """Make room for at least this many symbols. Existing rows do not change."""
        if symbols > self.symbols:
            self._draw(symbols, self._drawn_with)

    def train(self, mode: bool = True) -> "DualPartEmbedding":
        if self.training and not mode:
            self.redraw(self.seed)
        return super().train(mode)

    def _draw(self, symbols: int, seed: int) -> None:
        width = self.random_parts.shape[1]
        parts = draw_vectors(self.method, symbols, width, seed)
        self.random_parts = send(parts.to(self.learned.dtype), self.learned.device)
        self._drawn_with = seed


class PerSampleEmbedding(DualPartEmbedding):
    """A dual-part embedding in which each sequence of a training batch has a draw of its own."""

    def draw(self, sequences: int) -> Draw:
        if not self.training:
            return super().draw(sequences)
        symbols, width = self.random_parts.shape
        parts = draw_many(self.method, sequences, symbols, width, self._drawn_with)
        return (send(parts.to(self.learned.dtype), self.learned.device),)


def from_settings(settings: TransformerSettings, ordinary: int, symbols: int) -> TokenEmbedding:
    sizes = (ordinary, symbols, settings.width, settings.random_width)
    normalize = (settings.normalize_parts, settings.normalize_rows)
    kind = PerSampleEmbedding if settings.draw_per_sample else DualPartEmbedding
    return kind(*sizes, settings.random_method, *normalize)
