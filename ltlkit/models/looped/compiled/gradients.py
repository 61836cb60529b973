"""Gradients that train a network to satisfy a circuit, and that need no label.

The network gives each variable of the circuit a logit, and both functions return the gradient of a
loss with respect to these logits.
"""

import numpy as np

from data_gen.compiled.rng import mix, seeded
from ltlkit.models.looped.compiled.unrolling import VARIABLE, XOR, Circuits
from solvers.compiled.rows import Array
from solvers.support.jit import helper, kernel

_WORDS = 4  # of 64 answers each
_PROBABILITY_BITS = 6
# The least probability of either value, in 64ths. While no answer is correct, the next is tried.
_LEAST_PROBABILITIES = np.array([1, 6, 16, 32])
_LARGEST_LOGIT = 12.0
_TINY = 1e-30  # keeps the constant `0` from dividing by zero
_ALL = np.uint64(2**64 - 1)


def sampled_gradients(circuits: Circuits, logits: Array, seed: int) -> tuple[Array, Array]:
    """Return the gradient that raises the probability of the sampled answers that are correct.

    For each circuit, 256 answers are drawn from the logits. The second result says for each circuit
    whether any was correct. If none was, its gradient is zero.
    """
    gradients, found = np.zeros(len(logits)), np.zeros(len(circuits.roots), np.bool_)
    words = np.empty((len(logits), _WORDS), np.uint64)
    _sample(circuits, _probabilities(logits), seeded(seed), words, gradients, found)
    return gradients, found


def relaxed_gradients(circuits: Circuits, logits: Array, weights: Array) -> Array:
    """Return the gradient that raises the probability of each conjunct of the root.

    Probabilities pass through the circuit as if no variable occurred twice. The loss is the sum of
    -log(probability) over the conjuncts, each times the weight of its node.
    """
    probs = np.stack([_probabilities(logits), _probabilities(-logits)], axis=1).ravel()
    gradients = np.zeros(len(logits))
    _relax(circuits, weights.astype(np.float64), probs, gradients)
    return gradients


def _probabilities(logits: Array) -> Array:
    bounded = logits.astype(np.float64).clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
    probs: Array = 1 / (1 + np.exp(-bounded))
    return probs


@kernel
def _sample(
    circuits: Circuits, probs: Array, state: Array, words: Array, gradients: Array, found: Array
) -> None:
    kinds, operand_bounds, operands = circuits.kinds, circuits.operand_bounds, circuits.operands
    for row in range(len(found)):
        first, root = circuits.bounds[row], circuits.bounds[row + 1] - 1
        for least in _LEAST_PROBABILITIES:
            for node in range(first, root + 1):
                if kinds[node] == VARIABLE:
                    probability = max(least, min(64 - least, int(64 * probs[node] + 0.5)))
                    for word in range(_WORDS):
                        words[node, word] = _biased_bits(state, probability)
                    continue
                is_xor = kinds[node] == XOR
                for word in range(_WORDS):
                    words[node, word] = np.uint64(0) if is_xor else _ALL
                for edge in range(operand_bounds[node], operand_bounds[node + 1]):
                    operand, sign = operands[edge] >> 1, _ALL * np.uint64(operands[edge] & 1)
                    for word in range(_WORDS):
                        own, other = words[node, word], words[operand, word] ^ sign
                        words[node, word] = own ^ other if is_xor else own & other
            right = _both(words, root, root)
            if right:
                found[row] = True
                for node in range(first, root):
                    if kinds[node] == VARIABLE:
                        gradients[node] = probs[node] - _both(words, node, root) / right
                break


@helper
def _biased_bits(state: Array, probability: int) -> np.uint64:
    """Draw a word in which each bit is set with the probability `probability / 64`.

    Reading that number from its lowest binary digit, a 1 halves the probability of a clear bit, and
    a 0 halves that of a set bit.
    """
    bits = np.uint64(0)
    for digit in range(_PROBABILITY_BITS):
        state[0] += np.uint64(0x9E3779B97F4A7C15)
        bits = bits | mix(state[0]) if probability >> digit & 1 else bits & mix(state[0])
    return bits


@helper
def _both(words: Array, first: int, second: int) -> int:
    """Count the sampled answers in which both nodes are true."""
    count = 0
    for word in range(_WORDS):
        bits = words[first, word] & words[second, word]
        while bits:  # the compiler makes one instruction of this
            bits &= bits - np.uint64(1)
            count += 1
    return count


@kernel
def _relax(circuits: Circuits, weights: Array, probs: Array, gradients: Array) -> None:
    """Compute each node's probability in a forward pass, and backpropagate the loss."""
    kinds, operand_bounds, operands = circuits.kinds, circuits.operand_bounds, circuits.operands
    # True and false each have a probability, since one minus the other would round to 0.
    for node in range(len(kinds)):
        if kinds[node] != VARIABLE:
            true, false = (0.0, 1.0) if kinds[node] == XOR else (1.0, 0.0)
            for edge in range(operand_bounds[node], operand_bounds[node + 1]):
                yes, no = probs[operands[edge]], probs[operands[edge] ^ 1]
                if kinds[node] == XOR:
                    true, false = true * no + false * yes, true * yes + false * no
                else:
                    true, false = true * yes, false + true * no
            probs[2 * node], probs[2 * node + 1] = max(true, _TINY), max(false, _TINY)

    for row in range(len(circuits.bounds) - 1):
        root = circuits.bounds[row + 1] - 1
        for node in range(root, circuits.bounds[row] - 1, -1):
            start, end = operand_bounds[node], operand_bounds[node + 1]
            for edge in range(start, end):
                literal = operands[edge]
                if node == root:
                    gradient = -weights[literal >> 1] / probs[literal]
                elif kinds[node] == XOR:
                    other = operands[start + end - 1 - edge]
                    gradient = gradients[node] * (probs[other ^ 1] - probs[other])
                else:
                    gradient = gradients[node] * probs[2 * node] / probs[literal]
                gradients[literal >> 1] += -gradient if literal & 1 else gradient
            gradients[node] *= probs[2 * node] * probs[2 * node + 1] * (kinds[node] == VARIABLE)
