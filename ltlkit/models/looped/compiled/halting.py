"""Iterating on a batch of circuits until the network is confident of its answers."""

from typing import NamedTuple

import numpy as np

from ltlkit.models.looped.compiled.sweeps import Activations, sweep
from ltlkit.models.looped.layout import DOWN, UP, Layout
from ltlkit.models.looped.parameters import Weights
from solvers.compiled.rows import Array
from solvers.support.jit import kernel

HALTING_LOGIT = 3.0  # the logit of the root at which an answer stands
_UNCONFIRMED = HALTING_LOGIT - 0.01


class Progress(NamedTuple):
    """How far the search has come in each circuit. Nodes are in the order of the layout."""

    roots: Array  # per circuit, like the next four
    sizes: Array
    remaining: Array  # iterations; 0 once the network is confident
    confidences: Array  # the highest logit of the root so far
    streaks: Array  # how many iterations in a row that logit has been enough to halt
    owners: Array  # per node, like the next
    kept: Array  # the values that had that logit
    settled: int  # the clock from which the root's logit counts
    confirmations: int  # the streak that must come before a logit which halts


@kernel
def advance(
    layout: Layout,
    weights: Weights,
    work: Activations,
    progress: Progress,
    clocks: tuple[int, int],
    least_busy: int,
    halts: int,
) -> int:
    """Iterate through a range of clocks, while at least `least_busy` nodes are still searching.

    The result is the next clock. Without `halts`, the last values are kept, whatever their logit.
    """
    remaining, confidences, logits = progress.remaining, progress.confidences, work.logits[UP]
    streaks = progress.streaks
    for clock in range(*clocks):
        sweep(layout, weights, work, UP, clock)
        if clock:  # an iteration judges the values of the one before
            for row, root in enumerate(progress.roots):
                logit = logits[root] if clock >= progress.settled else -np.inf
                is_confirmed = streaks[row] >= progress.confirmations
                logits[root] = logit if is_confirmed or logit < _UNCONFIRMED else _UNCONFIRMED
                streaks[row] = streaks[row] + 1 if logit >= HALTING_LOGIT else 0
            for node in range(layout.groups[1]):
                row = progress.owners[node]
                if remaining[row] and (logits[progress.roots[row]] > confidences[row] or not halts):
                    progress.kept[node] = work.values[node] > 0
            for row in range(len(remaining)):
                if remaining[row]:
                    logit = logits[progress.roots[row]]
                    confidences[row] = logit if logit > confidences[row] else confidences[row]
                    remaining[row] = 0 if halts and logit >= HALTING_LOGIT else remaining[row] - 1
        busy = np.int64(0)
        for row in range(len(remaining)):
            busy += progress.sizes[row] * (remaining[row] > 0)
        if busy:
            sweep(layout, weights, work, DOWN, clock)
        if busy < least_busy:
            return clock + 1
    return clocks[1]
