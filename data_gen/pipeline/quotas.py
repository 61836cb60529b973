"""Quotas decide how many candidates to draw next, so that every cell ends up equally full.

A cell is one problem size within one group of symbol counts, or else one trace length. Arrays have
a row for each cell, and the two-dimensional ones have a column for each split.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from data_gen.splits import SPLIT_PATTERN, SPLITS
from solvers.compiled.rows import Array

ROUND_CANDIDATES = 1 << 16

_SHARES = np.bincount(SPLIT_PATTERN) / len(SPLIT_PATTERN)
_PRIOR_WEIGHT = 20  # a past rate counts as this many candidates
# A cell is judged on this many usable candidates, or this many of any kind. It has run out when
# few of them are new: a quarter if a cell with plenty left can take its share, else hardly any.
_USABLE_TO_JUDGE, _ASKED_TO_JUDGE = 1000, 50_000
_MOST_PER_SAMPLE = 20  # candidates in one round, if patience is limited
_PLENTY, _FEW, _HARDLY_ANY = 0.5, 0.25, 0.002


@dataclass
class RoundCounts:
    """These counts say, for each cell, what became of one round's candidates."""

    asked: Array
    drawn: Array
    owned: Array  # drawn, and belonging to this shard
    usable: Array  # owned, and not rejected
    fresh: Array  # usable, and not seen before; by split, as is `accepted`
    accepted: Array


@dataclass
class Quotas:
    """Quotas spread samples evenly over cells, and pass on the share of a cell that runs out.

    `asked`, `owned`, `usable` and `fresh` add up the `RoundCounts` since a cell was last judged.
    The names of the fields are keys in the checkpoint of an unfinished dataset.
    """

    counts: Array  # the samples wanted in each split
    filled: Array
    is_open: Array  # whether the cell has not run out
    rate: Array  # fresh samples to expect of one candidate
    novelty: Array  # the share of usable candidates that were fresh, when last judged
    asked: Array
    owned: Array
    usable: Array
    fresh: Array

    @classmethod
    def of(cls, counts: Sequence[int], is_possible: Array) -> "Quotas":
        """Start with empty cells, of which those that `is_possible` marks are open."""

        def per_split(value: Any) -> Array:
            return np.full((len(is_possible), len(SPLITS)), value)

        asked, owned, usable = np.zeros((3, len(is_possible)), np.int64)
        start = (per_split(0), per_split(is_possible[:, None]), per_split(_SHARES), per_split(1.0))
        return cls(np.array(counts), *start, asked, owned, usable, per_split(0))

    def state(self) -> dict[str, list[Any]]:
        return {field.name: getattr(self, field.name).tolist() for field in fields(self)}

    def room(self) -> Array:
        """Return how many more samples each cell needs. Its target never falls between calls."""
        # The last cells take any remainder; golden-ratio order spreads those over the whole range.
        order = np.argsort(np.arange(len(self.filled)) * 0.618034 % 1, kind="stable")
        rank = np.empty_like(self.filled)
        rank[order] = self.is_open[order].cumsum(axis=0) - 1
        rest = self.counts - (self.filled * ~self.is_open).sum(axis=0)
        target = (rest + rank) // np.maximum(self.is_open.sum(axis=0), 1)
        room: Array = np.where(self.is_open, target - self.filled, 0)
        return room

    def plan(self, pending: Array, round_share: float = 1, patience: int | None = None) -> Array:
        """Return how many candidates to draw for each cell, besides those that are `pending`.

        They fill at most `round_share` of a usual round. `patience` is as in `record`.
        """
        room = self.room()
        # A little extra saves the rounds that would go to making up for bad luck.
        needed = ((room + np.sqrt(room)) / self.rate).max(axis=1)
        if patience:  # A cell that yields nothing would otherwise take a whole round to show it.
            needed = np.minimum(needed, np.maximum(patience, _MOST_PER_SAMPLE * room.sum(axis=1)))
        asks = np.maximum(needed - pending, 0)
        limit = ROUND_CANDIDATES * round_share
        planned: Array = np.ceil(asks * min(1, limit / max(1, int(asks.sum()))))
        return planned.astype(np.int64)

    def record(self, result: RoundCounts, shards: Array, patience: int | None = None) -> None:
        """Update the estimates after a round, and close the cells that have run out.

        `shards` says, for each cell, among how many shards its problems are divided. With
        `patience`, a cell is also judged when under one in so many candidates is usable.
        """
        self.filled += result.accepted
        weight = result.asked[:, None] + _PRIOR_WEIGHT
        self.rate = np.maximum((result.fresh + _PRIOR_WEIGHT * self.rate) / weight, 1e-9)
        self.asked += result.asked
        self.owned += result.owned
        self.usable += result.usable
        self.fresh += result.fresh

        # A shard that owns nothing of a small cell learns so from far fewer candidates.
        is_foreign = (self.owned == 0) & (self.asked >= _USABLE_TO_JUDGE * shards)
        is_due = (self.usable >= _USABLE_TO_JUDGE) | (self.owned >= _ASKED_TO_JUDGE) | is_foreign
        if patience:
            is_due |= self.owned >= patience * (1 + self.usable)
        expected = np.maximum(self.usable[is_due, None], 1) * _SHARES
        self.novelty[is_due] = self.fresh[is_due] / expected
        for tally in (self.asked, self.owned, self.usable, self.fresh):
            tally[is_due] = 0
        has_plenty = (self.is_open & (self.novelty >= _PLENTY)).any(axis=0)
        has_run_out = self.novelty < np.where(has_plenty, _FEW, _HARDLY_ANY)
        has_run_out[(result.asked > 0) & (result.drawn == 0)] = True
        self.is_open &= ~(has_run_out & (self.room() > 0))
