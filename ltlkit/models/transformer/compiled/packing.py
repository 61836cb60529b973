"""Batches without padding: their sequences are laid end to end."""

import numpy as np
from torch import Tensor

from solvers.compiled.rows import Array


class Packing:
    def __init__(self, present: Tensor) -> None:
        """`present` is (batch, length), and true up to each sequence's end."""
        self.bounds: Array = np.concatenate([[0], present.numpy().sum(axis=1).cumsum()])
        self._places = present.flatten().nonzero()[:, 0]
        self.positions: Array = self._places.numpy() % present.shape[1]
        self._shape = present.shape

    def __call__(self, padded: Tensor) -> Tensor:
        """From (batch, length, ...) to (tokens, ...)."""
        return padded.flatten(0, 1).index_select(0, self._places)

    def undo(self, packed: Tensor) -> Tensor:
        """From (tokens, width) to (batch, length, width), with zeros for the padding."""
        padded = packed.new_zeros(self._shape.numel(), packed.shape[1])
        return padded.index_copy(0, self._places, packed).view(*self._shape, -1)
