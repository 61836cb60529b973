"""The decoder-only transformer behind the `Model` protocol, with its measures on running text."""

import math
from collections.abc import Sequence
from random import Random
from statistics import fmean

import torch
from torch.nn import functional

from data_gen.tokenizers import ALPHABET, CHARACTERS
from ltlkit.models.transformer.adapter import TransformerModel
from ltlkit.models.transformer.batches import pad
from ltlkit.models.transformer.losses import IGNORE
from ltlkit.models.transformer.network import DecoderState, TokenNetwork, next_token_labels
from ltlkit.studies.decipher import Decipherer
from ltlkit.studies.decoder_only import DecoderOnlyTransformer

_AT_ONCE = 16


class DecoderOnlyModel(TransformerModel):
    _noun = "decoder"

    def _new_network(self, tokens: Sequence[str], symbols: int) -> TokenNetwork:
        is_text = bool(self.task.continues)
        return DecoderOnlyTransformer(self.settings, len(tokens), symbols, is_text)

    @torch.no_grad()
    def perplexities(self, texts: Sequence[str]) -> dict[str, float]:
        """Give the perplexity of characters that follow 0-3, 4-15, 16-63, 64-127, ... others."""
        network, vocabulary, longest = self.network.eval(), self.vocabulary, max(map(len, texts))
        device = next(network.parameters()).device
        rows = [vocabulary.encode_prompt(CHARACTERS.join(text)) for text in texts]
        network.grow(max(map(max, rows)) + 1 - vocabulary.ordinary)
        sums, counts = torch.zeros(2, longest, dtype=torch.float64)
        embedding, output = network.rows(1)
        for start in range(0, len(rows), _AT_ONCE):
            ids = pad(rows[start : start + _AT_ONCE]).to(device)
            logits = network.loss.scale * network.decode(
                ids[:, :-1], DecoderState(embedding, output)
            )
            labels = next_token_labels(ids)
            losses = functional.cross_entropy(logits.mT, labels, reduction="none")
            sums[: labels.shape[1]] += losses.sum(dim=0).cpu()
            counts[: labels.shape[1]] += (labels != IGNORE).sum(dim=0).cpu()
        starts = [start for start in (0, 4, 16, 64, 128, 256, 512) if start < longest]
        return {
            f"{low}-{high - 1}": math.exp(sums[low:high].sum() / counts[low:high].sum())
            for low, high in zip(starts, [*starts[1:], longest], strict=True)
        }

    def deciphered(self, texts: Sequence[str]) -> dict[str, float] | None:
        """Give the share of characters recovered, each text under its own random substitution."""
        if not texts or getattr(self.network, "probe", None) is None:
            return None
        decipherer, rng = Decipherer(self), Random(0)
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
