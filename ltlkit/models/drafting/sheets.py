"""The tokens of the drafting transformer, and where each kind of head may look from them.

A *sheet* lays a skeleton out on a lasso. It has a token for each node at each step, and then for
each name's *slot* at each step. The slots hold the draft. No index joins a leaf to its slot: the
two find each other only by the random parts of their embeddings.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ltlkit.models.drafting.skeleton import LEAF, SLOT, Skeleton
from ltlkit.models.lassos import Lasso
from solvers.compiled.rows import IS_TEMPORAL, Array

OPEN, TRUE, FALSE = range(3)  # the values in a draft, and of a node
MARKS = 5  # a token has no mark, or a slot's value plus 1, or the mark of the goal
DIRECTIONS = 3  # in time: later; earlier; and earlier round the loop

_GOAL = MARKS - 1


class Sheet:
    """Its arrays hold the numbers of tokens, with -1 for none."""

    def __init__(self, skeleton: Skeleton, lasso: Lasso, random_parts: Array) -> None:
        """Take a unit vector for each of the skeleton's names."""
        self.skeleton, self.lasso = skeleton, lasso
        nodes, names, (steps, loop_start) = skeleton.nodes, len(skeleton.names), lasso
        times = np.arange(steps)
        tokens = np.arange((len(skeleton) + names) * steps).reshape(-1, steps)
        self.size, self.first_slot = tokens.size, len(skeleton) * steps
        kinds = np.concatenate([2 * nodes.operators + nodes.negated, np.full(names, 2 * SLOT)])
        self.kinds = kinds.repeat(steps)

        read = tokens[: len(skeleton), :1] + lasso.wrapped(times + nodes.delay[:, None])
        self.goal = int(read[0, 0])  # the token whose value is the formula's
        sides = np.stack([nodes.left, nodes.right])
        self.operands = np.full((2, self.size), -1)
        self.operands[:, : self.first_slot] = np.where(
            sides[..., None] < 0, -1, read[sides]
        ).reshape(2, -1)

        # Only temporal nodes look along time. `neighbours` counts among their tokens alone.
        self.temporal = tokens[np.flatnonzero(IS_TEMPORAL[nodes.operators])].ravel()
        round_the_loop = np.where(times > loop_start, times - 1, steps - 1)
        moves = np.stack(
            [lasso.wrapped(times + 1), times - 1, np.where(times < loop_start, -1, round_the_loop)],
            axis=1,
        )
        firsts = np.arange(0, len(self.temporal), steps)[:, None, None]
        self.neighbours = np.where(moves < 0, -1, firsts + moves).reshape(-1, DIRECTIONS)

        leaves = np.flatnonzero(nodes.operators == LEAF)
        self.leaves, self.slots = tokens[leaves].T, tokens[len(skeleton) :].T  # a row for each step
        self.cosines = random_parts @ random_parts[nodes.name[leaves]].T  # (slots, leaves)

    def empty_draft(self) -> Array:
        return np.full((len(self.skeleton.names), self.lasso.steps), OPEN)


@dataclass(frozen=True)
class Batch:
    """Sheets with their drafts, laid end to end. The number after the last token means none."""

    starts: list[int]  # of each sheet, and then the end
    kinds: Tensor
    marks: Tensor
    goals: Tensor
    operands: Tensor  # (2, tokens)
    temporal: Tensor
    jumps: list[Tensor]  # for each temporal token and direction: what is 1, 2, 4, ... steps away
    # These have a row for each step of each sheet.
    leaves: Tensor
    slots: Tensor
    cosines: Tensor  # (rows, slots, leaves)

    @classmethod
    def of(cls, sheets: Sequence[Sheet], drafts: Sequence[Array], device: torch.device) -> "Batch":
        def joined(parts: list[Array], starts: Array, axis: int = 0) -> Array:
            whole: Array = np.concatenate(parts, axis)
            offsets = starts[:-1].repeat([part.shape[axis] for part in parts])
            whole = np.where(whole < 0, starts[-1], whole + offsets)
            return whole

        def sent(array: Array) -> Tensor:
            return torch.from_numpy(array).to(device)

        starts = np.cumsum([0, *(sheet.size for sheet in sheets)])
        kinds = np.concatenate([sheet.kinds for sheet in sheets])
        goals, marks = starts[:-1] + [sheet.goal for sheet in sheets], np.zeros_like(kinds)
        marks[kinds == 2 * SLOT] = 1 + np.concatenate([draft.ravel() for draft in drafts])
        marks[goals] = _GOAL

        firsts = np.cumsum([0, *(len(sheet.temporal) for sheet in sheets)])
        near = joined([sheet.neighbours.T for sheet in sheets], firsts, axis=1).T
        nowhere = DIRECTIONS * firsts[-1]
        jumps = [np.append(np.minimum(DIRECTIONS * near + np.arange(DIRECTIONS), nowhere), nowhere)]
        for _ in range(1, doublings(max(sheet.lasso.steps for sheet in sheets))):
            jumps.append(jumps[-1][jumps[-1]])

        rows = np.cumsum([0, *(sheet.lasso.steps for sheet in sheets)])
        most_slots, most_leaves = np.max([sheet.cosines.shape for sheet in sheets], axis=0)
        leaves = np.full((rows[-1], most_leaves), starts[-1])
        slots = np.full((rows[-1], most_slots), starts[-1])
        cosines = np.full((rows[-1], most_slots, most_leaves), -1, np.float32)
        for sheet, start, first, last in zip(sheets, starts, rows, rows[1:], strict=False):
            own_slots, own_leaves = sheet.cosines.shape
            leaves[first:last, :own_leaves] = sheet.leaves + start
            slots[first:last, :own_slots] = sheet.slots + start
            cosines[first:last, :own_slots, :own_leaves] = sheet.cosines
        return cls(
            starts.tolist(),
            sent(kinds),
            sent(marks),
            sent(goals),
            sent(joined([sheet.operands for sheet in sheets], starts, axis=1)),
            sent(joined([sheet.temporal for sheet in sheets], starts)),
            list(map(sent, jumps)),
            *map(sent, (leaves, slots, cosines)),
        )


def doublings(steps: int) -> int:
    """Count the jumps, each twice as long as the last, that cover so many steps."""
    return max(1, (steps - 1).bit_length())
