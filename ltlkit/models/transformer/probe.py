"""A probe, as in arXiv 2305.16349: which character does a random vector stand for?"""

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTH, _ROUNDS = 64, 3
_REACH = 2  # positions on each side
_FREQUENCY_STEPS = 16


class Probe(nn.Module):
    """It learns beside the language model, and sends no gradient into it.

    A small model's features at one position say little. So in each round a symbol gathers from all
    its occurrences, and each position then hears of its neighbours' symbols.
    """

    def __init__(self, width: int, symbols: int) -> None:
        super().__init__()
        self.entry = nn.Linear(width, _WIDTH)
        self.frequency = nn.Linear(_FREQUENCY_STEPS, _WIDTH)
        self.spreads = nn.ModuleList(_block(2 * _REACH + 1, 1) for _ in range(_ROUNDS))
        self.gathers = nn.ModuleList(_block(2, 2) for _ in range(_ROUNDS))
        self.exit = nn.Linear(_WIDTH, symbols)

    def forward(self, features: Tensor, places: Tensor) -> Tensor:
        """Logits (batch, symbols in the text, characters).

        `features` is (batch, length, width). `places` (batch, length, symbols in the text) is 1
        where a symbol stands.
        """
        counts = places.sum(dim=1).clamp(min=1)[..., None]
        means = places.mT / counts
        steps = torch.arange(_FREQUENCY_STEPS, device=places.device)
        rarity = -2.5 * (counts / places.shape[1]).log()
        symbols = self.frequency((rarity - steps).clamp(-1, 1)).float()
        x = self.entry(_normed(features.detach()))
        for spread, gather in zip(self.spreads, self.gathers, strict=True):
            padded = functional.pad(_normed(x + places @ symbols), (0, 0, _REACH, _REACH))
            near = [padded[:, start : start + x.shape[1]] for start in range(2 * _REACH + 1)]
            x = x + spread(torch.cat(near, dim=2))
            symbols = symbols + gather(torch.cat([_normed(symbols), _normed(means @ x)], dim=2))
        logits: Tensor = self.exit(_normed(symbols))
        return logits.float()

    def loss(self, features: Tensor, symbols: Tensor, stand_ins: Tensor) -> Tensor:
        """Over the symbols that have a random vector. In `symbols`, other tokens are negative."""
        own = torch.arange(stand_ins.shape[1], device=symbols.device)
        places = (symbols[..., None] == own).float()
        losses = -self(features, places).log_softmax(dim=2).diagonal(dim1=1, dim2=2)
        weights = places.sum(dim=1).sqrt() * (stand_ins < 0)
        loss: Tensor = (losses * weights).sum() / weights.sum().clamp(min=1)
        return loss


def _block(inputs: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs * _WIDTH, hidden * 2 * _WIDTH),
        nn.ReLU(inplace=True),
        nn.Linear(hidden * 2 * _WIDTH, _WIDTH),
    )


def _normed(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:])
