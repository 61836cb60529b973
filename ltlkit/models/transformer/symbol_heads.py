"""An initialisation that lets attention recognise and copy symbols from the first step.

A dual-part model is slow to discover that equal random parts mean the same symbol. These functions
only choose starting weights. Every weight is trained as usual afterwards, and nothing is masked.
"""

import torch

from ltlkit.models.transformer.layers import Attention
from ltlkit.models.transformer.network import Transformer

_MATCH_GAIN = 1.5  # of queries and of keys, which gives the same symbol a score near 10
_COPY_GAIN = 0.7


@torch.no_grad()
def start_symbol_heads(network: Transformer) -> None:
    """Make the last head of each layer match symbols, and the decoder's first head copy them."""
    random_width = network.settings.random_width
    for layer in network.encoder:
        start_matching(layer.self_attention, -1, random_width)
        # Nothing in the encoder writes over the random parts at first.
        layer.self_attention.out.weight[-random_width:] = 0
        layer.feed_forward.get_parameter("3.weight")[-random_width:] = 0
    for layer in network.decoder:
        assert layer.cross_attention
        start_matching(layer.cross_attention, -1, random_width)
        start_copying(layer.cross_attention, 0, random_width)
    if network.tree_positions:
        for name, weight in network.tree_positions.named_parameters():
            if name != "relation":
                (weight if name == "path.weight" else weight.T)[-random_width:] = 0


@torch.no_grad()
def start_matching(attention: Attention, head: int, random_width: int) -> None:
    """Set a head's queries and keys to the random part, so that it attends to the same symbol."""
    rows, identity = _selection(attention, head, random_width)
    attention.query.weight[rows] = attention.key_value.weight[rows] = _MATCH_GAIN * identity


@torch.no_grad()
def start_copying(
    attention: Attention, head: int, random_width: int, gain: float = _COPY_GAIN
) -> None:
    """Make a head add the random parts that it attends to, times `gain`, to its own."""
    rows, identity = _selection(attention, head, random_width)
    attention.key_value.weight.chunk(2)[1][rows] = identity
    attention.out.weight[:, rows] = gain * identity.T


def symbol_channels(attention: Attention, head: int, random_width: int) -> slice:
    """Return the last channels of a head, which take the random part or as much as fits."""
    end = (head % attention.heads + 1) * attention.head_width
    return slice(end - min(random_width, attention.head_width), end)


def _selection(attention: Attention, head: int, random_width: int) -> tuple[slice, torch.Tensor]:
    """Return a head's `symbol_channels`, and the matrix that fills them with the random part."""
    rows = symbol_channels(attention, head, random_width)
    return rows, torch.eye(attention.query.in_features)[rows.start - rows.stop :]
