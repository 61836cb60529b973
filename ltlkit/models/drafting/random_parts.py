"""The random parts of the names' embeddings, as unit vectors from the corners of a hypercube.

The network reads only their cosines. So training can crowd its few names into a narrow part, which
teaches the network to tell near vectors apart, and answering can give its many names a wide one.
"""

from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from solvers.compiled.rows import Array

_CLOSEST = 0.4  # cosine between two names in training
_TRIES = 20  # at one width


def crowded_parts(names: int, width: int, rng: np.random.Generator) -> Array:
    """Draw parts for training, of this width unless so many names need more."""
    while True:
        for _ in range(_TRIES):
            parts = _corners(rng.integers(2, size=(names, width)))
            if np.triu(parts @ parts.T, 1).max(initial=0) <= _CLOSEST:
                return parts
        width *= 2


def wide_parts(names: Sequence[str]) -> Array:
    """Give each name the 512 bits of its hash, so that it has the same part in every formula."""
    digests = b"".join(blake2b(name.encode(errors="surrogatepass")).digest() for name in names)
    bits = np.unpackbits(np.frombuffer(digests, np.uint8))
    return _corners(bits.reshape(-1, 8 * blake2b.MAX_DIGEST_SIZE))


def _corners(bits: Array) -> Array:
    corners: Array = (2 * bits.astype(np.float32) - 1) * bits.shape[1] ** -0.5
    return corners
