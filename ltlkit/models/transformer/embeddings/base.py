"""What a network asks of its embedding."""

from abc import ABC, abstractmethod

from torch import Tensor, nn
from torch.nn import functional


class Table(nn.Module, ABC):
    """The first rows are of ordinary tokens; those that follow are the interchangeable symbols."""

    has_short_rows = False  # a row's length is near 1, and not near sqrt(width)
    has_random_rows = False  # then `evaluate` tries several draws

    @property
    @abstractmethod
    def weight(self) -> Tensor:
        """(ordinary + symbols, width), for input and output alike."""

    @abstractmethod
    def grow(self, symbols: int) -> None:
        """Make room for at least this many symbols."""

    def rows(self, sequences: int) -> Tensor:
        """`weight`, or one such matrix for each sequence of a batch."""
        return self.weight

    def redraw(self, seed: int) -> None:
        """Draw anew whatever is random."""

    def reset(self) -> None:
        """Forget what the symbols' rows have learned."""

    def require_room(self, symbols: int) -> None:
        """Raises `LtlkitError` if it cannot tell so many symbols apart."""


def unit(rows: Tensor) -> Tensor:
    return functional.normalize(rows, dim=-1)
