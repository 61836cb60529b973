"""The looped network's weights in the form that the kernels read, which needs no torch."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ltlkit.config.settings import LoopedSettings
from ltlkit.models.compiled.simd import LANES
from ltlkit.models.looped.compiled.unrolling import KINDS, Circuits
from ltlkit.models.looped.revisions import revision_of
from solvers.compiled.rows import Array

TIE_BREAKERS = 3
INPUTS = KINDS + 1 + TIE_BREAKERS  # the kind, the value, and the tie-breakers
NORM_EPSILON = 1e-2
TIE_TABLE = 1 << 16
# The layers in the kernels' order. A network without layers for variables uses those for gates.
_LAYERS = ("up_variables", "up", "down_variables", "down")


class Weights(NamedTuple):
    """The four layers, with their widths padded by zeros to whole vectors."""

    first: Array  # (layer, 2 * width + INPUTS, hidden): from messages, state and the rest
    second: Array  # (layer, hidden, 3 * width): to the state's update, and the two messages
    readouts: Array  # (layer, hidden)
    reflections: Array  # (layer, width)
    ties: Array
    width: int  # without padding

    @classmethod
    def of(cls, stored: Mapping[str, Array]) -> "Weights":
        """Arrange the tensors of a file of weights."""
        width, hidden = stored["up.hear"].shape
        dtype, (wide, broad) = (
            stored["up.hear"].dtype,
            (-(-n // LANES) * LANES for n in (width, hidden)),
        )
        # A spare vector in each row keeps a column from filling a few sets of the cache.
        first = np.zeros((len(_LAYERS), 2 * wide + INPUTS, broad + LANES), dtype)
        second = np.zeros((len(_LAYERS), broad, 3 * wide + LANES), dtype)
        readouts, reflections = (np.zeros((len(_LAYERS), n), dtype) for n in (broad, wide))
        for layer, name in enumerate(_LAYERS):
            name = name if f"{name}.hear" in stored else name.removesuffix("_variables")
            local, message = stored[f"{name}.own.weight"].T, stored[f"{name}.send"]
            first[layer, :width, :hidden] = stored[f"{name}.hear"]
            first[layer, wide : wide + width, :hidden] = local[:width]
            first[layer, 2 * wide :, :hidden] = local[width:]
            parts = stored[f"{name}.update.weight"].T, message[:, :width], message[:, width:]
            for index, part in enumerate(parts):
                second[layer, :hidden, index * wide : index * wide + width] = part
            readouts[layer, :hidden] = stored[f"{name}.verdict"]
            reflections[layer, :width] = stored.get(f"{name}.reflection", 0)
        return cls(first, second, readouts, reflections, tie_breakers(), width)

    @property
    def learned(self) -> tuple[Array, Array, Array, Array]:
        return self.first, self.second, self.readouts, self.reflections

    def with_learned(self, arrays: Iterable[Array]) -> "Weights":
        first, second, readouts, reflections = arrays
        return Weights(first, second, readouts, reflections, self.ties, self.width)

    @property
    def padded_sizes(self) -> tuple[int, int]:
        """The width and the hidden width."""
        return self.reflections.shape[1], self.readouts.shape[1]


def initial_memory(settings: LoopedSettings, nodes: int) -> Array:
    """Give new nodes a state, their last two messages down if they reflect those, and a value."""
    vectors = 3 if revision_of(settings).reflects else 1
    return np.zeros((nodes, vectors * settings.width + 1), np.float32)


def stored_shapes(settings: LoopedSettings) -> dict[str, tuple[int, ...]]:
    """Give the name and the shape of each tensor in a file of weights."""
    width, hidden = settings.width, settings.feed_forward
    parts: dict[str, tuple[int, ...]] = {
        "own.weight": (hidden, width + INPUTS),
        "hear": (width, hidden),
        "send": (hidden, 2 * width),
        "update.weight": (width, hidden),
        "verdict": (hidden,),
    }
    layers: tuple[str, ...] = ("up", "down")
    if revision_of(settings).reflects:
        layers, parts["reflection"] = _LAYERS, (width,)
    return {f"{layer}.{part}": shape for layer in layers for part, shape in parts.items()}


@cache
def tie_breakers() -> Array:
    """Give fixed pseudo-random numbers, by which `a` and `b` in `a xor b` can come to differ.

    A variable reads them by its position and the iteration. Stored weights depend only on their
    spread.
    """
    bits = np.random.PCG64(0).random_raw((TIE_TABLE, TIE_BREAKERS))
    return (bits / 2.0**62 - 2).astype(np.float32)


def tie_positions(circuits: Circuits, clocks: Array) -> Array:
    """Find where each variable starts to read tie-breakers, given a clock for each circuit."""
    positions: Array = 7919 * circuits.places + 613 * circuits.steps + clocks[circuits.owners]
    return positions


def random_states(positions: Array, width: int) -> Array:
    """Give each node a state of as many tie-breakers as it is wide, from its position on."""
    windows = sliding_window_view(tie_breakers().ravel(), width)
    states: Array = windows[positions % len(windows)]
    return states
