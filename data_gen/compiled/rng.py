"""Random numbers for the kernels, which are the same on every machine and in every release.

The generator is SplitMix64, from Steele, Lea and Flood, "Fast Splittable Pseudorandom Number
Generators" (2014).
"""

import numpy as np

from solvers.compiled.rows import Array
from solvers.support.jit import helper


def seeded(seed: int) -> Array:
    """Make the state of a generator."""
    return np.array([seed], np.uint64)


@helper
def mix(bits: np.uint64) -> np.uint64:
    """Scramble a word with SplitMix64's output function."""
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@helper
def random_bits(state: Array) -> int:
    """Draw 63 random bits."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mix(state[0]) >> np.uint64(1)))


@helper
def below(state: Array, limit: int) -> int:
    """Draw an integer from 0 to `limit - 1`."""
    return (random_bits(state) >> 31) * limit >> 32


@helper
def next_in_run(bits: np.uint64) -> np.uint64:
    """Advance a linear congruential generator, for a short run that starts from `random_bits`.

    It is far cheaper, but only the high half of its word is good.
    """
    return bits * np.uint64(0xD1342543DE82EF95) + np.uint64(1)
