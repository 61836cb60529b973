"""A probe that tells which character a random vector stands for, as in arXiv 2305.16349."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTH, _ROUNDS = 64, 3
_REACH = 2  # positions on each side
_FREQUENCY_STEPS = 16


class Probe(nn.Module):
    """A classifier that trains beside the language model, and sends no gradient into it.

    A small model's features at one position say little. So in each round every position receives
    messages from its neighbours, and every symbol aggregates over all its occurrences.
    """

    def __init__(self, width: int, symbols: int) -> None:
        super().__init__()
        self.entry = nn.Linear(width, _WIDTH)
        self.frequency = nn.Linear(_FREQUENCY_STEPS, _WIDTH)
        self.spreads = nn.ModuleList(_mlp(2 * _REACH + 1, 1) for _ in range(_ROUNDS))
        self.gathers = nn.ModuleList(_mlp(2, 2) for _ in range(_ROUNDS))
        self.exit = nn.Linear(_WIDTH, symbols)

    def forward(self, features: Tensor, occurrences: Tensor) -> Tensor:
        """Return logits of shape (batch, symbols in the text, characters).

        `features` is (batch, length, width). `occurrences` is (batch, length, symbols in the text),
        and is 1 where a symbol stands.
        """
        counts = occurrences.sum(dim=1).clamp(min=1)[..., None]
        means = occurrences.mT / counts
        steps = torch.arange(_FREQUENCY_STEPS, device=occurrences.device)
        rarity = -2.5 * (counts / occurrences.shape[1]).log()
        symbols = self.frequency((rarity - steps).clamp(-1, 1)).float()
        x = self.entry(_normed(features.detach()))
        for spread, gather in zip(self.spreads, self.gathers, strict=True):
            padded = functional.pad(_normed(x + occurrences @ symbols), (0, 0, _REACH, _REACH))
            near = [padded[:, start : start + x.shape[1]] for start in range(2 * _REACH + 1)]
            x = x + spread(torch.cat(near, dim=2))
            symbols = symbols + gather(torch.cat([_normed(symbols), _normed(means @ x)], dim=2))
        logits: Tensor = self.exit(_normed(symbols))
        return logits.float()

    def loss(self, features: Tensor, symbols: Tensor, learned_rows: Tensor) -> Tensor:
        """Return the loss over the symbols with a random vector. Ordinary tokens are negative."""
        every_symbol = torch.arange(learned_rows.shape[1], device=symbols.device)
        occurrences = (symbols[..., None] == every_symbol).float()
        losses = -self(features, occurrences).log_softmax(dim=2).diagonal(dim1=1, dim2=2)
        weights = occurrences.sum(dim=1).sqrt() * (learned_rows < 0)
        loss: Tensor = (losses * weights).sum() / weights.sum().clamp(min=1)
        return loss


def _mlp(inputs: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs * _WIDTH, hidden * 2 * _WIDTH),
        nn.ReLU(inplace=True),
        nn.Linear(hidden * 2 * _WIDTH, _WIDTH),
    )


def _normed(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:])
