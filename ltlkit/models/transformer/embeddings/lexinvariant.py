"""The lexinvariant embedding."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import RandomMethod, TransformerSettings
from ltlkit.models.transformer.embeddings.base import Table, unit
from ltlkit.models.transformer.embeddings.random_vectors import draw_vectors


class LexinvariantEmbedding(Table):
    """That of arXiv 2305.16349: each sequence draws its own Gaussian vector for each symbol.

    Ordinary tokens have learned rows. Where `shares` starts below 1, so have the symbols, and each
    sequence replaces a share of them from that range. Evaluation keeps every learned row, and
    gives all sequences the vectors of one draw.
    """

    has_random_rows = True

    def __init__(
        self,
        ordinary: int,
        symbols: int,
        width: int,
        normalize_rows: bool,
        shares: tuple[float, float],
    ) -> None:
        super().__init__()
        self.ordinary, self.symbols, self.shares = ordinary, symbols, shares
        self.has_short_rows = normalize_rows
        self.learned_symbols = symbols * (shares[0] < 1)
        self.learned = nn.Parameter(torch.randn(ordinary + self.learned_symbols, width))
        self.spread = nn.Parameter(torch.ones(width))
        self.centre = nn.Parameter(torch.zeros(width))
        self._seed = 0

    @property
    def weight(self) -> Tensor:
        vectors = draw_vectors(RandomMethod.NORMAL, self.symbols, len(self.centre), self._seed)
        return self._table(vectors.to(self.centre), self.stand_ins(0))[0]

    def rows(self, sequences: int) -> Tensor:
        return self.drawn(self.stand_ins(sequences)) if self.training else self.weight

    def stand_ins(self, sequences: int) -> Tensor:
        """(sequences, symbols): the learned row that each symbol has in this draw, or -1."""
        own = torch.arange(self.symbols, device=self.centre.device)
        is_learned = (own < self.learned_symbols)[None]
        if self.training and sequences:
            chances = torch.rand(sequences, 1 + self.symbols, **self._random(1))
            share = self.shares[0] + chances[:, :1] * (self.shares[1] - self.shares[0])
            is_learned = is_learned & (chances[:, 1:] >= share)
        return torch.where(is_learned, own, -1)

    def drawn(self, stand_ins: Tensor) -> Tensor:
        """(sequences, ordinary + symbols, width), with a new vector for each -1."""
        vectors = torch.randn(*stand_ins.shape, len(self.centre), **self._random(0))
        return self._table(vectors, stand_ins)

    def redraw(self, seed: int) -> None:
        self._seed = seed

    def grow(self, symbols: int) -> None:
        self.symbols = max(self.symbols, symbols)

    def train(self, mode: bool = True) -> "LexinvariantEmbedding":
        if self.training and not mode:
            self.redraw(0)
        return super().train(mode)

    def _table(self, vectors: Tensor, stand_ins: Tensor) -> Tensor:
        rows = torch.addcmul(self.centre, vectors, self.spread).expand(*stand_ins.shape, -1)
        if self.learned_symbols:
            learned = functional.embedding(self.ordinary + stand_ins, self.learned)
            rows = torch.where(stand_ins[..., None] < 0, rows, learned)
        rows = torch.cat([self.learned[: self.ordinary].expand(len(rows), -1, -1), rows], dim=1)
        return unit(rows) if self.has_short_rows else rows

    def _random(self, stream: int) -> dict[str, Any]:
        device = self.centre.device
        generator = torch.Generator(device).manual_seed(self._seed ^ stream)
        return {"device": device, "generator": generator}


def build(settings: TransformerSettings, ordinary: int, symbols: int) -> Table:
    sizes = (ordinary, symbols, settings.width)
    return LexinvariantEmbedding(*sizes, settings.normalize_rows, settings.random_shares)
