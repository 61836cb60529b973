"""A register is a few propositions with a rule for their next values, which make it count."""

from collections.abc import Callable
from functools import reduce
from itertools import accumulate, count
from operator import and_, lshift, or_, xor
from random import Random
from typing import Any, NamedTuple

from data_gen.formulas.terms import DoesNotFit, Term, literal, next_, width_for

_ATTEMPTS = 12  # Most rules of a shift register soon lead back to an earlier state.

# A rule gives the next value of each digit. It computes with terms just as it does with bits.
_Rule = Callable[[list[Any]], list[Any]]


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
        rule, first = kind(width, rng), rng.getrandbits(width)
        values = [first >> bit & 1 for bit in range(width)]
        run: list[list[int]] = []
        while len(run) < length and values not in run:
            run.append(values)
            values = [value & 1 for value in rule(values)]
        if len(run) == length:
            digits = [literal(bit, ~negated) for bit in range(width)]
            rules = list(map(Term.iff, map(next_, digits), rule(digits)))
            *states, following = (sum(map(lshift, x, count())) ^ negated for x in (*run, values))
            return Register(width, rules, states, following)
    raise DoesNotFit


def _binary(width: int, rng: Random) -> _Rule:
    """Add one: a digit changes when all the lower ones are set."""
    return lambda digits: [~digits[0], *map(xor, digits[1:], accumulate(digits, and_))]


def _shift(width: int, rng: Random) -> _Rule:
    """Shift, and feed the top digit back: as a Johnson counter, or combined with other digits.

    Such rules are reversible (Golomb, "Shift Register Sequences", 1967), so runs are often long.
    """
    inverts = rng.getrandbits(1)
    taps = rng.sample(range(width - 1), rng.randint(0, min(2, width - 1)))
    gate = rng.choice((and_, or_, xor))

    def rule(digits: list[Any]) -> list[Any]:
        feedback = ~digits[-1] if inverts else digits[-1]
        if taps:
            feedback ^= reduce(gate, [digits[tap] for tap in taps])
        return [feedback, *digits[:-1]]

    return rule
