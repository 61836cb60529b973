"""The weights of torch layers, and RoPE's table, as the arrays that compiled code takes."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ltlkit.models.transformer.compiled.stack import StackWeights
from ltlkit.models.transformer.layers import Attention, Layer, rotations
from solvers.compiled.rows import Array


def weight_groups(layers: Iterable[Layer], biases: Tensor) -> list[list[Tensor]]:
    """List, for each field of `StackWeights`, the tensors that it is made of, in order."""
    groups: list[list[Any]] = [[], [], [], [], [biases]]
    norms, attention, ups, downs, _ = groups
    for layer in layers:
        blocks: list[tuple[nn.LayerNorm, Attention]]
        blocks = [(layer.self_attention_norm, layer.self_attention)]
        if layer.cross_attention:
            blocks.append((layer.cross_attention_norm, layer.cross_attention))
        for norm, block in blocks:
            norms += [norm.weight, norm.bias]
            attention += [block.query.weight, block.key_value.weight, block.out.weight]
        last_norm, up, _, down = layer.feed_forward
        norms += [last_norm.weight, last_norm.bias]
        ups.append(up.weight)
        downs.append(down.weight)
    return groups


@torch.no_grad()
def stacked_weights(groups: list[list[Tensor]]) -> StackWeights:
    """Copy the tensors of `weight_groups` into one array for each group."""
    layers, width = len(groups[2]), len(groups[0][0])
    norms, attention, up, down, biases = (torch.cat(group).numpy() for group in groups)
    weights = StackWeights(
        norms.reshape(layers, -1, 2, width),
        attention.reshape(layers, -1, 4 * width, width),
        up.reshape(layers, -1, width),
        down.reshape(layers, width, -1),
        biases.reshape(layers, len(biases) // layers, biases.shape[1]),
    )
    scale_queries(weights)
    return weights


def scale_queries(weights: StackWeights) -> None:
    """Fold attention's factor, 1 / sqrt(head width), into the query weights or their gradient."""
    width, heads = weights.attention.shape[3], weights.biases.shape[1]
    weights.attention[:, :, :width] *= (width / heads) ** -0.5


def aligned(shapes: Iterable[tuple[int, ...]]) -> list[Array]:
    """Allocate empty arrays through torch, which aligns them to cache lines."""
    return [torch.empty(shape).numpy() for shape in shapes]


@lru_cache
def rope_table(length: int, head_width: int) -> Array:
    """Return RoPE's cosines and sines for each position, as `pointwise.rotate` takes them."""
    unit = rotations(0, length, head_width, torch.device("cpu"))[:, 0].numpy()
    pairs = [np.stack(pair, axis=2) for pair in ((unit.real, unit.real), (-unit.imag, unit.imag))]
    return np.concatenate(pairs, axis=1).reshape(length, -1)
