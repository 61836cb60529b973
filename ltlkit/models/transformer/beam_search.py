"""Batched beam search with a key-value cache, for either kind of transformer.

On a GPU it writes several tokens between two looks at which problems are finished, since each look
waits for the device. It hands out the finished answers while the device writes the next tokens.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import partial
from time import monotonic

import torch
from torch import Tensor

from ltlkit.models.transformer.batches import pad
from ltlkit.models.transformer.losses import AdaCos
from ltlkit.models.transformer.network import DecoderState, TokenNetwork
from ltlkit.models.transformer.vocabulary import END, PAD, START, Vocabulary
from ltlkit.runtime.device import batch_memory, send

_TOKENS_BETWEEN_LOOKS = 8
_MOST_BEAMS = 60_000  # of a batch; CUDA's attention kernels take at most 65,535
_BYTES_PER_PAIR = 400  # of a problem's tokens, for tree positions and the encoder's attention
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
    seconds: float = math.inf,
) -> Iterator[tuple[int, list[str]]]:
    """Yield each problem's index and up to `beam` unchecked answers, the likeliest first.

    Problems come in the order in which they finish. Each has its own limits on symbols and length,
    so its answers do not depend on the other problems in the batch. A batch's time is shared out
    among its unfinished problems. One that has had its `seconds` gets only the beams that have
    ended and rank above all that have not, which may be none.
    """
    prompts = [vocabulary.encode_prompt(problem) for problem in problems]
    order = sorted(range(len(prompts)), key=lambda index: -len(prompts[index]))
    allowed = partial(constraint, vocabulary) if constraint else None
    scale = decoding_scale(network)

    def longest(index: int) -> int:
        return vocabulary.continues or max(2 * len(prompts[index]) - 2, longest_answer) + 8

    while order:
        length = len(prompts[order[0]])
        count = _batch_size(network, beam, length, longest(order[0]))
        batch = [i for i in order[:count] if network.is_packed or len(prompts[i]) == length]
        order = order[len(batch) :]
        id_limits = [max(max(prompts[i]) + 1, vocabulary.ordinary + trained_symbols) for i in batch]
        network.grow(max(id_limits) - vocabulary.ordinary)
        limits = (beam, id_limits, list(map(longest, batch)))
        source, found = pad([prompts[index][:-1] for index in batch]), None
        if network.fast_search and not constraint:
            found = network.fast_search(network, source, len(problems), scale, *limits, seconds)
        if found:
            finished: Iterator[tuple[int, list[list[int]]]] = enumerate(found)
        else:
            openings = [prompts[index][-1] for index in batch]
            search = _Search(network, source, openings, *limits, not vocabulary.continues, allowed)
            finished = search.finished(seconds)
        for row, beams in finished:
            yield batch[row], [vocabulary.decode(ids[1:], problems[batch[row]]) for ids in beams]


def _batch_size(network: TokenNetwork, beam: int, length: int, longest_answer: int) -> int:
    """Count the problems that fit into memory, even if all their answers reach the limit."""
    settings, device = network.settings, next(network.parameters()).device
    cached = 2 * settings.width * (settings.decoder_layers + 1) * (length + beam * longest_answer)
    floats = (
        4 * beam * network.embeddings[0].ordinary
        + cached
        + length * (settings.feed_forward + 8 * settings.width)
    )
    fitting = batch_memory(device) // (4 * floats + _BYTES_PER_PAIR * length**2)
    return max(1, min(fitting, _MOST_BEAMS // beam))


def complete_assignments(
    vocabulary: Vocabulary, source: Tensor, tokens: Tensor, ids: int
) -> Tensor:
    """Allow only the tokens that give each proposition of the formula a value, exactly once."""
    allowed = torch.zeros(*tokens.shape[:2], ids, dtype=torch.bool, device=tokens.device)
    if tokens.shape[2] % 2 == 0:  # after START and a proposition
        for value in vocabulary.encode("01"):
            allowed[..., value] = True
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


@dataclass
class _Beams:
    """The problems that are still in a search. Each tensor has a row for each."""

    rows: Tensor  # in the batch
    source: Tensor
    barred: Tensor  # (problems, vocabulary): the tokens that its answers may not have
    length_limits: Tensor
    tokens: Tensor  # (problems, beams, length)
    scores: Tensor  # (problems, beams)
    ended: Tensor  # (problems, beams)

    def take(self, rows: Tensor) -> "_Beams":
        return _Beams(*(getattr(self, field.name)[rows] for field in fields(self)))


class _Search:
    """The beam search of one batch."""

    @torch.no_grad()
    def __init__(
        self,
        network: TokenNetwork,
        source: Tensor,
        openings: Sequence[int],
        beam: int,
        id_limits: Sequence[int],
        length_limits: Sequence[int],
        can_end: bool,
        allowed: Callable[[Tensor, Tensor, int], Tensor] | None,
    ) -> None:
        self._network, self._beam, self._allowed = network, beam, allowed
        self._started = monotonic()
        self._scale, device = decoding_scale(network), next(network.parameters()).device
        source = send(source, device)
        first, most_ids, longest = send(torch.tensor([openings, id_limits, length_limits]), device)
        self._state: DecoderState = network.encode(source)
        ids = torch.arange(len(self._state.output.shared), device=device)
        barred = (ids >= most_ids[:, None]) | (ids == PAD) | (ids == START)
        barred[:, END] = not can_end
        self._only_pad = torch.where(ids == PAD, 0.0, -math.inf)
        rows = torch.arange(len(source), device=device)
        tokens, scores = first[:, None, None], torch.zeros(len(source), 1, device=device)
        self._beams = _Beams(rows, source, barred, longest, tokens, scores, ended=scores > 0)

    def finished(self, seconds: float) -> Iterator[tuple[int, list[list[int]]]]:
        """Yield each problem's row and its beams."""
        found: list[tuple[int, list[list[int]]]] = []
        while count := len(self._beams.rows):
            for _ in range(1 if self._beams.rows.is_cpu else _TOKENS_BETWEEN_LOOKS):
                self._extend()
            paused = monotonic()
            yield from found
            self._started += monotonic() - paused  # The caller's time does not count.
            found = self._remove_finished()
            seconds -= (monotonic() - self._started) / count
            self._started = monotonic()
            if seconds <= 0:
                found += self._ended_beams()
                break
        yield from found

    def _ended_beams(self) -> list[tuple[int, list[list[int]]]]:
        beams = self._beams
        is_leading = (beams.ended & beams.scores.isfinite()).cumprod(dim=1).bool()
        parts = zip(beams.rows, beams.tokens, is_leading, strict=True)
        return [(int(row), tokens[is_kept].tolist()) for row, tokens, is_kept in parts]

    @torch.no_grad()
    def _extend(self) -> None:
        """Write one more token, without waiting for the device."""
        beams, network = self._beams, self._network
        (problems, width, _), ids = beams.tokens.shape, len(self._only_pad)
        outputs = network.decode(beams.tokens[:, :, -1].reshape(-1, 1), self._state)
        logits = self._scale * outputs.view(problems, width, ids)
        logits = logits.masked_fill(beams.barred[:, None], -math.inf)
        if self._allowed:
            logits = logits.masked_fill(~self._allowed(beams.source, beams.tokens, ids), -math.inf)
        # A finished beam stays in the ranking with its score unchanged.
        steps = torch.where(beams.ended[..., None], self._only_pad, logits.log_softmax(-1))
        extended = beams.scores[..., None] + steps
        lengths = (beams.tokens != PAD).sum(2) - beams.ended.long()  # with the next, without START
        merits = extended / lengths[..., None] ** network.settings.length_penalty
        best = merits.flatten(1).topk(min(self._beam, width * ids)).indices
        parents, chosen = best // ids, best % ids
        rows = torch.arange(problems, device=best.device)[:, None]
        beams.scores = extended.flatten(1).gather(1, best)
        beams.tokens = torch.cat([beams.tokens[rows, parents], chosen[..., None]], dim=2)
        is_cut_off = beams.length_limits[:, None] < beams.tokens.shape[2]
        beams.ended = (chosen == END) | (chosen == PAD) | beams.scores.isinf() | is_cut_off
        self._state.keep_beams((rows * width + parents).flatten())

    def _remove_finished(self) -> list[tuple[int, list[list[int]]]]:
        is_done = self._beams.ended.all(dim=1)
        if not is_done.any():
            return []
        done, kept = self._beams.take(is_done.nonzero()[:, 0]), (~is_done).nonzero()[:, 0]
        self._beams, width = self._beams.take(kept), done.scores.shape[1]
        self._state.keep_problems(kept)
        self._state.keep_beams(
            (kept[:, None] * width + torch.arange(width, device=kept.device)).flatten()
        )
        # With fewer possible answers than beams, the spare beams score minus infinity.
        counts = done.scores.isfinite().sum(dim=1).clamp(min=1).tolist()
        beams = (each[:count] for each, count in zip(done.tokens.tolist(), counts, strict=True))
        return list(zip(done.rows.tolist(), beams, strict=True))
