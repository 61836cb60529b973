"""Beam search in compiled code. On a CPU, torch's decoding steps are too small to be quick."""

from collections.abc import Sequence
from functools import partial
from time import monotonic

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ltlkit.models.compiled.matmul import PANEL_SHAPE
from ltlkit.models.compiled.simd import LANES
from ltlkit.models.transformer.compiled import beams
from ltlkit.models.transformer.compiled.cpu_attention import aligned
from ltlkit.models.transformer.layers import Layer, rotations
from ltlkit.models.transformer.network import Transformer
from ltlkit.models.transformer.vocabulary import END, PAD, START
from ltlkit.runtime.openmp import in_parallel
from solvers.compiled.rows import Array

_LEAST_PROBLEMS = 16  # a few are answered sooner than the code is compiled
_MOST_BEAMS = LANES  # past which the cost grows with their square
_STEPS_BETWEEN_LOOKS = 8  # at the clock
_MOST_ROWS, _MOST_CACHED = 384, 1 << 26  # beams and floats, that a thread takes at a time


@torch.no_grad()
def compiled_search(
    network: Transformer,
    source: Tensor,
    total: int,
    scale: float,
    beam: int,
    id_limits: Sequence[int],
    length_limits: Sequence[int],
    seconds: float,
) -> list[list[list[int]]] | None:
    """Return each problem's beams as token ids, or None where torch is the better choice.

    `source` is one batch of the `total` problems that the caller wants answered. A problem that
    has had its `seconds` gets only the beams that have ended and rank above the others.
    """
    weight = network.decoder_norm.weight
    if total < _LEAST_PROBLEMS or beam > _MOST_BEAMS:
        return None
    if not weight.is_cpu or weight.dtype != torch.float32:
        return None
    steps = max(length_limits)
    arrays, bounds = _arrays(network, source, scale, steps)
    every = (bounds[:-1], bounds[1:], np.array(id_limits), np.array(length_limits))
    penalties = np.arange(steps + 1.0) ** network.settings.length_penalty
    cached = steps * len(arrays.memory) * arrays.memory.shape[2]
    at_once = max(1, min(_MOST_ROWS, _MOST_CACHED // cached) // beam)
    count = min(len(source), max(torch.get_num_threads(), -(-len(source) // at_once)))
    tokens = np.full((len(source), beam, steps + 1), PAD)
    scores = np.empty((len(source), beam), np.float32)
    is_stopped = np.zeros(len(source), bool)

    def work(part: int) -> None:
        each = slice(part, None, count)  # long and short problems alike
        problems = beams.SearchProblems._make([*(x[each].copy() for x in every), penalties])
        current, other = (_first_beams(len(problems.starts), beam, steps) for _ in range(2))
        scratch = _scratch(arrays, current, source.shape[1])
        search = partial(beams.search, arrays, problems, current, other, scratch)
        search(0, 0)  # The kernel loads now, and is not timed.
        left, is_open = seconds, np.ones(len(problems.starts), bool)
        for start in range(0, steps + 1, _STEPS_BETWEEN_LOOKS):
            started = monotonic()
            search(start, start + _STEPS_BETWEEN_LOOKS)
            left -= (monotonic() - started) / is_open.sum()
            is_open = np.diff(scratch.bounds) > 0
            if left <= 0 or not is_open.any():
                break
        is_stopped[each] = is_open
        tokens[each], scores[each] = current.tokens, current.scores

    in_parallel(work, count)
    # With fewer possible answers than beams, the spare beams score minus infinity.
    is_kept = np.isfinite(scores) | (np.arange(beam) == 0)
    is_kept &= ~is_stopped[:, None] | np.logical_and.accumulate((tokens == END).any(axis=2), 1)
    lengths = ((tokens != PAD).sum(axis=2) * is_kept).tolist()
    return [
        [row[:length].tolist() for row, length in zip(rows, each, strict=True) if length]
        for rows, each in zip(tokens, lengths, strict=True)
    ]


def _arrays(
    network: Transformer, source: Tensor, scale: float, steps: int
) -> tuple[beams.DecoderArrays, Array]:
    """Encode the problems. Return what the kernel reads, and each one's bounds in the memory."""
    state, attention = network.encode(source), network.decoder[0].self_attention
    assert state.encoding
    (features, problems, rotation), output = state.encoding, state.output.shared
    memory = torch.empty(
        len(network.decoder), len(features), 2 * attention.heads, attention.head_width
    )
    for layer, own in zip(network.decoder, memory, strict=True):
        assert layer.cross_attention
        torch.cat(layer.cross_attention.keys_values(features, rotation), dim=1, out=own)
    cos, sin = rotations(torch.arange(steps), attention.head_width)[:, 0].unbind(-1)
    rope = torch.cat([torch.stack([cos, cos], -1), torch.stack([-sin, sin], -1)], 1)
    by_layer = zip(*map(_weights, network.decoder), strict=True)
    norms, matrices, up, down = (torch.stack(each).numpy() for each in by_layer)
    arrays = beams.DecoderArrays(
        norms,
        matrices,
        up,
        down,
        torch.tensor([0, -torch.inf]).repeat(attention.heads, 1).numpy(),
        network.embed(torch.arange(len(state.embedding.shared)), state.embedding).numpy(),
        _gain_and_bias(network.decoder_norm).numpy(),
        functional.pad(scale * output, (0, 0, 0, -len(output) % LANES)).numpy(),
        network.settings.normalize_features,
        rope.flatten(1).numpy(),
        rotation is not None,
        memory.flatten(2).numpy(),
    )
    return arrays, problems.starts[: len(source) + 1].long().numpy()


def _weights(layer: Layer) -> list[Tensor]:
    """Give one layer's part of the first four arrays of `DecoderArrays`."""
    assert layer.cross_attention
    last_norm, up, _, down = layer.feed_forward
    norms = (layer.self_attention_norm, layer.cross_attention_norm, last_norm)
    matrices = [
        torch.cat([x.query.weight * x.head_width**-0.5, x.key_value.weight, x.out.weight])
        for x in (layer.self_attention, layer.cross_attention)
    ]
    return [
        torch.stack(list(map(_gain_and_bias, norms))),
        torch.stack(matrices),
        *(linear.get_parameter("weight") for linear in (up, down)),
    ]


def _gain_and_bias(norm: nn.Module) -> Tensor:
    return torch.stack(list(norm.parameters()))


def _first_beams(problems: int, beam: int, steps: int) -> beams.Beams:
    scores = np.full((problems, beam), -np.inf, np.float32)
    tokens = np.full((problems, beam, steps + 1), PAD)
    scores[:, 0], tokens[:, 0, 0] = 0, START
    masked = np.ones((problems, beam, beam * steps), np.uint8)
    return beams.Beams(scores, tokens, masked, PAD, START, END)


def _scratch(
    arrays: beams.DecoderArrays, current: beams.Beams, longest: int
) -> beams.SearchScratch:
    problems, beam, entries = current.masked.shape
    layers, feed_forward, width = arrays.up.shape
    heads = len(arrays.show_or_hide)
    widths = [width, width, width, 2 * width, width, feed_forward]
    widths += [arrays.rope.shape[1], len(arrays.output)]
    shapes = [PANEL_SHAPE, (width // heads, LANES), (heads * max(entries, longest), LANES)]
    return beams.SearchScratch(
        np.empty((problems, layers, entries, 2 * width), np.float32),
        np.zeros(problems, np.int64),
        np.zeros(problems + 1, np.int64),
        np.zeros((2, 2), np.int64),
        np.zeros(beam, np.int64),
        np.empty((1, beam, entries), np.uint8),
        *aligned(shapes + [(problems * beam, each) for each in widths]),
    )
