"""A recurrent graph neural network on the circuit of a formula, in the manner of NeuroSAT.

Each node of the circuit has a state, and an iteration has two sweeps. On the way up, each node
predicts whether it is true under the present values. On the way down, each variable chooses its
next value. A proposition is only the wiring that joins its occurrences to one node, so no weight
belongs to a proposition, and there may be any number of them. NeuroSAT is arXiv 1802.03685.

The tensor operations here define the network, and train it on a GPU. On a CPU, and for every
answer, the kernels in `compiled` compute the same.
"""

from itertools import pairwise
from types import MappingProxyType

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import relu, rms_norm

from ltlkit.config.settings import LoopedSettings
from ltlkit.models.base import Network
from ltlkit.models.looped.compiled.autograd import compiled_iterations
from ltlkit.models.looped.compiled.unrolling import KINDS, VARIABLE
from ltlkit.models.looped.layout import DOWN, UP, Layout
from ltlkit.models.looped.parameters import INPUTS, NORM_EPSILON, TIE_TABLE, tie_breakers
from ltlkit.models.looped.revisions import revision_of
from solvers.compiled.rows import Array


class _Layer(nn.Module):
    """What a node computes in one sweep. Its reflection starts out within this `spread`."""

    reflection: Tensor

    def __init__(self, settings: LoopedSettings, spread: float) -> None:
        super().__init__()
        width, hidden = settings.width, settings.feed_forward
        self.local = nn.Linear(width + INPUTS, hidden, bias=False)
        self.aggregate = nn.Parameter(torch.randn(width, hidden) / width**0.5)
        self.message = nn.Parameter(torch.randn(hidden, 2 * width) / hidden**0.5)
        self.update = nn.Linear(hidden, width, bias=False)
        self.readout = nn.Parameter(torch.zeros(hidden))
        if revision_of(settings).reflects:
            self.reflection = nn.Parameter(torch.linspace(-spread, spread, width))
        else:
            self.register_buffer("reflection", torch.zeros(width), persistent=False)

    def receive(self, messages: Tensor, replies: Tensor, receivers: Tensor, count: int) -> Tensor:
        """Add up the messages, (edge, width), at each of `count` nodes.

        A *reply* is what the receiver last sent the other way along the edge. With it, a node can
        discount its own echo, as in belief propagation. A message can be exactly zero, and the
        logarithm tames long sums, so a node with thousands of operands works like a small one.
        """
        heard = relu(messages + self.reflection * replies)
        return heard.new_zeros(count, heard.shape[1]).index_add(0, receivers, heard).log1p()

    def forward(self, received: Tensor, states: Tensor, inputs: Tensor) -> tuple[Tensor, ...]:
        """Give the nodes' new states, their messages for plain and negated edges, and logits."""
        features = relu(self.local(torch.cat([states, inputs], dim=1)) + received @ self.aggregate)
        states = rms_norm(states + self.update(features), states.shape[1:], eps=NORM_EPSILON)
        return states, features @ self.message, features @ self.readout


class LoopedNetwork(Network):
    STORED_NAMES = MappingProxyType(
        {"local": "own", "aggregate": "hear", "message": "send", "readout": "verdict"}
    )

    def __init__(self, settings: LoopedSettings) -> None:
        super().__init__()
        self.width = settings.width
        self.up, self.down = _Layer(settings, 0.5), _Layer(settings, 1.0)
        self._layers = [(self.up, self.up), (self.down, self.down)]  # for variables, and gates
        if revision_of(settings).reflects:
            self.up_variables, self.down_variables = _Layer(settings, 0.5), _Layer(settings, 1.0)
            self._layers = [(self.up_variables, self.up), (self.down_variables, self.down)]

    def matrices(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.parameters() if parameter.dim() == 2]

    def forward(
        self, layout: Layout, memory: Array, positions: Array, iterations: int
    ) -> tuple[Array, Tensor]:
        """Run so many iterations from `memory`, and give the memory after them, and the logits.

        The logits are (sweep, node). On the way up they are of being true under the old values, and
        on the way down of the new values. Nodes are in the order of the layout.
        """
        if self.up.readout.device.type == "cpu":
            weights = self.stored(dict(self.named_parameters()))
            return compiled_iterations(weights, layout, memory, positions, iterations)
        return self.tensor_iterations(layout, memory, positions, iterations)

    def tensor_iterations(
        self, layout: Layout, memory: Array, positions: Array, iterations: int
    ) -> tuple[Array, Tensor]:
        """Compute `forward` by tensor operations, on any device."""
        states, replies = self._tensor(memory[:, : self.width]), memory[:, self.width : -1]
        messages = self._tensor(replies) if replies.size else states.repeat(1, 2) * 0
        values = self._tensor(memory[:, -1:])
        kinds = self._tensor(np.eye(KINDS, dtype=np.float32)[layout.kinds])
        is_variable, logits = kinds[:, VARIABLE, None], []
        for clock in range(iterations):
            ties = self._tensor(tie_breakers()[(positions + clock) % TIE_TABLE]) * is_variable
            inputs = torch.cat([kinds, 2 * values, ties], dim=1)
            for way in (UP, DOWN):
                states, messages, own = self._sweep(layout, way, states, inputs, messages)
                logits.append(own)
            values = torch.where(logits[-1][:, None] > 0, 1.0, -1.0) * is_variable
        carried = torch.cat([states, messages[:, : replies.shape[1]], values], dim=1)
        return carried.detach().cpu().numpy(), torch.stack(logits)

    def _sweep(
        self, layout: Layout, way: int, states: Tensor, inputs: Tensor, replies: Tensor
    ) -> tuple[Tensor, ...]:
        """Compute one group after another, so that a sweep crosses the whole depth of a circuit."""
        bounds, order = layout.edge_bounds[way], 1 if way == UP else -1
        senders = self._tensor(layout.edges[way].astype(np.int64))
        receivers = self._tensor(np.repeat(np.arange(len(states)), np.diff(bounds)))
        replies = replies.reshape(-1, self.width)[2 * receivers + senders % 2]
        sent, results = states.new_zeros(2 * len(states), self.width), []
        for start, end in list(pairwise(layout.groups.tolist()))[::order]:
            layer = self._layers[way][int(layout.kinds[start] != VARIABLE)]
            edges = slice(bounds[start], bounds[end])
            heard = sent[senders[edges]], replies[edges], receivers[edges] - start, end - start
            results.append(layer(layer.receive(*heard), states[start:end], inputs[start:end]))
            sent[2 * start : 2 * end] = results[-1][1].view(-1, self.width)
        return tuple(torch.cat(parts[::order]) for parts in zip(*results, strict=True))

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.up.readout.device)
