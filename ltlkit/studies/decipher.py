"""Breaking a substitution cipher with a lexinvariant model's probe.

Such a model reads a cipher just as it reads plain text, since no symbol has a vector of its own.
"""

import math
from collections import Counter

import torch
from torch import Tensor
from torch.nn import functional

from data_gen.tokenizers import ALPHABET
from ltlkit.models.base import Model
from ltlkit.models.transformer.network import DecoderState
from ltlkit.models.transformer.vocabulary import START
from ltlkit.studies.decoder_only import DecoderOnlyTransformer
from ltlkit.studies.lexinvariant import LexinvariantEmbedding
from solvers.support.errors import InputError

_READINGS = 4  # each with other random vectors
_MOST_WINDOWS = 16
_ROUNDS = 16


class Decipherer:
    """A decipherer finds keys with a lexinvariant decoder that was trained on text."""

    def __init__(self, model: Model) -> None:
        network = model.network.eval()
        if not isinstance(network, DecoderOnlyTransformer) or not isinstance(
            embedding := network.embeddings[0], LexinvariantEmbedding
        ):
            raise InputError("is not a lexinvariant decoder, which deciphering needs")
        if network.probe is None:
            raise InputError("has no probe: it was not trained on text, or with --no-probe")
        self._network, self._probe, self._embedding = network, network.probe, embedding
        self._window = model.metadata.largest_problem + 1
        self._characters, self._unseen = model.metadata.symbols, model.metadata.unseen

    @property
    def can_step(self) -> bool:
        """Whether the model has learned to read texts of which any share of symbols is known."""
        return self._embedding.shares[0] < self._embedding.shares[1]

    @torch.no_grad()
    def key(self, cipher: str, stepwise: bool = True) -> dict[str, str]:
        """Map each character of the cipher to the one that it stands for, one to one.

        With `stepwise`, the surest symbols get their characters' learned rows in each round, and
        the cipher is read again.
        """
        symbols = [symbol for symbol, _ in Counter(cipher).most_common()]
        if len(symbols) > (most := self._characters - len(self._unseen)):
            raise InputError(f"has {len(symbols)} different characters; the model knows {most}")
        numbers = {symbol: number for number, symbol in enumerate(symbols)}
        length = min(len(cipher), self._window)
        count = min(_MOST_WINDOWS, math.ceil(len(cipher) / length))
        starts = (index * (len(cipher) - length) // max(1, count - 1) for index in range(count))
        windows = [[numbers[symbol] for symbol in cipher[at : at + length]] for at in starts]
        device = self._embedding.centre.device
        text = torch.tensor(windows * math.ceil(_READINGS / count), device=device)

        key = torch.full((len(symbols),), -1, device=text.device)
        rounds = _ROUNDS if stepwise and self.can_step else 1
        for done in range(1, rounds + 1):
            # Few at first, while a mistake would mislead every later round.
            wanted = math.ceil(len(symbols) * (done / rounds) ** 2)
            if (missing := wanted - int((key >= 0).sum())) > 0:
                self._embedding.redraw(done)
                _fix_surest(key, self._evidence(text, key), missing)
        self._embedding.redraw(0)
        return dict(zip(symbols, (ALPHABET[index] for index in key.tolist()), strict=True))

    def _evidence(self, text: Tensor, key: Tensor) -> Tensor:
        """Score (symbols, characters), giving the symbols that `key` knows their learned rows."""
        ids = functional.pad(text + self._embedding.ordinary, (1, 0), value=START)
        rows = self._embedding.rows_with(*self._embedding.draw_for(key.expand(len(text), -1)))
        features = self._network.features(ids, DecoderState(rows, rows))
        one_hot = functional.one_hot(functional.pad(text + 1, (1, 0)), len(key) + 1)
        occurrences = one_hot[..., 1:].float()
        weights = occurrences.sum(dim=1)[..., None]  # a window counts by the symbol's frequency
        scores = self._probe(features, occurrences).log_softmax(dim=2)
        evidence: Tensor = (weights * scores).sum(dim=0) / weights.sum(dim=0).clamp(min=1)
        evidence[:, self._unseen] = -math.inf
        return evidence


def _fix_surest(key: Tensor, evidence: Tensor, count: int) -> None:
    """Add to `key` the `count` symbols whose best character leads by the widest margin."""
    for _ in range(count):
        evidence[:, key[key >= 0]] = -math.inf
        best, second = evidence.topk(2).values.T
        symbol = (best - second).masked_fill(key >= 0, -1).argmax()
        key[symbol] = evidence[symbol].argmax()
