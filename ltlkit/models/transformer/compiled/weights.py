"""The weights and tables of layers, as the arrays that compiled code takes."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ltlkit.models.transformer.compiled.stack import Weights
from ltlkit.models.transformer.layers import Layer
from ltlkit.models.transformer.rotary import rotations
from solvers.compiled.rows import Array


def weight_groups(layers: Sequence[Layer], biases: Tensor) -> list[list[Tensor]]:
    """For each field of `Weights`, its parts in order."""
    groups: list[list[Any]] = [[], [], [], [], [biases]]
    norms, attention, ups, downs, _ = groups
    for layer in layers:
        blocks = [(layer.own_norm, layer.own)]
        blocks += [(layer.cross_norm, layer.cross)] if hasattr(layer, "cross") else []
        for norm, block in blocks:
            norms += [norm.weight, norm.bias]
            attention += [block.query.weight, block.key_value.weight, block.out.weight]
        last_norm, up, _, down = layer.feed_forward
        norms += [last_norm.weight, last_norm.bias]
        ups.append(up.weight)
        downs.append(down.weight)
    return groups


@torch.no_grad()
def stacked_weights(groups: list[list[Tensor]]) -> Weights:
    layers, width = len(groups[2]), len(groups[0][0])
    norms, attention, up, down, biases = (torch.cat(group).numpy() for group in groups)
    weights = Weights(
        norms.reshape(layers, -1, 2, width),
        attention.reshape(layers, -1, 4 * width, width),
        up.reshape(layers, -1, width),
        down.reshape(layers, width, -1),
        biases.reshape(layers, len(biases) // layers, biases.shape[1]),
    )
    scale_queries(weights)
    return weights


def scale_queries(weights: Weights) -> None:
    width, heads = weights.attention.shape[3], weights.biases.shape[1]
    weights.attention[:, :, :width] *= (width / heads) ** -0.5


def aligned(shapes: Iterable[tuple[int, ...]]) -> list[Array]:
    """Empty arrays from torch, which aligns them to the cache's lines."""
    return [torch.empty(shape).numpy() for shape in shapes]


@lru_cache
def turns_table(length: int, head_width: int) -> Array:
    turn = rotations(0, length, head_width, torch.device("cpu"))[:, 0].numpy()
    pairs = [np.stack(pair, axis=2) for pair in ((turn.real, turn.real), (-turn.imag, turn.imag))]
    return np.concatenate(pairs, axis=1).reshape(length, -1)
