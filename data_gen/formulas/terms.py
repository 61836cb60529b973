"""The pieces that the constructions are written in: terms, states and cubes.

A *term* is a formula as a tuple of Polish tokens. A *state* gives every proposition a value, as the
bits of an integer. A *cube* is a conjunction of literals: those of a state at the bits of a mask.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain, combinations
from random import Random

from solvers.compiled.rows import NAME
from solvers.logic.operators import Op

_NOT, _AND, _OR = Op.NOT.value, Op.AND.value, Op.OR.value


class DoesNotFit(Exception):
    """A construction has too few propositions, or was unlucky. The caller tries another."""


def _operator(op: Op) -> Callable[..., "Term"]:
    start = (op.value,)
    return lambda *operands: Term(sum(operands, start))


class Term(tuple[int, ...]):
    """Binary operators stand between their operands, as in `(a & ~b).until(c)`."""

    __slots__ = ()
    __and__ = _operator(Op.AND)
    __or__ = _operator(Op.OR)
    __xor__ = _operator(Op.XOR)
    implies = _operator(Op.IMPLIES)
    iff = _operator(Op.EQUIV)
    until = _operator(Op.UNTIL)
    weak_until = _operator(Op.WEAK_UNTIL)
    release = _operator(Op.RELEASE)
    strong_release = _operator(Op.STRONG_RELEASE)

    def __invert__(self) -> "Term":
        return Term(self[1:] if self[0] == _NOT else (_NOT, *self))


next_, eventually, always = map(_operator, (Op.NEXT, Op.EVENTUALLY, Op.ALWAYS))


def whenever(condition: Term, response: Term) -> Term:
    return always(condition.implies(response))


def recurs(term: Term) -> Term:
    return always(eventually(term))


def conjunction(terms: Sequence[Term]) -> Term:
    return Term(chain([_AND] * (len(terms) - 1), *terms))


def disjunction(terms: Sequence[Term]) -> Term:
    return Term(chain([_OR] * (len(terms) - 1), *terms) if terms else [Op.FALSE.value])


def at_most_one(terms: Iterable[Term]) -> list[Term]:
    """Return a clause for each pair of the terms."""
    return [first | second for first, second in combinations([~term for term in terms], 2)]


def exactly_one(terms: Sequence[Term]) -> list[Term]:
    return [disjunction(terms), *at_most_one(terms)]


def literal(bit: int, state: int) -> Term:
    """Return the literal of proposition number `bit` that is true in `state`."""
    return Term((NAME + bit,) if state >> bit & 1 else (_NOT, NAME + bit))


@lru_cache(1 << 14)
def cube(mask: int, state: int) -> Term:
    """Return the conjunction of the state's literals at the bits of `mask`, which is not 0."""
    return conjunction([literal(bit, state) for bit in range(mask.bit_length()) if mask >> bit & 1])


def telling_bits(state: int, others: Iterable[int], bits: int, rng: Random) -> int:
    """Choose a mask within the first `bits` bits whose cube is false in all the `others`.

    It has at least one bit, and beyond that none to spare.
    """
    mask = (1 << bits) - 1
    differences = [(state ^ other) & mask for other in others]
    if not all(differences):
        raise DoesNotFit
    for bit in rng.sample(range(bits), bits):
        fewer = mask ^ 1 << bit
        if fewer and all(map(fewer.__and__, differences)):
            mask = fewer
    return mask


def distinct_states(count: int, bits: int, rng: Random) -> list[int]:
    if count > 1 << bits:
        raise DoesNotFit
    return rng.sample(range(1 << bits), count)


def padded(states: Iterable[int], width: int, bits: int, rng: Random) -> list[int]:
    """Give states of `width` bits random values for the rest of `bits`."""
    return [state | rng.getrandbits(bits - width) << width for state in states]


def width_for(count: int, bits: int) -> int:
    """Return how many of the `bits` it takes to number `count` states."""
    if (width := max(2, (count - 1).bit_length())) > bits:
        raise DoesNotFit
    return width
