"""For `--unsat`, every cell of every split gets the same share of unsatisfiable formulas.

The last axis of each array here has two counts: the other formulas, then the unsatisfiable ones.
"""

import math

import numpy as np

from data_gen.compiled.fingerprints import KeySet
from data_gen.pipeline.candidates import SampleBatch
from data_gen.splits import SPLITS
from solvers.compiled.results import UNSATISFIABLE
from solvers.compiled.rows import Array


class VerdictBalance:
    """A balance takes formulas only in proportion, so a cell stops when either kind runs out.

    A cell is always within one formula of its exact share. It rounds up or down, whichever brings
    its whole split closer to the share.
    """

    def __init__(self, share: float, cells: int) -> None:
        self._share = share
        self.kept = np.zeros((cells, len(SPLITS), 2), np.int64)

    def admit(
        self, seen: KeySet, batch: SampleBatch, places: Array, room: Array
    ) -> tuple[Array, Array, Array]:
        """Return the rows to keep, and `usable` and `fresh` as `RoundCounts` has them."""
        groups = 2 * places + (batch.statuses == UNSATISFIABLE)
        usable = np.bincount(groups, minlength=self.kept.size).reshape(self.kept.shape).sum(axis=1)
        rows = np.sort(np.unique(batch.keys, return_index=True)[1])
        keys, groups = batch.keys[rows], groups[rows]
        no_room, fresh, unused = np.zeros((3, *self.kept.shape), np.int64)
        seen.admit(keys, groups, no_room.ravel(), fresh.ravel())  # This only counts.
        is_added = seen.admit(keys, groups, self.take(fresh, room).ravel(), unused.ravel())
        return rows[is_added], self.matched(usable), self.matched(fresh)

    def matched(self, counts: Array) -> Array:
        """Return how many samples in the right proportion can be made of `counts`."""
        shares = enumerate((1 - self._share, self._share))
        most = np.min([counts[..., kind] / share for kind, share in shares if share], axis=0)
        matched: Array = np.minimum(most, counts.sum(axis=-1)).astype(np.int64)
        return matched

    def take(self, offered: Array, room: Array) -> Array:
        """Return how many of the `offered` formulas to keep, and count them as kept."""
        before = self.kept.copy()
        # Rounding lets a cell hold a few more than the exact proportion would.
        scarcer = min(share for share in (self._share, 1 - self._share) if share)
        most = self.matched(before + offered) + math.ceil(1 / scarcer)
        most = np.minimum(most, before.sum(axis=-1) + np.minimum(room, offered.sum(axis=-1)))
        for split in range(len(SPLITS)):
            surplus = sum(self._surplus(*counts) for counts in before[:, split].tolist())
            for cell in np.flatnonzero(most[:, split] > before[:, split].sum(axis=-1)):
                at = (cell, split)
                held, limits = before[at].tolist(), (before[at] + offered[at]).tolist()
                surplus -= self._surplus(*held)
                self.kept[at] = counts = self._grown(held, limits, int(most[at]), surplus)
                surplus += self._surplus(*counts)
        taken: Array = self.kept - before
        return taken

    def _surplus(self, others: int, unsatisfiable: int) -> float:
        return unsatisfiable - self._share * (others + unsatisfiable)

    def _grown(self, held: list[int], limits: list[int], most: int, surplus: float) -> list[int]:
        """Return the largest counts between `held` and `limits` that are in proportion."""
        for total in range(most, sum(held), -1):
            exact = round(self._share * total, 9)
            unsatisfiable = min(max(round(exact - surplus), math.floor(exact)), math.ceil(exact))
            # What a cell already holds cannot be given back.
            unsatisfiable = min(max(unsatisfiable, held[1]), total - held[0])
            if unsatisfiable <= limits[1] and total - unsatisfiable <= limits[0]:
                return [total - unsatisfiable, unsatisfiable]
        return held
