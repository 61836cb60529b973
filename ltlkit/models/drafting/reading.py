"""Having the network read drafts, as many at once as it can without one affecting another."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch

from ltlkit.models.drafting.network import BELIEF, PROPOSAL, DraftingNetwork
from ltlkit.models.drafting.sheets import TRUE, Batch, Sheet, doublings
from solvers.compiled.rows import Array

_SPARE_PASSES = 1  # beyond those of training
_CPU_TOKENS, _GPU_TOKENS = 1 << 12, 1 << 18  # in a batch; on a CPU, more would leave the cache
_MOST_PADDED = 1 << 12  # cosines; a sheet with more would make the padding of others costly


class Draft(NamedTuple):
    sheet: Sheet
    values: Array  # (names, steps), each `OPEN`, `TRUE` or `FALSE`


class Opinion(NamedTuple):
    """What the network makes of a draft. A node's value is taken through the negations above it."""

    confidence: float  # that the draft satisfies the formula
    beliefs: Array  # (nodes, steps, 3): the chance of each value of each node
    proposal: Array  # (names * steps, 3): the logits of the next draft


def opinions(network: DraftingNetwork, drafts: Sequence[Draft]) -> Iterator[tuple[int, Opinion]]:
    """Yield the opinion of each draft with its index, in any order."""
    device = network.name_gain.device
    for passes, indices in _batches(network, drafts):
        sheets, values = zip(*(drafts[index] for index in indices), strict=True)
        batch = Batch.of(sheets, values, device)
        with torch.no_grad():
            _, logits = network(batch, passes)
        beliefs = logits[:, BELIEF].T.softmax(0).T.cpu().numpy()  # quicker along a first axis
        proposals = logits[:, PROPOSAL].cpu().numpy()
        for index, sheet, start in zip(indices, sheets, batch.starts, strict=False):
            own, first_slot = slice(start, start + sheet.size), sheet.first_slot
            at_nodes = beliefs[own][:first_slot].reshape(-1, sheet.lasso.steps, 3)
            confidence = float(beliefs[start + sheet.goal, TRUE])
            yield index, Opinion(confidence, at_nodes, proposals[own][first_slot:])


def passes_to_read(network: DraftingNetwork, sheet: Sheet) -> int:
    return network.passes_needed(sheet.skeleton) + _SPARE_PASSES


def _batches(network: DraftingNetwork, drafts: Sequence[Draft]) -> Iterator[tuple[int, list[int]]]:
    """Yield batches with their passes. All in a batch need the same passes and jumps in time."""
    room = _CPU_TOKENS if network.name_gain.is_cpu else _GPU_TOKENS
    groups = defaultdict(list)
    for index, (sheet, _) in enumerate(drafts):
        large = sheet.cosines.shape if sheet.cosines.size > _MOST_PADDED else None
        key = passes_to_read(network, sheet), doublings(sheet.lasso.steps), large
        groups[key].append(index)
    for (passes, *_), group in groups.items():
        batch, tokens = list[int](), 0
        for index in group:
            batch.append(index)
            if (tokens := tokens + drafts[index].sheet.size) >= room or index == group[-1]:
                yield passes, batch
                batch, tokens = [], 0
