"""A formula as the drafting encoder reads it: its tree without the operators `!` and `X`.

Each remaining node is told how many of the two stand above it, which is all that they mean. That
removes a quarter to a half of the tokens and of the depth. Nothing here looks at a symbol's name.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.models.transformer.layers import RelationBias, subtrees
from ltlkit.models.transformer.vocabulary import PAD
from solvers.logic.operators import ARITY, OPERATORS, TEMPORAL, Op

_FARTHEST = 4  # relations count steps up and down the tree to here
_NESTING = (TEMPORAL - {Op.NEXT}) | {Op.XOR, Op.EQUIV}


class Skeleton(NamedTuple):
    """The nodes of a batch of formulas in prefix order. Each field starts with (batch, nodes)."""

    ids: Tensor
    negated: Tensor  # whether an odd number of `!` stands above the node
    delay: Tensor  # the number of `X` above it, up to the last step of a draft
    nested: Tensor  # whether it is under another temporal operator, an `xor` or a `<->`
    is_right: Tensor  # whether it is a right operand
    depth: Tensor
    relations: Tensor  # (batch, query, key): steps up, steps down, and left or right

    def take(self, rows: Tensor) -> "Skeleton":
        return Skeleton(*(field[rows] for field in self))


class SkeletonPositions(nn.Module):
    """The tree positions of a skeleton. All are relative, so they carry over to larger formulas."""

    operators: Tensor
    arities: Tensor
    nests: Tensor

    def __init__(
        self, tokens: Sequence[str], width: int, layers: int, heads: int, steps: int
    ) -> None:
        """Take the ordinary `tokens` by id, and the number of time `steps` in a draft."""
        super().__init__()
        operators = [*(OPERATORS.get(token, Op.TRUE) for token in tokens), Op.TRUE]  # any leaf
        tables = {
            "operators": operators,
            "arities": [ARITY[op] for op in operators],
            "nests": [op in _NESTING for op in operators],
        }
        for name, table in tables.items():
            self.register_buffer(name, torch.tensor(table), persistent=False)
        self.polarity = nn.Embedding(4 * len(operators), width)
        self.delay = nn.Embedding(steps, width)
        self.place = nn.Linear(2, width, bias=False)
        for module, spread in ((self.polarity, 0.7), (self.delay, 0.4), (self.place, 0.5)):
            nn.init.normal_(module.weight, std=spread)
        self.relation = nn.Parameter(_first_biases(layers, heads))

    def skeleton(self, source: Tensor) -> Skeleton:
        """Take `!` and `X` out of padded formulas (batch, length)."""
        kinds = source.clamp(max=len(self.operators) - 1)
        marks = [self.operators[kinds] == Op.NOT, self.operators[kinds] == Op.NEXT]
        is_kept = (source != PAD) & ~marks[0] & ~marks[1]
        marked = torch.stack([*marks, self.nests[kinds]], dim=2).float()
        above = (subtrees(self.arities[kinds]).float() @ marked - marked).long()
        ids, negations, delay, nestings = compact(is_kept, source, *above.unbind(2))

        arities = self.arities[ids.clamp(max=len(self.operators) - 1)]
        within = subtrees(arities)  # (batch, node, node or ancestor)
        depth = within.sum(2) - 1
        shared = (within.float() @ within.mT.float()).long()
        up = (depth[..., None] + 1 - shared).clamp(0, _FARTHEST)
        # A left operand starts right after its operator. Cousins are ordered as they are written.
        places = torch.arange(ids.shape[1], device=ids.device)
        in_right = within & ~within.roll(-1, 2) & (places != places[:, None])
        side = in_right.mT.where(up == 0, in_right.where(up.mT == 0, places > places[:, None]))
        return Skeleton(
            ids,
            negations % 2,
            delay.clamp(max=self.delay.num_embeddings - 1),
            nestings > 0,
            (arities.roll(1, 1) == 0) & (depth > 0),  # a right operand follows a leaf
            depth * (ids != PAD),
            (2 * (up * (_FARTHEST + 1) + up.mT) + side).to(torch.uint8),
        )

    def forward(self, skeleton: Skeleton) -> Tensor:
        """Return the vector to add to each node."""
        ids = skeleton.ids
        kinds = ids.clamp(max=len(self.operators) - 1)
        along = torch.arange(ids.shape[1], device=ids.device) / (ids != PAD).sum(1, keepdim=True)
        vectors: Tensor = (
            self.polarity(4 * kinds + 2 * skeleton.nested + skeleton.negated)
            + self.delay(skeleton.delay)
            + self.place(torch.stack([2.0 * skeleton.is_right - 1, 4 * along - 2], dim=2))
        )
        return vectors

    def bias(self, skeleton: Skeleton) -> RelationBias:
        return RelationBias(skeleton.relations, self.relation.T)


def compact(is_kept: Tensor, *tensors: Tensor) -> list[Tensor]:
    """Move the kept entries of each row (batch, length) to its start, and pad it with zeros."""
    length = int(is_kept.sum(1).max())
    places = (is_kept.cumsum(1) - 1).where(is_kept, length)
    padded = (functional.pad(x[:, :0], (0, length + 1)) for x in tensors)
    return [out.scatter(1, places, x)[:, :-1] for out, x in zip(padded, tensors, strict=True)]


def _first_biases(layers: int, heads: int) -> Tensor:
    """Start heads on the left operand, the right one and the ancestors. The last looks anywhere."""
    steps = torch.arange(_FARTHEST + 1.0)
    up, down, side = torch.cartesian_prod(steps, steps, torch.arange(2.0)).T
    operand = -6 * up.sign() - 3 * (down - 1).abs()
    columns = []
    for layer in range(layers):
        ancestor = -6 * down.sign() - (up - 1).abs() * (1.5 if layer % 2 else 3)
        looks = [operand - 6 * side, operand - 6 * (1 - side), ancestor, -(up + down)]
        columns += [looks[head % len(looks)] for head in range(heads - 1)] + [0 * up]
    return torch.stack(columns, dim=1)
