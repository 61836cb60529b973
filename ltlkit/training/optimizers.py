"""The optimisers and the learning-rate schedule."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import torch
from torch import Tensor, nn

from ltlkit.config.settings import Optimizer, Schedule, TrainSettings
from ltlkit.models.base import Network

_WARM_UP = 0.02  # shares of the budget
_COOL_DOWN = 0.7
_LEAST_RATE = 0.01  # as a share of the peak
_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)


class Muon(torch.optim.Optimizer):
    """Muon (Jordan et al., 2024): momentum whose update is made orthogonal.

    The update is scaled to take AdamW's learning rates, as in arXiv 2502.16982.

    `torch.optim.Muon` works matrix by matrix in bf16, which a CPU without bf16 emulates
    slowly. This one uses bf16 only if told to, and takes all matrices of one shape together.
    """

    def __init__(
        self, matrices: Iterable[nn.Parameter], lr: float, weight_decay: float, bf16: bool
    ) -> None:
        self._dtype = torch.bfloat16 if bf16 else torch.float32
        by_shape: dict[torch.Size, list[nn.Parameter]] = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": group} for group in by_shape.values()]
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            matrices = group["params"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            state = self.state[matrices[0]]
            momentum = state.setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonalize(gradients.lerp_(momentum, _MOMENTUM), self._dtype)
            size = 0.2 * math.sqrt(max(matrices[0].shape))  # matches the RMS of an AdamW update
            torch._foreach_mul_(matrices, 1 - group["lr"] * group["weight_decay"])
            # The rate may be a tensor, which `alpha` does not take.
            torch._foreach_sub_(matrices, (updates * (group["lr"] * size)).unbind())


def make_optimizers(
    model: Network, settings: TrainSettings, bf16: bool
) -> list[torch.optim.Optimizer]:
    matrices = model.matrices()
    others = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
    rate, decay = settings.learning_rate, settings.weight_decay
    adamw = partial(torch.optim.AdamW, betas=(0.9, settings.beta2), fused=True)
    for_matrices = partial(Muon, bf16=bf16) if settings.optimizer == Optimizer.MUON else adamw
    return [for_matrices(matrices, rate, weight_decay=decay), adamw(others, rate, weight_decay=0.0)]


def learning_rate(settings: TrainSettings, step: int, progress: float) -> float:
    """Give the rate after `step` steps, which have spent the share `progress` of the budget."""
    if (steps := settings.warm_up_steps) is None:
        rise, peak = max(_LEAST_RATE, progress / _WARM_UP), _WARM_UP
    else:
        rise, peak = (step + 1) / max(1, steps), steps / (settings.steps or math.inf)
    if settings.schedule == Schedule.LINEAR:
        fall = max(_LEAST_RATE, (1 - progress) / _COOL_DOWN)
    else:
        past_peak = (progress - peak) / (1 - peak) if progress > peak else 0.0
        fall = (1 + math.cos(math.pi * past_peak)) / 2
    return settings.learning_rate * min(1.0, rise, fall)


def _orthogonalize(stack: Tensor, dtype: torch.dtype) -> Tensor:
    """Bring the singular values of (count, rows, columns) near one, by Newton-Schulz steps."""
    tall = stack.shape[1] > stack.shape[2]
    x = stack.mT if tall else stack
    x = (x / (x.square().sum(dim=(1, 2), keepdim=True).sqrt() + 1e-7)).to(dtype)
    a, b, c = _NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return (x.mT if tall else x).float()
