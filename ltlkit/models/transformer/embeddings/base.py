"""The interface that a network asks of its token embedding."""

from abc import ABC, abstractmethod

from torch import Tensor, nn
from torch.nn import functional


class TokenEmbedding(nn.Module, ABC):
    """An embedding matrix with rows for ordinary tokens, and then for interchangeable symbols."""

    has_unit_rows = False  # a row's norm is near 1, and not near sqrt(width)
    has_random_rows = False  # then `evaluate` tries several draws

    @property
    @abstractmethod
    def weight(self) -> Tensor:
        """The matrix, of shape (ordinary + symbols, width), for input and output alike."""

    @abstractmethod
    def grow(self, symbols: int) -> None:
        """Make room for at least this many symbols."""

    def rows(self, sequences: int) -> Tensor:
        """Return `weight`, or one such matrix for each sequence of a batch."""
        return self.weight

    def redraw(self, seed: int) -> None:
        """Draw anew whatever is random."""

    def reset(self) -> None:
        """Forget what the symbols' rows have learned."""

    def require_room(self, symbols: int) -> None:
        """Raise `LtlkitError` if the embedding cannot tell so many symbols apart."""


def unit(rows: Tensor) -> Tensor:
    """Scale each row to norm 1."""
    return functional.normalize(rows, dim=-1)
