"""The twin of `decoding.beam_search`, for the encoder-decoder transformer.

A problem keeps the keys and values of all its beams' tokens in one list, and each beam hides those
of the others. So no key is copied when the beams change places.
"""

import math
from typing import NamedTuple

import numpy as np

from ltlkit.models.transformer.compiled.attention import Heads, Sight, attend
from ltlkit.models.transformer.compiled.matmul import product
from ltlkit.models.transformer.compiled.pointwise import normalize, rotate
from ltlkit.models.transformer.compiled.stack import Weights, feed_forward
from ltlkit.models.transformer.vocabulary import END, PAD, START
from solvers.compiled.rows import Array
from solvers.support.jit import helper, kernel


class Network(NamedTuple):
    weights: Weights  # whose biases are 0 and minus infinity, to show and to hide a key
    embedding: Array
    last_norm: Array
    output: Array  # scaled to give logits, and padded to a multiple of `LANES` rows
    normalizes: bool
    turns: Array  # for each position
    is_rotary: bool  # towards the problem
    memory: Array  # (layers, tokens, keys and values), of all problems


class Problems(NamedTuple):
    starts: Array  # in the memory
    ends: Array
    id_limits: Array
    length_limits: Array


class Beams(NamedTuple):
    """Each is indexed first by problem, and then by beam."""

    scores: Array  # minus infinity for no beam
    tokens: Array  # padded
    hidden: Array  # for each entry of the cache, whether it is another beam's


class Scratch(NamedTuple):
    cache: Array  # (problems, layers, entries, keys and values)
    cached: Array  # for each problem, how many entries
    bounds: Array  # for each problem, its rows among the beams that go on
    pair: Array  # (2, 2)
    parents: Array  # (beams,)
    unseen: Array  # (1, beams, entries)
    panel: Array
    tile: Array
    shares: Array
    x: Array  # from here on, a row for each beam
    standard: Array
    normed: Array
    queries: Array
    keys_values: Array
    mixed: Array
    wide: Array
    turns: Array
    logits: Array


@kernel
def search(network: Network, problems: Problems, beams: Beams, other: Beams, work: Scratch) -> None:
    """From each problem's first beam to its best. `other` is scratch, like `beams`."""
    for step in range(beams.tokens.shape[2]):
        rows = 0
        for problem in range(len(problems.starts)):
            for beam in range(beams.scores.shape[1]):
                if step < problems.length_limits[problem] and _goes_on(beams, problem, beam, step):
                    _copy(work.x[rows], network.embedding[beams.tokens[problem, beam, step]])
                    _copy(work.turns[rows], network.turns[step])
                    entry = work.cached[problem] + rows - work.bounds[problem]
                    beams.hidden[problem, beam, entry] = 0
                    rows += 1
            work.bounds[problem + 1] = rows
        if not rows:
            return
        _decode(network, problems, beams, work, step)
        for problem in range(len(problems.starts)):
            count = work.bounds[problem + 1] - work.bounds[problem]
            if count:
                work.cached[problem] += count
                _choose(beams, other, work, problem, problems.id_limits[problem], step)


@helper
def _goes_on(beams: Beams, problem: int, beam: int, step: int) -> bool:
    token = beams.tokens[problem, beam, step]
    return bool(beams.scores[problem, beam] > -np.inf and token != END and token != PAD)


