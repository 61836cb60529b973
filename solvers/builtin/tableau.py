"""An exact decision procedure for LTL: a tableau, built only as far as the search needs it.

A state is a set of obligations: the signals of a `Circuit` that must hold now. An edge from it
picks literals for this step, and leaves obligations for the next. An `until` that an edge postpones
is a *promise*. The formula has a model exactly when some reachable cycle has no promise on all of
its edges.

The promises and the emptiness check are from Couvreur, "On-the-fly Verification of Linear Temporal
Logic" (FM 1999).
"""

from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import tee
from typing import Any, NamedTuple

from solvers.logic.circuit import AND, NEXT, TRUE, UNTIL, Circuit
from solvers.support.budget import Budget

Cubes = list[Mapping[Any, bool]]  # for each step, the values of some inputs
_State = tuple[int, frozenset[int]]  # the position in the guide, and what must hold there
_Choice = tuple[int, int, int | None]  # the first signal; or else the second, and one for later


class _Edge(NamedTuple):
    held: int  # one bit per signal that holds at this step
    later: frozenset[int]
    promises: frozenset[int]


@dataclass
class _Component:
    """A set of states on the search path that are known to be strongly connected."""

    first: int  # the discovery number of its first state
    entry_promises: frozenset[int]  # of the edge that led into it
    unfulfilled: frozenset[int] | None = None  # the promises on all its edges, if it has any


def conjuncts_of(circuit: Circuit, root: int, whole: Container[int] = ()) -> list[int]:
    """List the operands of a nest of `and` gates. The gates in `whole` are not taken apart."""
    found, seen, todo = [], set(), [root]
    while todo:
        if (signal := todo.pop()) in seen:
            continue
        seen.add(signal)
        kind, left, right = circuit.gates[signal >> 1]
        if kind == AND and not signal & 1 and (signal == root or signal >> 1 not in whole):
            todo += (right, left)
        else:
            found.append(signal)
    return found


def find_cube(circuit: Circuit, root: int, budget: Budget) -> dict[Any, bool] | None:
    """Return literals that make the propositional signal `root` true, or None if none do."""
    edge = next(_expand(circuit, [root], budget), None)
    return None if edge is None else _cube(circuit, edge)


def find_lasso(
    circuit: Circuit,
    root: int,
    budget: Budget,
    guide: Sequence[int] = (TRUE,),
    guide_loop_start: int = 0,
) -> tuple[Cubes, int] | None:
    """Return the steps and the loop's start of a lasso on which `root` holds, or None.

    `guide` is a lasso of propositional signals that the result must also satisfy, step by step. The
    search is depth-first, and merges strongly connected components as cycles close.
    """
    graph: dict[_State, list[tuple[_Edge, _State]]] = {}
    number: dict[_State, int] = {}  # states that may yet be part of an accepting cycle
    alive: list[_State] = []
    components: list[_Component] = []
    path: list[tuple[_State, Iterator[_Edge]]] = []
    expansions: dict[tuple[frozenset[int], int], Iterator[_Edge]] = {}

    def enter(state: _State, promises: frozenset[int]) -> None:
        graph[state] = []
        number[state] = len(alive)
        components.append(_Component(len(alive), promises))
        alive.append(state)
        budget.spend(0)
        # A long guide repeats its steps, so each expansion is made once, and replayed from a copy.
        if (key := (state[1], guide[state[0]])) not in expansions:
            (expansions[key],) = tee(_expand(circuit, [*sorted(state[1]), key[1]], budget), 1)
        path.append((state, copy(expansions[key])))

    start: _State = (0, frozenset([root]))
    enter(start, frozenset())
    while path:
        state, edges = path[-1]
        edge = next(edges, None)
        if edge is None:
            path.pop()
            if components[-1].first == number[state]:
                first = components.pop().first
                while len(alive) > first:
                    del number[alive.pop()]
            continue
        target = (state[0] + 1 if state[0] + 1 < len(guide) else guide_loop_start, edge.later)
        graph[state].append((edge, target))
        if target not in graph:
            enter(target, edge.promises)
        elif target in number:
            unfulfilled = edge.promises
            while True:
                top = components[-1]
                if top.unfulfilled is not None:
                    unfulfilled &= top.unfulfilled
                if top.first <= number[target]:
                    break
                unfulfilled &= components.pop().entry_promises
            top.unfulfilled = unfulfilled
            if not unfulfilled:
                prefix, loop = _lasso(graph, start, set(alive[top.first :]))
                return [_cube(circuit, step) for step in prefix + loop], len(prefix)
    return None


