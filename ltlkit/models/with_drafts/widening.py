"""Widening a trained network, so that more symbols can have orthogonal random parts.

Every dimension is split into several, and the weights are shared out so that the network computes
what it did before, as in Net2Net (arXiv 1511.05641). The random part grows with the rest. That is
of use only after `stray_weights.py` has made the weights treat all its coordinates alike.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from ltlkit.config.settings import EncoderDecoderSettings, RandomMethod
from ltlkit.models.transformer.layers import Attention
from ltlkit.models.with_drafts.network import DraftingTransformer

_LARGEST_FACTOR = 8  # time grows with its square


def factor_for(settings: EncoderDecoderSettings, symbols: int) -> int:
    """Return how many times wider the network must be, for so many symbols to be orthogonal."""
    is_orthogonal = settings.random_method == RandomMethod.ORTHOGONAL and settings.normalize_parts
    if not (is_orthogonal and settings.stray_decay):
        return 1
    return min(_LARGEST_FACTOR, 1 + symbols // settings.random_width)


@torch.no_grad()
def widened(
    network: DraftingTransformer,
    settings: EncoderDecoderSettings,
    tokens: Sequence[str],
    factor: int,
) -> DraftingTransformer:
    """Return a copy of the network that is `factor` times as wide, for answering only."""
    width, random_width = factor * settings.width, factor * settings.random_width
    wider = replace(settings, width=width, random_width=random_width)
    with torch.random.fork_rng(devices=()):
        wide = DraftingTransformer(wider, tokens, 1, network.steps)
    wide.loss, wide.most_drafts = network.loss, network.most_drafts
    wide.to(network.readout.weight.device).eval()

    for name, module in wide.named_modules():
        for key, weight in module.named_parameters(recurse=False):
            narrow = network.get_submodule(name).get_parameter(key)
            weight.copy_(_split(narrow, weight.shape, isinstance(module, nn.Linear)))
    for module in wide.modules():
        if isinstance(module, Attention):
            module.query.weight.div_(math.sqrt(factor))  # A score now sums over all the copies.
    for layer in wide.decoder:
        _keep_frequencies(layer.self_attention, factor)
    if not settings.normalize_features:  # A token's logit, too, sums over all the copies.
        for weight in wide.decoder_norm.parameters():
            weight.div_(math.sqrt(factor))
    return wide


def _split(weight: Tensor, shape: torch.Size, is_linear: bool) -> Tensor:
    """Give each copy of a dimension the value that the dimension had."""
    factors = [wide // narrow for wide, narrow in zip(shape, weight.shape, strict=True)]
    copies = weight.new_ones(factors)
    if is_linear and weight.dim() == 2:
        # Between two widened sides each copy feeds only itself, and so keeps its own random part.
        copies = copies[0].diag() if min(factors) > 1 else copies / factors[1]
    return torch.kron(weight.contiguous(), copies)


def _keep_frequencies(attention: Attention, factor: int) -> None:
    """Merge the copies of each rotary pair into the first, which alone turns at the old rate."""
    for weight in (attention.query.weight, attention.key_value.weight.chunk(2)[0]):
        merged = weight.unflatten(0, (-1, 2, factor)).sum(2) / math.sqrt(factor)
        weight.zero_().unflatten(0, (-1, factor, 2))[:, 0] = merged
