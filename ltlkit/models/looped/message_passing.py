"""A pass of messages through circuits, level by level, so that one pass crosses their whole depth.

The backward pass is written out, because autograd would copy the table of all messages at each
level.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from solvers.compiled.rows import Array

_Bags = tuple[Tensor, Tensor]  # the rows to add up, and where each sum starts


@dataclass(frozen=True)
class Edges:
    """Who hears whom in one direction. A cell sends two messages: one along its plain edges, and
    one along its negated edges."""

    levels: list[slice]  # of the cells, in the order in which they are visited
    heard: list[_Bags]  # per level and cell: messages
    hearers: list[_Bags]  # per level and message: cells. Empty unless gradients are on.

    @classmethod
    def of(
        cls, cells: Array, messages: Array, bounds: Array, upwards: bool, device: torch.device
    ) -> "Edges":
        """`cells[i]` hears `messages[i]`. `bounds` cuts the cells into levels."""
        order = slice(None, None, 1 if upwards else -1)
        levels = [slice(*pair) for pair in pairwise(bounds.tolist())]
        heard = _bags(cells, messages, bounds, device)
        hearers = _bags(messages, cells, 2 * bounds, device) if torch.is_grad_enabled() else []
        return cls(levels[order], heard[order], hearers[order])


def sweep(edges: Edges, own: Tensor, hear: Tensor, send: Tensor) -> Tensor:
    """Each cell's features (cells, hidden), from what it knows itself and what it hears.

    features = relu(own + log(1 + the sum of the messages heard) @ hear)
    messages = relu(features @ send)

    A message can be exactly zero, and the logarithm tames long sums, so a cell with hundreds of
    operands works like the small ones of training.
    """
    return _Sweep.apply(edges, own, hear, send)  # type: ignore[no-any-return, no-untyped-call]


class _Sweep(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, edges: Edges, own: Tensor, hear: Tensor, send: Tensor) -> Tensor:
        features = torch.empty_like(own)
        heard = own.new_empty(len(own), len(hear))
        sent = own.new_empty(len(own), 2 * len(hear))
        messages = sent.view(-1, len(hear))
        for level, bags in zip(edges.levels, edges.heard, strict=True):
            sums = torch.log(_add_up(messages, bags).add_(1), out=heard[level])
            here = torch.addmm(own[level], sums, hear, out=features[level]).relu_()
            torch.mm(here, send, out=sent[level]).relu_()
        context.edges = edges
        context.save_for_backward(hear, send, heard, features, sent)
        return features

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor, Tensor, Tensor]:
        edges: Edges = context.edges
        hear, send, heard, features, sent = context.saved_tensors
        by_own, by_sums, by_sent = map(torch.empty_like, (features, heard, sent))
        log_slopes = heard.neg().exp_()
        through_relu = torch.ops.aten.threshold_backward.grad_input
        for level, bags in zip(edges.levels[::-1], edges.hearers[::-1], strict=True):
            by_messages = _add_up(by_sums, bags).view(-1, sent.shape[1])
            by_messages = through_relu(by_messages, sent[level], 0, grad_input=by_sent[level])
            by_features = torch.addmm(gradients[0][level], by_messages, send.T)
            by_features = through_relu(by_features, features[level], 0, grad_input=by_own[level])
            torch.mm(by_features, hear.T, out=by_sums[level]).mul_(log_slopes[level])
        return None, by_own, heard.T @ by_own, features.T @ by_sent


def _add_up(table: Tensor, bags: _Bags) -> Tensor:
    return torch.embedding_bag(table, *bags)[0]


def _bags(owners: Array, rows: Array, bounds: Array, device: torch.device) -> list[_Bags]:
    # Stable, so that the order of a sum, and with it the rounding, owes nothing to names.
    members = torch.from_numpy(rows[np.argsort(owners, kind="stable")]).to(device)
    starts = np.concatenate([[0], np.bincount(owners, minlength=bounds[-1]).cumsum()])
    level_starts = starts[bounds]
    offsets = torch.from_numpy(starts[:-1] - np.repeat(level_starts[:-1], np.diff(bounds)))
    return list(
        zip(
            members.split(np.diff(level_starts).tolist()),
            offsets.to(device).split(np.diff(bounds).tolist()),
            strict=True,
        )
    )
