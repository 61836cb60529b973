"""The order in which a sweep visits the nodes of a batch of circuits."""

from typing import NamedTuple

import numpy as np

from ltlkit.models.looped.compiled.unrolling import VARIABLE, Circuits
from solvers.compiled.rows import Array

UP, DOWN = 0, 1
BLOCK_ROWS = 48  # so that a block's activations stay in the L1 cache


class Layout(NamedTuple):
    """Circuits with their nodes sorted by level, the variables first.

    A *group* is the variables, or the gates of one level. No node hears from its own group, so a
    group can be computed at once. A *block* is a part of a group.
    """

    order: Array  # the circuits' node at each place
    rank: Array  # the place of each of the circuits' nodes
    kinds: Array
    groups: Array  # their bounds
    blocks: Array  # their bounds
    signs: (
        Array  # (direction, block): bit s is set if some node of it sends along an edge of sign s
    )
    edge_bounds: Array  # (direction, node + 1)
    edges: Array  # (direction, edge): twice the sender, plus one if the edge is negated

    @classmethod
    def of(cls, circuits: Circuits) -> "Layout":
        count = len(circuits.kinds)
        parents = np.repeat(np.arange(count), np.diff(circuits.operand_bounds))
        children, signs = circuits.operands >> 1, circuits.operands & 1
        used = np.zeros((2, 2, count), np.int64)
        used[UP, signs, children] = used[DOWN, signs, parents] = 1
        used = used[:, 0] + 2 * used[:, 1]

        # Nodes that use the same signs stand together, so that a block can skip the others.
        levels = circuits.levels + (circuits.kinds != VARIABLE)
        order = np.argsort(16 * levels + 4 * used[UP] + used[DOWN], kind="stable")
        rank = np.empty_like(order)
        rank[order] = np.arange(count)
        groups = np.flatnonzero(np.diff(levels[order], prepend=-1, append=-1))
        offsets = np.arange(count) - np.repeat(groups[:-1], np.diff(groups))
        starts = np.flatnonzero(offsets % BLOCK_ROWS == 0)

        edge_bounds = np.zeros((2, count + 1), np.int64)
        edges = np.empty((2, len(signs)), np.int32)
        for way, receivers, senders in ((UP, parents, children), (DOWN, children, parents)):
            # Stable, so that the order of a sum, and with it the rounding, owes nothing to names.
            edges[way] = (2 * rank[senders] + signs)[np.argsort(rank[receivers], kind="stable")]
            np.cumsum(np.bincount(rank[receivers], minlength=count), out=edge_bounds[way, 1:])
        block_signs = np.ascontiguousarray(np.bitwise_or.reduceat(used[:, order], starts, axis=1))
        blocks, kinds = np.append(starts, count), circuits.kinds[order]
        return cls(order, rank, kinds, groups, blocks, block_signs, edge_bounds, edges)
