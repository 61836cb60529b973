"""A stack of layers as one compiled autograd operation, for training on a CPU.

On a CPU, padding and torch's many small operations would take most of a step. Each thread takes a
few sequences at a time through all the layers, so that their features stay in its cache.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ltlkit.models.compiled.matmul import PANEL_SHAPE
from ltlkit.models.compiled.simd import LANES
from ltlkit.models.transformer.compiled import stack, weights
from ltlkit.models.transformer.compiled.attention import weight_rows
from ltlkit.models.transformer.compiled.stack import SavedActivations, Sequences, StackWeights
from ltlkit.models.transformer.layers import Layer, ListOf
from ltlkit.models.transformer.tree_positions import TreeBias
from ltlkit.runtime.openmp import in_parallel
from solvers.compiled.rows import Array

_LEAST_TOKENS, _MOST_TOKENS = 64, 640  # that a thread takes at a time


class PackedBatch:
    """A batch without its padding: the sequences are laid end to end."""

    def __init__(self, padded: Tensor, mask: Tensor | None, rotation: Tensor | None) -> None:
        """Pack features (batch, length, width). `mask` is true up to the end of each sequence."""
        self._shape = shape = padded.shape[:2]
        present = torch.ones(shape, dtype=torch.bool) if mask is None else mask.view(shape)
        self._indices = present.flatten().nonzero()[:, 0]
        self.bounds: Array = np.concatenate([[0], present.numpy().sum(axis=1).cumsum()])
        self.positions: Array = self._indices.numpy() % shape[1]
        self.x, self.rotary = self.pack(padded), rotation is not None

    def pack(self, padded: Tensor) -> Tensor:
        """Turn (batch, length, ...) into (tokens, ...)."""
        return padded.flatten(0, 1).index_select(0, self._indices)

    def unpack(self, packed: Tensor) -> Tensor:
        """Turn (tokens, width) into (batch, length, width), with zeros at the padding."""
        padded = packed.new_zeros(self._shape.numel(), packed.shape[1])
        return padded.index_copy_(0, self._indices, packed).view(*self._shape, -1)


def run_layers(
    layers: ListOf[Layer],
    batch: PackedBatch,
    memory: PackedBatch | None = None,
    bias: TreeBias | None = None,
) -> Tensor:
    """Run a stack of layers, with a gradient. With a `memory`, they are a decoder's."""
    heads = len(layers) * layers[0].self_attention.heads
    relations, biases = bias or (torch.empty(0, 0, 0), torch.empty(heads, 0))
    groups = weights.weight_groups(layers, biases)
    work = _Pass(groups, batch, memory or batch, relations.to(torch.uint8).numpy())
    inputs = (batch.x, memory.x if memory else None, *(part for group in groups for part in group))
    out: Tensor = _Function.apply(work, *inputs)  # type: ignore[no-untyped-call]
    return out


class _Function(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, work: "_Pass", x: Tensor, *others: Tensor | None) -> Tensor:
        ctx.work = work
        return work.forward(x)

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor | None, ...]:
        gradients = zip(ctx.work.backward(grad_out), ctx.needs_input_grad[1:], strict=True)
        del ctx.work  # its saved activations are most of a step's memory
        return None, *(gradient if is_needed else None for gradient, is_needed in gradients)


