"""A recurrent graph neural network on the circuit of a formula, in the manner of NeuroSAT.

Each node of the circuit has a state, and an iteration has two passes. On the way up, each node
predicts whether it is true under the present values. On the way down, each variable chooses its
next value. A proposition is only the wiring that joins its occurrences to one node, so no weight
belongs to a proposition, and there may be any number of them. NeuroSAT is arXiv 1802.03685.
"""

from functools import cache
from types import MappingProxyType

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import rms_norm

from ltlkit.config.settings import LoopedSettings
from ltlkit.models.base import Network
from ltlkit.models.looped.compiled.unrolling import KINDS, VARIABLE, Circuits
from ltlkit.models.looped.message_passing import Edges, pass_messages
from solvers.compiled.rows import Array

_TIE_BREAKERS = 3
_INPUTS = KINDS + 1 + _TIE_BREAKERS  # the kind, the value, and the tie-breakers
_TIE_TABLE = 1 << 16


class Graph:
    """A batch of circuits with their nodes sorted by level, which is how the network holds them.

    Arrays, in and out, are in the circuits' own order; tensors are in the network's.
    """

    def __init__(self, circuits: Circuits, device: torch.device) -> None:
        self.circuits, self.device = circuits, device
        self._order = np.argsort(circuits.levels.astype(np.uint16), kind="stable")
        self._rank = np.empty_like(self._order)
        self._rank[self._order] = np.arange(len(self._order))
        bounds = np.concatenate([[0], np.bincount(circuits.levels).cumsum()])
        parents = np.repeat(self._rank, np.diff(circuits.operand_bounds))
        children, signs = self._rank[circuits.operands >> 1], circuits.operands & 1
        self.up = Edges(parents, 2 * children + signs, bounds, True, device)
        self.down = Edges(children, 2 * parents + signs, bounds, False, device)
        self.kinds = self.tensor(np.eye(KINDS, dtype=np.float32)[circuits.kinds])
        self.is_variable = self.kinds[:, VARIABLE, None]

    def tensor(self, nodes: Array) -> Tensor:
        return torch.from_numpy(nodes[self._order]).to(self.device)

    def array(self, nodes: Tensor) -> Array:
        array: Array = nodes.detach().cpu().numpy()[self._rank]
        return array

    def positions(self, clocks: Array) -> Tensor:
        """Find where each variable starts to read tie-breakers, given a clock for each circuit."""
        circuits = self.circuits
        return self.tensor(7919 * circuits.places + 613 * circuits.steps + clocks[circuits.owners])


class _Layer(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.local = nn.Linear(width + _INPUTS, hidden, bias=False)
        self.aggregate = nn.Parameter(torch.randn(width, hidden) / width**0.5)
        self.message = nn.Parameter(torch.randn(hidden, 2 * width) / hidden**0.5)
        self.update = nn.Linear(hidden, width, bias=False)
        self.readout = nn.Parameter(torch.zeros(hidden))

    def forward(self, edges: Edges, states: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor]:
        local = self.local(torch.cat([states, inputs], dim=1))
        features = pass_messages(edges, local, self.aggregate, self.message)
        states = torch.addmm(states, features, self.update.weight.T)
        return rms_norm(states, states.shape[1:], eps=1e-2), features @ self.readout


class LoopedNetwork(Network):
    STORED_NAMES = MappingProxyType(
        {"local": "own", "aggregate": "hear", "message": "send", "readout": "verdict"}
    )

    def __init__(self, settings: LoopedSettings) -> None:
        super().__init__()
        self.width = settings.width
        self.up, self.down = (_Layer(settings.width, settings.feed_forward) for _ in range(2))

    def matrices(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.parameters() if parameter.dim() == 2]

    def initial_memory(self, nodes: int) -> Array:
        """Give new nodes their memory, which is a state and a value, all zero."""
        return np.zeros((nodes, self.width + 1), np.float32)

    def forward(
        self, graph: Graph, memory: Tensor, positions: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Run one iteration.

        It gives the next memory, whose last column is each variable's value as -1 or 1. For each
        node it also gives the logit of being true under the old values, and that of its new value.
        """
        states, values = memory[:, :-1], memory[:, -1:].detach()
        ties = _tie_breakers(graph.device)[positions % _TIE_TABLE] * graph.is_variable
        inputs = torch.cat([graph.kinds, 2 * values, ties], dim=1)
        states, truths = self.up(graph.up, states, inputs)
        states, choices = self.down(graph.down, states, inputs)
        values = torch.where(choices[:, None] > 0, 1.0, -1.0) * graph.is_variable
        return torch.cat([states, values], dim=1), truths, choices


@cache
def _tie_breakers(device: torch.device) -> Tensor:
    """Give fixed pseudo-random numbers, by which `a` and `b` in `a xor b` can come to differ.

    A variable reads them by its position and the iteration. Stored weights depend only on their
    spread.
    """
    bits = np.random.PCG64(0).random_raw((_TIE_TABLE, _TIE_BREAKERS))
    return torch.from_numpy((bits / 2.0**62 - 2).astype(np.float32)).to(device)
