"""Message passing through circuits, level by level, so that one pass crosses their whole depth.

The backward pass is written out, because autograd would copy the table of all messages at each
level.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from solvers.compiled.rows import Array

_Bags = tuple[Tensor, Tensor]  # the rows to add up, and where each sum starts


class Edges:
    """The edges of a graph in one direction, grouped by level.

    A node sends two messages: one along its plain edges, and one along its negated edges.
    """

    def __init__(
        self, nodes: Array, messages: Array, bounds: Array, upwards: bool, device: torch.device
    ) -> None:
        """Let `nodes[i]` receive `messages[i]`. `bounds` cuts the nodes into levels."""
        order = slice(None, None, 1 if upwards else -1)
        receivers = _bags(messages, nodes, 2 * bounds, device) if torch.is_grad_enabled() else []
        self.levels = [slice(*pair) for pair in pairwise(bounds.tolist())][order]  # as visited
        self.received = _bags(nodes, messages, bounds, device)[order]  # each node's messages
        self.receivers = receivers[order]  # each message's nodes


def pass_messages(edges: Edges, local: Tensor, aggregate: Tensor, message: Tensor) -> Tensor:
    """Compute each node's features, (nodes, hidden), from its `local` input and its messages.

    features = relu(local + log(1 + the sum of the messages received) @ aggregate)
    messages = relu(features @ message)

    A message can be exactly zero, and the logarithm tames long sums, so a node with hundreds of
    operands works like the small ones of training.
    """
    return _MessagePassing.apply(edges, local, aggregate, message)  # type: ignore[no-any-return, no-untyped-call]


class _MessagePassing(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, edges: Edges, local: Tensor, aggregate: Tensor, message: Tensor
    ) -> Tensor:
        features = torch.empty_like(local)
        received = local.new_empty(len(local), len(aggregate))
        sent = local.new_empty(len(local), 2 * len(aggregate))
        messages = sent.view(-1, len(aggregate))
        for level, bags in zip(edges.levels, edges.received, strict=True):
            sums = torch.log(_add_up(messages, bags).add_(1), out=received[level])
            here = torch.addmm(local[level], sums, aggregate, out=features[level]).relu_()
            torch.mm(here, message, out=sent[level]).relu_()
        context.edges = edges
        context.save_for_backward(aggregate, message, received, features, sent)
        return features

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor, Tensor, Tensor]:
        edges: Edges = context.edges
        aggregate, message, received, features, sent = context.saved_tensors
        grad_local, grad_sums, grad_sent = map(torch.empty_like, (features, received, sent))
        log_derivatives = received.neg().exp_()
        through_relu = torch.ops.aten.threshold_backward.grad_input
        for level, bags in zip(edges.levels[::-1], edges.receivers[::-1], strict=True):
            grad_messages = _add_up(grad_sums, bags).view(-1, sent.shape[1])
            grad_messages = through_relu(grad_messages, sent[level], 0, grad_input=grad_sent[level])
            grad_features = torch.addmm(gradients[0][level], grad_messages, message.T)
            grad_features = through_relu(
                grad_features, features[level], 0, grad_input=grad_local[level]
            )
            torch.mm(grad_features, aggregate.T, out=grad_sums[level]).mul_(log_derivatives[level])
        return None, grad_local, received.T @ grad_local, features.T @ grad_sent


def _add_up(table: Tensor, bags: _Bags) -> Tensor:
    return torch.embedding_bag(table, *bags)[0]


def _bags(owners: Array, rows: Array, bounds: Array, device: torch.device) -> list[_Bags]:
    # Stable, so that the order of a sum, and with it the rounding, owes nothing to names.
    members = torch.from_numpy(rows[np.argsort(owners, kind="stable")]).to(device)
    starts = np.concatenate([[0], np.bincount(owners, minlength=bounds[-1]).cumsum()])
    level_starts = starts[bounds]
    offsets = torch.from_numpy(starts[:-1] - np.repeat(level_starts[:-1], np.diff(bounds)))
    members_by_level = members.split(np.diff(level_starts).tolist())
    offsets_by_level = offsets.to(device).split(np.diff(bounds).tolist())
    return list(zip(members_by_level, offsets_by_level, strict=True))
