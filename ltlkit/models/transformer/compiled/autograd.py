"""A stack of layers as one compiled operation, for training on a processor.

There, padding and torch's many small operations would take most of a step. Each thread takes a few
sequences at a time through all the layers, so that their features stay in its cache.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ltlkit.models.transformer.compiled.attention import share_rows
from ltlkit.models.transformer.compiled.matmul import PANEL_SHAPE
from ltlkit.models.transformer.compiled.packing import Packing
from ltlkit.models.transformer.compiled.simd import LANES
from ltlkit.models.transformer.compiled.stack import (
    Notes,
    Scratch,
    Sequences,
    Weights,
    backwards,
    forwards,
)
from ltlkit.models.transformer.compiled.weights import (
    aligned,
    scale_queries,
    stacked_weights,
    turns_table,
    weight_groups,
)
from ltlkit.models.transformer.layers import Layer
from ltlkit.runtime.openmp import in_parallel
from solvers.compiled.rows import Array

_LEAST_TOKENS, _MOST_TOKENS = 64, 640  # that a thread takes at a time


class Tokens(NamedTuple):
    x: Tensor  # (tokens, width)
    packing: Packing
    rotary: bool


def fused_layers(
    layers: Sequence[Layer],
    own: Tokens,
    memory: Tokens | None = None,
    relations: tuple[Tensor, Tensor] | None = None,
) -> Tensor:
    """With a `memory`, they are a decoder's. `relations` are the kind of each pair of tokens,
    (batch, query, key), and each kind's biases, (layers * heads, kinds)."""
    no_relations = torch.empty(0, 0, 0), torch.empty(len(layers) * layers[0].own.heads, 0)
    kinds, biases = relations or no_relations
    groups = weight_groups(layers, biases)
    work = _Work(groups, own, memory or own, kinds.to(torch.uint8).numpy())
    inputs = (own.x, memory.x if memory else None, *(part for group in groups for part in group))
    out: Tensor = _Function.apply(work, *inputs)  # type: ignore[no-untyped-call]
    return out


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, work: "_Work", x: Tensor, *others: Tensor | None) -> Tensor:
        context.work = work
        return work.forwards(x)

    @staticmethod
    def backward(context: Any, by_out: Tensor) -> tuple[Tensor | None, ...]:
        gradients = zip(context.work.backwards(by_out), context.needs_input_grad[1:], strict=True)
        del context.work  # its notes are most of a step's memory
        return None, *(gradient if is_needed else None for gradient, is_needed in gradients)


class _Work:
    """One batch's way through the layers and back."""

    def __init__(
        self, groups: list[list[Tensor]], own: Tokens, memory: Tokens, relations: Array
    ) -> None:
        self._groups, self._own, self._memory, self._relations = groups, own, memory, relations
        self._weights, self._goes_back = stacked_weights(groups), torch.is_grad_enabled()
        self._head_width = own.x.shape[1] // self._weights.biases.shape[1]

        bounds = own.packing.bounds
        self._threads = int(np.clip(bounds[-1] // _LEAST_TOKENS, 1, torch.get_num_threads()))
        count = self._threads * -(-bounds[-1] // (self._threads * _MOST_TOKENS))
        cuts = sorted(set(bounds.searchsorted(np.linspace(0, bounds[-1], count + 1)).tolist()))
        self._parts = list(pairwise(cuts))  # ranges of sequences
        self._arguments: list[tuple[Sequences, Sequences, Array, Weights, Notes]] = []

    def forwards(self, x: Tensor) -> Tensor:
        out = x.clone()
        owns, memories = self._split(self._own, out), self._split(self._memory, self._memory.x)
        self._scratches = [self._scratch(owns, memories) for _ in range(self._threads)]
        self._arguments = [
            (own, memory, self._relations[start:end], self._weights, self._notes(own, memory))
            for own, memory, (start, end) in zip(owns, memories, self._parts, strict=True)
        ]

        def work(thread: int) -> None:
            for arguments in self._arguments[thread :: self._threads]:
                forwards(*arguments, self._scratches[thread])

        in_parallel(work, self._threads)
        return out

    def backwards(self, by_out: Tensor) -> list[Tensor]:
        """The gradients of the input, the memory and each weight."""
        by_x = by_out.clone(memory_format=torch.contiguous_format)
        by_memory = torch.zeros(self._memory.x.shape)
        xs, memories = self._rows(self._own, by_x), self._rows(self._memory, by_memory)
        shapes = [array.shape for array in self._weights]
        shapes[-1] += (LANES,)
        sums = [torch.zeros(self._threads, *shape) for shape in shapes]
        owns = [Weights(*arrays) for arrays in zip(*(own.numpy() for own in sums), strict=True)]

        def work(thread: int) -> None:
            for part in range(thread, len(self._parts), self._threads):
                scratch = self._scratches[thread]
                backwards(*self._arguments[part], scratch, xs[part], memories[part], owns[thread])

        in_parallel(work, self._threads)
        totals = [own.sum(0) for own in sums[:-1]] + [sums[-1].sum((0, -1))]
        scale_queries(Weights(*(total.numpy() for total in totals)))
        gradients = [by_x, by_memory]
        for total, group in zip(totals, self._groups, strict=True):
            lengths = [len(part) for part in group]
            gradients += total.view(sum(lengths), *group[0].shape[1:]).split(lengths)
        return gradients

    def _rows(self, tokens: Tokens, x: Tensor) -> list[Array]:
        array, bounds = x.detach().numpy(), tokens.packing.bounds
        return [array[bounds[start] : bounds[end]] for start, end in self._parts]

    def _split(self, tokens: Tokens, x: Tensor) -> list[Sequences]:
        bounds, positions = tokens.packing.bounds, tokens.packing.positions
        table = turns_table(int(positions.max()) + 1, self._head_width)
        turns = table[positions if tokens.rotary else slice(0)]
        return [
            Sequences(
                rows, bounds[start : end + 1] - bounds[start], turns[bounds[start] : bounds[end]]
            )
            for rows, (start, end) in zip(self._rows(tokens, x), self._parts, strict=True)
        ]

    def _notes(self, own: Sequences, memory: Sequences) -> Notes:
        layers, blocks, _, width = self._weights.norms.shape
        layers = layers if self._goes_back else 1
        tokens, heads = len(own.x), width // self._head_width
        shares = max(share_rows(own.bounds, seen.bounds, heads) for seen in (own, memory))
        shapes = [
            (layers, blocks, tokens, width + LANES),
            (layers, blocks, tokens, width),
            (layers, blocks - 1, tokens, width),
            (layers, blocks - 1, max(tokens, len(memory.x)), 2 * width),
            (layers, blocks - 1, tokens, width),
            (layers, blocks - 1, shares, LANES),
            (layers, tokens, self._weights.up.shape[1]),
        ]
        return Notes(*aligned(shapes))

    def _scratch(self, owns: list[Sequences], memories: list[Sequences]) -> Scratch:
        _, feed_forward, width = self._weights.up.shape
        rows = max(len(part.x) for part in owns + memories)
        widths = (LANES, width, width, 2 * width, width, feed_forward)
        shapes = [PANEL_SHAPE, (self._head_width, LANES), *((rows, own) for own in widths)]
        return Scratch(*aligned(shapes))
