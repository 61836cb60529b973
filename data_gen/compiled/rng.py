"""Random numbers for the kernels, by SplitMix64: the same on every machine and in every release."""

import numpy as np

from solvers.compiled.rows import Array
from solvers.support.jit import helper


def seeded(seed: int) -> Array:
    return np.array([seed], np.uint64)


@helper
def mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@helper
def random_bits(state: Array) -> int:
    """63 of them."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mix(state[0]) >> np.uint64(1)))


@helper
def below(state: Array, limit: int) -> int:
    return (random_bits(state) >> 31) * limit >> 32


@helper
def next_in_run(bits: np.uint64) -> np.uint64:
    """A far cheaper generator, for a short run from `random_bits`. Only its high half is good."""
    return bits * np.uint64(0xD1342543DE82EF95) + np.uint64(1)
