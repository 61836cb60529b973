"""Batched beam search with a key-value cache, for either kind of transformer."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor

from ltlkit.models.transformer.base import TokenNetwork
from ltlkit.models.transformer.batches import pad
from ltlkit.models.transformer.losses import AdaCos
from ltlkit.models.transformer.vocabulary import END, PAD, START, Vocabulary

_TOKENS_PER_BATCH = 16_384
_TOKEN_PAIRS_PER_BATCH = 1 << 20  # attention's memory grows with these
# AdaCos settles on a scale near 3, at which even a certain token gets a probability near 0.6. Each
# token would then cost so much that the shortest answer wins, right or wrong.
_LEAST_ADACOS_SCALE = 16.0

# A constraint takes problems (count, length), the answers so far (count, beams, length) and the
# number of ids. It tells which tokens may come next (count, beams, ids).
Constraint = Callable[[Vocabulary, Tensor, Tensor, int], Tensor]


def beam_search(
    network: TokenNetwork,
    vocabulary: Vocabulary,
    problems: Sequence[str],
    beam: int,
    trained_symbols: int,
    longest_answer: int,
    constraint: Constraint | None = None,
) -> list[list[str]]:
    """Return up to `beam` unchecked answers for each problem, the likeliest first.

    Each problem has its own limits on symbols and length, so its answers do not depend on the
    other problems in the batch.
    """
    prompts = [vocabulary.encode_prompt(problem) for problem in problems]
    sources = [prompt[:-1] for prompt in prompts]
    order = sorted(range(len(sources)), key=lambda index: -len(sources[index]))
    device, scale = next(network.parameters()).device, decoding_scale(network)
    answers: list[list[str]] = [[] for _ in problems]
    while order:
        length = len(sources[order[0]])
        most = min(_TOKENS_PER_BATCH // (length + 8 * beam), _TOKEN_PAIRS_PER_BATCH // length**2)
        count = max(1, most)
        batch = [i for i in order[:count] if network.reads_padding or len(sources[i]) == length]
        order = order[len(batch) :]
        source = pad([sources[index] for index in batch]).to(device)
        openings = torch.tensor([prompts[index][-1] for index in batch], device=device)
        last_ids = source.amax(dim=1).maximum(openings)
        id_limits = (last_ids + 1).clamp(min=vocabulary.ordinary + trained_symbols)
        length_limits = (2 * (source != PAD).sum(dim=1)).clamp(min=longest_answer) + 8
        if vocabulary.continues:
            length_limits[:] = vocabulary.continues
        network.grow(int(id_limits.max()) - vocabulary.ordinary)
        limits = (beam, id_limits, length_limits)
        found = None
        if network.fast_search and not constraint:
            found = network.fast_search(network, source, len(problems), scale, *limits)
        if found is None:
            allowed = partial(constraint, vocabulary) if constraint else None
            found = _search(network, source, openings, not vocabulary.continues, *limits, allowed)
        for index, beams in zip(batch, found, strict=True):
            answers[index] = [vocabulary.decode(ids[1:]) for ids in beams]
    return answers


def complete_assignments(
    vocabulary: Vocabulary, source: Tensor, tokens: Tensor, ids: int
) -> Tensor:
    """Allow only the tokens that give each proposition of the formula a value, exactly once."""
    allowed = torch.zeros(*tokens.shape[:2], ids, dtype=torch.bool, device=tokens.device)
    if tokens.shape[2] % 2 == 0:  # after START and a proposition
        allowed[..., vocabulary.encode("01")] = True
        return allowed
    allowed.scatter_(2, source[:, None].expand(-1, tokens.shape[1], -1), True)
    allowed.scatter_(2, tokens, False)
    allowed[..., : vocabulary.ordinary] = False
    allowed[..., END] = ~allowed.any(dim=2)
    return allowed


def decoding_scale(network: TokenNetwork) -> float:
    """Return the factor that turns the network's outputs into the logits that rank beams."""
    scale = float(network.loss.scale)
    return max(scale, _LEAST_ADACOS_SCALE) if isinstance(network.loss, AdaCos) else scale


@torch.no_grad()
def _search(
    network: TokenNetwork,
    source: Tensor,
    openings: Tensor,
    can_end: bool,
    beam: int,
    id_limits: Tensor,
    length_limits: Tensor,
    allowed: Callable[[Tensor, Tensor, int], Tensor] | None,
) -> list[list[list[int]]]:
    state, scale = network.encode(source), decoding_scale(network)
    device, ids = source.device, torch.arange(len(state.output), device=source.device)
    barred = (ids >= id_limits[:, None]) | (ids == PAD) | (ids == START)  # (problems, vocabulary)
    barred[:, END] = not can_end
    only_pad = torch.where(ids == PAD, 0.0, -math.inf)

    results: list[list[list[int]]] = [[] for _ in source]
    active = torch.arange(len(source), device=device)
    tokens = openings[:, None, None]  # (active, beams, length)
    scores = torch.zeros(len(source), 1, device=device)
    ended = torch.zeros_like(scores, dtype=torch.bool)
    while len(active):
        beams = tokens.shape[1]
        newest = tokens[:, :, -1].reshape(-1, 1)
        outputs = network.decode(newest, state).view(len(active), beams, -1)
        logits = (scale * outputs).masked_fill(barred[active, None], -math.inf)
        if allowed:
            logits = logits.masked_fill(~allowed(source[active], tokens, len(ids)), -math.inf)
        # A finished beam stays in the ranking with its score unchanged.
        log_probabilities = torch.where(ended[..., None], only_pad, logits.log_softmax(-1))
        extended = scores[..., None] + log_probabilities
        lengths = (tokens != PAD).sum(dim=2) - ended.long()  # with the next token, without START
        merits = extended / lengths[..., None] ** network.settings.length_penalty
        best = merits.flatten(1).topk(min(beam, beams * len(ids))).indices
        scores = extended.flatten(1).gather(1, best)
        parents, chosen = best // len(ids), best % len(ids)
        rows = torch.arange(len(active), device=device)[:, None]
        tokens = torch.cat([tokens[rows, parents], chosen[..., None]], dim=2)
        ended = (chosen == END) | (chosen == PAD) | scores.isinf()

        done = ended.all(dim=1) | (tokens.shape[2] > length_limits[active])
        state.keep_beams((rows * beams + parents)[~done].flatten())
        if done.any():
            # With fewer possible answers than beams, the spare beams score minus infinity.
            counts = scores[done].isfinite().sum(dim=1).clamp(min=1).tolist()
            finished = zip(active[done].tolist(), tokens[done].tolist(), counts, strict=True)
            for problem, found, count in finished:
                results[problem] = found[:count]
            state.keep_problems(~done)
            active, tokens, scores, ended = (x[~done] for x in (active, tokens, scores, ended))
    return results
