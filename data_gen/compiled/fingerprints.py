"""Hashes of problems, which detect duplicates and assign each problem to a split."""

from typing import NamedTuple

import numpy as np

from data_gen.compiled.rng import mix
from data_gen.compiled.unordered import unordered_shapes
from data_gen.splits import ORDERED_RULE, SPLIT_PATTERN, SPLIT_RULE
from data_gen.task import Task
from solvers.compiled.rows import MAX_NAMES, NAME, Array, Arrays, Rows
from solvers.support.jit import kernel

_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_SPLITS = np.array(SPLIT_PATTERN, np.int8)


class Fingerprints(NamedTuple):
    """Two hashes of each problem, and the number of its propositions."""

    keys: Array  # of the problem as it stands; never 0
    shapes: Array  # of what a split rule leaves of the problem
    name_counts: Array

    @property
    def splits(self) -> Array:
        """Return each problem's index into `SPLITS`. A change to these needs a new `SPLIT_RULE`."""
        splits: Array = _SPLITS[self.shapes % np.uint64(len(_SPLITS))]
        return splits


def fingerprints(problems: Rows, rule: int = SPLIT_RULE, task: Task | None = None) -> Fingerprints:
    """Hash formulas, or the problems of another `task`, with their shapes under a split rule."""
    keys, shapes = np.empty((2, len(problems)), np.uint64)
    name_counts = np.empty(len(problems), np.int64)
    scratch = np.zeros((2, NAME + MAX_NAMES), np.int64)
    _hash(problems.arrays, (keys, shapes, name_counts), *scratch)
    if rule != ORDERED_RULE and (task is None or task.has_unordered_parts):
        if task and not task.is_tree:
            problems = Rows.of([task.as_tree(problems[row].tolist()) for row in range(len(keys))])
        shapes = unordered_shapes(problems, shapes)
    return Fingerprints(keys, shapes, name_counts)


class KeySet:
    """A hash set with linear probing, which holds up to `capacity` keys in 12 bytes each."""

    def __init__(self, capacity: int) -> None:
        self._slots = np.zeros(capacity * 3 // 2 + 1, np.uint64)

    def admit(self, keys: Array, groups: Array, room: Array, fresh: Array) -> Array:
        """Add each new key while its group has `room`, and say which were added.

        `room` is counted down. `fresh` counts a group's new keys, with or without room.
        """
        added = np.zeros(len(keys), np.bool_)
        _admit(self._slots, keys, groups, room, fresh, added)
        return added

    def grow(self, capacity: int) -> None:
        """Move the keys to a table that holds up to `capacity`."""
        keys = self._slots[self._slots != 0]
        self._slots = KeySet(capacity)._slots
        self.add(keys)

    def add(self, keys: Array) -> None:
        self.admit(keys, np.zeros(len(keys), np.int64), np.array([len(keys)]), np.array([0]))


@kernel
def _hash(problems: Arrays, results: Arrays, last_seen: Array, numbers: Array) -> None:
    """Hash each row as it stands, and with its names numbered in order of appearance."""
    (tokens, bounds), (keys, shapes, name_counts) = problems, results
    for operator in range(NAME):
        numbers[operator], last_seen[operator] = operator, len(keys)
    for row in range(len(keys)):
        key = shape = _FACTOR
        count = 0
        for index in range(bounds[row], bounds[row + 1]):
            token = np.uint16(tokens[np.uint64(index)])
            is_new = last_seen[token] <= row
            numbers[token] += (NAME + count - numbers[token]) * is_new
            last_seen[token] = max(last_seen[token], row + 1)
            count += is_new
            key = (key ^ key >> np.uint64(32) ^ np.uint64(token)) * _FACTOR
            shape = (shape ^ shape >> np.uint64(32) ^ np.uint64(numbers[token])) * _FACTOR
        keys[row], shapes[row], name_counts[row] = max(mix(key), np.uint64(1)), mix(shape), count


@kernel
def _admit(
    slots: Array, keys: Array, groups: Array, room: Array, fresh: Array, added: Array
) -> None:
    for index in range(len(keys)):
        slot = np.int64((keys[index] >> np.uint64(32)) * np.uint64(len(slots)) >> np.uint64(32))
        while slots[slot] and slots[slot] != keys[index]:
            slot = (slot + 1) * (slot + 1 < len(slots))
        if not slots[slot]:
            fresh[groups[index]] += 1
            if room[groups[index]]:
                room[groups[index]] -= 1
                slots[slot], added[index] = keys[index], True