@helper
def _decode(network: Network, problems: Problems, beams: Beams, work: Scratch, step: int) -> None:
    """From `work.x` to `work.logits`."""
    weights, panel, rows = network.weights, work.panel, work.bounds[-1]
    x, normed, queries, mixed = (
        work.x[:rows],
        work.normed[:rows],
        work.queries[:rows],
        work.mixed[:rows],
    )
    width, wide, turns = x.shape[1], work.wide[:rows], work.turns[:rows]
    for layer in range(len(weights.norms)):
        for block in range(2):
            matrix = weights.attention[layer, block]
            normalize(x, weights.norms[layer, block], work.standard, normed)
            product(queries, normed, matrix[:width].T, False, panel)
            if block == 0:
                product(work.keys_values[:rows], normed, matrix[width : 3 * width].T, False, panel)
                rotate(work.keys_values[:, :width], turns, 1.0)
            if block == 0 or network.is_rotary:
                rotate(queries[:, ::1], turns, 1.0)
            for problem in range(len(problems.starts)):
                start, end = work.bounds[problem], work.bounds[problem + 1]
                if start == end:
                    continue
                if block == 0:
                    seen = work.cache[
                        problem, layer, : _remember(beams, work, problem, layer, step)
                    ]
                else:
                    seen = network.memory[layer, problems.starts[problem] : problems.ends[problem]]
                work.pair[0, 1], work.pair[1, 1] = end - start, len(seen)
                unseen = work.unseen[: 1 - block]
                sight = Sight(work.pair[0], work.pair[1], False, unseen, weights.biases[0])
                heads = Heads(
                    queries[start:end], seen[:, :width], seen[:, width:], mixed[start:end]
                )
                attend(heads, sight, work.shares, work.tile)
            product(x, mixed, matrix[3 * width :].T, True, panel)
        normalize(x, weights.norms[layer, 2], work.standard, normed)
        feed_forward(x, normed, wide, weights, layer, panel)
    normalize(x, network.last_norm, work.standard, normed)
    product(work.logits[:rows], normed, network.output.T, False, panel)
    for row in range(rows if network.normalizes else 0):
        squares = 1e-24
        for value in normed[row]:
            squares += value * value
        factor = 1 / math.sqrt(squares)
        for token in range(work.logits.shape[1]):
            work.logits[row, token] *= factor


@helper
def _remember(beams: Beams, work: Scratch, problem: int, layer: int, step: int) -> int:
    """Cache this step's keys and values, fill `work.unseen`, and give the number of entries."""
    start, first, row = work.bounds[problem], work.cached[problem], 0
    entries = int(first + work.bounds[problem + 1] - start)
    for beam in range(beams.scores.shape[1]):
        if _goes_on(beams, problem, beam, step):
            _copy(work.cache[problem, layer, first + row], work.keys_values[start + row])
            _copy(work.unseen[0, row, :entries], beams.hidden[problem, beam])
            row += 1
    return entries


@helper
def _choose(beams: Beams, other: Beams, work: Scratch, problem: int, ids: int, step: int) -> None:
    """Replace a problem's beams with their best extensions."""
    scores, chosen, row = (
        other.scores[problem],
        other.tokens[problem, :, step + 1],
        work.bounds[problem],
    )
    for beam in range(len(scores)):
        scores[beam], chosen[beam], work.parents[beam] = -np.inf, PAD, 0
    for beam in range(len(scores)):
        score = beams.scores[problem, beam]
        if not _goes_on(beams, problem, beam, step):  # it stays in the race, with its score
            _offer(scores, chosen, work.parents, score, PAD, beam)
            continue
        logits, peak, total = work.logits[row, :ids], np.float32(-np.inf), 0.0
        logits[PAD] = logits[START] = -np.inf
        for logit in logits:
            peak = max(peak, logit)
        for logit in logits:
            total += math.exp(logit - peak)
        offset = score - peak - math.log(total)
        for token in range(ids):
            _offer(scores, chosen, work.parents, logits[token] + offset, token, beam)
        row += 1
    for beam, parent in enumerate(work.parents):
        _copy(other.tokens[problem, beam, : step + 1], beams.tokens[problem, parent])
        _copy(other.hidden[problem, beam, : work.cached[problem]], beams.hidden[problem, parent])
    for beam in range(len(scores)):
        beams.scores[problem, beam] = scores[beam]
        _copy(beams.tokens[problem, beam, : step + 2], other.tokens[problem, beam])
        _copy(beams.hidden[problem, beam, : work.cached[problem]], other.hidden[problem, beam])


@helper
def _offer(
    scores: Array, tokens: Array, parents: Array, score: float, token: int, parent: int
) -> None:
    """To a ranking, best first."""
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
