"""The measures of a model of running text: perplexity, and how well its probe deciphers."""

import math
from collections.abc import Sequence
from random import Random
from statistics import fmean

import torch
from torch.nn import functional

from data_gen.tokenizers import ALPHABET, CHARACTERS
from ltlkit.models.base import Model
from ltlkit.models.transformer.base import DecoderState, TokenNetwork, next_token_labels
from ltlkit.models.transformer.batches import pad
from ltlkit.models.transformer.losses import IGNORE
from ltlkit.models.transformer.other_papers.decipher import Decipherer
from ltlkit.models.transformer.vocabulary import Vocabulary

_AT_ONCE = 16


@torch.no_grad()
def perplexities(
    network: TokenNetwork, vocabulary: Vocabulary, texts: Sequence[str]
) -> dict[str, float]:
    """Give the perplexity of characters that follow 0-3, 4-15, 16-63, 64-127, ... others."""
    network, longest = network.eval(), max(map(len, texts))
    device = next(network.parameters()).device
    rows = [vocabulary.encode_prompt(CHARACTERS.join(text)) for text in texts]
    network.grow(max(map(max, rows)) + 1 - vocabulary.ordinary)
    sums, counts = torch.zeros(2, longest, dtype=torch.float64)
    embedding, output = network.rows(1)
    for start in range(0, len(rows), _AT_ONCE):
        ids = pad(rows[start : start + _AT_ONCE]).to(device)
        logits = network.loss.scale * network.decode(ids[:, :-1], DecoderState(embedding, output))
        labels = next_token_labels(ids)
        losses = functional.cross_entropy(logits.mT, labels, reduction="none")
        sums[: labels.shape[1]] += losses.sum(dim=0).cpu()
        counts[: labels.shape[1]] += (labels != IGNORE).sum(dim=0).cpu()
    starts = [start for start in (0, 4, 16, 64, 128, 256, 512) if start < longest]
    return {
        f"{low}-{high - 1}": math.exp(sums[low:high].sum() / counts[low:high].sum())
        for low, high in zip(starts, [*starts[1:], longest], strict=True)
    }


def deciphered(model: Model, texts: Sequence[str]) -> dict[str, float] | None:
    """Give the share of characters recovered, each text under its own random substitution."""
    if not texts or getattr(model.network, "probe", None) is None:
        return None
    decipherer, rng = Decipherer(model), Random(0)
    shares: dict[str, list[float]] = {}
    for text in texts:
        shuffled = rng.sample(ALPHABET, len(ALPHABET))
        cipher = text.translate(dict(zip(map(ord, ALPHABET), shuffled, strict=True)))
        keys = {"at_once": decipherer.key(cipher, stepwise=False)}
        if decipherer.can_step:
            keys["step_by_step"] = decipherer.key(cipher)
        for way, key in keys.items():
            hits = [key[symbol] == truth for symbol, truth in zip(cipher, text, strict=True)]
            shares.setdefault(way, []).append(fmean(hits))
    return {way: fmean(values) for way, values in shares.items()}
