"""Temporal families in which one thing moves from state to state: a controller, robot or queue."""

from random import Random

from data_gen.formulas.families.rules import add_mode, add_rules
from data_gen.formulas.planted import Planted
from data_gen.formulas.terms import (
    always,
    conjunction,
    disjunction,
    eventually,
    next_,
    recurs,
    whenever,
)


def state_machine(count: int, rng: Random) -> Planted:
    """Give a deterministic machine the inputs that lead it through some of its states."""
    run = range(rng.randint(2, min(count, 12)))
    planted, numbers = Planted(len(run), rng.choice(run)), rng.sample(range(count), count)
    coded = planted.coded(count, numbers[: len(run)], rng)
    states = [coded[number] for number in numbers]
    inputs = [planted.name(*(rng.getrandbits(1) for _ in run)) for _ in range(rng.randint(1, 4))]
    planted.require([states[0]])
    for index, state in enumerate(states):
        step = index if index in run else rng.choice(run)
        read = rng.sample(inputs, rng.randint(0, min(2, len(inputs))))
        guard = [planted.true_literal(name, step) for name in read]
        target = states[planted.after(index)] if index in run else rng.choice(states)
        planted.require([whenever(conjunction([state, *guard]), next_(target))])
        if guard:
            other, unmet = rng.choice((state, rng.choice(states))), ~conjunction(guard)
            planted.require([whenever(state & unmet, next_(other))])
    for _ in range(rng.randint(0, 3)):
        lit = rng.sample(range(count), rng.randint(1, count - 1))
        output = planted.name(*(step in lit for step in run))
        planted.require([always(output.iff(disjunction([states[at] for at in lit])))])
        planted.offer([whenever(rng.choice(inputs), eventually(output))])
    for step in {run[-1], planted.prefix, rng.choice(run)}:
        planted.require([(eventually if step < planted.prefix else recurs)(states[step])])
    return planted


