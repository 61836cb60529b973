"""A behaviour is a formula with a planted trace that has the fewest steps and the shortest loop.

Most proofs count states: a lasso that visits n different states has at least n steps, and one that
visits n of them again and again has a loop of at least n steps.
"""

from random import Random
from typing import NamedTuple

from data_gen.formulas import terms
from data_gen.formulas.long_traces import delays
from data_gen.formulas.long_traces.registers import draw_register
from data_gen.formulas.terms import (
    Term,
    always,
    conjunction,
    cube,
    disjunction,
    eventually,
    literal,
    next_,
    recurs,
    telling_bits,
    whenever,
)

_ALL_TRUE = -1  # as a state


class Behaviour(NamedTuple):
    conjuncts: list[Term]
    states: list[int]
    loop: int  # how many of the last states repeat


def counter(length: int, loop: int, bits: int, rng: Random) -> Behaviour:
    """Count through `length` states, and then return to an earlier one, or stop.

    The register is deterministic. With an input that enables it, it may pause, but not for ever.
    """
    width, rules, run, following = draw_register(length, bits, rng)
    states, whole = terms.padded(run, width, bits, rng), (1 << width) - 1
    start, step = cube(whole, run[0]), conjunction(rules)
    last = cube(telling_bits(run[-1], run[:-1], width, rng), run[-1])
    if loop == 1 and rng.random() < 0.5:
        return Behaviour([start, step.until(last)], states, loop)
    if following != run[-loop]:
        rules = [last | step, last.implies(next_(cube(whole, run[-loop])))]
    if width == bits or rng.random() < 0.6:
        return Behaviour([start, *map(always, rules)], states, loop)
    enable, digits = literal(width, _ALL_TRUE), [literal(bit, _ALL_TRUE) for bit in range(width)]
    pause = conjunction([digit.iff(next_(digit)) for digit in digits])
    rules = [enable.implies(conjunction(rules)), enable | pause, eventually(enable)]
    return Behaviour([start, *map(always, rules)], [state | 1 << width for state in states], loop)


def machine(length: int, loop: int, bits: int, rng: Random) -> Behaviour:
    """Describe a state machine by its transitions, and ask it to visit its last state for ever.

    A transition may wait, or branch by choice or on an input. But none skips a state, and those of
    the last state lead back at least `loop` states. So every state is visited, and `loop` recur.
    """
    width = terms.width_for(length, bits)
    codes = terms.distinct_states(length, width, rng)
    states = terms.padded(codes, width, bits, rng)
    names = [cube((1 << width) - 1, code) for code in codes]
    rules = []
    for index, code in enumerate(codes):
        guard = cube(telling_bits(code, set(codes) - {code}, width, rng), code)
        target = index + 1 if index + 1 < length else length - loop
        onward, kind = names[target], rng.random()
        back = names[rng.randrange(target)] if target else None
        if kind < 0.2 and target != index:
            effect = guard.until(onward)
        elif kind < 0.35 and back:
            effect = next_(disjunction(rng.sample((onward, back), 2)))
        elif kind < 0.5 and back and width < bits:
            given = literal(rng.randrange(width, bits), states[index])
            branches = given & next_(onward), ~given & next_(back)
            effect = disjunction(rng.sample(branches, 2))
        else:
            effect = next_(onward)
        rules.append(whenever(guard, effect))
    return Behaviour([names[0], *rules, recurs(names[-1])], states, loop)


def fairness(length: int, loop: int, bits: int, rng: Random) -> Behaviour:
    """Make `loop` conditions recur that exclude each other, by fairness and response rules."""
    states = terms.distinct_states(loop, bits, rng)
    masks = _decision_tree(states, bits, rng)
    conditions = [cube(masks[state] or 1 << rng.randrange(bits), state) for state in states]
    rng.shuffle(conditions)
    rules = [recurs(conditions[0])]
    for index, condition in enumerate(conditions[1:], 1):
        cause = rng.choice(conditions[:index])
        response = whenever(cause, eventually(condition))
        rules.append(
            rng.choice((recurs(condition), response, recurs(cause).implies(recurs(condition))))
        )
    return Behaviour(rules, states, loop)


def ordered_rounds(length: int, loop: int, bits: int, rng: Random) -> Behaviour:
    """Make a marker recur, with precedence rules that keep its occurrences `loop` steps apart."""
    (*rules, _), states, marker = delays.precedence(loop, bits, (), rng)
    rng.shuffle(rules)
    each_round = whenever(marker, next_(conjunction(rules)))
    return Behaviour([recurs(marker), each_round], [states[-1], *states[:-1]], loop)


def protocol(length: int, loop: int, bits: int, rng: Random) -> Behaviour:
    """Make a marker recur, with a sequence of `loop - 1` events before each next occurrence."""
    top, first, last = bits - 1, rng.getrandbits(bits), rng.getrandbits(bits - 1)
    marker, mask = literal(top, first), 1 << rng.randrange(top)
    busy, events = ~marker, delays.events_before(mask, last, loop - 2, top, rng)
    term = busy.until(busy & cube(mask, last))
    for event in reversed(events):
        # Without an `X`, the next `until` cannot end at once, and so keeps the marker away itself.
        rest = term if event.excludes_next else busy & next_(term)
        term = busy.until(event.term & rest)
    states = [state | ~first & 1 << top for state in (*(event.state for event in events), last)]
    return Behaviour([recurs(marker), whenever(marker, next_(term))], [first, *states], loop)


def ordering(length: int, loop: int, bits: int, rng: Random) -> Behaviour:
    """Order the first occurrences of `length` events, all of which a lasso has in its own steps."""
    conjuncts, states, _ = delays.precedence(length, bits, (), rng)
    return Behaviour(conjuncts, states, 1)


def delayed(behaviour: Behaviour, steps: int, bits: int, rng: Random) -> Behaviour:
    """Let a behaviour start only after the last time that the goal of a delay holds.

    That time is at step `steps - 1` or later, and before the loop. The rest of the lasso must
    satisfy the behaviour by itself, so the two lengths add up.
    """
    kind = rng.choice((delays.precedence, delays.sequence, delays.countdown))
    conjuncts, states, goal = kind(steps, bits, behaviour.states, rng)
    parts = [always(~goal), *behaviour.conjuncts]
    rng.shuffle(parts)
    start = conjunction(parts)
    start = goal & next_(start) if steps > 1 and rng.random() < 0.3 else start
    return Behaviour([*conjuncts, eventually(start)], states + behaviour.states, behaviour.loop)


def _decision_tree(states: list[int], bits: int, rng: Random) -> dict[int, int]:
    """Return a mask for each state, such that any two of their cubes contradict each other."""
    if len(states) == 1:
        return {states[0]: 0}
    bit = rng.choice([b for b in range(bits) if len({state >> b & 1 for state in states}) > 1])
    halves = ([state for state in states if state >> bit & 1 == value] for value in (0, 1))
    trees = (_decision_tree(half, bits, rng) for half in halves)
    return {state: mask | 1 << bit for tree in trees for state, mask in tree.items()}
