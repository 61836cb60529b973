"""Temporal families in which several parties take turns with something that they share."""

from collections.abc import Callable
from random import Random

from data_gen.formulas.families.rules import add_mode, add_rules
from data_gen.formulas.planted import Planted
from data_gen.formulas.terms import (
    Term,
    always,
    at_most_one,
    disjunction,
    eventually,
    next_,
    recurs,
    whenever,
)

_NOBODY = -1
# What may always hold of a client's request and grant. An arbiter has some of those that do.
_HANDSHAKES: tuple[Callable[[Term, Term], Term], ...] = (
    lambda request, grant: request.implies(eventually(grant)),
    lambda request, grant: (request & ~grant).implies(next_(request)),
    lambda request, grant: request.implies(request.until(grant)),
    lambda request, grant: (request & grant).implies(next_(~request)),
    lambda request, grant: (request & grant).implies(next_(grant)),
    lambda request, grant: (~(request | grant)).implies(next_(~grant)),
    lambda request, grant: (~request & next_(request)).implies(next_(~grant)),
    lambda request, grant: (grant & ~request).implies(next_(~request)),
    lambda request, grant: (~grant).implies((~grant).weak_until(request)),
    lambda request, grant: grant.implies(next_(~grant)),
    lambda request, grant: grant.implies(request),
    lambda request, grant: eventually(request.iff(grant)),
    lambda request, grant: eventually(~(request & grant)),
)


def arbiter(clients: int, rng: Random) -> Planted:
    """Grant some clients' requests for ever, one at a time and by the rules of a handshake."""
    return _arbiter(clients, rng.sample(range(clients), rng.randint(1, min(clients, 4))), rng)


def round_robin(clients: int, rng: Random) -> Planted:
    """Serve every client of an arbiter for ever, which takes a long loop, and log each grant."""
    planted = _arbiter(clients, rng.sample(range(clients), clients), rng)
    grants, run = planted.names[:clients], range(planted.length)
    cause = disjunction(grants)
    is_caused = [any(planted.holds(grant, at) for grant in grants) for at in run]
    for _ in range(rng.randint(0, 3)):  # Each stage of the log follows the one before.
        is_caused = [False, *is_caused[:-1]]
        stage = planted.name(*is_caused)
        planted.offer([always(rng.choice((Term.iff, Term.implies))(cause, next_(stage)))])
        planted.offer([whenever(stage, next_(~stage))])
        planted.offer([recurs(~stage)])
        cause = stage
    if len(planted.names) > 2:
        add_rules(planted, rng.randint(0, 2 * clients), rng)
    if rng.random() < 0.15:
        add_mode(planted, rng)
    return planted


def _arbiter(clients: int, active: list[int], rng: Random) -> Planted:
    hold, gap, lag = rng.randint(1, 2), rng.randint(0, 1), rng.randint(0, 1)
    gap = max(gap, 2 * (len(active) == 1))
    turns = [owner for client in active for owner in [_NOBODY] * gap + [client] * hold]
    prefix = rng.randint(1, 2)
    owners = [_NOBODY] * prefix + turns
    planted, run = Planted(len(owners), prefix), range(len(owners))
    grants, requests = planted.one_of(clients, *owners), []
    for client in range(clients):
        asks = [
            owners[planted.after(at)] == client or (owners[at] == client and not lag) for at in run
        ]
        requests.append(planted.name(*asks))
    planted.require([*(~grant for grant in grants), *map(always, at_most_one(grants))])
    planted.require(recurs(rng.choice((requests, grants))[client]) for client in active)
    planted.offer(~request for request in requests)
    for rule in _HANDSHAKES:
        if rule is _HANDSHAKES[0] or rng.random() < 0.6:
            planted.offer(map(always, map(rule, requests, grants)))
    if rng.random() < 0.6:
        busy = planted.name(*(owner != _NOBODY for owner in owners))
        planted.require([always(busy.iff(disjunction(grants)))])
        planted.offer([recurs(~busy)])
    if rng.random() < 0.6:
        _add_last_owner(planted, [active[-1], *owners], grants, rng)
    if rng.random() < 0.5:  # Nobody is served twice before the next one is.
        for client, following in zip(active, active[1:] + active[:1], strict=True):
            leaves = grants[client] & next_(~grants[client])
            waits = grants[following].release(~grants[client])
            planted.offer([whenever(leaves, next_(waits))])
    return planted


def _add_last_owner(planted: Planted, owners: list[int], grants: list[Term], rng: Random) -> None:
    """Add a register that takes a client's number one step after its grant, and else stays."""
    for step in range(1, len(owners)):
        owners[step] = owners[step - 1] if owners[step] == _NOBODY else owners[step]
    states = planted.coded(len(grants), owners[:-1], rng)
    loads = planted.name(
        *(any(planted.holds(g, at) for g in grants) for at in range(planted.length))
    )
    planted.require([states[owners[0]], always(loads.iff(disjunction(grants)))])
    for state, grant in zip(states, grants, strict=True):
        planted.require([whenever(loads, grant.iff(next_(state)))])
        planted.require([whenever(~loads, state.iff(next_(state)))])


def philosophers(count: int, rng: Random) -> Planted:
    """Let Dijkstra's dining philosophers all eat. Each needs the forks on both sides."""
    rounds = [2 if seat == count - 1 and count % 2 else seat % 2 for seat in range(count)]
    run = range(1 + 2 * (max(rounds) + 1))  # A round is a step to take forks, and a step to eat.
    planted = Planted(len(run), 1)
    hungry, eats = (
        [planted.name(*(at == 2 * r + k for at in run)) for r in rounds] for k in (1, 2)
    )
    left, right = (
        [planted.name(*(0 < at - 2 * r < 3 for at in run)) for r in rounds] for _ in "lr"
    )
    must_eat = rng.sample(range(count), rng.randint((count + 1) // 2, count))
    for seat in range(count):
        forks = left[seat] & right[seat]
        rules = [
            ~(left[seat] & right[seat - 1]),
            ~(hungry[seat] & eats[seat]),
            next_(eats[seat]).iff(hungry[seat] & forks),
            hungry[seat].implies(hungry[seat].until(eats[seat])),
            eats[seat].implies(forks & next_(~(left[seat] | right[seat]))),
            *(own[seat].implies(own[seat].until(eats[seat])) for own in (left, right)),
        ]
        planted.require([~(hungry[seat] | eats[seat]), *map(always, rules)])
        planted.require([recurs(eats[seat])] * (seat in must_eat))
    return planted
