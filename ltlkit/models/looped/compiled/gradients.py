"""Which way a network should move its chances for a circuit's variables, found without a label.

Both signals are slopes of a loss, by the logit of each variable.
"""

import numpy as np

from data_gen.compiled.rng import mix, seeded
from ltlkit.models.looped.compiled.unrolling import VARIABLE, XOR, Circuits
from solvers.compiled.rows import Array
from solvers.support.jit import helper, kernel

_WORDS = 4  # of 64 answers each
_CHANCE_BITS = 6
# In 64ths: the least chance of either value. While no answer is right, the next is tried.
_LEAST_CHANCES = np.array([1, 6, 16, 32])
_LARGEST_LOGIT = 12.0
_TINY = 1e-30  # keeps the constant `0` from dividing by zero
_ALL = np.uint64(2**64 - 1)


def sampled_gradients(circuits: Circuits, logits: Array, seed: int) -> tuple[Array, Array]:
    """Towards the right ones among 256 answers that are drawn with these logits.

    Also says, per circuit, whether any was right. If not, its slopes are zero.
    """
    slopes, found = np.zeros(len(logits)), np.zeros(len(circuits.roots), np.bool_)
    words = np.empty((len(logits), _WORDS), np.uint64)
    _sample(*_wiring(circuits), _chances(logits), seeded(seed), words, slopes, found)
    return slopes, found


def relaxed_gradients(circuits: Circuits, logits: Array, weights: Array) -> Array:
    """Towards a greater chance of each of the root's operands, as if no variable occurred twice.

    The loss is the sum of -log(chance), each times the weight of the operand's cell.
    """
    chances = np.stack([_chances(logits), _chances(-logits)], axis=1).ravel()  # per literal
    slopes = np.zeros(len(logits))
    _relax(*_wiring(circuits), weights.astype(np.float64), chances, slopes)
    return slopes


def _wiring(circuits: Circuits) -> tuple[Array, Array, Array, Array]:
    return circuits.bounds, circuits.kinds, circuits.operand_bounds, circuits.operands


def _chances(logits: Array) -> Array:
    bounded = logits.astype(np.float64).clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
    chances: Array = 1 / (1 + np.exp(-bounded))
    return chances


@kernel
def _sample(
    bounds: Array,
    kinds: Array,
    operand_bounds: Array,
    operands: Array,
    chances: Array,
    state: Array,
    words: Array,
    slopes: Array,
    found: Array,
) -> None:
    for row in range(len(found)):
        first, root = bounds[row], bounds[row + 1] - 1
        for least in _LEAST_CHANCES:
            for cell in range(first, root + 1):
                if kinds[cell] == VARIABLE:
                    chance = max(least, min(64 - least, int(64 * chances[cell] + 0.5)))
                    for word in range(_WORDS):
                        words[cell, word] = _biased_bits(state, chance)
                    continue
                is_xor = kinds[cell] == XOR
                for word in range(_WORDS):
                    words[cell, word] = np.uint64(0) if is_xor else _ALL
                for edge in range(operand_bounds[cell], operand_bounds[cell + 1]):
                    operand, sign = operands[edge] >> 1, _ALL * np.uint64(operands[edge] & 1)
                    for word in range(_WORDS):
                        own, other = words[cell, word], words[operand, word] ^ sign
                        words[cell, word] = own ^ other if is_xor else own & other
            right = _both(words, root, root)
            if right:
                found[row] = True
                for cell in range(first, root):
                    if kinds[cell] == VARIABLE:
                        slopes[cell] = chances[cell] - _both(words, cell, root) / right
                break


@helper
def _biased_bits(state: Array, chance: int) -> np.uint64:
    """Each bit is set with this chance in 64: a digit of 1 halves the chance of 0, and so on."""
    bits = np.uint64(0)
    for digit in range(_CHANCE_BITS):
        state[0] += np.uint64(0x9E3779B97F4A7C15)
        bits = bits | mix(state[0]) if chance >> digit & 1 else bits & mix(state[0])
    return bits


@helper
def _both(words: Array, first: int, second: int) -> int:
    """In how many answers both cells are true."""
    count = 0
    for word in range(_WORDS):
        bits = words[first, word] & words[second, word]
        while bits:  # the compiler makes one instruction of this
            bits &= bits - np.uint64(1)
            count += 1
    return count


@kernel
def _relax(
    bounds: Array,
    kinds: Array,
    operand_bounds: Array,
    operands: Array,
    weights: Array,
    chances: Array,
    slopes: Array,
) -> None:
    # The chances of true and of false are kept apart, since one minus the other would round to 0.
    for cell in range(len(kinds)):
        if kinds[cell] != VARIABLE:
            true, false = (0.0, 1.0) if kinds[cell] == XOR else (1.0, 0.0)
            for edge in range(operand_bounds[cell], operand_bounds[cell + 1]):
                yes, no = chances[operands[edge]], chances[operands[edge] ^ 1]
                if kinds[cell] == XOR:
                    true, false = true * no + false * yes, true * yes + false * no
                else:
                    true, false = true * yes, false + true * no
            chances[2 * cell], chances[2 * cell + 1] = max(true, _TINY), max(false, _TINY)

    for row in range(len(bounds) - 1):
        root = bounds[row + 1] - 1
        for cell in range(root, bounds[row] - 1, -1):
            start, end = operand_bounds[cell], operand_bounds[cell + 1]
            for edge in range(start, end):
                literal = operands[edge]
                if cell == root:
                    slope = -weights[literal >> 1] / chances[literal]
                elif kinds[cell] == XOR:
                    other = operands[start + end - 1 - edge]
                    slope = slopes[cell] * (chances[other ^ 1] - chances[other])
                else:
                    slope = slopes[cell] * chances[2 * cell] / chances[literal]
                slopes[literal >> 1] += -slope if literal & 1 else slope
            slopes[cell] *= chances[2 * cell] * chances[2 * cell + 1] * (kinds[cell] == VARIABLE)
