"""The compiled twin of `beam_search.py`, for the encoder-decoder transformer.

A problem keeps the keys and values of all its beams' tokens in one cache, and each beam masks those
of the others. So no key is copied when the beams are reordered.
"""

import math
from typing import NamedTuple

import numpy as np

from ltlkit.models.compiled.matmul import matmul
from ltlkit.models.transformer.compiled.attention import AttentionMask, Heads, attend
from ltlkit.models.transformer.compiled.pointwise import layer_norm, relu, rotate
from solvers.compiled.rows import Array
from solvers.support.jit import helper, kernel


class DecoderArrays(NamedTuple):
    """A layer's blocks are self-attention, cross-attention and the feed-forward network."""

    norms: Array  # (layers, 3 blocks, gain and bias, width)
    attention: Array  # (layers, 2 blocks, 4 * width, width): scaled query, key, value and out
    up: Array  # (layers, feed-forward, width)
    down: Array  # (layers, width, feed-forward)
    show_or_hide: Array  # (heads, 2): the attention biases 0 and minus infinity
    embedding: Array
    last_norm: Array
    output: Array  # scaled to give logits, and padded to a multiple of `LANES` rows
    normalizes: bool
    rope: Array  # for each position
    is_rotary: bool  # whether cross-attention uses RoPE
    memory: Array  # (layers, tokens, keys and values), of all problems


class SearchProblems(NamedTuple):
    starts: Array  # in the memory
    ends: Array
    id_limits: Array
    length_limits: Array
    penalties: Array  # for each length of an answer, what its log-probability is divided by


class Beams(NamedTuple):
    """The beams of several problems. Each array is indexed by problem, and then by beam."""

    scores: Array  # after the length penalty; minus infinity for no beam
    tokens: Array  # padded
    masked: Array  # for each entry of the cache, whether it is another beam's
    pad: int  # the special tokens' ids, passed in so that the kernel imports no tokenizer
    start: int
    end: int


class SearchScratch(NamedTuple):
    cache: Array  # (problems, layers, entries, keys and values)
    cached: Array  # for each problem, how many entries
    bounds: Array  # for each problem, its rows among the beams that go on
    pair: Array  # (2, 2): the bounds of one problem's queries and keys
    parents: Array  # (beams,)
    mask: Array  # (1, beams, entries)
    panel: Array
    tile: Array
    attention_weights: Array
    x: Array  # from here on, a row for each beam
    normed: Array
    queries: Array
    keys_values: Array
    output: Array
    hidden: Array
    rope: Array
    logits: Array


@kernel
def search(
    network: DecoderArrays,
    problems: SearchProblems,
    beams: Beams,
    other: Beams,
    work: SearchScratch,
    start: int,
    stop: int,
) -> None:
    """Extend each problem's beams by the steps from `start` to `stop`. `other` is scratch."""
    for step in range(start, min(stop, beams.tokens.shape[2])):
        rows = 0
        for problem in range(len(problems.starts)):
            for beam in range(beams.scores.shape[1]):
                if step < problems.length_limits[problem] and _is_open(beams, problem, beam, step):
                    _copy(work.x[rows], network.embedding[beams.tokens[problem, beam, step]])
                    _copy(work.rope[rows], network.rope[step])
                    entry = work.cached[problem] + rows - work.bounds[problem]
                    beams.masked[problem, beam, entry] = 0
                    rows += 1
            work.bounds[problem + 1] = rows
        if not rows:
            return
        _decode(network, problems, beams, work, step)
        for problem in range(len(problems.starts)):
            count = work.bounds[problem + 1] - work.bounds[problem]
            if count:
                work.cached[problem] += count
                _extend_beams(problems, beams, other, work, problem, step)


@helper
def _is_open(beams: Beams, problem: int, beam: int, step: int) -> bool:
    token = beams.tokens[problem, beam, step]
    return bool(beams.scores[problem, beam] > -np.inf and token != beams.end and token != beams.pad)


