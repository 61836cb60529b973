"""The drafting transformer's network: a few layers, run many times with the same weights.

Each head has a fixed kind of place to look at: an operand, the parent, other steps of the same
node, or the tokens whose random part is like its own. What it carries there, and so the meaning of
every operator, is learned. Nothing here evaluates a formula.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import EncoderDecoderSettings
from ltlkit.models.base import Network
from ltlkit.models.drafting.sheets import DIRECTIONS, MARKS, Batch
from ltlkit.models.drafting.skeleton import Skeleton
from solvers.logic.operators import OPERATORS

BELIEF, PROPOSAL = range(2)  # a token's value under this draft, and under the next

_HEAD = 12  # the width of what a head carries
_NAME_HEADS = 4  # They share one such width, and each weighs the leaves of a name in its own way.
_TIME_HEAD = 6
_SHARPNESS = 3.0  # of learned scores and gates


class DraftingNetwork(Network):
    def __init__(self, settings: EncoderDecoderSettings, has_time: bool) -> None:
        super().__init__()
        self.width = width = settings.width
        # The learned part of the embedding. All leaves share it, and so do all slots.
        self.kinds = nn.Embedding(2 * len(OPERATORS), width)
        self.marks = nn.Embedding(MARKS, width)
        self.layers = nn.ModuleList(
            Layer(width, settings.feed_forward, has_time) for _ in range(settings.encoder_layers)
        )
        self.name_gain = nn.Parameter(torch.tensor(20.0))
        self.readout = nn.Linear(width, 2 * 3)

    def matrices(self) -> list[nn.Parameter]:
        return [weight for weight in self.layers.parameters() if weight.dim() == 2]

    def passes_needed(self, skeleton: Skeleton) -> int:
        """Count the passes in which news can travel from a slot to the root and back."""
        return math.ceil((2 * skeleton.depth + 4) / len(self.layers))

    def forward(
        self, batch: Batch, passes: int, features: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Go on from `features`. Return the new ones, and logits (tokens, 2, 3) of the values."""
        embedded = 0.7 * (self.kinds(batch.kinds) + self.marks(batch.marks))
        likeness = (self.name_gain * (batch.cosines - 1)).exp()
        x = torch.zeros_like(embedded) if features is None else features
        for _ in range(passes):
            x = x + embedded
            for layer in self.layers:
                x = layer(x, batch, likeness)
            x = _normalized(x)
        return x, self.readout(x).view(-1, 2, 3)


class Layer(nn.Module):
    def __init__(self, width: int, feed_forward: int, has_time: bool) -> None:
        super().__init__()
        self.values = nn.Linear(width, 4 * _HEAD + _NAME_HEADS, bias=False)
        self.out = nn.Linear(4 * _HEAD, width, bias=False)
        self.up = nn.Linear(width, feed_forward)
        self.down = nn.Linear(feed_forward, width, bias=False)
        self.down.weight.data *= 0.3
        self.time = TimeAttention(width) if has_time else None

    def forward(self, x: Tensor, batch: Batch, likeness: Tensor) -> Tensor:
        values = _with_spare_row(self.values(_normalized(x)))
        upwards, leftwards, rightwards, named = values.split([*3 * [_HEAD], _HEAD + _NAME_HEADS], 1)
        left, right = batch.operands
        from_parent = torch.zeros_like(upwards).index_add_(0, left, leftwards[:-1])
        heads = [
            upwards.index_select(0, left),
            upwards.index_select(0, right),
            from_parent.index_add_(0, right, rightwards[:-1])[:-1],
            _attend_to_names(named, batch, likeness)[:-1],
        ]
        x = x.add(self.out(torch.cat(heads, 1)))
        x = x.add(self.down(self.up(_normalized(x)).relu_()))
        if self.time is not None:
            own = self.time(x.index_select(0, batch.temporal), batch.jumps)
            x = x.index_add(0, batch.temporal, own)
        return x


class TimeAttention(nn.Module):
    """Stick-breaking attention (arXiv 2410.17980) to the nearest step that opens its gate.

    No weight belongs to a step or a distance, so it works on longer lassos than those of training.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.values = nn.Linear(width, DIRECTIONS * 2 * _TIME_HEAD)
        self.out = nn.Linear(DIRECTIONS * _TIME_HEAD, width, bias=False)

    def forward(self, x: Tensor, jumps: list[Tensor]) -> Tensor:
        both = _with_spare_row(self.values(_normalized(x)).view(-1, 2 * _TIME_HEAD))
        values, gates = both.chunk(2, 1)
        gates = (_SHARPNESS * gates).sigmoid()
        seen, rest = gates * values, 1 - gates
        for jump in jumps:
            seen, rest = seen + rest * seen.index_select(0, jump), rest * rest.index_select(0, jump)
        out: Tensor = self.out(seen[:-1].reshape(len(x), DIRECTIONS * _TIME_HEAD))
        return out


def _attend_to_names(values: Tensor, batch: Batch, likeness: Tensor) -> Tensor:
    """Let the slots and the leaves of a step attend to each other, by their random parts.

    A slot's weights are a softmax over the leaves, of the scaled cosine plus a leaf's own score.
    """
    leaves, slots = (functional.embedding(rows, values) for rows in (batch.leaves, batch.slots))
    carried, scores = leaves.split(_HEAD, 2)
    weights, copies = (_SHARPNESS * scores.tanh()).exp(), (1, 1, _HEAD // _NAME_HEADS)
    sums, totals = (likeness @ torch.cat([carried * weights.repeat(copies), weights], 2)).split(
        _HEAD, 2
    )
    to_slots, to_leaves = sums / (totals + 1e-6).repeat(copies), likeness.mT @ slots[..., :_HEAD]
    mixed = values.new_zeros(len(values), _HEAD)
    mixed.index_add_(0, batch.slots.flatten(), to_slots.flatten(0, 1))
    return mixed.index_add_(0, batch.leaves.flatten(), to_leaves.flatten(0, 1))


def _normalized(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[1:])


def _with_spare_row(x: Tensor) -> Tensor:
    """Add the row of zeros that a head finds where it has nothing to look at."""
    return functional.pad(x, (0, 0, 0, 1))
