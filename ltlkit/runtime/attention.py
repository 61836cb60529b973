"""Attention in the form that a GPU's fused kernels need."""

import torch
from torch import Tensor
from torch.nn import functional

_HEAD_ALIGNMENT = 8  # the fused kernels take only head widths that are multiples of this


def fused_attention(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    mask: Tensor | None = None,
    is_causal: bool = False,
) -> Tensor:
    """Compute `scaled_dot_product_attention` on (batch, heads, length, head width).

    Off the CPU it pads the heads with zeros, and avoids cuDNN. That backend builds a plan for each
    new shape, at up to a second each, and batches of similar length come in hundreds of shapes.
    """
    attend, width = functional.scaled_dot_product_attention, queries.shape[-1]
    if queries.is_cpu:
        return attend(queries, keys, values, mask, is_causal=is_causal)
    if spare := -width % _HEAD_ALIGNMENT:
        queries, keys, values = (functional.pad(x, (0, spare)) for x in (queries, keys, values))
    had_cudnn = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        heads = attend(queries, keys, values, mask, is_causal=is_causal, scale=width**-0.5)
    finally:
        torch.backends.cuda.enable_cudnn_sdp(had_cudnn)
    return heads[..., :width] if spare else heads
