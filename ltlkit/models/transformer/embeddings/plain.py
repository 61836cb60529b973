"""The ordinary learned embedding, which is the paper's baseline."""

import torch
from torch import Tensor, nn

from ltlkit.config.settings import RandomMethod, TransformerSettings
from ltlkit.models.transformer.embeddings.base import TokenEmbedding, unit
from ltlkit.models.transformer.embeddings.random_vectors import draw_vectors


class PlainEmbedding(TokenEmbedding):
    """Each token has a learned row. Rows that are added after training are random and untrained."""

    untrained: Tensor

    def __init__(self, settings: TransformerSettings, ordinary: int, symbols: int) -> None:
        super().__init__()
        self.ordinary, self.trained_symbols, width = ordinary, symbols, settings.width
        self.frozen, self.has_unit_rows = settings.freeze_symbols, settings.normalize_rows
        self.learned = nn.Parameter(torch.randn(ordinary + symbols, width))
        self.register_buffer("untrained", torch.empty(0, width), persistent=False)

    @property
    def weight(self) -> Tensor:
        ordinary, symbols = self.learned.split([self.ordinary, self.trained_symbols])
        rows = torch.cat([ordinary, symbols.detach() if self.frozen else symbols, self.untrained])
        return unit(rows) if self.has_unit_rows else rows

    def reset(self) -> None:
        nn.init.normal_(self.learned.data[self.ordinary :])

    def grow(self, symbols: int) -> None:
        extra, width = symbols - self.trained_symbols, self.learned.shape[1]
        if extra > len(self.untrained):
            self.untrained = draw_vectors(RandomMethod.NORMAL, extra, width, 0).to(self.learned)
