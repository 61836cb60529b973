"""How many candidates of each kind to draw next, so that every cell ends up equally full.

A cell is a size within a group of name counts. Arrays have a row per cell and a column per split.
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
_PLENTY, _FEW, _HARDLY_ANY = 0.5, 0.25, 0.002


@dataclass
class Outcome:
    """What came of a round's candidates."""

    asked: Array  # per cell, like the next three
    drawn: Array
    owned: Array  # by this shard
    usable: Array  # owned, and not rejected
    fresh: Array  # usable, and not seen before
    accepted: Array


@dataclass
class Quotas:
    """Spreads counts evenly over cells, and gives the share of one that runs out to the rest."""

    counts: Array  # per split
    filled: Array
    is_open: Array
    rate: Array  # fresh samples to expect of one candidate
    novelty: Array  # the share of usable candidates that were fresh, when last judged
    # Since the cell was last judged:
    asked: Array
    owned: Array
    usable: Array
    fresh: Array

    @classmethod
    def of(cls, counts: Sequence[int], is_possible: Array) -> "Quotas":
        def per_split(value: Any) -> Array:
            return np.full((len(is_possible), len(SPLITS)), value)

        asked, owned, usable = np.zeros((3, len(is_possible)), np.int64)
        start = (per_split(0), per_split(is_possible[:, None]), per_split(_SHARES), per_split(1.0))
        return cls(np.array(counts), *start, asked, owned, usable, per_split(0))

    @classmethod
    def restored(cls, state: dict[str, list[Any]]) -> "Quotas":
        return cls(**{key: np.array(values) for key, values in state.items()})

    def state(self) -> dict[str, list[Any]]:
        return {field.name: getattr(self, field.name).tolist() for field in fields(self)}

    def room(self) -> Array:
        """How many more samples each cell needs. In a fixed order, a target never falls."""
        # The last cells take any remainder; golden-ratio order spreads those over the whole range.
        order = np.argsort(np.arange(len(self.filled)) * 0.618034 % 1, kind="stable")
        rank = np.empty_like(self.filled)
        rank[order] = self.is_open[order].cumsum(axis=0) - 1
        rest = self.counts - (self.filled * ~self.is_open).sum(axis=0)
        target = (rest + rank) // np.maximum(self.is_open.sum(axis=0), 1)
        room: Array = np.where(self.is_open, target - self.filled, 0)
        return room

    def plan(self, under_way: Array) -> Array:
        """Candidates to draw per cell, besides those `under_way`."""
        room = self.room()
        # A little extra saves the rounds that would go to making up for bad luck.
        needed = ((room + np.sqrt(room)) / self.rate).max(axis=1)
        asks = np.maximum(needed - under_way, 0)
        planned: Array = np.ceil(asks * min(1, ROUND_CANDIDATES / max(1, int(asks.sum()))))
        return planned.astype(np.int64)

    def record(self, outcome: Outcome, parts: Array) -> None:
        """`parts` says, per cell, among how many shards its problems are divided."""
        self.filled += outcome.accepted
        weight = outcome.asked[:, None] + _PRIOR_WEIGHT
        self.rate = np.maximum((outcome.fresh + _PRIOR_WEIGHT * self.rate) / weight, 1e-9)
        self.asked += outcome.asked
        self.owned += outcome.owned
        self.usable += outcome.usable
        self.fresh += outcome.fresh

        # A shard that owns nothing of a small cell learns so from far fewer candidates.
        is_foreign = (self.owned == 0) & (self.asked >= _USABLE_TO_JUDGE * parts)
        is_due = (self.usable >= _USABLE_TO_JUDGE) | (self.owned >= _ASKED_TO_JUDGE) | is_foreign
        expected = np.maximum(self.usable[is_due, None], 1) * _SHARES
        self.novelty[is_due] = self.fresh[is_due] / expected
        for tally in (self.asked, self.owned, self.usable, self.fresh):
            tally[is_due] = 0
        has_plenty = (self.is_open & (self.novelty >= _PLENTY)).any(axis=0)
        has_run_out = self.novelty < np.where(has_plenty, _FEW, _HARDLY_ANY)
        has_run_out[(outcome.asked > 0) & (outcome.drawn == 0)] = True
        self.is_open &= ~(has_run_out & (self.room() > 0))