def _expand(circuit: Circuit, required: Iterable[int], budget: Budget) -> Iterator[_Edge]:
    """Yield each edge that makes `required` hold, unless an earlier edge subsumes it."""
    gates, temporal = circuit.gates, circuit.temporal
    found: list[_Edge] = []
    nothing: frozenset[int] = frozenset()
    branches: list[tuple[list[int], list[_Choice], int, frozenset[int], frozenset[int]]]
    branches = [(list(required), [], 1 << TRUE, nothing, nothing)]
    while branches:
        todo, choices, held, later, promises = branches.pop()
        budget.spend(1 + len(choices))
        choices = choices.copy()

        # Take on everything that needs no choice.
        while todo:
            signal = todo.pop()
            if held >> (signal ^ 1) & 1:
                todo.append(signal)
                break
            if held >> signal & 1:
                continue
            held |= 1 << signal
            if signal & 0x7FF == 0x7FF:  # In a huge circuit, this loop alone can take seconds.
                budget.spend(0)
            kind, left, right = gates[signal >> 1]
            negated = signal & 1
            if kind == AND and negated:
                choices.append((left ^ 1, right ^ 1, None))
            elif kind == AND:
                todo += (right, left)
            elif kind == NEXT:
                later |= {left ^ negated}
            elif kind == UNTIL and negated:
                todo.append(right ^ 1)
                choices.append((left ^ 1, TRUE, signal))
            elif kind == UNTIL:
                choices.append((right, left, signal))
        if todo or (found and any(m.later <= later and m.promises <= promises for m in found)):
            continue

        # Forced choices go first. Purely propositional ones go last: they cannot change the next
        # state, so once one way through them is found, the test above cuts off all the others.
        still_open: list[_Choice] = []
        picked, best_rank = 0, 3
        for choice in choices:
            first, second, deferred = choice
            if held >> first & 1 or (deferred is None and held >> second & 1):
                continue
            if held >> (first ^ 1) & 1 or held >> (second ^ 1) & 1:
                rank = 0
            else:
                rank = 1 if deferred or temporal[first >> 1] or temporal[second >> 1] else 2
            if rank < best_rank:
                picked, best_rank = len(still_open), rank
            still_open.append(choice)
        if not still_open:
            found.append(_Edge(held, later, promises))
            yield found[-1]
            continue

        first, second, deferred = still_open.pop(picked)
        # Ruling out the first option keeps the branches disjoint, unless that burdens the future.
        otherwise = [second] if temporal[first >> 1] else [first ^ 1, second]
        if deferred is None:
            branches.append((otherwise, still_open, held, later, promises))
        else:
            promised = promises if deferred & 1 else promises | {deferred}
            branches.append((otherwise, still_open, held, later | {deferred}, promised))
        branches.append(([first], still_open, held, later, promises))


def _cube(circuit: Circuit, edge: _Edge) -> dict[Any, bool]:
    return {
        label: bool(edge.held >> signal & 1)
        for label, signal in circuit.inputs.items()
        if edge.held >> signal & 3
    }


def _lasso(
    graph: dict[_State, list[tuple[_Edge, _State]]], start: _State, component: set[_State]
) -> tuple[list[_Edge], list[_Edge]]:
    """Find a path into an accepting component, and a cycle in it that fulfils every promise."""

    def walk(source: _State, wanted: Callable[[_Edge, _State], bool]) -> tuple[list[_Edge], _State]:
        """Search breadth-first for a `wanted` edge, and return the path and where it ends."""
        came_from: dict[_State, tuple[_Edge, _State] | None] = {source: None}
        queue = deque([source])
        while True:
            state = queue.popleft()
            for edge, target in graph[state]:
                if source in component and target not in component:
                    continue
                if wanted(edge, target):
                    edges = [edge]
                    while (step := came_from[state]) is not None:
                        edges.append(step[0])
                        state = step[1]
                    return edges[::-1], target
                if target not in came_from:
                    came_from[target] = (edge, state)
                    queue.append(target)

    prefix, entry = ([], start) if start in component else walk(start, lambda _, t: t in component)
    loop, state = walk(entry, lambda edge, target: True)
    unfulfilled = loop[0].promises
    while unfulfilled:
        edges, state = walk(state, lambda edge, _, open_=unfulfilled: not open_ <= edge.promises)  # type: ignore[misc]
        unfulfilled = unfulfilled.intersection(*(edge.promises for edge in edges))
        loop += edges
    if state != entry:
        loop += walk(state, lambda _, target: target == entry)[0]
    return prefix, loop
