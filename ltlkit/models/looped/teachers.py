"""What the network's choices are trained on. Each function gives a gradient for their logits."""

import numpy as np

from ltlkit.models.looped.compiled.gradients import relaxed_gradients, sampled_gradients
from ltlkit.models.looped.compiled.unrolling import Circuits
from solvers.compiled.rows import Array

_LARGEST_GRADIENT = 3.0


def towards_labels(logits: Array, labels: Array) -> Array:
    """Give the gradient of the cross-entropy with labels of 1 or -1. A label of 0 is none."""
    gradients: Array = np.abs(labels) * (np.tanh(logits / 2) - labels) / 2
    return gradients


def towards_false_conjuncts(
    circuits: Circuits, logits: Array, truths: Array, urgency: Array, decay: float
) -> Array:
    """Raise the probability of each conjunct, the more the longer it has been false.

    That is clause weighting, as in local search, and teaches the network to leave a dead end. It is
    not told the weights, which this updates in `urgency`, and has to keep count for itself.
    """
    is_root = np.zeros(len(logits), np.bool_)
    is_root[circuits.roots] = True
    conjuncts = circuits.operands[np.repeat(is_root, np.diff(circuits.operand_bounds))]
    urgency *= decay
    urgency[conjuncts[truths[conjuncts >> 1] == conjuncts & 1] >> 1] += 1
    relaxed = relaxed_gradients(circuits, logits, 1 + urgency)
    return relaxed.clip(-_LARGEST_GRADIENT, _LARGEST_GRADIENT)


def towards_own_answers(
    circuits: Circuits, logits: Array, otherwise: Array, rng: np.random.Generator
) -> Array:
    """Raise the probability of sampled answers that satisfy the formula, where there are any."""
    sampled, found = sampled_gradients(circuits, logits, int(rng.integers(1 << 63)))
    return np.where(found[circuits.owners], sampled, otherwise)
