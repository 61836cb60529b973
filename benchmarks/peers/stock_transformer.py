"""The model that one would write first: `torch.nn.Transformer`, padded batches, no cache."""

import random

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import sdpa_kernel
from torch.nn.utils.rnn import pad_sequence

from ltlkit.config.settings import TrainSettings
from ltlkit.models.transformer.adapter import MAX_TOKENS
from ltlkit.models.transformer.vocabulary import PAD, START
from ltlkit.runtime.attention import BACKENDS


class Stock(nn.Module):
    def __init__(self, settings: TrainSettings, tokens: int, device: torch.device) -> None:
        super().__init__()
        self.embedding = nn.Embedding(tokens, settings.width)
        self.positions = nn.Embedding(MAX_TOKENS, settings.width)
        layers = (settings.encoder_layers, settings.decoder_layers)
        sizes = (settings.width, settings.heads, *layers, settings.feed_forward)
        self.body = nn.Transformer(*sizes, settings.dropout, batch_first=True, norm_first=True)
        self.to(device)
        self._optimizer = torch.optim.AdamW(self.parameters(), 1e-3)
        self._batch_size, self._device = settings.batch_size, device

    def take_step(self, samples: list[tuple[Tensor, ...]], rng: random.Random, bf16: bool) -> None:
        source, target = map(
            self._padded, zip(*rng.choices(samples, k=self._batch_size), strict=True)
        )
        # Left to cuDNN, bf16 would build a plan for each new shape, and be far slower.
        with torch.autocast(self._device.type, torch.bfloat16, bf16), sdpa_kernel(BACKENDS):
            logits = self.train()._decode(target[:, :-1], self._encode(source), source == PAD)
        wanted = target[:, 1:].flatten()
        functional.cross_entropy(logits.flatten(0, 1).float(), wanted, ignore_index=PAD).backward()
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()

    @torch.no_grad()
    def beam_search(self, sources: list[Tensor], beam: int, steps: int) -> list[list[int]]:
        """The encoder runs once, and the decoder reads every beam anew at each step."""
        source = self._padded(sources)
        memory = self.eval()._encode(source).repeat_interleave(beam, dim=0)
        padding = (source == PAD).repeat_interleave(beam, dim=0)
        tokens = source.new_full((len(source), beam, 1), START)
        scores = memory.new_full((len(source), beam), -torch.inf)
        scores[:, 0] = 0
        for _ in range(steps):
            logits = self._decode(tokens.flatten(0, 1), memory, padding)[:, -1]
            extended = scores[..., None] + logits.log_softmax(1).view(len(source), beam, -1)
            scores, best = extended.flatten(1).topk(beam)
            parents = tokens.take_along_dim(best[..., None] // logits.shape[1], dim=1)
            tokens = torch.cat([parents, best[..., None] % logits.shape[1]], dim=2)
        return tokens[:, 0].tolist()

    def _padded(self, rows: list[Tensor] | tuple[Tensor, ...]) -> Tensor:
        return pad_sequence(list(rows), batch_first=True, padding_value=PAD).to(self._device)

    def _embed(self, ids: Tensor) -> Tensor:
        return self.embedding(ids) + self.positions.weight[: ids.shape[1]]

    def _encode(self, source: Tensor) -> Tensor:
        return self.body.encoder(self._embed(source), src_key_padding_mask=source == PAD)

    def _decode(self, tokens: Tensor, memory: Tensor, padding: Tensor) -> Tensor:
        mask = self.body.generate_square_subsequent_mask(tokens.shape[1], self._device)
        masks = {"tgt_mask": mask, "tgt_is_causal": True, "memory_key_padding_mask": padding}
        return self.body.decoder(self._embed(tokens), memory, **masks) @ self.embedding.weight.T
