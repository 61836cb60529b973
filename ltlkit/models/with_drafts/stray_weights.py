"""A weight decay for the weights that tell one draw of the random parts from another.

Every rotation of a draw is as likely as the draw itself, so a weight gains nothing by reading or
writing one particular coordinate of the random part. Such *stray* weights still grow with the
optimiser's noise, and blur the comparison of symbols. What stays free is one gain for each matrix
that passes the random part into a head or out of it as a whole. Only training uses this.
"""

import torch
from torch import Tensor, nn

from ltlkit.models.transformer.layers import Attention
from ltlkit.models.transformer.network import Transformer
from ltlkit.models.transformer.symbol_heads import symbol_channels


@torch.no_grad()
def decay_stray_weights(network: Transformer, readout: nn.Linear, share: float) -> None:
    """Shrink the stray weights by this share. The heads are those that start on the symbols."""
    random_width = network.settings.random_width
    random = [slice(-random_width, None)]

    def decay_attention(attention: Attention, matching: list[int], copying: list[int]) -> None:
        matched, copied = (
            [symbol_channels(attention, head, random_width) for head in heads]
            for heads in (matching, copying)
        )
        keys, values = attention.key_value.weight.chunk(2)
        _decay(attention.query.weight, matched, random, share)
        _decay(keys, matched, random, share)
        _decay(values, copied, random, share)
        _decay(attention.out.weight, random, copied, share)

    for layer in network.encoder:
        decay_attention(layer.self_attention, matching=[-1], copying=[])
    for layer in network.decoder:
        assert layer.cross_attention
        decay_attention(layer.self_attention, matching=[], copying=[0])
        matching = [0, -1] if layer is network.decoder[-1] else [-1]
        decay_attention(layer.cross_attention, matching, copying=[0])
    for layer in (*network.encoder, *network.decoder):
        _decay(layer.feed_forward.get_parameter("1.weight"), [], random, share)
        _decay(layer.feed_forward.get_parameter("3.weight"), random, [], share)
    _decay(readout.weight, [], random, share)
    for norm in network.modules():
        if isinstance(norm, nn.LayerNorm):
            for vector in (norm.weight[-random_width:], norm.bias[-random_width:]):
                vector.lerp_(vector.mean(), share)


def _decay(weight: Tensor, rows: list[slice], columns: list[slice], share: float) -> None:
    """Move these rows and columns towards zero, and where they cross, towards a scaled identity."""
    goal = weight.clone()
    for some in rows:
        goal[some] = 0
    for others in columns:
        goal[:, others] = 0
        for some in rows:
            goal[some, others].diagonal().copy_(weight[some, others].diagonal().mean())
    weight.lerp_(goal, share)
