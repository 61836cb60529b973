"""The looped network's training objective: truncated backpropagation through time, on a pool.

Each step runs a few more iterations on every formula in the pool. A formula keeps its memory while
it stays there, so the network learns to go on after a hundred iterations at the cost of only a few.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import compress

import numpy as np
import torch
from torch import Tensor

from ltlkit.config.settings import LoopedSettings, Supervision
from ltlkit.models.base import Objective
from ltlkit.models.looped import teachers
from ltlkit.models.looped.batches import LassoBatch, new_batch
from ltlkit.models.looped.compiled.unrolling import VARIABLE, Circuits, evaluate
from ltlkit.models.looped.corrections import Corrector
from ltlkit.models.looped.layout import Layout
from ltlkit.models.looped.network import LoopedNetwork
from ltlkit.models.looped.parameters import initial_memory, tie_positions
from ltlkit.models.looped.revisions import revision_of
from ltlkit.models.rounds import Rounds
from solvers.compiled.rows import Array
from solvers.logic.formula import Logic

_ITERATIONS_PER_STEP = 4
_NODES_PER_PLACE = 128
_ROOT_WEIGHT = 0.3
_FREE_LOGIT, _LOGIT_PENALTY = 6.0, 0.02
_CORRECTED = (Supervision.SOLVER, Supervision.OWN_ANSWERS_OR_SOLVER)
_SAMPLED = (Supervision.OWN_ANSWERS, Supervision.OWN_ANSWERS_OR_SOLVER)


@dataclass
class _PoolState:
    """What the formulas in the pool carry over from earlier steps. Checkpoints use these names."""

    ages: Array  # per formula, in steps
    memory: Array  # per node, like the next
    urgency: Array  # of an operand of the root: for how long it has been false, fading


class Pool(Objective):
    bf16 = False  # the matrices are too small to gain by it

    def __init__(
        self, network: LoopedNetwork, rounds: Rounds, logic: Logic, settings: LoopedSettings
    ) -> None:
        self._network, self._rounds, self._logic = network, rounds, logic
        self._settings, self._revision = settings, revision_of(settings)
        self._batch = LassoBatch.empty()
        self._carried = _PoolState(np.zeros(0, np.int64), initial_memory(settings, 0), np.zeros(0))
        self._correctors: list[Corrector] = []  # for the first formulas

    def loss(self, step: int) -> tuple[Tensor, int]:
        """Give the loss of the network's truth estimates, with the choices' gradients added."""
        rng = np.random.default_rng([self._rounds.seed, step])
        new = self._fill()
        circuits = self._batch.circuits()
        layout, owners = Layout.of(circuits), circuits.owners
        carried = self._padded(len(self._batch), len(owners))
        positions = tie_positions(circuits, rng.integers(1 << 16, size=len(self._batch)))
        start = carried.memory[layout.order], positions[layout.order]
        memory, outputs = self._network(layout, *start, _ITERATIONS_PER_STEP)
        logits = outputs.detach().cpu().numpy()[:, layout.rank]

        weights = np.diff(circuits.bounds)[owners] ** -0.5
        weights[circuits.roots] += _ROOT_WEIGHT
        truths = evaluate(circuits, carried.memory[:, -1] > 0)
        labels = self._labels(circuits, logits[-1])
        total, gradients = 0.0, np.empty_like(logits)
        for iteration in range(_ITERATIONS_PER_STEP):
            estimates, choices = logits[2 * iteration : 2 * iteration + 2]
            share = (iteration + 1) / _ITERATIONS_PER_STEP / len(self._batch)
            own = share * weights * (iteration > 0 or carried.ages[owners] > 0)
            signs = np.where(truths, np.float32(1), np.float32(-1))
            total += own @ np.logaddexp(0, -signs * estimates)
            gradients[2 * iteration] = own * teachers.towards_labels(estimates, signs)
            truths = evaluate(circuits, choices > 0)
            taught = self._choice_gradients(circuits, choices, truths, labels, carried.urgency, rng)
            gradients[2 * iteration + 1] = share * taught

        carried.memory, carried.ages = memory[layout.rank], carried.ages + 1
        self._keep(carried, truths[circuits.roots], owners, rng)
        # The sum is zero, and has those gradients.
        direction = torch.from_numpy(gradients[:, layout.order]).to(outputs.device)
        return ((outputs - outputs.detach()) * direction).sum() + float(total), new

    def state(self) -> dict[str, Tensor]:
        self._correctors.clear()  # What they have learned is not stored, so no run may keep it.
        arrays = vars(self._carried) | self._batch.arrays() | {"at": self._rounds.position}
        return {name: torch.tensor(array) for name, array in arrays.items()}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        arrays = {name: tensor.numpy() for name, tensor in state.items()}
        self._carried = _PoolState(*(arrays[field.name] for field in fields(_PoolState)))
        self._batch = LassoBatch.of_arrays(arrays)
        self._rounds.position = arrays["at"].tolist()

    def _fill(self) -> int:
        """Fill the pool's free places, and count the new formulas."""
        parts, places, nodes = [self._batch], self._rounds.places, len(self._carried.memory)
        if self._revision.counts_nodes:
            while nodes < places * _NODES_PER_PLACE:
                parts.append(self._take(1))
                nodes += len(parts[-1].circuits().kinds)
        else:
            parts.append(self._take(places - len(self._batch)))
        self._batch = LassoBatch.joined(parts)
        return len(self._batch) - len(parts[0])

    def _take(self, count: int) -> LassoBatch:
        rng = np.random.default_rng([self._rounds.seed, 2, *self._rounds.position])
        return new_batch(self._rounds.take(count), self._logic, self._settings, rng)

    def _labels(self, circuits: Circuits, choices: Array) -> Array:
        if self._settings.teacher not in _CORRECTED:
            return self._batch.labels_at(circuits)
        correctors, own = self._correctors, np.split(choices, circuits.bounds[1:-1])
        correctors += [Corrector(circuits, index) for index in range(len(correctors), len(own))]
        return np.concatenate(list(map(Corrector.correct, correctors, own)))

    def _choice_gradients(
        self,
        circuits: Circuits,
        logits: Array,
        truths: Array,
        labels: Array,
        urgency: Array,
        rng: np.random.Generator,
    ) -> Array:
        teacher, owners = self._settings.teacher, circuits.owners
        trust = self._settings.correction_weight
        is_variable, labelled = circuits.kinds == VARIABLE, teachers.towards_labels(logits, labels)
        gradients = labelled * is_variable
        if teacher != Supervision.LABELS:
            decay = self._settings.urgency_decay
            weighted = teachers.towards_false_conjuncts(circuits, logits, truths, urgency, decay)
            corrected = (trust * gradients + weighted) / max(1, trust)
            gradients = corrected if teacher in _CORRECTED else weighted
        if teacher in _SAMPLED:
            gradients = teachers.towards_own_answers(circuits, logits, gradients, rng)
        # Or else the few large formulas would drown out the rest, and the truths.
        gradients = gradients / np.maximum(1, np.bincount(owners, gradients**2) ** 0.5)[owners]
        gradients += _LOGIT_PENALTY * (logits - logits.clip(-_FREE_LOGIT, _FREE_LOGIT))
        # A gate's logit chooses nothing, but predicting its corrected value teaches propagation.
        at_gates = trust * np.diff(circuits.bounds)[owners] ** -0.5 * labelled
        return np.where(is_variable, gradients, at_gates)

    def _padded(self, formulas: int, nodes: int) -> _PoolState:
        ages, memory, urgency = vars(self._carried).values()
        return _PoolState(
            np.concatenate([ages, np.zeros(formulas - len(ages), np.int64)]),
            np.concatenate([memory, initial_memory(self._settings, nodes - len(memory))]),
            np.concatenate([urgency, np.zeros(nodes - len(urgency))]),
        )

    def _keep(
        self, carried: _PoolState, is_solved: Array, owners: Array, rng: np.random.Generator
    ) -> None:
        stays = ~is_solved | (rng.random(len(is_solved)) < self._revision.solved_staying)
        stays &= carried.ages < self._settings.stay
        stays &= stays[::-1].cumsum()[::-1] <= self._revision.most_staying * self._rounds.places
        self._batch = self._batch.take(np.flatnonzero(stays))
        self._correctors = list(compress(self._correctors, stays))
        nodes = stays[owners]
        ages, memory, urgency = vars(carried).values()
        self._carried = _PoolState(ages[stays], memory[nodes], urgency[nodes])
