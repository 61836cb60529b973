"""Batched beam search with a cache of keys and values."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ltlkit.batches import source_tensors
from ltlkit.model import Transformer
from ltlkit.vocabulary import END, PAD, START, Vocabulary

_TOKENS_PER_BATCH = 16_384


def beam_search(
    model: Transformer,
    vocabulary: Vocabulary,
    problems: Sequence[str],
    beam: int,
    trained_symbols: int,
    longest_answer: int,
) -> list[list[str]]:
    """For each problem, up to `beam` answers as they came from the model, the likeliest first.

    Each problem has its own limits on symbols and length, so its answers do not depend on the
    other problems in the batch.
    """
    sources = [vocabulary.encode(problem) for problem in problems]
    order = sorted(range(len(sources)), key=lambda index: -len(sources[index]))
    device = next(model.parameters()).device
    answers: list[list[str]] = [[] for _ in problems]
    while order:
        count = max(1, _TOKENS_PER_BATCH // (len(sources[order[0]]) + 8 * beam))
        batch, order = order[:count], order[count:]
        source, paths = source_tensors([sources[index] for index in batch], vocabulary, device)
        id_limits = (source.amax(dim=1) + 1).clamp(min=vocabulary.ordinary + trained_symbols)
        length_limits = (2 * (source != PAD).sum(dim=1)).clamp(min=longest_answer) + 8
        model.grow(int(id_limits.max()) - vocabulary.ordinary)
        found = _search(model, source, paths, beam, id_limits, length_limits)
        for index, beams in zip(batch, found, strict=True):
            answers[index] = [vocabulary.decode(ids) for ids in beams]
    return answers


@torch.no_grad()
def _search(
    model: Transformer,
    source: Tensor,
    paths: Tensor,
    beam: int,
    id_limits: Tensor,
    length_limits: Tensor,
) -> list[list[list[int]]]:
    state = model.encode(source, paths)
    device, ids = source.device, torch.arange(len(state.output), device=source.device)
    barred = (ids >= id_limits[:, None]) | (ids == PAD) | (ids == START)  # (problems, vocabulary)
    only_pad = torch.where(ids == PAD, 0.0, -math.inf)

    results: list[list[list[int]]] = [[] for _ in source]
    active = torch.arange(len(source), device=device)
    tokens = torch.full((len(source), 1, 1), START, device=device)  # (active, beams, length)
    scores = torch.zeros(len(source), 1, device=device)
    ended = torch.zeros_like(scores, dtype=torch.bool)
    while len(active):
        beams = tokens.shape[1]
        outputs = model.decode(tokens[:, :, -1].reshape(-1, 1), state).view(len(active), beams, -1)
        logits = (model.loss.scale * outputs).masked_fill(barred[active, None], -math.inf)
        # An ended beam stays in the race with its score unchanged.
        extended = scores[..., None] + torch.where(
            ended[..., None], only_pad, logits.log_softmax(-1)
        )
        scores, best = extended.flatten(1).topk(min(beam, beams * len(ids)))
        parents, chosen = best // len(ids), best % len(ids)
        rows = torch.arange(len(active), device=device)[:, None]
        tokens = torch.cat([tokens[rows, parents], chosen[..., None]], dim=2)
        ended = (chosen == END) | (chosen == PAD) | scores.isinf()

        done = ended.all(dim=1) | (tokens.shape[2] > length_limits[active])
        state.keep_beams((rows * beams + parents)[~done].flatten())
        if done.any():
            for problem, found, real in zip(
                active[done].tolist(),
                tokens[done].tolist(),
                (~scores[done].isinf()).tolist(),
                strict=True,
            ):
                results[problem] = [
                    row for row, is_real in zip(found, real, strict=True) if is_real
                ]
            state.keep_problems(~done)
            active, tokens, scores, ended = (x[~done] for x in (active, tokens, scores, ended))
    return results
