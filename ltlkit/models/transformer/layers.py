"""The layer that both transformers are stacked from."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.config.settings import TransformerSettings
from ltlkit.models.transformer.rotary import rotate

KeysValues = tuple[Tensor, Tensor]  # each (batch, heads, length, head width)


class Attention(nn.Module):
    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        self.query = nn.Linear(settings.width, settings.width, bias=False)
        self.key_value = nn.Linear(settings.width, 2 * settings.width, bias=False)
        self.out = nn.Linear(settings.width, settings.width, bias=False)

    def keys_values(self, x: Tensor, rotation: Tensor | None) -> KeysValues:
        keys, values = self.key_value(x).unflatten(-1, (2, self.heads, -1)).unbind(2)
        return rotate(keys, rotation).transpose(1, 2), values.transpose(1, 2)

    def forward(
        self,
        x: Tensor,
        context: KeysValues,
        rotation: Tensor | None,
        visible: Tensor | None = None,
        causal: bool = False,
    ) -> Tensor:
        queries = rotate(self.query(x).unflatten(-1, (self.heads, -1)), rotation)
        # Beams that share one context ask as if they were one longer sequence.
        queries = queries.reshape(len(context[0]), -1, *queries.shape[2:]).transpose(1, 2)
        mixed = functional.scaled_dot_product_attention(
            queries, *context, attn_mask=visible, is_causal=causal
        )
        out: Tensor = self.out(mixed.transpose(1, 2).reshape(x.shape))
        return out


class Layer(nn.Module):
    """A pre-norm layer. `with_cross`, it also attends to an encoded problem."""

    def __init__(self, settings: TransformerSettings, with_cross: bool) -> None:
        super().__init__()
        self.own_norm = nn.LayerNorm(settings.width)
        self.own = Attention(settings)
        if with_cross:
            self.cross_norm = nn.LayerNorm(settings.width)
            self.cross = Attention(settings)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(settings.width),
            nn.Linear(settings.width, settings.feed_forward, bias=False),
            nn.ReLU(inplace=True),
            nn.Linear(settings.feed_forward, settings.width, bias=False),
        )
        self.dropout = nn.Dropout(settings.dropout)
        # Each block starts close to doing nothing, which shortens the first plateau.
        with torch.no_grad():
            for name, weight in self.named_parameters():
                if name.endswith(("out.weight", "feed_forward.3.weight")):
                    weight.mul_(0.1)


def layers_of(stack: nn.ModuleList) -> list[Layer]:
    return [layer for layer in stack if isinstance(layer, Layer)]
