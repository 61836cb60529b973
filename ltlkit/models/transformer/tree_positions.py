"""Tree positional encodings, which tell the encoder where each node stands in a formula."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ltlkit.models.transformer.embeddings.base import look_up
from solvers.logic.operators import ARITY, OPERATORS, Op

PATH_STEPS = 16  # nodes deeper than this share their ancestor's path
_FARTHEST = 4  # relations count steps up and down the tree to here
_NEXT_DEPTHS = 8
# Stored weights have polarity rows for this many operators. Any later operator counts as a leaf.
_POLARITY_OPERATORS = 15


class TreeBias(NamedTuple):
    """A learned bias of the attention scores, by how two nodes of a formula are related."""

    relations: Tensor  # (batch, query, key) of bytes: which relation holds between two nodes
    weight: Tensor  # (layers * heads, relations)

    def by_layer(self, layers: int) -> list["TreeBias"]:
        return [
            TreeBias(self.relations, weight) for weight in self.weight.contiguous().chunk(layers)
        ]

    def scores(self) -> Tensor:
        """Return what to add to the attention scores (batch, heads, query, key)."""
        return look_up(self.relations.long(), self.weight.T).movedim(-1, 1).contiguous()


class TreePositions(nn.Module):
    """A node's path from the root, one-hot for each step, projected to the model's width.

    This is the encoding of Shiv and Quirk, "Novel positional encodings to enable tree-based
    transformers" (2019). With `context`, which the paper does not have, a node also learns of the
    operators above it (its polarity, and its depth under X), and each attention head gets a bias
    for how two nodes are related. None of it depends on the symbols.
    """

    operators: Tensor
    arities: Tensor

    def __init__(self, tokens: Sequence[str], width: int, heads: int, context: bool) -> None:
        """Take the ordinary `tokens` by id, and the number of `heads` in all layers together."""
        super().__init__()
        operators = [*(OPERATORS.get(token, Op.TRUE) for token in tokens), Op.TRUE]  # any leaf
        self.register_buffer("operators", torch.tensor(operators), persistent=False)
        self.register_buffer(
            "arities", torch.tensor([ARITY[op] for op in operators]), persistent=False
        )
        self.context = context
        self.path = nn.Linear(2 * PATH_STEPS, width, bias=False)
        nn.init.normal_(self.path.weight, std=0.3)
        if context:
            self.polarity = nn.Embedding(4 * _POLARITY_OPERATORS, width)
            self.next_depth = nn.Embedding(_NEXT_DEPTHS, width)
            nn.init.normal_(self.polarity.weight, std=0.7)
            nn.init.normal_(self.next_depth.weight, std=0.3)
            self.relation = nn.Parameter(_first_biases(heads))

    def forward(self, ids: Tensor) -> tuple[Tensor, TreeBias | None]:
        """For ids (batch, length), return the vectors to add and any bias for attention."""
        kinds = ids.clamp(max=len(self.operators) - 1)
        operators, arities = self.operators[kinds], self.arities[kinds]
        with torch.autocast(ids.device.type, enabled=False):  # these products count nodes
            within = subtrees(arities).float()  # (batch, node, node or ancestor)
            depths = within.sum(-1).long() - 1
            is_right = (arities.roll(1, 1) == 0) & (depths > 0)  # a right operand follows a leaf
            steps = (2 * depths - 2 + is_right)[..., None] == torch.arange(
                2 * PATH_STEPS, device=ids.device
            )
            vectors = self.path(within @ steps.float())
            if not self.context:
                return vectors, None

            def count_above(marks: Tensor) -> Tensor:
                return (within @ marks.float()[..., None])[..., 0].long() - marks.long()

            premises = (operators == Op.IMPLIES).roll(1, 1)
            negated = (count_above(operators == Op.NOT) + count_above(premises) + premises) % 2
            both_ways = count_above((operators == Op.XOR) | (operators == Op.EQUIV)) > 0
            known = operators.where(operators < _POLARITY_OPERATORS, Op.TRUE)
            vectors = vectors + look_up(4 * known + 2 * both_ways + negated, self.polarity.weight)
            next_depths = count_above(operators == Op.NEXT).clamp(max=_NEXT_DEPTHS - 1)
            vectors = vectors + look_up(next_depths, self.next_depth.weight)

            up = (depths[..., None] + 1 - (within @ within.mT).long()).clamp(0, _FARTHEST)
            relations = (up * (_FARTHEST + 1) + up.mT).to(torch.uint8)
            return vectors, TreeBias(relations, self.relation.T)


def subtrees(arities: Tensor) -> Tensor:
    """For rows of arities in prefix order, tell at [i, j] whether i is in the subtree of j."""
    open_slots = (arities - 1).cumsum(1) - (arities - 1)  # before each node
    later = torch.ones(2 * arities.shape[1:], dtype=torch.bool, device=arities.device).tril()
    # A subtree ends at the first node before which fewer slots are open than before its root.
    ended = (later & (open_slots[:, :, None] < open_slots[:, None, :])).cumsum(1) > 0
    return later & ~ended


def _first_biases(heads: int) -> Tensor:
    """Make heads start out attending to operands, to ancestors, nearby or anywhere, in turn."""
    up, down = torch.cartesian_prod(*2 * [torch.arange(_FARTHEST + 1.0)]).T
    looks = [
        -4 * up.sign() - (down - 1).abs(),
        -4 * down.sign() - (up - 1).abs(),
        -(up + down) / 2,
        0 * up,
    ]
    return torch.stack([looks[head % len(looks)] for head in range(heads)], dim=1)
