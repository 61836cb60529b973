"""Beam search as compiled code, on a processor. There torch's steps are too small to be quick."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ltlkit.models.transformer.compiled.beams import Beams, Network, Problems, Scratch, search
from ltlkit.models.transformer.compiled.matmul import PANEL_SHAPE
from ltlkit.models.transformer.compiled.simd import LANES
from ltlkit.models.transformer.compiled.weights import (
    aligned,
    stacked_weights,
    turns_table,
    weight_groups,
)
from ltlkit.models.transformer.encoder_decoder import Transformer
from ltlkit.models.transformer.layers import layers_of
from ltlkit.models.transformer.rotary import rotate
from ltlkit.models.transformer.vocabulary import PAD, START
from ltlkit.runtime.openmp import in_parallel
from solvers.compiled.rows import Array

_LEAST_PROBLEMS = 16  # a few are answered sooner than the code is compiled
_MOST_BEAMS = LANES  # past which the cost grows with their square
_MOST_ROWS, _MOST_CACHED = 384, 1 << 26  # beams and floats, that a thread takes at a time


def can_search(model: Transformer, problems: int, beam: int) -> bool:
    is_worthwhile = problems >= _LEAST_PROBLEMS and beam <= _MOST_BEAMS
    return is_worthwhile and model.fuses and not model.copy_head


@torch.no_grad()
def fused_search(
    model: Transformer,
    source: Tensor,
    scale: float,
    beam: int,
    id_limits: Tensor,
    length_limits: Tensor,
) -> list[list[list[int]]]:
    steps = int(length_limits.max())
    network, bounds = _network(model, source, scale, steps)
    every = (bounds[:-1], bounds[1:], id_limits.numpy(), length_limits.numpy())
    cached = steps * len(network.memory) * network.memory.shape[2]
    at_once = max(1, min(_MOST_ROWS, _MOST_CACHED // cached) // beam)
    count = min(len(source), max(torch.get_num_threads(), -(-len(source) // at_once)))
    tokens = np.full((len(source), beam, steps + 1), PAD)
    scores = np.empty((len(source), beam), np.float32)

    def work(part: int) -> None:
        own = slice(part, None, count)  # long and short problems alike
        problems = Problems(*(array[own].copy() for array in every))
        beams, other = (_first_beams(len(problems.starts), beam, steps) for _ in range(2))
        search(network, problems, beams, other, _scratch(network, beams, source.shape[1]))
        tokens[own], scores[own] = beams.tokens, beams.scores

    in_parallel(work, count)
    # With fewer possible answers than beams, the spare beams score minus infinity.
    is_kept = np.isfinite(scores) | (np.arange(beam) == 0)
    lengths = ((tokens != PAD).sum(axis=2) * is_kept).tolist()
    return [
        [row[:length].tolist() for row, length in zip(rows, own, strict=True) if length]
        for rows, own in zip(tokens, lengths, strict=True)
    ]


def _network(model: Transformer, source: Tensor, scale: float, steps: int) -> tuple[Network, Array]:
    """And the bounds of each problem in its memory."""
    settings, layers = model.settings, layers_of(model.decoder)
    first, embedding, output = model.rows(len(source))
    encoded = model.fused_encoding(source, first)
    rotation = model.rotations(0, source)[encoded.packing.positions] if encoded.rotary else None
    memory = torch.empty(len(layers), len(encoded.x), 2, settings.heads, settings.head_width)
    for layer, own in zip(layers, memory, strict=True):
        torch.mm(encoded.x, layer.cross.key_value.weight.T, out=own.flatten(1))
        if encoded.rotary:
            own[:, 0] = rotate(own[:, 0], rotation)
    hiding = torch.tensor([0, -torch.inf]).repeat(len(layers) * settings.heads, 1)
    network = Network(
        stacked_weights(weight_groups(layers, hiding)),
        model.embed(torch.arange(len(embedding)), embedding).numpy(),
        torch.stack([model.decoder_norm.weight, model.decoder_norm.bias]).numpy(),
        functional.pad(scale * output, (0, 0, 0, -len(output) % LANES)).numpy(),
        settings.normalize_features,
        turns_table(steps, settings.head_width),
        encoded.rotary,
        memory.flatten(2).numpy(),
    )
    return network, encoded.packing.bounds


def _first_beams(problems: int, beam: int, steps: int) -> Beams:
    scores = np.full((problems, beam), -np.inf, np.float32)
    tokens = np.full((problems, beam, steps + 1), PAD)
    scores[:, 0], tokens[:, 0, 0] = 0, START
    return Beams(scores, tokens, np.ones((problems, beam, beam * steps), np.uint8))


def _scratch(network: Network, beams: Beams, longest_problem: int) -> Scratch:
    problems, beam, entries = beams.hidden.shape
    layers, feed_forward, width = network.weights.up.shape
    heads = network.weights.biases.shape[1]
    widths = [width, width + LANES, width, width, 2 * width, width, feed_forward]
    widths += [network.turns.shape[1], len(network.output)]
    shapes = [PANEL_SHAPE, (width // heads, LANES), (heads * max(entries, longest_problem), LANES)]
    return Scratch(
        np.empty((problems, layers, entries, 2 * width), np.float32),
        np.zeros(problems, np.int64),
        np.zeros(problems + 1, np.int64),
        np.zeros((2, 2), np.int64),
        np.zeros(beam, np.int64),
        np.empty((1, beam, entries), np.uint8),
        *aligned(shapes + [(problems * beam, own) for own in widths]),
    )
