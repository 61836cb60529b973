"""What a layer does to each token by itself: layer norm, RoPE and ReLU. Rows are tokens."""

from ltlkit.models.compiled.simd import (
    LANES,
    add,
    broadcast,
    divide,
    load,
    multiply,
    multiply_add,
    sqrt,
    store,
    subtract,
    sum_lanes,
    swap_pairs,
    where_positive,
)
from solvers.compiled.rows import Array
from solvers.support.jit import helper

_EPSILON = 1e-5  # as in `torch.nn.LayerNorm`


@helper
def layer_norm(x: Array, norm: Array, standardized: Array, normed: Array) -> None:
    """Write the layer norm of `x` to `normed`. `norm` has a row of gains and one of biases.

    For the backward pass, `standardized` gets each row at mean 0 and variance 1, followed by
    `LANES` copies of the inverse of its standard deviation.
    """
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
        store(standardized, row, width, inverse_std)
        for at in range(0, width, LANES):
            value = multiply(subtract(load(x, row, at), mean), inverse_std)
            store(standardized, row, at, value)
            store(normed, row, at, multiply_add(value, load(norm, 0, at), load(norm, 1, at)))


@helper
def layer_norm_backward(
    grad_normed: Array, norm: Array, standardized: Array, grad_x: Array, grad_norm: Array
) -> None:
    """Add the gradients of the input and the parameters to `grad_x` and `grad_norm`."""
    width = grad_x.shape[1]
    per_column = broadcast(1 / width)
    for row in range(len(grad_x)):
        mean = projection = broadcast(0.0)
        for at in range(0, width, LANES):
            grad, value = load(grad_normed, row, at), load(standardized, row, at)
            store(grad_norm, 0, at, multiply_add(grad, value, load(grad_norm, 0, at)))
            store(grad_norm, 1, at, add(grad, load(grad_norm, 1, at)))
            grad = multiply(grad, load(norm, 0, at))
            mean, projection = add(mean, grad), multiply_add(grad, value, projection)
        mean = multiply(sum_lanes(mean), per_column)
        projection = multiply(sum_lanes(projection), per_column)
        inverse_std = load(standardized, row, width)
        for at in range(0, width, LANES):
            grad = multiply(load(grad_normed, row, at), load(norm, 0, at))
            grad = subtract(grad, multiply_add(load(standardized, row, at), projection, mean))
            store(grad_x, row, at, multiply_add(grad, inverse_std, load(grad_x, row, at)))


@helper
def rotate(x: Array, rope: Array, direction: float) -> None:
    """Apply RoPE in place, or undo it if `direction` is -1.

    A row of `rope` has a head's cosines and then its signed sines, two of each for a pair of
    columns. If it has no rows, nothing is rotated.
    """
    width = rope.shape[1] // 2
    for row in range(len(rope)):
        for part in range(0, width, LANES):
            cosine = load(rope, row, part)
            sine = multiply(load(rope, row, width + part), broadcast(direction))
            for at in range(part, x.shape[1], width):
                value = load(x, row, at)
                store(x, row, at, multiply_add(swap_pairs(value), sine, multiply(value, cosine)))


@helper
def zero_inactive(x: Array, tested: Array) -> None:
    """Set `x` to zero where `tested` is not positive, which gives ReLU or its gradient."""
    for row in range(len(x)):
        for at in range(0, x.shape[1], LANES):
            store(x, row, at, where_positive(load(tested, row, at), load(x, row, at)))