def patrol(count: int, rng: Random) -> Planted:
    """Walk among rooms for ever, and fetch things from one to another."""
    walk = [0]
    for _ in range(rng.randint(1, 9)):
        walk.append(rng.choice((walk[-1], *rng.choices(range(count), k=3))))
    run = range(len(walk))
    planted = Planted(len(walk), rng.randrange(len(walk) // 2 + 1))
    rooms, toured = planted.coded(count, walk, rng), walk[planted.prefix :]
    doors = {(walk[step], walk[planted.after(step)]) for step in run}
    doors |= {(room, rng.randrange(count)) for room in range(count)}
    may_stay = rng.random() < 0.7
    for room, here in enumerate(rooms):
        near = [
            at
            for at in range(count)
            if {(at, room), (room, at)} & doors or (at == room and may_stay)
        ]
        moves = [rooms[at] for at in near]
        target = rng.choice((next_(disjunction(moves)), disjunction(list(map(next_, moves)))))
        planted.require([whenever(here, target)])
    planted.require([rooms[0], *(recurs(rooms[at]) for at in sorted({*rng.choices(toured, k=3)}))])
    for _ in range(rng.randint(0, 3)):
        source, sink = rng.sample(range(count), 2)
        carrying = [False]
        for room in walk[:-1]:
            carrying.append(room == source or (carrying[-1] and room != sink))
        load = planted.name(*carrying)
        kept = rooms[source] | (load & ~rooms[sink])
        planted.offer([~load, always(next_(load).iff(kept))])
        planted.offer([whenever(load, load.until(rooms[sink]))])
        planted.offer([rng.choice((recurs, eventually))(load)])
    for _ in range(rng.randint(0, 3)):
        first, second, third = rng.choices(rooms, k=3)
        planted.offer([whenever(first, next_((~second).until(third)))])
    return planted


def tour(count: int, rng: Random) -> Planted:
    """Answer calls from all over a building for ever, through doors that open only at times."""
    walk = _round_trip(count, rng)
    for _ in range(rng.choice((0, 0, 1, 2, 3))):
        step = rng.randrange(len(walk))
        walk.insert(step, walk[step])
    planted, run = Planted(len(walk) + 1, 1), range(len(walk) + 1)
    walk.insert(0, 0)
    rooms = planted.coded(count, walk, rng)
    moves = [(walk[step], walk[planted.after(step)]) for step in run]
    doors = {*moves, *((room, room) for room in range(count) if rng.random() < 0.7)}
    doors |= {(room, rng.randrange(room)) for room in range(1, count) if rng.random() < 0.2}
    keys = [planted.name(*(rng.getrandbits(1) for _ in run)) for _ in range(rng.randint(1, 4))]
    planted.require([rooms[0]])
    for room, here in enumerate(rooms):
        near = [there for source, there in sorted(doors) if source == room]
        planted.require([whenever(here, next_(disjunction([rooms[at] for at in near])))])
        for there in near:
            key, other = (planted.true_literal(k, walk.index(room)) for k in rng.choices(keys, k=2))
            planted.offer([whenever(here & next_(rooms[there]), key)])
            planted.offer([whenever(conjunction([here, key, other]), next_(rooms[there]))])
    called, kind = {count - 1, *rng.sample(range(count), rng.randint(0, count))}, rng.randrange(3)
    for room in sorted(called):
        call = rooms[room]
        if kind:
            call = planted.name(*(room in move for move in moves))
            waits = eventually(rooms[room]) if kind == 1 else call.until(rooms[room])
            planted.require([whenever(call, waits)])
            planted.offer([whenever(call & ~rooms[room], next_(call))])
        planted.require([recurs(call)])
    for key in keys:
        planted.offer([recurs(key)])
        planted.offer([recurs(~key)])
    if len(planted.names) > 2:
        add_rules(planted, rng.randint(0, count), rng)
    if rng.random() < 0.35:
        add_mode(planted, rng)
    return planted


def _round_trip(count: int, rng: Random) -> list[int]:
    """List the rooms of a ring, or of a walk through a tree that ends next to its start."""
    if rng.random() < 0.4:
        return list(range(count))
    walk, path, turning = [0], [0], rng.choice((0, 0.3))
    for room in range(1, count):
        while len(path) > 1 and rng.random() < turning:
            path.pop()
            walk.append(path[-1])
        path.append(room)
        walk.append(room)
    return walk + path[-2:0:-1]


def queue(capacity: int, rng: Random) -> Planted:
    """Fill and empty a bounded queue, into which several producers put one item at a time."""
    low = rng.randrange(min(capacity, 3))
    high = rng.randint(low + 1, min(capacity, low + 4))
    levels = [*range(high), *range(high, low, -1)]
    for _ in range(rng.randint(0, 3)):
        step = rng.randrange(len(levels))
        levels.insert(step, levels[step])
    planted, run = Planted(len(levels), levels.index(low)), range(len(levels))
    states = planted.coded(capacity + 1, levels, rng)
    changes = [levels[planted.after(step)] - levels[step] for step in run]
    put, get = (planted.name(*(change == sign for change in changes)) for sign in (1, -1))
    count = rng.randint(1, 4)
    producers = planted.one_of(count, *(rng.randrange(count) if up > 0 else -1 for up in changes))
    planted.require([states[0], recurs(states[low]), recurs(states[high])])
    moves = {1: put & ~get, -1: get & ~put, 0: put.iff(get)}
    for level, state in enumerate(states):
        for change, move in moves.items():
            if 0 <= level + change <= capacity:
                planted.require([whenever(state & move, next_(states[level + change]))])
    planted.require([whenever(states[0], ~get)])
    planted.require([whenever(states[-1], ~put)])
    planted.require([always(put.iff(disjunction(producers)))])
    for index, producer in enumerate(producers):
        planted.require(whenever(producer, ~other) for other in producers[:index])
        planted.offer([recurs(producer)])
        planted.offer([whenever(producer, next_(~producer))])
    planted.offer([whenever(put, eventually(get))])
    return planted
