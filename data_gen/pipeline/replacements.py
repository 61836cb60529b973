"""Formulas that Spot or PySAT gives up on are replaced by new ones of the same cell and split.

Their places are opened only once every quota is full. Until then the draw is that of the default
labels, so both kinds of labels go with the same formulas, apart from the replaced ones.
"""

from typing import Any

import numpy as np

from data_gen.splits import SPLITS
from solvers.compiled.rows import Array

_MOST_PASSES = 7


class Replacements:
    """This is the record of the places that were given back, and that are still to be opened."""

    def __init__(self, cells: int, state: dict[str, Any] | None = None) -> None:
        state = state or {"keys": [], "places": [], "passes": 0}
        self.keys: list[int] = state["keys"]  # of every formula that was given back
        self._places: list[int] = state["places"]  # each is cell * len(SPLITS) + split
        self._passes: int = state["passes"]
        self._cells = cells

    def state(self) -> dict[str, Any]:
        return {"keys": self.keys, "places": self._places, "passes": self._passes}

    def are_possible(self, total: int) -> bool:
        """Tell whether to go on, since some settings give nothing but difficult formulas."""
        return self._passes < _MOST_PASSES and len(self.keys) - len(self._places) < total

    @property
    def are_due(self) -> bool:
        return bool(self._places)

    def add(self, keys: Array, places: Array) -> None:
        self.keys += keys.tolist()
        self._places += places.tolist()

    def begin_pass(self) -> Array:
        """Return how many places to open, by cell and split, and count them as opened."""
        counts = np.bincount(self._places, minlength=self._cells * len(SPLITS))
        self._places, self._passes = [], self._passes + 1
        return counts.reshape(self._cells, len(SPLITS))
