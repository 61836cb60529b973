"""The one place that chooses between torch and the kernels in `compiled/`.

A network is complete without them. They give the same results, up to rounding, in less time.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

import torch
from torch import Tensor

from ltlkit.models.compiled.simd import LANES
from ltlkit.models.transformer.compiled.cpu_attention import cpu_attention
from ltlkit.models.transformer.compiled.search import compiled_search
from ltlkit.models.transformer.layers import (
    AttentionKernel,
    Layer,
    PackedAttention,
    RelationBias,
    padded_attention,
)
from ltlkit.models.transformer.network import TokenNetwork, Transformer
from ltlkit.models.transformer.packing import Packing
from ltlkit.runtime.graphs import first_line, relative_error

_LEAST_CPU_SEQUENCES = 16  # a few problems are answered sooner than the kernel is compiled
_MOST_CPU_PAIRS = 1 << 24  # of tokens, for each of which it keeps every head's attention weight
_LONGEST_GPU_MEAN = 128  # tokens of a sequence; torch's own kernels are made for longer ones
_WIDEST_GPU_HEAD = 128
_TOLERANCE = 0.03  # bf16 has a relative error near 0.005
_MOST_COMPILATIONS = 256  # of a layer, for all the models that one process may train


def use_kernels(network: TokenNetwork) -> None:
    """Give a network the kernels that its sizes allow. Each serves only the calls that it can."""
    settings = network.settings
    network.choose_kernel = partial(_choose_kernel, settings.head_width)
    fills_vectors = settings.head_width % LANES == settings.feed_forward % LANES == 0
    if isinstance(network, Transformer) and fills_vectors and not network.copy_head:
        network.fast_search = compiled_search


def _choose_kernel(head_width: int, x: Tensor, packing: Packing) -> AttentionKernel:
    (sequences, length), slots = packing.is_token.shape, len(packing.places)
    if x.dtype != torch.float32:
        return padded_attention
    if x.is_cpu:
        fits = slots * length <= _MOST_CPU_PAIRS and not packing.is_spare[-1]
        is_worthwhile = x.requires_grad or sequences >= _LEAST_CPU_SEQUENCES
        return cpu_attention if fits and is_worthwhile else padded_attention
    fits = slots <= _LONGEST_GPU_MEAN * sequences and head_width <= _WIDEST_GPU_HEAD
    if x.is_cuda and x.requires_grad and fits:
        dtype = torch.get_autocast_dtype("cuda") if torch.is_autocast_enabled("cuda") else x.dtype
        return tested_gpu_kernel(x.device, dtype, head_width)
    return padded_attention


@cache
def tested_gpu_kernel(device: torch.device, dtype: torch.dtype, head_width: int) -> AttentionKernel:
    """Give the Triton kernel if it runs here and agrees with torch, or else say why not."""
    try:
        from ltlkit.models.transformer.compiled.gpu_attention import gpu_attention

        found = _trial(gpu_attention, device, dtype, head_width)
        error = relative_error(found, _trial(padded_attention, device, torch.float, head_width))
        if error <= _TOLERANCE:
            return gpu_attention
        cause = f"differs from torch's by {error:.0%}"
    except Exception as failure:  # Triton may be missing, or lack a C compiler or this GPU.
        cause = f"does not run here ({first_line(failure)})"
    logging.getLogger("ltlkit").warning("our attention kernel %s; using torch's slower one", cause)
    return padded_attention


def _trial(
    kernel: AttentionKernel, device: torch.device, dtype: torch.dtype, head_width: int
) -> list[Tensor]:
    """Give a kernel's result and gradients on a fixed batch of three sequences and two heads."""
    generator = torch.Generator().manual_seed(0)
    *parts, direction = torch.randn(4, 64, 2, head_width, generator=generator).to(device, dtype)
    relations = torch.randint(5, (3, 35, 35), generator=generator).to(device, torch.uint8)
    biases = torch.randn(2, 5, generator=generator).to(device)
    packing = Packing.of((torch.arange(35) < torch.tensor([[35], [1], [17]])).to(device), 64)
    inputs = [x.requires_grad_() for x in (*parts, biases)]
    how = PackedAttention(kernel, packing, packing, bias=RelationBias(relations, biases))
    with torch.autocast(device.type, enabled=False):
        out = how(*parts).masked_fill(packing.is_spare[:, None, None], 0)
        return [out.detach(), *torch.autograd.grad(out, inputs, direction)]


@contextmanager
def compiled_layers(network: TokenNetwork) -> Iterator[None]:
    """Run the layers through `torch.compile` within the block, for batches of one shape.

    All layers of a stack share one compilation, which fuses the work between matrix products.
    """
    layers = [module for module in network.modules() if isinstance(module, Layer)]
    forward = torch.compile(Layer.forward, dynamic=False, fullgraph=True)
    for layer in layers:
        vars(layer)["forward"] = partial(forward, layer)
    try:
        with torch._dynamo.config.patch(recompile_limit=_MOST_COMPILATIONS):
            yield
    finally:
        for layer in layers:
            del vars(layer)["forward"]
