"""Training the looped network: a pool of formulas, each read for a few more loops at every step.

A formula keeps its memory while it stays, so the network learns to go on from where hundreds of
loops have left it, at the cost of only a few.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ltlkit.config.settings import Supervision, TrainSettings
from ltlkit.models.base import Objective
from ltlkit.models.looped.batches import LassoBatch, SampleStream
from ltlkit.models.looped.compiled.gradients import relaxed_gradients, sampled_gradients
from ltlkit.models.looped.compiled.unrolling import Circuits, evaluate
from ltlkit.models.looped.network import Graph, LoopedNetwork
from solvers.compiled.rows import Array

_LOOPS_PER_STEP = 4
_LONGEST_STAY = 32  # in steps
_MOST_STAYING = 0.7  # as a share of the pool
_SOLVED_STAYING = 0.05  # so that it learns to leave a right answer alone
_URGENCY_DECAY = 0.97
_LARGEST_SLOPE = 3.0
_ROOT_WEIGHT = 0.3
_FREE_LOGIT, _LOGIT_PENALTY = 6.0, 0.02


@dataclass
class _Progress:
    """What the formulas in the pool have from earlier steps."""

    ages: Array  # per formula, in steps
    memory: Array  # per cell, like the next
    urgency: Array  # of an operand of the root: for how long it has been false, fading


class Pool(Objective):
    bf16 = False  # the matrices are too small to gain by it

    def __init__(
        self,
        network: LoopedNetwork,
        source: SampleStream,
        settings: TrainSettings,
        device: torch.device,
    ) -> None:
        self._network, self._source = network, source
        self._settings, self._device = settings, device
        self._exercises = LassoBatch.empty()
        self._progress = _Progress(np.zeros(0, np.int64), network.blank(0), np.zeros(0))

    def loss(self, step: int) -> tuple[Tensor, int]:
        rng = np.random.default_rng([self._settings.seed % (1 << 63), step])
        new = self._source.take(self._settings.batch_size - len(self._exercises))
        exercises = self._exercises = LassoBatch.joined([self._exercises, new])
        circuits = exercises.circuits()
        graph, owners = Graph(circuits, self._device), circuits.owners
        progress = self._padded(len(exercises), len(owners))

        weights = np.diff(circuits.bounds)[owners] ** -0.5
        weights[circuits.roots] += _ROOT_WEIGHT
        truth_weights = graph.tensor(weights.astype(np.float32))
        has_values = graph.tensor(progress.ages[owners] > 0)
        positions = graph.positions(rng.integers(1 << 16, size=len(exercises)))
        memory = graph.tensor(progress.memory)
        truths = evaluate(circuits, progress.memory[:, -1] > 0)
        labels = exercises.labels_at(circuits)

        total = torch.zeros((), device=self._device)
        for loop in range(_LOOPS_PER_STEP):
            memory, judged, choices = self._network(graph, memory, positions + loop)
            loss = binary_cross_entropy_with_logits(
                judged,
                graph.tensor(truths).float(),
                truth_weights if loop else truth_weights * has_values,
                reduction="sum",
            )
            logits = graph.array(choices)
            truths = evaluate(circuits, logits > 0)
            if self._settings.teacher == Supervision.LABELS:
                slopes = np.abs(labels) * (np.tanh(logits / 2) - labels) / 2
            else:
                slopes = _own_slopes(circuits, logits, truths, progress.urgency, rng)
            # Or else the few large formulas would drown out the rest, and the truths.
            slopes /= np.maximum(1, np.bincount(owners, slopes**2) ** 0.5)[owners]
            slopes += _LOGIT_PENALTY * (logits - logits.clip(-_FREE_LOGIT, _FREE_LOGIT))
            # This term is zero, and has those slopes.
            loss = loss + (choices - choices.detach()) @ graph.tensor(slopes.astype(np.float32))
            total = total + loss * (loop + 1) / _LOOPS_PER_STEP

        progress.memory, progress.ages = graph.array(memory), progress.ages + 1
        self._keep(progress, truths[circuits.roots], owners, rng)
        return total / len(exercises), len(new)

    def state(self) -> dict[str, Tensor]:
        arrays = vars(self._progress) | self._exercises.arrays() | {"at": self._source.position}
        return {name: torch.tensor(array) for name, array in arrays.items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        arrays = {name: tensor.numpy() for name, tensor in state.items()}
        self._progress = _Progress(*(arrays[field.name] for field in fields(_Progress)))
        self._exercises = LassoBatch.of_arrays(arrays)
        self._source.position = arrays["at"].tolist()

    def _padded(self, formulas: int, cells: int) -> _Progress:
        ages, memory, urgency = vars(self._progress).values()
        return _Progress(
            np.concatenate([ages, np.zeros(formulas - len(ages), np.int64)]),
            np.concatenate([memory, self._network.blank(cells - len(memory))]),
            np.concatenate([urgency, np.zeros(cells - len(urgency))]),
        )

    def _keep(
        self, progress: _Progress, is_solved: Array, owners: Array, rng: np.random.Generator
    ) -> None:
        stays = ~is_solved | (rng.random(len(is_solved)) < _SOLVED_STAYING)
        stays &= progress.ages < _LONGEST_STAY
        stays &= stays[::-1].cumsum()[::-1] <= _MOST_STAYING * self._settings.batch_size
        self._exercises = self._exercises.take(np.flatnonzero(stays))
        cells = stays[owners]
        self._progress = _Progress(
            progress.ages[stays], progress.memory[cells], progress.urgency[cells]
        )


def _own_slopes(
    circuits: Circuits, logits: Array, truths: Array, urgency: Array, rng: np.random.Generator
) -> Array:
    """Towards the right ones among its own answers; failing that, the conjuncts that stay false.

    The second teaches it to leave a dead end. The network is not told the urgency, and has to keep
    count for itself.
    """
    is_root = np.zeros(len(logits), np.bool_)
    is_root[circuits.roots] = True
    conjuncts = circuits.operands[np.repeat(is_root, np.diff(circuits.operand_bounds))]
    urgency *= _URGENCY_DECAY
    urgency[conjuncts[truths[conjuncts >> 1] == conjuncts & 1] >> 1] += 1
    relaxed = relaxed_gradients(circuits, logits, 1 + urgency).clip(-_LARGEST_SLOPE, _LARGEST_SLOPE)
    sampled, found = sampled_gradients(circuits, logits, int(rng.integers(1 << 63)))
    return np.where(found[circuits.owners], sampled, relaxed)
