"""Training the drafting transformer on its own drafts.

A pool holds exercises. A step takes some of them, and gives each two more passes. Once a draft has
had its passes, the network's proposal replaces it. So the network learns long searches and many
passes, while gradients flow through only two.
"""

import json
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ltlkit.config.settings import TrainSettings
from ltlkit.models.base import Objective
from ltlkit.models.drafting.compiled.targets import NO_TARGET, targets_for
from ltlkit.models.drafting.exercises import Exercise, new_exercise
from ltlkit.models.drafting.network import BELIEF, PROPOSAL, DraftingNetwork
from ltlkit.models.drafting.search import sampled_draft
from ltlkit.models.drafting.sheets import TRUE, Batch, Sheet
from ltlkit.models.drafting.skeleton import SLOT, Skeleton
from ltlkit.models.lassos import Lasso
from ltlkit.models.rounds import Rounds
from solvers.compiled.rows import Array
from solvers.logic.formula import Logic
from solvers.syntax import polish

_PASSES_PER_STEP = 2
_TOKENS_PER_PLACE = 32  # `batch_size` counts places, so that a step's cost does not vary
_POOL = 5  # exercises for each place
_EASIEST_AT_FIRST, _ALL_FROM_STEP = 0.1, 2000  # the share of the samples that may come in
_MOVES_ON = 0.85  # the chance of a new draft once the passes are done; the rest get further passes
_LEAVES_IF_RIGHT, _LEAVES_IF_WRONG = 0.8, 0.2  # the chances that an exercise then leaves instead
_BELIEF_WEIGHT, _GOAL_WEIGHT = 2.0, 0.3


class DraftPool(Objective):
    bf16 = False  # the matrices are too small to gain by it

    def __init__(
        self, network: DraftingNetwork, rounds: Rounds, logic: Logic, settings: TrainSettings
    ) -> None:
        self._network, self._rounds, self._logic, self._settings = network, rounds, logic, settings
        self._pool: list[Exercise] = []

    def loss(self, step: int) -> tuple[Tensor, int]:
        network, rng = self._network, np.random.default_rng([self._rounds.seed, 0, step])
        new = self._fill(step, rng)
        chosen, device = self._choose(rng), network.name_gain.device
        batch = Batch.of([each.sheet for each in chosen], [each.draft for each in chosen], device)
        before = torch.cat([self._features_of(each) for each in chosen]).to(device)
        features, logits = network(batch, _PASSES_PER_STEP, before)

        sizes = [each.sheet.size for each in chosen]
        proposals = logits.detach()[:, PROPOSAL].T.log_softmax(0).T.cpu().contiguous().split(sizes)
        carried = features.detach().cpu().split(sizes)
        targets, ripeness = [], []
        for exercise, proposal, own in zip(chosen, proposals, carried, strict=True):
            sheet, seed = exercise.sheet, int(rng.integers(1 << 62))
            at_slots = proposal.numpy()[sheet.first_slot :]
            found = targets_for(sheet, exercise.draft, exercise.label, np.exp(at_slots), seed)
            exercise.features, exercise.passes = own, exercise.passes + _PASSES_PER_STEP
            targets.append(found)
            ripeness.append(min(1, exercise.passes / network.passes_needed(sheet.skeleton)))
            if ripeness[-1] < 1 or self._stays(exercise, found[BELIEF], at_slots, rng):
                self._pool.append(exercise)
        wanted = torch.from_numpy(np.concatenate(targets, 1)).to(device)
        ripe = torch.tensor(np.repeat(ripeness, sizes), dtype=logits.dtype, device=device)
        return _loss(logits, wanted, ripe, batch), new

    def state(self) -> dict[str, Tensor]:
        exercises = [
            [x.problem, x.is_balanced, x.sheet.lasso, x.passes, *(a.tolist() for a in _arrays(x))]
            for x in self._pool
        ]
        text = bytearray(json.dumps([self._rounds.position, exercises]), "ascii")
        features = [torch.zeros(0, self._network.width), *map(self._features_of, self._pool)]
        return {"pool": torch.frombuffer(text, dtype=torch.uint8), "features": torch.cat(features)}

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._rounds.position, exercises = json.loads(state["pool"].numpy().tobytes())
        self._pool, features = [], state["features"]
        for problem, is_balanced, lasso, passes, parts, *drafts in exercises:
            parts = np.array(parts or np.zeros((0, 1)), np.float32)
            skeleton = Skeleton.of(polish.parse_formula(problem), is_balanced)
            sheet = Sheet(skeleton, Lasso(*lasso), parts)
            label, draft = (np.array(x, np.int64).reshape(-1, sheet.lasso.steps) for x in drafts)
            own, features = features[: sheet.size], features[sheet.size :]
            self._pool.append(
                Exercise(problem, is_balanced, parts, sheet, label, draft, passes, own)
            )

    def _fill(self, step: int, rng: np.random.Generator) -> int:
        """Fill the pool's free places, and return how many there were."""
        easiest = 1 if self._settings.init else min(1, _EASIEST_AT_FIRST + step / _ALL_FROM_STEP)
        before, width = len(self._pool), self._settings.random_width
        while (free := _POOL * self._rounds.places - len(self._pool)) > 0:
            samples = self._rounds.take(free, easiest)
            self._pool += (new_exercise(sample, self._logic, width, rng) for sample in samples)
        return len(self._pool) - before

    def _choose(self, rng: np.random.Generator) -> list[Exercise]:
        """Take a step's worth of exercises out of the pool."""
        chosen, room = [], _TOKENS_PER_PLACE * self._rounds.places
        while room > 0 and self._pool:
            chosen.append(self._pool.pop(rng.integers(len(self._pool))))
            room -= chosen[-1].sheet.size
        return chosen

    def _features_of(self, exercise: Exercise) -> Tensor:
        if exercise.features is None:
            return torch.zeros(exercise.sheet.size, self._network.width)
        return exercise.features

    def _stays(
        self, exercise: Exercise, values: Array, proposal: Array, rng: np.random.Generator
    ) -> bool:
        """Decide what becomes of an exercise whose draft has had its passes."""
        if rng.random() >= _MOVES_ON:
            return True
        is_right = values[exercise.sheet.goal] == TRUE
        if rng.random() < (_LEAVES_IF_RIGHT if is_right else _LEAVES_IF_WRONG):
            return False
        exercise.draft = sampled_draft(exercise.sheet, proposal, rng.random(), rng)
        exercise.passes, exercise.features = 0, None
        return True


def _arrays(exercise: Exercise) -> tuple[Array, Array, Array]:
    return exercise.random_parts, exercise.label, exercise.draft


def _loss(logits: Tensor, wanted: Tensor, ripe: Tensor, batch: Batch) -> Tensor:
    """A target counts fully only once there were passes enough for it to be known."""
    beliefs, proposals = functional.cross_entropy(
        logits.permute(1, 2, 0), wanted, reduction="none", ignore_index=NO_TARGET
    )
    beliefs = beliefs * (2 * ripe).clamp(max=1) ** 2  # Values only have to climb the tree.
    is_slot = batch.kinds == 2 * SLOT
    loss: Tensor = (
        _BELIEF_WEIGHT * beliefs.mean()
        + _GOAL_WEIGHT * beliefs[batch.goals].mean()
        + (proposals * ripe).mean()
        + (proposals * ripe**2 * is_slot).sum() / is_slot.sum().clamp(min=1)
    )
    return loss