@helper
def _decode(
    network: DecoderArrays, problems: SearchProblems, beams: Beams, work: SearchScratch, step: int
) -> None:
    """Run the decoder for one step, from `work.x` to `work.logits`."""
    panel, pair, rows = work.panel, work.pair, work.bounds[-1]
    x, normed = work.x[:rows], work.normed[:rows]
    queries, output = work.queries[:rows], work.output[:rows]
    width, hidden, rope = x.shape[1], work.hidden[:rows], work.rope[:rows]
    for layer in range(len(network.norms)):
        for block in range(2):
            matrix = network.attention[layer, block]
            layer_norm(x, network.norms[layer, block], normed)
            matmul(queries, normed, matrix[:width].T, False, panel)
            if block == 0:
                matmul(work.keys_values[:rows], normed, matrix[width : 3 * width].T, False, panel)
                rotate(work.keys_values[:, :width], rope)
            if block == 0 or network.is_rotary:
                rotate(queries[:, ::1], rope)
            for problem in range(len(problems.starts)):
                start, end = work.bounds[problem], work.bounds[problem + 1]
                if start == end:
                    continue
                if block == 0:
                    entries = _extend_cache(beams, work, problem, layer, step)
                    context = work.cache[problem, layer, :entries]
                else:
                    context = network.memory[
                        layer, problems.starts[problem] : problems.ends[problem]
                    ]
                pair[0, 1], pair[1, 1] = end - start, len(context)
                hides = work.mask[: 1 - block]  # cross-attention hides nothing
                mask = AttentionMask(pair[0], pair[1], False, hides, network.show_or_hide)
                keys, values = context[:, :width], context[:, width:]
                heads = Heads(queries[start:end], keys, values, output[start:end])
                attend(heads, mask, work.attention_weights, work.tile)
            matmul(x, output, matrix[3 * width :].T, True, panel)
        layer_norm(x, network.norms[layer, 2], normed)
        matmul(hidden, normed, network.up[layer].T, False, panel)
        relu(hidden)
        matmul(x, hidden, network.down[layer].T, True, panel)
    layer_norm(x, network.last_norm, normed)
    matmul(work.logits[:rows], normed, network.output.T, False, panel)
    for row in range(rows if network.normalizes else 0):
        squares = 1e-24
        for value in normed[row]:
            squares += value * value
        factor = 1 / math.sqrt(squares)
        for token in range(work.logits.shape[1]):
            work.logits[row, token] *= factor


@helper
def _extend_cache(beams: Beams, work: SearchScratch, problem: int, layer: int, step: int) -> int:
    """Cache this step's keys and values, fill `work.mask`, and return the number of entries."""
    start, first, row = work.bounds[problem], work.cached[problem], 0
    entries = int(first + work.bounds[problem + 1] - start)
    for beam in range(beams.scores.shape[1]):
        if _is_open(beams, problem, beam, step):
            _copy(work.cache[problem, layer, first + row], work.keys_values[start + row])
            _copy(work.mask[0, row, :entries], beams.masked[problem, beam])
            row += 1
    return entries


@helper
def _extend_beams(
    problems: SearchProblems,
    beams: Beams,
    other: Beams,
    work: SearchScratch,
    problem: int,
    step: int,
) -> None:
    """Replace a problem's beams with their best extensions."""
    scores, chosen = other.scores[problem], other.tokens[problem, :, step + 1]
    row, ids, penalties = work.bounds[problem], problems.id_limits[problem], problems.penalties
    for beam in range(len(scores)):
        scores[beam], chosen[beam], work.parents[beam] = -np.inf, beams.pad, 0
    for beam in range(len(scores)):
        score = beams.scores[problem, beam]
        if not _is_open(beams, problem, beam, step):  # a finished beam keeps its score
            _insert(scores, chosen, work.parents, score, beams.pad, beam)
            continue
        logits, peak, total = work.logits[row, :ids], np.float32(-np.inf), 0.0
        logits[beams.pad] = logits[beams.start] = -np.inf
        for logit in logits:
            peak = max(peak, logit)
        for logit in logits:
            total += math.exp(logit - peak)
        offset = score * penalties[step] - peak - math.log(total)
        for token in range(ids):
            extended = (logits[token] + offset) / penalties[step + 1]
            _insert(scores, chosen, work.parents, extended, token, beam)
        row += 1
    for beam, parent in enumerate(work.parents):
        _copy(other.tokens[problem, beam, : step + 1], beams.tokens[problem, parent])
        _copy(other.masked[problem, beam, : work.cached[problem]], beams.masked[problem, parent])
    for beam in range(len(scores)):
        beams.scores[problem, beam] = scores[beam]
        _copy(beams.tokens[problem, beam, : step + 2], other.tokens[problem, beam])
        _copy(beams.masked[problem, beam, : work.cached[problem]], other.masked[problem, beam])


@helper
def _insert(
    scores: Array, tokens: Array, parents: Array, score: float, token: int, parent: int
) -> None:
    """Insert a candidate into a ranking that stays sorted by score, dropping the worst."""
    at = len(scores) - 1
    if score > scores[at]:
        while at and score > scores[at - 1]:
            scores[at], tokens[at], parents[at] = scores[at - 1], tokens[at - 1], parents[at - 1]
            at -= 1
        scores[at], tokens[at], parents[at] = score, token, parent


@helper
def _copy(out: Array, source: Array) -> None:
    for at in range(len(out)):
        out[np.uint64(at)] = source[np.uint64(at)]
