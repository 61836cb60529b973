"""The interface that a network asks of its token embedding."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

Draw = tuple[Tensor, ...]  # all that is random about an embedding matrix
_MOST_ONE_HOT_ROWS = 256


class TokenEmbedding(nn.Module, ABC):
    """An embedding matrix with rows for ordinary tokens, and then for interchangeable symbols."""

    ordinary: int
    has_unit_rows = False  # a row's norm is near 1, and not near sqrt(width)
    has_random_rows = False  # then `evaluate` tries several draws

    @property
    @abstractmethod
    def weight(self) -> Tensor:
        """The matrix, of shape (ordinary + symbols, width), for input and output alike."""

    @abstractmethod
    def grow(self, symbols: int) -> None:
        """Make room for at least this many symbols."""

    def draw(self, sequences: int) -> Draw:
        """Return the random tensors of the present seed, for a batch of so many sequences."""
        return ()

    def rows_with(self, *draw: Tensor) -> Tensor:
        """Build the matrix of a draw, or one for each sequence if each has a draw of its own."""
        return self.weight

    def redraw(self, seed: int) -> None:
        """Draw anew whatever is random."""

    def reset(self) -> None:
        """Forget what the symbols' rows have learned."""

    def require_room(self, symbols: int) -> None:
        """Raise `LtlkitError` if the embedding cannot tell so many symbols apart."""


def look_up(ids: Tensor, rows: Tensor) -> Tensor:
    """Give each id its row of (vocabulary, width), or of its own sequence's such matrix."""
    if not rows.is_cpu and rows.requires_grad and rows.shape[-2] <= _MOST_ONE_HOT_ROWS:
        # On a GPU the gradient of a lookup sorts, and that of a product does not.
        with torch.autocast(rows.device.type, enabled=False):
            one_hot = ids[..., None] == torch.arange(rows.shape[-2], device=ids.device)
            return one_hot.to(rows.dtype) @ rows
    if rows.dim() > 2:
        ids = ids + rows.shape[1] * torch.arange(len(rows), device=ids.device)[:, None]
    return functional.embedding(ids, rows.flatten(0, -2))


def unit(rows: Tensor) -> Tensor:
    """Scale each row to norm 1."""
    return functional.normalize(rows, dim=-1)