class _Pass:
    """One batch's forward and backward pass through the layers."""

    def __init__(
        self, groups: list[list[Tensor]], batch: PackedBatch, memory: PackedBatch, relations: Array
    ) -> None:
        self._groups, self._batch, self._memory, self._relations = groups, batch, memory, relations
        self._weights, self._needs_grad = weights.stacked_weights(groups), torch.is_grad_enabled()
        self._head_width = batch.x.shape[1] // self._weights.biases.shape[1]

        bounds = batch.bounds
        self._threads = int(np.clip(bounds[-1] // _LEAST_TOKENS, 1, torch.get_num_threads()))
        count = self._threads * -(-bounds[-1] // (self._threads * _MOST_TOKENS))
        cuts = sorted(set(bounds.searchsorted(np.linspace(0, bounds[-1], count + 1)).tolist()))
        self._parts = list(pairwise(cuts))  # ranges of sequences

    def forward(self, x: Tensor) -> Tensor:
        out = x.clone()
        batches, memories = self._split(self._batch, out), self._split(self._memory, self._memory.x)
        self._scratches = [self._scratch(batches, memories) for _ in range(self._threads)]
        relations = [self._relations[start:end] for start, end in self._parts]
        self._arguments = [
            (batch, memory, pairs, self._weights, self._empty_saved(batch, memory))
            for batch, memory, pairs in zip(batches, memories, relations, strict=True)
        ]

        def work(thread: int) -> None:
            for arguments in self._arguments[thread :: self._threads]:
                stack.forward(*arguments, self._scratches[thread])

        in_parallel(work, self._threads)
        return out

    def backward(self, grad_out: Tensor) -> list[Tensor]:
        """Return the gradients of the input, the memory and each weight."""
        grad_x = grad_out.clone(memory_format=torch.contiguous_format)
        grad_memory = torch.zeros(self._memory.x.shape)
        xs, memories = self._rows(self._batch, grad_x), self._rows(self._memory, grad_memory)
        shapes = [array.shape for array in self._weights]
        shapes[-1] += (LANES,)
        sums = [torch.zeros(self._threads, *shape) for shape in shapes]

        def work(thread: int) -> None:
            grad = StackWeights(*(each[thread].numpy() for each in sums))
            for part in range(thread, len(self._parts), self._threads):
                arguments = (*self._arguments[part], self._scratches[thread])
                stack.backward(*arguments, xs[part], memories[part], grad)

        in_parallel(work, self._threads)
        totals = [each.sum(0) for each in sums[:-1]] + [sums[-1].sum((0, -1))]
        weights.scale_queries(StackWeights(*(total.numpy() for total in totals)))
        gradients = [grad_x, grad_memory]
        for total, group in zip(totals, self._groups, strict=True):
            lengths = [len(part) for part in group]
            gradients += total.view(sum(lengths), *group[0].shape[1:]).split(lengths)
        return gradients

    def _rows(self, tokens: PackedBatch, x: Tensor) -> list[Array]:
        array, bounds = x.detach().numpy(), tokens.bounds
        return [array[bounds[start] : bounds[end]] for start, end in self._parts]

    def _split(self, tokens: PackedBatch, x: Tensor) -> list[Sequences]:
        bounds, positions = tokens.bounds, tokens.positions
        table = weights.rope_table(int(positions.max()) + 1, self._head_width)
        rope = table[positions if tokens.rotary else slice(0)]
        parts = [bounds[start : end + 1] for start, end in self._parts]
        return [
            Sequences(rows, part - part[0], rope[part[0] : part[-1]])
            for rows, part in zip(self._rows(tokens, x), parts, strict=True)
        ]

    def _empty_saved(self, batch: Sequences, memory: Sequences) -> SavedActivations:
        layers, blocks, _, width = self._weights.norms.shape
        layers = layers if self._needs_grad else 1
        tokens, heads = len(batch.x), width // self._head_width
        rows = max(weight_rows(batch.bounds, keys.bounds, heads) for keys in (batch, memory))
        shapes = [
            (layers, blocks, tokens, width + LANES),
            (layers, blocks, tokens, width),
            (layers, blocks - 1, tokens, width),
            (layers, blocks - 1, max(tokens, len(memory.x)), 2 * width),
            (layers, blocks - 1, tokens, width),
            (layers, blocks - 1, rows, LANES),
            (layers, tokens, self._weights.up.shape[1]),
        ]
        return SavedActivations(*weights.aligned(shapes))

    def _scratch(self, batches: list[Sequences], memories: list[Sequences]) -> stack.StackScratch:
        _, feed_forward, width = self._weights.up.shape
        rows = max(len(part.x) for part in batches + memories)
        widths = (LANES, width, width, 2 * width, width, feed_forward)
        shapes = [PANEL_SHAPE, (self._head_width, LANES), *((rows, each) for each in widths)]
        return stack.StackScratch(*weights.aligned(shapes))
