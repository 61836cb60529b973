"""The compiled iterations as one operation that torch can differentiate."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ltlkit.models.looped.compiled.backward import weight_gradients
from ltlkit.models.looped.compiled.sweeps import Activations, iterate
from ltlkit.models.looped.layout import Layout
from ltlkit.models.looped.parameters import Weights
from solvers.compiled.rows import Array


def compiled_iterations(
    stored: Mapping[str, Tensor], layout: Layout, memory: Array, positions: Array, iterations: int
) -> tuple[Array, Tensor]:
    """Compute `LoopedNetwork.forward` from its weights, under the names that files have."""
    places = _places(tuple((name, tuple(tensor.shape)) for name, tensor in stored.items()))
    flat = torch.cat([torch.zeros(1), *(tensor.ravel() for tensor in stored.values())])
    weights = places.with_learned(flat.detach().numpy()[each] for each in places.learned)
    work = Activations.of(weights, memory, positions, saved=2 * iterations)
    iterate(layout, weights, work, iterations)
    work.remember(weights, memory := np.empty_like(memory), 2 * iterations)
    return memory, _Logits.apply(flat, places, layout, weights, work)  # type: ignore[no-untyped-call]


@cache
def _places(shapes: tuple[tuple[str, tuple[int, ...]], ...]) -> Weights:
    """Arrange the weights' indices in one flat vector, whose first entry is a zero for padding."""
    indices, start = {}, 1
    for name, shape in shapes:
        indices[name] = start + np.arange(np.prod(shape)).reshape(shape)
        start += indices[name].size
    return Weights.of(indices)


class _Logits(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, flat: Tensor, *saved: Any) -> Tensor:
        context.kept = len(flat), *saved
        return torch.from_numpy(saved[-1].logits)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        count, places, *forward = context.kept
        found = weight_gradients(*forward, gradients[0].contiguous().numpy())  # type: ignore[call-arg]
        indices, values = (np.concatenate(each.learned, axis=None) for each in (places, found))
        return torch.from_numpy(np.bincount(indices, values, count)).float(), *[None] * 4
