"""Stand-ins for the encoder's and the decoder's stacks, which train as compiled code."""

import torch
from torch import Tensor, nn

from ltlkit.models.transformer.base import DecoderState
from ltlkit.models.transformer.compiled.autograd import PackedBatch, run_layers
from ltlkit.models.transformer.encoder_decoder import DecoderStack, EncoderStack
from ltlkit.models.transformer.losses import IGNORE
from ltlkit.models.transformer.tree_positions import TreeBias


class CompiledEncoder(EncoderStack):
    def forward(
        self, x: Tensor, rotation: Tensor | None, mask: Tensor | None, bias: TreeBias | None
    ) -> Tensor:
        if _trains_on_cpu(self):
            return run_encoder(self, x, rotation, mask, bias)
        return super().forward(x, rotation, mask, bias)


class CompiledDecoder(DecoderStack):
    def forward(
        self, x: Tensor, rotation: Tensor, state: DecoderState, needed: Tensor | None = None
    ) -> Tensor:
        if needed is None or state.memory is None or not _trains_on_cpu(self):
            return super().forward(x, rotation, state)
        batch = PackedBatch(x, needed, rotation)
        return batch.unpack(run_layers(self, batch, memory=PackedBatch(*state.memory)))

    def positions_to_score(
        self, x: Tensor, labels: Tensor, state: DecoderState
    ) -> tuple[Tensor, Tensor]:
        needs_sequences = state.copy_source or state.output.dim() > 2
        if needs_sequences or not _trains_on_cpu(self):
            return x, labels
        batch = PackedBatch(x, labels != IGNORE, None)
        return batch.x, batch.pack(labels)


def run_encoder(
    stack: EncoderStack,
    x: Tensor,
    rotation: Tensor | None,
    mask: Tensor | None,
    bias: TreeBias | None,
) -> Tensor:
    """Compute `EncoderStack.forward` in compiled code, with zeros at the padding."""
    batch = PackedBatch(x, mask, rotation)
    return batch.unpack(run_layers(stack, batch, bias=bias))


def on_cpu(module: nn.Module) -> bool:
    """Tell whether the module's weights are 32-bit floats on a CPU, as the kernels require."""
    weight = next(module.parameters())
    return weight.is_cpu and weight.dtype == torch.float32


def _trains_on_cpu(module: nn.Module) -> bool:
    return module.training and on_cpu(module) and not torch.is_autocast_enabled("cpu")
