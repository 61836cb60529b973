"""The looped network's training objective: truncated backpropagation through time, on a pool.

Each step runs a few more iterations on every formula in the pool. A formula keeps its memory while
it stays there, so the network learns to go on after a hundred iterations at the cost of only a few.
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

_ITERATIONS_PER_STEP = 4
_LONGEST_STAY = 32  # in steps
_MOST_STAYING = 0.7  # as a share of the pool
_SOLVED_STAYING = 0.05  # so that it learns to leave a right answer alone
_URGENCY_DECAY = 0.97
_LARGEST_GRADIENT = 3.0
_ROOT_WEIGHT = 0.3
_FREE_LOGIT, _LOGIT_PENALTY = 6.0, 0.02


@dataclass
class _PoolState:
    """What the formulas in the pool carry over from earlier steps. Checkpoints use these names."""

    ages: Array  # per formula, in steps
    memory: Array  # per node, like the next
    urgency: Array  # of an operand of the root: for how long it has been false, fading


class Pool(Objective):
    bf16 = False  # the matrices are too small to gain by it

    def __init__(
        self,
        network: LoopedNetwork,
        stream: SampleStream,
        settings: TrainSettings,
        device: torch.device,
    ) -> None:
        self._network, self._stream = network, stream
        self._settings, self._device = settings, device
        self._batch = LassoBatch.empty()
        self._carried = _PoolState(np.zeros(0, np.int64), network.initial_memory(0), np.zeros(0))

    def loss(self, step: int) -> tuple[Tensor, int]:
        rng = np.random.default_rng([self._settings.seed % (1 << 63), step])
        new = self._stream.take(self._settings.batch_size - len(self._batch))
        batch = self._batch = LassoBatch.joined([self._batch, new])
        circuits = batch.circuits()
        graph, owners = Graph(circuits, self._device), circuits.owners
        carried = self._padded(len(batch), len(owners))

        weights = np.diff(circuits.bounds)[owners] ** -0.5
        weights[circuits.roots] += _ROOT_WEIGHT
        truth_weights = graph.tensor(weights.astype(np.float32))
        has_values = graph.tensor(carried.ages[owners] > 0)
        positions = graph.positions(rng.integers(1 << 16, size=len(batch)))
        memory = graph.tensor(carried.memory)
        truths = evaluate(circuits, carried.memory[:, -1] > 0)
        labels = batch.labels_at(circuits)

        total = torch.zeros((), device=self._device)
        for iteration in range(_ITERATIONS_PER_STEP):
            memory, truth_logits, choices = self._network(graph, memory, positions + iteration)
            loss = binary_cross_entropy_with_logits(
                truth_logits,
                graph.tensor(truths).float(),
                truth_weights if iteration else truth_weights * has_values,
                reduction="sum",
            )
            logits = graph.array(choices)
            truths = evaluate(circuits, logits > 0)
            if self._settings.teacher == Supervision.LABELS:
                gradients = np.abs(labels) * (np.tanh(logits / 2) - labels) / 2
            else:
                gradients = _self_training_gradients(circuits, logits, truths, carried.urgency, rng)
            # Or else the few large formulas would drown out the rest, and the truths.
            gradients /= np.maximum(1, np.bincount(owners, gradients**2) ** 0.5)[owners]
            gradients += _LOGIT_PENALTY * (logits - logits.clip(-_FREE_LOGIT, _FREE_LOGIT))
            # This term is zero, and has those gradients.
            loss = loss + (choices - choices.detach()) @ graph.tensor(gradients.astype(np.float32))
            total = total + loss * (iteration + 1) / _ITERATIONS_PER_STEP

        carried.memory, carried.ages = graph.array(memory), carried.ages + 1
        self._keep(carried, truths[circuits.roots], owners, rng)
        return total / len(batch), len(new)

    def state(self) -> dict[str, Tensor]:
        arrays = vars(self._carried) | self._batch.arrays() | {"at": self._stream.position}
        return {name: torch.tensor(array) for name, array in arrays.items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        arrays = {name: tensor.numpy() for name, tensor in state.items()}
        self._carried = _PoolState(*(arrays[field.name] for field in fields(_PoolState)))
        self._batch = LassoBatch.of_arrays(arrays)
        self._stream.position = arrays["at"].tolist()

    def _padded(self, formulas: int, nodes: int) -> _PoolState:
        ages, memory, urgency = vars(self._carried).values()
        return _PoolState(
            np.concatenate([ages, np.zeros(formulas - len(ages), np.int64)]),
            np.concatenate([memory, self._network.initial_memory(nodes - len(memory))]),
            np.concatenate([urgency, np.zeros(nodes - len(urgency))]),
        )

    def _keep(
        self, carried: _PoolState, is_solved: Array, owners: Array, rng: np.random.Generator
    ) -> None:
        stays = ~is_solved | (rng.random(len(is_solved)) < _SOLVED_STAYING)
        stays &= carried.ages < _LONGEST_STAY
        stays &= stays[::-1].cumsum()[::-1] <= _MOST_STAYING * self._settings.batch_size
        self._batch = self._batch.take(np.flatnonzero(stays))
        nodes = stays[owners]
        ages, memory, urgency = vars(carried).values()
        self._carried = _PoolState(ages[stays], memory[nodes], urgency[nodes])


def _self_training_gradients(
    circuits: Circuits, logits: Array, truths: Array, urgency: Array, rng: np.random.Generator
) -> Array:
    """Give the gradient that raises the probability of sampled answers that satisfy the formula.

    If none does, it raises that of each false conjunct, the more the longer it has been false, as
    clause weighting does in local search. This teaches the network to leave a dead end. It is not
    told the weights, and has to keep count for itself.
    """
    is_root = np.zeros(len(logits), np.bool_)
    is_root[circuits.roots] = True
    conjuncts = circuits.operands[np.repeat(is_root, np.diff(circuits.operand_bounds))]
    urgency *= _URGENCY_DECAY
    urgency[conjuncts[truths[conjuncts >> 1] == conjuncts & 1] >> 1] += 1
    relaxed = relaxed_gradients(circuits, logits, 1 + urgency)
    sampled, found = sampled_gradients(circuits, logits, int(rng.integers(1 << 63)))
    clipped = relaxed.clip(-_LARGEST_GRADIENT, _LARGEST_GRADIENT)
    return np.where(found[circuits.owners], sampled, clipped)
