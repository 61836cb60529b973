"""Propositional families of small constraints on random variables: clauses, gates and parities."""

from functools import partial, reduce
from itertools import product
from operator import xor
from random import Random

import numpy as np

from data_gen.formulas.planted import Planted
from data_gen.formulas.terms import DoesNotFit, Term, conjunction, disjunction
from solvers.compiled.probsat import probsat

# Clauses for each variable, up to a little past the satisfiability threshold, by clause length.
_DENSITIES = {3: (4.0, 4.45), 4: (9.0, 10.0)}
_FLIPS_PER_VARIABLE = 1000


def _random_sat(length: int, variables: int, rng: Random) -> Planted:
    """Draw uniform random clauses, and keep them if local search finds an answer.

    Planting the answer first would bias the signs towards it.
    """
    count = round(variables * rng.uniform(*_DENSITIES[length]))
    generator = np.random.default_rng(rng.getrandbits(64))
    chosen = generator.random((count, variables)).argpartition(length - 1, axis=1)[:, :length]
    clauses = (2 * chosen + generator.integers(2, size=chosen.shape)).tolist()
    values = probsat(clauses, _FLIPS_PER_VARIABLE * variables, rng.getrandbits(62))
    if values is None:
        raise DoesNotFit
    planted = Planted()
    literals = [each for name in map(planted.name, values) for each in (name, ~name)]
    planted.require(disjunction([literals[each] for each in clause]) for clause in clauses)
    return planted


three_sat, four_sat = partial(_random_sat, 3), partial(_random_sat, 4)


def circuit(gates: int, rng: Random) -> Planted:
    """Find inputs that give a random circuit its outputs. Each gate has a proposition."""
    planted, as_clauses, xor_share = Planted(), rng.random() < 0.6, rng.uniform(0, 0.3)
    wires = [planted.name(rng.getrandbits(1)) for _ in range(3 + gates // rng.randint(3, 8))]
    reach, unread = rng.choice((len(wires), 2 * len(wires), gates + 3)), dict[Term, bool]()
    for _ in range(gates):
        is_xor = rng.random() < xor_share
        read = rng.sample(wires[-reach:], 2 if is_xor else rng.choice((2, 2, 2, 3)))
        literals = [rng.choice((wire, ~wire)) for wire in read]
        values = list(map(planted.holds, literals))
        out = planted.name(sum(values) % 2 if is_xor else all(values))
        if is_xor:
            planted.require(_parity([*literals, out], False, as_clauses))
        elif as_clauses:
            planted.require(disjunction([~out, each]) for each in literals)
            planted.require([disjunction([out, *(~each for each in literals)])])
        else:
            planted.require([out.iff(conjunction(literals))])
        wires.append(out)
        unread |= {out: True} | dict.fromkeys(read, False)
    planted.require(planted.true_literal(wire) for wire in unread if unread[wire])
    return planted


def parity(variables: int, rng: Random) -> Planted:
    """Solve a sparse system of equations modulo 2."""
    planted, as_clauses, pair_share = Planted(), rng.random() < 0.5, rng.uniform(0, 0.7)
    names = [planted.name(rng.getrandbits(1)) for _ in range(variables)]
    for _ in range(round(variables * rng.uniform(0.5, 0.9))):
        terms = rng.sample(names, 2 if rng.random() < pair_share else rng.choice((3, 3, 3, 4)))
        planted.require(_parity(terms, sum(map(planted.holds, terms)) % 2 == 1, as_clauses))
    return planted


def _parity(literals: list[Term], is_odd: bool, as_clauses: bool) -> list[Term]:
    if not as_clauses:
        total = reduce(xor, literals)
        return [total if is_odd else ~total]
    wrong = (row for row in product((0, 1), repeat=len(literals)) if sum(row) % 2 != is_odd)
    pairs = [(each, ~each) for each in literals]
    return [disjunction([pair[at] for pair, at in zip(pairs, row, strict=True)]) for row in wrong]
