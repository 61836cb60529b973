"""A temporal family of random rules that a hidden trace happens to keep."""

from collections.abc import Callable
from functools import partial
from operator import and_, invert, or_, xor
from random import Random

from data_gen.formulas.planted import Planted
from data_gen.formulas.terms import (
    Term,
    always,
    conjunction,
    disjunction,
    eventually,
    next_,
    recurs,
    whenever,
)
from solvers.logic.operators import Op

_ATTEMPTS_PER_RULE = 8
_UNARY: tuple[Callable[..., Term], ...] = (
    next_,
    next_,
    next_,
    eventually,
    eventually,
    always,
    invert,
)
_BOOLEAN = (and_, and_, or_, or_, Term.implies, Term.iff, Term.iff, xor)
_TEMPORAL = (Term.until, Term.until, Term.release, Term.weak_until, Term.strong_release)
_BINARY: tuple[Callable[..., Term], ...] = _BOOLEAN + _TEMPORAL


def rules(signals: int, rng: Random) -> Planted:
    """Draw signals, and rules of the form "whenever this, then that" which they all keep."""
    loop, prefix = rng.choice((1, 2, 2, 2, 3, 4, 4, 5, 6)), rng.choice((0, 1, 1, 2, 3, 4))
    planted = Planted(prefix + loop, prefix)
    run = range(planted.length)
    while len(planted.names) < signals:
        if rng.random() < 0.15:
            group = rng.randint(2, 5)
            planted.coded(group, rng.choices(range(group), k=len(run)), rng)
        else:
            values, change = [rng.random() < 0.3], rng.choice((0, 0.2, 0.5, 1))
            for _ in run[1:]:
                values.append(values[-1] != (rng.random() < change))
            planted.name(*values)
    names = planted.names
    planted.require(map(planted.true_literal, rng.sample(names, rng.randint(0, len(names)))))
    add_rules(planted, round(signals * rng.uniform(1, 3)), rng)
    return planted


def add_rules(planted: Planted, count: int, rng: Random) -> None:
    """Add up to `count` random rules about three or more propositions."""
    names, wanted = planted.names, len(planted.conjuncts) + count
    for _ in range(_ATTEMPTS_PER_RULE * wanted):
        if len(planted.conjuncts) < wanted:
            planted.offer([_rule(planted, names, rng)])


def add_mode(planted: Planted, rng: Random) -> None:
    """Let most rules bind only in a mode, which is on at the start and stays on."""
    mode = planted.name(*[True] * planted.length)
    planted.conjuncts = [
        whenever(mode, Term(term[1:])) if term[0] == Op.ALWAYS and rng.random() < 0.9 else term
        for term in planted.conjuncts
    ]
    planted.require([mode, whenever(mode, next_(mode))])


def _rule(planted: Planted, names: list[Term], rng: Random) -> Term:
    """Draw a rule whose condition is met at some step, more often than not, so that it binds."""
    step = rng.randrange(planted.length)

    def seen(at: int, most: int) -> list[Term]:
        return [planted.true_literal(name, at) for name in rng.sample(names, rng.randint(1, most))]

    def literal() -> Term:
        return rng.choice((name := rng.choice(names), ~name))

    later = [next_(each) for each in seen(planted.after(step), 2)]
    condition = conjunction(seen(step, 3) if rng.random() < 0.8 else [literal(), literal()])
    term = partial(_term, literal, rng)
    kinds: list[Callable[[], Term]] = [
        lambda: whenever(condition, conjunction(later)),
        lambda: whenever(condition, disjunction([later[0], literal()])),
        lambda: whenever(condition & later[0], term(1)),
        lambda: whenever(condition, term(2)),
        lambda: whenever(condition, term(3)),
        lambda: always(rng.choice((literal(), later[0])).iff(term(2))),
        lambda: rng.choice((recurs, eventually))(condition & later[0]),
        lambda: rng.choice((term(3), recurs(literal()).implies(term(3)))),
    ]
    return rng.choice(kinds)()


def _term(literal: Callable[[], Term], rng: Random, depth: int) -> Term:
    if not depth or rng.random() < 0.2:
        return literal()
    if rng.random() < 0.35:
        return rng.choice(_UNARY)(_term(literal, rng, depth - 1))
    return rng.choice(_BINARY)(*(_term(literal, rng, depth - 1) for _ in range(2)))
