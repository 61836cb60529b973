"""Attention in the form that a GPU's fused kernels need."""

from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

_HEAD_ALIGNMENT = 8  # the fused kernels take only head widths that are multiples of this
BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def fused_attention(
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    mask: Tensor | None = None,
    is_causal: bool = False,
) -> Tensor:
    """Compute `scaled_dot_product_attention` on (batch, length, heads, head width).

    Off the CPU it pads the heads with zeros, and avoids cuDNN. That backend builds a plan for each
    new shape, at up to a second each, and batches come in hundreds of shapes.
    """
    attend, width = functional.scaled_dot_product_attention, queries.shape[-1]
    queries, keys, values = (x.transpose(1, 2) for x in (queries, keys, values))
    if queries.is_cpu:
        return attend(queries, keys, values, mask, is_causal=is_causal).transpose(1, 2)
    if spare := -width % _HEAD_ALIGNMENT:
        queries, keys, values = (functional.pad(x, (0, spare)) for x in (queries, keys, values))
    with sdpa_kernel(BACKENDS):
        heads = attend(queries, keys, values, mask, is_causal=is_causal, scale=width**-0.5)
    return heads[..., :width].transpose(1, 2)
