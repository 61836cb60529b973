"""A delay is a formula that makes a goal wait for a number of steps.

Each function here takes `steps`, and the states to `avoid`, in which the goal must be false. In
every model of a delay, the goal holds at step `steps - 1` or later, counting from 0. Every trace
that starts with the delay's `states` is a model.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

from data_gen.formulas import terms
from data_gen.formulas.long_traces.registers import draw_register
from data_gen.formulas.terms import (
    DoesNotFit,
    Term,
    conjunction,
    cube,
    eventually,
    literal,
    next_,
    telling_bits,
)

_WAYS_TO_PRECEDE: Sequence[Callable[[Term, Term], Term]] = (
    lambda first, second: first.release(~second),
    lambda first, second: first.strong_release(~second),
    lambda first, second: (~second).until(_without(first, second)),
    lambda first, second: (~second).weak_until(_without(first, second)),
)
_FREE_EVENT_SHARE = 0.15  # events that need an `X` after them, since they allow the next one


class Delay(NamedTuple):
    conjuncts: list[Term]
    states: list[int]
    goal: Term


class Event(NamedTuple):
    term: Term
    state: int  # one in which it holds
    excludes_next: bool


def precedence(steps: int, bits: int, avoid: Sequence[int], rng: Random) -> Delay:
    """Order the first occurrences of `steps` events, of which the goal is the last.

    Each event first holds strictly after the one before it, so even the goal's first occurrence is
    at step `steps - 1` or later.
    """
    states, events = terms.distinct_states(steps, bits, rng), []
    for step, state in enumerate(states):
        others = states[:step] if step < steps - 1 else [*states[:step], *avoid]
        events.append(cube(telling_bits(state, others, bits, rng), state))
    pairs = list(pairwise(range(steps)))
    for _ in range(rng.randint(0, 2) if steps > 2 else 0):  # These follow from the others.
        first = rng.randrange(steps - 2)
        pairs.append((first, rng.randrange(first + 2, steps)))
    precedes = rng.choice(_WAYS_TO_PRECEDE)
    rules = [precedes(events[first], events[second]) for first, second in dict.fromkeys(pairs)]
    return Delay([*rules, eventually(events[-1])], states, events[-1])


def sequence(steps: int, bits: int, avoid: Sequence[int], rng: Random) -> Delay:
    """Ask for events one after another, as in `a & F(!a & b & (b U (!b & F goal)))`.

    An event either contradicts the next one or has an `X` before it, so no two share a step.
    """
    last = rng.getrandbits(bits)
    mask = telling_bits(last, avoid, bits, rng)
    term = goal = cube(mask, last)
    events = events_before(mask, last, steps - 1, bits, rng)
    for event in reversed(events):
        if not event.excludes_next:
            term = next_(eventually(term))
        elif rng.random() < 0.5:
            term = eventually(term)
        else:
            term = literal(rng.randrange(bits), event.state).until(term)
        term = event.term & term
    return Delay([rng.choice((term, eventually(term)))], [*(x.state for x in events), last], goal)


def countdown(steps: int, bits: int, avoid: Sequence[int], rng: Random) -> Delay:
    """Run a register from a given state until the goal, which no earlier state of its run meets."""
    if steps < 3:
        raise DoesNotFit
    width, rules, run, _ = draw_register(steps, bits, rng)
    states = terms.padded(run, width, bits, rng)
    mask = telling_bits(run[-1], run[:-1], width, rng)
    if unexcluded := [state for state in avoid if not (state ^ states[-1]) & mask]:
        mask |= telling_bits(states[-1], unexcluded, bits, rng)
    goal = cube(mask, states[-1])
    return Delay([cube((1 << width) - 1, run[0]), conjunction(rules).until(goal)], states, goal)


def events_before(mask: int, state: int, count: int, bits: int, rng: Random) -> list[Event]:
    """Draw `count` events of one or two literals that lead up to the cube of `mask` and `state`."""
    events = []
    for _ in range(count):
        bit = rng.choice([bit for bit in range(bits) if mask >> bit & 1])
        later, later_mask, state = state, mask, rng.getrandbits(bits)
        if rng.random() < _FREE_EVENT_SHARE:
            mask = 1 << rng.randrange(bits)
        else:
            state = state & ~(1 << bit) | ~later & 1 << bit
            mask = 1 << bit | 1 << rng.randrange(bits)
        events.append(Event(cube(mask, state), state, bool(mask & later_mask & (state ^ later))))
    return events[::-1]


def _without(term: Term, other: Term) -> Term:
    return term if term == ~other else term & ~other
