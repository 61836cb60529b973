"""A complete search: walk on, always to keep the oldest open promise, until the path closes.

Where a promise cannot be kept, the proof names a whole family of hopeless states. The walk backs
out of them, and never enters them again. There are finitely many states, so it either comes round
to one with every promise kept in between, or backs out of the first.
"""

from collections.abc import Generator
from typing import NamedTuple

from solvers.backends.lasso.encoding import Lasso, System
from solvers.backends.lasso.ic3 import Promise
from solvers.backends.lasso.transitions import Move, Moves, State

_START: State = 1
_NEARBY = 48  # how many earlier states are tried as the loop's start, besides an equal one


class _Step(NamedTuple):
    move: Move
    open_since: dict[int, int]  # per promise of the move: the step since which it has been put off


def search(system: System) -> Generator[None, None, Lasso | None]:
    """Yields to let others work. None means that the formula is unsatisfiable."""
    moves = Moves(system)
    promises = {until: Promise(moves, until) for until in system.promises}
    states, steps = [_START], list[_Step]()
    first_visit = {_START: 0}
    while states:
        yield
        state, waiting = states[-1], steps[-1].open_since if steps else {}
        onward: list[Move] | None
        if waiting:
            onward = yield from promises[min(waiting, key=waiting.__getitem__)].keep(state)
        else:
            onward = None if moves.learn_if_stuck(state) else [moves.found()]
        if onward is None:
            while states and any(dead & states[-1] == dead for dead in reversed(moves.dead_ends)):
                if first_visit[states[-1]] == len(states) - 1:
                    del first_visit[states[-1]]
                states.pop()
            del steps[max(len(states) - 1, 0) :]
            continue
        for move in onward:
            waiting = {until: waiting.get(until, len(steps)) for until in move.promised}
            steps.append(_Step(move, waiting))
            # A loop may start wherever no promise has been open ever since, and no less was asked.
            limit, target = min(waiting.values(), default=len(steps)), move.target
            nearby = range(limit - 1, max(limit - _NEARBY, 0) - 1, -1)
            start = next((i for i in nearby if states[i] & target == target), None)
            start = first_visit.setdefault(target, len(states)) if start is None else start
            if start < limit:
                return [step.move.literals for step in steps], start
            states.append(target)
    return None
