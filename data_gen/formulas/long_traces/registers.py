"""A register is a few propositions with a rule for their next values, which make it count."""

from collections.abc import Callable
from operator import and_, or_
from operator import xor as xor_values
from random import Random
from typing import NamedTuple

from data_gen.formulas.terms import (
    DoesNotFit,
    Term,
    both,
    conjunction,
    cube,
    either,
    iff,
    literal,
    negation,
    next_,
    width_for,
    xor,
)

_ATTEMPTS = 12  # Most rules of a shift register soon lead back to an earlier state.


class Register(NamedTuple):
    """A register comes with a run, in which no state repeats."""

    width: int
    rules: list[Term]  # for each bit, its value at the next step
    states: list[int]
    following: int  # what the rules make of the last state


def draw_register(length: int, bits: int, rng: Random) -> Register:
    """Draw a binary counter or a shift register, and `length` successive states of it."""
    width = width_for(length, bits)
    width += width < bits and rng.random() < 0.25
    kind = rng.choice((_binary, _shift))
    for _ in range(_ATTEMPTS):
        # A bit that is set here is stored negated, so a counter may count down, or in a mixture.
        negated = rng.choice((0, (1 << width) - 1, rng.getrandbits(width)))
        values, advance = kind([literal(bit, ~negated) for bit in range(width)], negated, rng)
        run = [rng.getrandbits(width)]
        for _ in range(length):
            run.append(advance(run[-1]))
        if len(set(run[:-1])) == length:
            rules = [iff(next_(literal(bit, ~negated)), value) for bit, value in enumerate(values)]
            *states, following = (state ^ negated for state in run)
            return Register(width, rules, states, following)
    raise DoesNotFit


_Rule = tuple[list[Term], Callable[[int], int]]  # the next value of each digit, and of the number


def _binary(digits: list[Term], negated: int, rng: Random) -> _Rule:
    """Add one: a digit changes when all the lower ones are set."""
    carries = [cube((1 << bit) - 1, ~negated) for bit in range(1, len(digits))]
    values = [negation(digits[0]), *map(xor, digits[1:], carries)]
    return values, lambda number: (number + 1) % (1 << len(digits))


def _shift(digits: list[Term], negated: int, rng: Random) -> _Rule:
    """Shift, and feed the top digit back: as a Johnson counter, or combined with other digits.

    Such rules are reversible (Golomb, "Shift Register Sequences", 1967), so runs are often long.
    """
    top, inverts = len(digits) - 1, rng.getrandbits(1)
    taps = rng.sample(range(top), rng.randint(0, min(2, top)))
    gate, combine = rng.choice(((both, and_), (either, or_), (xor, xor_values)))
    feedback = negation(digits[top]) if inverts else digits[top]
    if taps:
        tapped = [digits[tap] for tap in taps]
        feedback = xor(feedback, gate(*tapped) if len(taps) == 2 else conjunction(tapped))

    def advance(number: int) -> int:
        tapped = [number >> tap & 1 for tap in taps]
        fed: int = combine(*tapped) if len(taps) == 2 else sum(tapped)
        return number << 1 & (2 << top) - 1 | number >> top ^ inverts ^ fed

    return [feedback, *digits[:-1]], advance
