"""What a layer does to each token by itself: layer norm, RoPE and ReLU. Rows are tokens."""

from ltlkit.models.compiled.simd import (
    LANES,
    add,
    broadcast,
    divide,
    load,
    maximum,
    multiply,
    multiply_add,
    sqrt,
    store,
    subtract,
    sum_lanes,
    swap_pairs,
)
from solvers.compiled.rows import Array
from solvers.support.jit import helper

_EPSILON = 1e-5  # as in `torch.nn.LayerNorm`


@helper
def layer_norm(x: Array, norm: Array, normed: Array) -> None:
    """Write the layer norm of `x` to `normed`. `norm` has a row of gains and one of biases."""
    width = x.shape[1]
    per_column = broadcast(1 / width)
    for row in range(len(x)):
        mean = squares = broadcast(0.0)
        for at in range(0, width, LANES):
            mean = add(mean, load(x, row, at))
        mean = multiply(sum_lanes(mean), per_column)
        for at in range(0, width, LANES):
            centred = subtract(load(x, row, at), mean)
            squares = multiply_add(centred, centred, squares)
        variance = multiply_add(sum_lanes(squares), per_column, broadcast(_EPSILON))
        inverse_std = divide(broadcast(1.0), sqrt(variance))
        for at in range(0, width, LANES):
            value = multiply(subtract(load(x, row, at), mean), inverse_std)
            store(normed, row, at, multiply_add(value, load(norm, 0, at), load(norm, 1, at)))


@helper
def rotate(x: Array, rope: Array) -> None:
    """Apply RoPE in place.

    A row of `rope` has a head's cosines and then its signed sines, two of each for a pair of
    columns.
    """
    width = rope.shape[1] // 2
    for row in range(len(rope)):
        for part in range(0, width, LANES):
            cosine, sine = load(rope, row, part), load(rope, row, width + part)
            for at in range(part, x.shape[1], width):
                value = load(x, row, at)
                store(x, row, at, multiply_add(swap_pairs(value), sine, multiply(value, cosine)))


@helper
def relu(x: Array) -> None:
    for row in range(len(x)):
        for at in range(0, x.shape[1], LANES):
            store(x, row, at, maximum(load(x, row, at), broadcast(0.0)))
