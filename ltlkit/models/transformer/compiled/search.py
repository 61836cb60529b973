"""Beam search in compiled code. On a CPU, torch's decoding steps are too small to be quick."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ltlkit.models.compiled.matmul import PANEL_SHAPE
from ltlkit.models.compiled.simd import LANES
from ltlkit.models.transformer.compiled import beams, weights
from ltlkit.models.transformer.compiled.autograd import PackedBatch
from ltlkit.models.transformer.compiled.modules import on_cpu, run_encoder
from ltlkit.models.transformer.encoder_decoder import Transformer
from ltlkit.models.transformer.layers import rotate
from ltlkit.models.transformer.vocabulary import END, PAD, START
from ltlkit.runtime.openmp import in_parallel
from solvers.compiled.rows import Array

_LEAST_PROBLEMS = 16  # a few are answered sooner than the code is compiled
_MOST_BEAMS = LANES  # past which the cost grows with their square
_MOST_ROWS, _MOST_CACHED = 384, 1 << 26  # beams and floats, that a thread takes at a time


@torch.no_grad()
def compiled_search(
    network: Transformer,
    source: Tensor,
    total: int,
    scale: float,
    beam: int,
    id_limits: Tensor,
    length_limits: Tensor,
) -> list[list[list[int]]] | None:
    """Return each problem's beams as token ids, or None where torch is the better choice.

    `source` is one batch of the `total` problems that the caller wants answered.
    """
    if total < _LEAST_PROBLEMS or beam > _MOST_BEAMS or not on_cpu(network):
        return None
    steps = int(length_limits.max())
    arrays, bounds = _arrays(network, source, scale, steps)
    every = (bounds[:-1], bounds[1:], id_limits.numpy(), length_limits.numpy())
    cached = steps * len(arrays.memory) * arrays.memory.shape[2]
    at_once = max(1, min(_MOST_ROWS, _MOST_CACHED // cached) // beam)
    count = min(len(source), max(torch.get_num_threads(), -(-len(source) // at_once)))
    tokens = np.full((len(source), beam, steps + 1), PAD)
    scores = np.empty((len(source), beam), np.float32)

    def work(part: int) -> None:
        each = slice(part, None, count)  # long and short problems alike
        problems = beams.SearchProblems(*(array[each].copy() for array in every))
        current, other = (_first_beams(len(problems.starts), beam, steps) for _ in range(2))
        beams.search(arrays, problems, current, other, _scratch(arrays, current, source.shape[1]))
        tokens[each], scores[each] = current.tokens, current.scores

    in_parallel(work, count)
    # With fewer possible answers than beams, the spare beams score minus infinity.
    is_kept = np.isfinite(scores) | (np.arange(beam) == 0)
    lengths = ((tokens != PAD).sum(axis=2) * is_kept).tolist()
    return [
        [row[:length].tolist() for row, length in zip(rows, each, strict=True) if length]
        for rows, each in zip(tokens, lengths, strict=True)
    ]


def _arrays(
    network: Transformer, source: Tensor, scale: float, steps: int
) -> tuple[beams.DecoderArrays, Array]:
    """Encode the problems. Return what the kernel reads, and each one's bounds in the memory."""
    settings, layers = network.settings, network.decoder
    state = network.encode(source, encoder=partial(run_encoder, network.encoder))
    assert state.memory
    embedding, output, rotation = state.embedding, state.output, state.memory.rotation
    encoded = PackedBatch(*state.memory)
    heads, head_width = layers[0].self_attention.heads, layers[0].self_attention.head_width
    memory = torch.empty(len(layers), len(encoded.x), 2, heads, head_width)
    for layer, each in zip(layers, memory, strict=True):
        assert layer.cross_attention
        torch.mm(encoded.x, layer.cross_attention.key_value.weight.T, out=each.flatten(1))
        if rotation is not None:
            each[:, 0] = rotate(each[:, 0], rotation[encoded.positions])
    show_or_hide = torch.tensor([0, -torch.inf]).repeat(len(layers) * heads, 1)
    arrays = beams.DecoderArrays(
        weights.stacked_weights(weights.weight_groups(layers, show_or_hide)),
        network.embed(torch.arange(len(embedding)), embedding).numpy(),
        torch.stack([network.decoder_norm.weight, network.decoder_norm.bias]).numpy(),
        functional.pad(scale * output, (0, 0, 0, -len(output) % LANES)).numpy(),
        settings.normalize_features,
        weights.rope_table(steps, head_width),
        encoded.rotary,
        memory.flatten(2).numpy(),
    )
    return arrays, encoded.bounds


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
    layers, feed_forward, width = arrays.weights.up.shape
    heads = arrays.weights.biases.shape[1]
    widths = [width, width + LANES, width, width, 2 * width, width, feed_forward]
    widths += [arrays.rope.shape[1], len(arrays.output)]
    shapes = [PANEL_SHAPE, (width // heads, LANES), (heads * max(entries, longest), LANES)]
    return beams.SearchScratch(
        np.empty((problems, layers, entries, 2 * width), np.float32),
        np.zeros(problems, np.int64),
        np.zeros(problems + 1, np.int64),
        np.zeros((2, 2), np.int64),
        np.zeros(beam, np.int64),
        np.empty((1, beam, entries), np.uint8),
        *weights.aligned(shapes + [(problems * beam, each) for each in widths]),
    )
