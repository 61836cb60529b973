"""What a layer does to each token by itself, apart from its products. Rows are tokens."""

from ltlkit.models.transformer.compiled.simd import (
    LANES,
    add,
    divide,
    load,
    multiply,
    multiply_add,
    root,
    spread,
    store,
    subtract,
    swap_pairs,
    total,
    where_positive,
)
from solvers.compiled.rows import Array
from solvers.support.jit import helper

_EPSILON = 1e-5  # as in `torch.nn.LayerNorm`


@helper
def normalize(x: Array, norm: Array, standard: Array, normed: Array) -> None:
    """`norm` has a row of gains and one of biases. `standard` gets each row at mean 0 and variance
    1, and in `LANES` further columns the factor that this took."""
    width = x.shape[1]
    share = spread(1 / width)
    for row in range(len(x)):
        mean = squares = spread(0.0)
        for at in range(0, width, LANES):
            mean = add(mean, load(x, row, at))
        mean = multiply(total(mean), share)
        for at in range(0, width, LANES):
            centred = subtract(load(x, row, at), mean)
            squares = multiply_add(centred, centred, squares)
        factor = divide(spread(1.0), root(multiply_add(total(squares), share, spread(_EPSILON))))
        store(standard, row, width, factor)
        for at in range(0, width, LANES):
            value = multiply(subtract(load(x, row, at), mean), factor)
            store(standard, row, at, value)
            store(normed, row, at, multiply_add(value, load(norm, 0, at), load(norm, 1, at)))


@helper
def normalize_backwards(
    by_normed: Array, norm: Array, standard: Array, by_x: Array, by_norm: Array
) -> None:
    """It adds to the last two."""
    width = by_x.shape[1]
    share = spread(1 / width)
    for row in range(len(by_x)):
        mean = along = spread(0.0)
        for at in range(0, width, LANES):
            slope, value = load(by_normed, row, at), load(standard, row, at)
            store(by_norm, 0, at, multiply_add(slope, value, load(by_norm, 0, at)))
            store(by_norm, 1, at, add(slope, load(by_norm, 1, at)))
            slope = multiply(slope, load(norm, 0, at))
            mean, along = add(mean, slope), multiply_add(slope, value, along)
        mean, along = multiply(total(mean), share), multiply(total(along), share)
        factor = load(standard, row, width)
        for at in range(0, width, LANES):
            slope = multiply(load(by_normed, row, at), load(norm, 0, at))
            slope = subtract(slope, multiply_add(load(standard, row, at), along, mean))
            store(by_x, row, at, multiply_add(slope, factor, load(by_x, row, at)))


@helper
def rotate(x: Array, turns: Array, direction: float) -> None:
    """RoPE, in place. A row of `turns` has a head's cosines and then its signed sines, a pair of
    each for a pair of columns. Without rows, nothing turns."""
    width = turns.shape[1] // 2
    for row in range(len(turns)):
        for part in range(0, width, LANES):
            cosine = load(turns, row, part)
            sine = multiply(load(turns, row, width + part), spread(direction))
            for at in range(part, x.shape[1], width):
                value = load(x, row, at)
                store(x, row, at, multiply_add(swap_pairs(value), sine, multiply(value, cosine)))


@helper
def gate(x: Array, tested: Array) -> None:
    """Set `x` to zero where `tested` is not positive: ReLU, or its gradient."""
    for row in range(len(x)):
        for at in range(0, x.shape[1], LANES):
            store(x, row, at, where_positive(load(tested, row, at), load(x, row, at)))
