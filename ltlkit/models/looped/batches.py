"""The looped network's training batches: formulas, each with a lasso on which it can hold."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from data_gen.compiled.text import encode, encode_nodes
from data_gen.datasets.folder import Sample
from ltlkit.config.settings import Supervision, TrainSettings
from ltlkit.models.lassos import label_cubes
from ltlkit.models.looped.compiled.unrolling import VARIABLE, Circuits, next_depths, unroll
from solvers.compiled.rows import MAX_NAMES, NAME, Array, Rows
from solvers.logic.formula import Logic

_STRETCHED_SHARE = {1: 0.8, 2: 0.5}  # by revision: of lassos that are longer than the label's
_SPARE_STEPS = 3  # of a prefix, at most, beyond the depth of `X`
_LOOP_FACTORS = (1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 4, 6)
_LONGEST_STRETCHED_LOOP = 12
_TOKENS = NAME + MAX_NAMES


@dataclass(frozen=True)
class LassoBatch:
    formulas: Rows
    prefixes: Array
    loops: Array
    labels: Rows  # literals, as 2 * (step * _TOKENS + name) + value; none if they go unused

    @classmethod
    def empty(cls) -> "LassoBatch":
        return cls(Rows.of([]), np.zeros(0, np.int64), np.zeros(0, np.int64), Rows.of([], np.int64))

    @classmethod
    def joined(cls, parts: Sequence["LassoBatch"]) -> "LassoBatch":
        return cls(
            Rows.joined(part.formulas for part in parts),
            np.concatenate([part.prefixes for part in parts]),
            np.concatenate([part.loops for part in parts]),
            Rows.joined(part.labels for part in parts),
        )

    @classmethod
    def of_arrays(cls, arrays: Mapping[str, Array]) -> "LassoBatch":
        formulas = Rows(arrays["tokens"], arrays["tokens_bounds"])
        labels = Rows(arrays["labels"], arrays["labels_bounds"])
        return cls(formulas, arrays["prefixes"], arrays["loops"], labels)

    def arrays(self) -> dict[str, Array]:
        return {
            "tokens": self.formulas.values,
            "tokens_bounds": self.formulas.bounds,
            "prefixes": self.prefixes,
            "loops": self.loops,
            "labels": self.labels.values,
            "labels_bounds": self.labels.bounds,
        }

    def __len__(self) -> int:
        return len(self.formulas)

    def take(self, rows: Array) -> "LassoBatch":
        shapes = self.prefixes[rows], self.loops[rows]
        return LassoBatch(self.formulas.take(rows), *shapes, self.labels.take(rows))

    def circuits(self) -> Circuits:
        return unroll(self.formulas, self.prefixes, self.loops)

    def labels_at(self, circuits: Circuits) -> Array:
        """Give 1 or -1 for each node that is a variable which the label sets, and 0 for others."""
        if not len(self.labels.values):
            return np.zeros(len(circuits.kinds))
        owners = np.repeat(np.arange(len(self)), self.labels.lengths)
        literals = owners << 32 | self.labels.values
        false = circuits.owners << 32 | 2 * (circuits.steps * _TOKENS + circuits.names)
        signs = np.isin(false + 1, literals).astype(np.float64) - np.isin(false, literals)
        labels: Array = signs * (circuits.kinds == VARIABLE)
        return labels


class SampleStream:
    """An endless series of batches. `draw(round)` gives the samples of each round."""

    def __init__(
        self, draw: Callable[[int], Sequence[Sample]], logic: Logic, settings: TrainSettings
    ) -> None:
        self.position = [0, 0]  # the round, and how much of it is taken
        self._draw, self._logic, self._settings = draw, logic, settings
        self._round: tuple[int, Sequence[Sample], Array] = (-1, [], np.zeros(0))

    def take(self, count: int) -> LassoBatch:
        """Take the next `count` samples, or fewer at the end of a round."""
        number, start = self.position
        seed = self._settings.seed % (1 << 63)
        if self._round[0] != number:
            drawn = self._draw(number)
            order = np.random.default_rng([seed, 1, number]).permutation(len(drawn))
            self._round = number, drawn, order
        _, drawn, order = self._round
        samples = [drawn[row] for row in order[start : start + max(0, count)].tolist()]
        end = start + len(samples)
        self.position = [number, end] if end < len(order) else [number + 1, 0]
        return self._batch(samples, np.random.default_rng([seed, 2, number, start]))

    def _batch(self, samples: Sequence[Sample], rng: np.random.Generator) -> LassoBatch:
        formulas = Rows.of([encode(sample.problem) for sample in samples])
        halves = [sample.answer.partition("{") for sample in samples]
        prefixes = np.array([prefix.count(";") for prefix, _, _ in halves], np.int64)
        loops = np.array([loop.count(";") + 1 for _, _, loop in halves], np.int64)
        if self._logic.is_finite:
            loops -= 1
        elif self._logic.is_temporal:
            # Any lasso can be written with a longer prefix, or with its loop several times over.
            is_stretched = rng.random(len(samples)) < _STRETCHED_SHARE[self._settings.revision]
            spare = _SPARE_STEPS * (self._settings.revision > 1)
            longest = np.maximum(prefixes + spare, next_depths(formulas) + _SPARE_STEPS)
            prefixes = np.where(is_stretched, rng.integers(prefixes, longest + 1), prefixes)
            longer = loops * rng.choice(_LOOP_FACTORS, len(samples))
            loops = np.where(is_stretched & (longer <= _LONGEST_STRETCHED_LOOP), longer, loops)
        uses_labels = self._settings.teacher == Supervision.LABELS
        labels = [
            _literals(sample.answer, self._logic, length) if uses_labels else []
            for sample, length in zip(samples, (prefixes + loops).tolist(), strict=True)
        ]
        return LassoBatch(formulas, prefixes, loops, Rows.of(labels, np.int64))


def _literals(text: str, logic: Logic, length: int) -> list[int]:
    """List the literals of the label's first `length` steps, choosing among any alternatives."""
    cubes, loop_start = label_cubes(text, logic)
    return [
        2 * (step * _TOKENS + encode_nodes([name])[0]) + value
        for step, cube in enumerate((cubes + cubes[loop_start:] * length)[:length])
        for name, value in cube
    ]
