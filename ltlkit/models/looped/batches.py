"""The looped network's training batches: formulas, each with a lasso on which it can hold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from data_gen.compiled.text import encode, encode_nodes
from data_gen.datasets.folder import Sample
from ltlkit.config.settings import LoopedSettings, Supervision
from ltlkit.models.lassos import Lasso, label_literals
from ltlkit.models.looped.compiled.unrolling import VARIABLE, Circuits, next_depths, unroll
from ltlkit.models.looped.revisions import revision_of
from solvers.compiled.rows import MAX_NAMES, NAME, Array, Rows
from solvers.logic.formula import Logic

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


def new_batch(
    samples: Sequence[Sample], logic: Logic, settings: LoopedSettings, rng: np.random.Generator
) -> LassoBatch:
    """Put each sample on a lasso that its label fits."""
    formulas = Rows.of([encode(sample.problem) for sample in samples])
    shapes = [Lasso.of_label(sample.answer, logic) for sample in samples]
    prefixes = np.array([shape.loop_start for shape in shapes], np.int64)
    loops = np.array([shape.period for shape in shapes], np.int64)
    if logic.is_temporal and not logic.is_finite:
        # Any lasso can be written with a longer prefix, or with its loop several times over.
        revision = revision_of(settings)
        is_stretched = rng.random(len(samples)) < revision.stretched_share
        longest = np.maximum(prefixes + revision.spare_steps, next_depths(formulas) + _SPARE_STEPS)
        prefixes = np.where(is_stretched, rng.integers(prefixes, longest + 1), prefixes)
        longer = loops * rng.choice(_LOOP_FACTORS, len(samples))
        loops = np.where(is_stretched & (longer <= _LONGEST_STRETCHED_LOOP), longer, loops)
    labels = [
        _literals(sample.answer, logic, steps) if settings.teacher == Supervision.LABELS else []
        for sample, steps in zip(samples, (prefixes + loops).tolist(), strict=True)
    ]
    return LassoBatch(formulas, prefixes, loops, Rows.of(labels, np.int64))


def _literals(text: str, logic: Logic, steps: int) -> list[int]:
    return [
        2 * (step * _TOKENS + encode_nodes([name])[0]) + value
        for step, name, value in label_literals(text, logic, steps)
    ]
