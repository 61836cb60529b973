"""An exact decision procedure for LTL: a tableau, built only as far as the search needs it.

A state is a set of signals that must hold now. A move from it picks literals for this step, and
leaves signals for the next. An `until` that a move puts off is a *promise*. The formula has a model
exactly when some reachable cycle keeps no promise open all the way round.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from solvers.logic.circuit import AND, NEXT, TRUE, UNTIL, Circuit
from solvers.support.budget import Budget

Cubes = list[dict[Any, bool]]  # per step: input label -> value
_State = tuple[int, frozenset[int]]  # the position in the guide, and what must hold there
_Choice = tuple[int, int, int | None]  # the first signal; or else the second, and one for later


class _Move(NamedTuple):
    held: int  # one bit per signal that holds at this step
    later: frozenset[int]
    promises: frozenset[int]


@dataclass
class _Component:
    """States on the search path that are known to reach each other."""

    first: int  # the discovery number of its first state
    entry_promises: frozenset[int]  # of the move that led into it
    never_kept: frozenset[int] | None = None  # promised by all its moves; None while it has none


def find_cube(circuit: Circuit, root: int, budget: Budget) -> dict[Any, bool] | None:
    """Literals that make the propositional signal `root` true, or None if nothing does."""
    move = next(_moves(circuit, [root], budget), None)
    return None if move is None else _cube(circuit, move)


def find_lasso(
    circuit: Circuit,
    root: int,
    budget: Budget,
    guide: Sequence[int] = (TRUE,),
    guide_loop_start: int = 0,
) -> tuple[Cubes, int] | None:
    """Steps and loop start of a lasso on which `root` holds, or None if there is none.

    `guide` is a lasso of propositional signals that the result must also satisfy, step by step.
    The search is Couvreur's: depth-first, merging strongly connected components as cycles close.
    """
    edges: dict[_State, list[tuple[_Move, _State]]] = {}
    number: dict[_State, int] = {}  # states that may yet be part of an accepting cycle
    alive: list[_State] = []
    components: list[_Component] = []
    path: list[tuple[_State, Iterator[_Move]]] = []

    def enter(state: _State, promises: frozenset[int]) -> None:
        edges[state] = []
        number[state] = len(alive)
        components.append(_Component(len(alive), promises))
        alive.append(state)
        path.append((state, _moves(circuit, [*sorted(state[1]), guide[state[0]]], budget)))

    start: _State = (0, frozenset([root]))
    enter(start, frozenset())
    while path:
        state, moves = path[-1]
        move = next(moves, None)
        if move is None:
            path.pop()
            if components[-1].first == number[state]:
                first = components.pop().first
                while len(alive) > first:
                    del number[alive.pop()]
            continue
        target = (state[0] + 1 if state[0] + 1 < len(guide) else guide_loop_start, move.later)
        edges[state].append((move, target))
        if target not in edges:
            enter(target, move.promises)
        elif target in number:
            never_kept = move.promises
            while True:
                top = components[-1]
                if top.never_kept is not None:
                    never_kept &= top.never_kept
                if top.first <= number[target]:
                    break
                never_kept &= components.pop().entry_promises
            top.never_kept = never_kept
            if not never_kept:
                prefix, loop = _lasso(edges, start, set(alive[top.first :]))
                return [_cube(circuit, step) for step in prefix + loop], len(prefix)
    return None


def _moves(circuit: Circuit, required: Iterable[int], budget: Budget) -> Iterator[_Move]:
    """Each way to make `required` hold, except those that ask for more than an earlier one."""
    gates, temporal = circuit.gates, circuit.temporal
    found: list[_Move] = []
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
            if signal & 0x7FF == 0x7FF:  # in a huge circuit, this loop alone can take seconds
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
            found.append(_Move(held, later, promises))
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


def _cube(circuit: Circuit, move: _Move) -> dict[Any, bool]:
    return {
        label: bool(move.held >> signal & 1)
        for label, signal in circuit.inputs.items()
        if move.held >> signal & 3
    }


def _lasso(
    edges: dict[_State, list[tuple[_Move, _State]]], start: _State, component: set[_State]
) -> tuple[list[_Move], list[_Move]]:
    """A path into an accepting component, and a cycle in it that keeps every promise."""

    def walk(source: _State, wanted: Callable[[_Move, _State], bool]) -> tuple[list[_Move], _State]:
        came_from: dict[_State, tuple[_Move, _State] | None] = {source: None}
        queue = deque([source])
        while True:
            state = queue.popleft()
            for move, target in edges[state]:
                if source in component and target not in component:
                    continue
                if wanted(move, target):
                    moves = [move]
                    while (step := came_from[state]) is not None:
                        moves.append(step[0])
                        state = step[1]
                    return moves[::-1], target
                if target not in came_from:
                    came_from[target] = (move, state)
                    queue.append(target)

    prefix, entry = ([], start) if start in component else walk(start, lambda _, t: t in component)
    loop, state = walk(entry, lambda move, target: True)
    never_kept = loop[0].promises
    while never_kept:
        moves, state = walk(state, lambda move, _, open_=never_kept: not open_ <= move.promises)  # type: ignore[misc]
        never_kept = never_kept.intersection(*(move.promises for move in moves))
        loop += moves
    if state != entry:
        loop += walk(state, lambda _, target: target == entry)[0]
    return prefix, loop
