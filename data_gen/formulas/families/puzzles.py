"""Propositional families whose variables choose one thing of several: a colour, a time, a move."""

from itertools import combinations, permutations, product
from random import Random

from data_gen.formulas.planted import Planted
from data_gen.formulas.terms import Term, at_most_one, disjunction, exactly_one

# Mean degrees around those at which random graphs stop being colourable, by number of colours.
_DEGREES = {3: (4.0, 5.2), 4: (6.5, 8.8), 5: (9.0, 12.5)}


def colouring(vertices: int, rng: Random) -> Planted:
    """Colour a graph so that neighbours differ. Edges join the classes of a hidden colouring."""
    colours = rng.choice(
        [k for k in (3, 3, 3, 3, 3, 4, 5) if k == 3 or 4 * k <= vertices <= 300 / k]
    )
    # The more candidates an end is the least used of, the less degrees give the classes away.
    candidates, degrees = rng.choice((1, 2, 4)), [0] * vertices
    edges: dict[tuple[int, int], None] = {}
    wanted = min(round(vertices * rng.uniform(*_DEGREES[colours]) / 2), vertices**2 // 4)
    while len(edges) < wanted:
        draws = (rng.choices(range(vertices), k=rng.randint(1, candidates)) for _ in range(2))
        low, high = sorted(min(draw, key=degrees.__getitem__) for draw in draws)
        if (high - low) % colours and (low, high) not in edges:
            edges[low, high] = None
            degrees[low] += 1
            degrees[high] += 1
    planted, is_exact = Planted(), rng.random() < 0.8
    choices = [planted.one_of(colours, vertex % colours) for vertex in range(vertices)]
    for own in choices:
        planted.require(exactly_one(own) if is_exact else [disjunction(own)])
    for low, high in edges:
        planted.require(~a | ~b for a, b in zip(choices[low], choices[high], strict=True))
    return planted


def clique(vertices: int, rng: Random) -> Planted:
    """Pick vertices that are all neighbours. They are hidden in an otherwise random graph."""
    members = rng.sample(range(vertices), rng.randint(3, min(6, 2 + vertices // 4)))
    # At the upper end, chance alone would give about one such clique.
    density = rng.uniform(0.7, 1.0) * (vertices / 2) ** (-2 / (len(members) - 1))
    edges = {pair for pair in combinations(range(vertices), 2) if rng.random() < density}
    edges |= {pair[::-1] for pair in edges} | set(permutations(members, 2))
    planted, lists_conflicts = Planted(), vertices * len(members) <= 60 and rng.random() < 0.5
    places = [planted.one_of(vertices, member) for member in members]
    for place in places:
        planted.require(exactly_one(place))
    for (first, second), vertex in product(combinations(places, 2), range(vertices)):
        near = [name for other, name in enumerate(second) if (vertex, other) in edges]
        if lists_conflicts:
            planted.require(~first[vertex] | ~name for name in second if name not in near)
        else:
            planted.require([_needs(first[vertex], near)])
    return planted


def scheduling(tasks: int, rng: Random) -> Planted:
    """Start each task within its window, after those that it waits for, and on a free machine."""
    free = [0] * rng.randint(2, 2 + tasks // 6)
    planted, slack = Planted(), rng.randint(2, 4)
    placed: list[tuple[int, int, int, dict[int, Term]]] = []
    for _ in range(tasks):
        machine = free.index(min(free))
        start, duration = free[machine] + (rng.random() < 0.15), rng.randint(1, 3)
        free[machine] = end = start + duration
        window = range(max(0, start - rng.randint(1, slack)), start + rng.randint(1, slack) + 1)
        starts = {time: planted.name(time == start) for time in window}
        planted.require(exactly_one(list(starts.values())))
        for other_machine, other_duration, other_end, others in placed:
            if other_machine == machine:
                for time, other in product(starts, others):
                    if -duration < time - other < other_duration:
                        planted.require([~starts[time] | ~others[other]])
            elif start - slack < other_end <= start and rng.random() < 0.4:
                for time, name in starts.items():
                    early = [each for at, each in others.items() if at + other_duration <= time]
                    planted.require([_needs(name, early)])
        placed.append((machine, duration, end, starts))
    return planted


def planning(facts: int, rng: Random) -> Planted:
    """Reach a goal by one action a step, as in Kautz and Selman's encoding of planning (1992)."""
    states = [[rng.random() < 0.4 for _ in range(facts)]]
    actions, plan = [], range(rng.randint(3, 3 + facts // 3))
    for index in range(len(plan) + rng.randint(2, facts // 2 + 2)):
        state = states[-1] if index in plan else [rng.random() < 0.4 for _ in range(facts)]
        touched = rng.sample(range(facts), 4)
        effects = {fact: not state[fact] for fact in touched[: rng.randint(1, 3)]}
        actions.append(({fact: state[fact] for fact in touched[rng.randint(0, 2) :]}, effects))
        if index in plan:
            states.append([effects.get(fact, value) for fact, value in enumerate(state)])
    planted = Planted()
    names = [list(map(planted.name, state)) for state in states]
    goals = rng.sample(names[-1], rng.randint(facts // 2, facts))
    planted.require(map(planted.true_literal, names[0] + goals))
    for step in plan:
        now, then, taken = names[step], names[step + 1], planted.one_of(len(actions), step)
        planted.require(at_most_one(taken))
        for name, (needs, effects) in zip(taken, actions, strict=True):
            for own, values in ((now, needs), (then, effects)):
                planted.require(_needs(name, [_set(own[at], to)]) for at, to in values.items())
        for fact, to in product(range(facts), (False, True)):  # Nothing changes without a cause.
            causes = [taken[at] for at, action in enumerate(actions) if action[1].get(fact) == to]
            planted.require([_needs(_set(then[fact], to), [_set(now[fact], to), *causes])])
    return planted


def latin_square(order: int, rng: Random) -> Planted:
    """Complete a square so that each row and each column holds every symbol once."""
    rows, columns = (rng.sample(range(order), order) for _ in range(2))
    planted, given, every = Planted(), rng.uniform(0.3, 0.6), range(order)
    cells = [[planted.one_of(order, (row + column) % order) for column in columns] for row in rows]
    for first, second in product(every, repeat=2):
        planted.require(exactly_one(cells[first][second]))
        planted.require(exactly_one([cells[first][column][second] for column in every]))
        planted.require(exactly_one([cells[row][first][second] for row in every]))
        if rng.random() < given:
            planted.require(filter(planted.holds, cells[first][second]))
    return planted


def _needs(literal: Term, options: list[Term]) -> Term:
    return disjunction([~literal, *options])


def _set(name: Term, value: bool) -> Term:
    return name if value else ~name
