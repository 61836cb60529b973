"""The embedding of "Lexinvariant Language Models" (arXiv 2305.16349)."""

from typing import Any

import torch
from torch import Tensor, nn

from ltlkit.config.settings import RandomMethod, TransformerSettings
from ltlkit.models.transformer.embedding import (
    Draw,
    Rows,
    TokenEmbedding,
    draw_vectors,
    look_up,
    unit,
)


class LexinvariantEmbedding(TokenEmbedding):
    """Each sequence draws its own Gaussian vector for each symbol.

    Ordinary tokens have learned rows. `shares` is a range, from which each sequence draws the
    share of its symbols that get random vectors. If it starts below 1, symbols have learned rows
    too. Evaluation keeps every learned row, and gives all sequences the vectors of one draw.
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
        self.has_unit_rows = normalize_rows
        self.learned_symbols = symbols * (shares[0] < 1)
        self.learned = nn.Parameter(torch.randn(ordinary + self.learned_symbols, width))
        self.spread = nn.Parameter(torch.ones(width))
        self.centre = nn.Parameter(torch.zeros(width))
        self._seed = 0

    @property
    def weight(self) -> Tensor:
        return self.rows_with(*self._shared_draw()).shared

    def draw(self, sequences: int) -> Draw:
        return self.draw_for(self.learned_rows(sequences)) if self.training else self._shared_draw()

    def rows_with(self, *draw: Tensor) -> Rows:
        vectors, learned_rows = draw
        rows = torch.addcmul(self.centre, vectors, self.spread)
        if self.learned_symbols:
            learned = look_up(self.ordinary + learned_rows, self.learned)
            rows = torch.where(learned_rows[..., None] < 0, rows, learned)
        parts = (self.learned[: self.ordinary], rows)
        return Rows.of(*(map(unit, parts) if self.has_unit_rows else parts))

    def learned_rows(self, sequences: int) -> Tensor:
        """Return each symbol's learned row, or -1 if it is random, as (sequences, symbols)."""
        symbols = torch.arange(self.symbols, device=self.centre.device)
        is_learned = (symbols < self.learned_symbols)[None]
        if self.training and sequences:
            uniform = torch.rand(sequences, 1 + self.symbols, **self._random(1))
            share = self.shares[0] + uniform[:, :1] * (self.shares[1] - self.shares[0])
            is_learned = is_learned & (uniform[:, 1:] >= share)
        return torch.where(is_learned, symbols, -1)

    def draw_for(self, learned_rows: Tensor) -> Draw:
        """Draw a new vector for each -1 among `learned_rows`."""
        return torch.randn(*learned_rows.shape, len(self.centre), **self._random(0)), learned_rows

    def redraw(self, seed: int) -> None:
        self._seed = seed

    def grow(self, symbols: int) -> None:
        self.symbols = max(self.symbols, symbols)

    def train(self, mode: bool = True) -> "LexinvariantEmbedding":
        if self.training and not mode:
            self.redraw(0)
        return super().train(mode)

    def _shared_draw(self) -> Draw:
        vectors = draw_vectors(RandomMethod.NORMAL, self.symbols, len(self.centre), self._seed)
        return vectors.to(self.centre), self.learned_rows(0)[0]

    def _random(self, stream: int) -> dict[str, Any]:
        device = self.centre.device
        generator = torch.Generator(device).manual_seed(self._seed ^ stream)
        return {"device": device, "generator": generator}


def from_settings(settings: TransformerSettings, ordinary: int, symbols: int) -> TokenEmbedding:
    sizes = (ordinary, symbols, settings.width)
    return LexinvariantEmbedding(*sizes, settings.normalize_rows, settings.random_shares)
