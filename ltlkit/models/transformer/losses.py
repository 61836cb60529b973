"""The losses that a transformer trains with. Each has a `scale` that turns outputs into logits."""

import math
from typing import SupportsFloat, SupportsIndex

import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.runtime.distributed import ProcessGroup
from solvers.support.errors import require_type

IGNORE = -100  # the target of a padding position, as in torch's own losses


class AdaCos(nn.Module):
    """Cross-entropy over cosines, with a scale that adapts to each batch (arXiv 1905.00292).

    It takes cosines (..., classes) and targets (...). Every position counts as one sample, except
    those whose target is `ignore_index`. The scale changes only in training mode, and is saved with
    the state; multiply cosines by it to get logits. Under `torch.distributed` it adapts to the
    batches of all processes together, so each must call it at every training step.

    >>> loss = AdaCos(classes=3)
    >>> cosines = torch.tensor([[[0.9, 0.1, 0.0], [0.5, 0.5, 0.5]]])
    >>> bool(loss(cosines, torch.tensor([[0, -100]])) < math.log(3))
    True
    """

    scale: Tensor

    def __init__(self, classes: int, max_scale: float = 100.0, ignore_index: int = IGNORE) -> None:
        super().__init__()
        require_type(SupportsFloat, "a number", classes=classes, max_scale=max_scale)
        require_type(SupportsIndex, "a whole number", ignore_index=ignore_index)
        self.max_scale = max_scale
        self.ignore_index = ignore_index
        # The paper's starting value is zero for two classes, which would stop all learning.
        self.register_buffer("scale", torch.tensor(math.sqrt(2) * math.log(max(classes - 1, 2))))

    def forward(self, cosines: Tensor, targets: Tensor) -> Tensor:
        cosines, targets = cosines.reshape(-1, cosines.shape[-1]).float(), targets.reshape(-1)
        if self.training:
            self._adapt(cosines.detach(), targets)
        logits = self.scale.clone() * cosines  # another call may come before the backward pass
        return functional.cross_entropy(logits, targets, ignore_index=self.ignore_index)

    def _adapt(self, cosines: Tensor, targets: Tensor) -> None:
        # Masks instead of selections keep every shape fixed, so a GPU need not be waited for.
        counted = targets != self.ignore_index
        index = (targets * counted).unsqueeze(1)
        others = (self.scale * cosines).scatter(1, index, -math.inf).logsumexp(dim=1)
        both = torch.stack([others, cosines.gather(1, index).squeeze(1)])
        others, correct = ProcessGroup.current().joined(both.masked_fill(~counted, math.nan))
        counted = ~correct.isnan()
        log_mean_others = others.masked_fill(~counted, -math.inf).logsumexp(0) - counted.sum().log()
        scale = log_mean_others / correct.nanmedian(dim=0).values.clamp(min=math.cos(math.pi / 4))
        # The floor keeps the scale positive once the wrong classes have all become unlikely.
        scale = torch.where(scale.isfinite(), scale.clamp(1.0, self.max_scale), self.scale)
        self.scale.copy_(scale)  # in place, since a CUDA graph reads fixed addresses


class CrossEntropy(nn.Module):
    """Ordinary cross-entropy, at a fixed scale."""

    def __init__(self, scale: float) -> None:
        super().__init__()
        self.scale = scale

    def forward(self, outputs: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(
            self.scale * outputs.flatten(0, -2).float(), targets.flatten()
        )
