"""Keeping one promise from a given state, or proving that it cannot be kept.

This is IC3 (Bradley, 2011), run backwards from the goal. Level `i` holds sets of obligations under
which the promise cannot be kept within `i + 1` moves. That is true wherever the search started, so
the levels serve every later call. Once a level is empty, those above it hold for ever.
"""

from collections.abc import Generator
from heapq import heappop, heappush
from itertools import count

from solvers.backends.lasso.transitions import Move, Moves, State, avoiding, members

_Trail = tuple[Move, "_Trail"] | None  # the last move first


class Promise:
    def __init__(self, moves: Moves, until: int) -> None:
        self._moves, self._until = moves, until
        self._put_off = moves.system.promises[until]
        self._levels: list[list[State]] = []  # each set is only at the highest level that it has
        self._switches: list[int] = []  # each turns on its level and those above
        self._changed: set[int] = set()  # the levels whose sets may now rise further
        self._dead_ends_seen = 0

    def keep(self, state: State) -> Generator[None, None, list[Move] | None]:
        """Moves from `state`, of which the last keeps the promise; or None, and a new dead end."""
        moves, known = self._moves, len(self._moves.dead_ends)
        for depth in count():
            order = count(0, -1)  # among equals, the latest first
            queue: list[tuple[int, int, State, _Trail]] = [(0, next(order), state, None)]
            while queue:
                yield
                level, rank, source, trail = heappop(queue)
                if (level := max(level, self._level_of(source) + 1)) > depth:
                    continue
                if self._can_move(source, level):
                    move = moves.found()
                    if self._until not in move.promised:
                        return _unwound((move, trail))
                    heappush(queue, (level, rank, source, trail))
                    heappush(queue, (level - 1, next(order), move.target, (move, trail)))
                    continue
                core = moves.core(source)
                if not moves.learn_if_stuck(source):
                    self._record((yield from self._generalised(core, level)), level)
                    heappush(queue, (level + 1, rank, source, trail))
            yield from self._raise_levels(depth)
            if any(dead & state == dead for dead in moves.dead_ends[known:]):
                return None
            known = len(moves.dead_ends)
        raise AssertionError("the loop is endless")

    def _can_move(self, state: State, level: int, inductively: bool = False) -> bool:
        """Whether a move keeps the promise, or leads out of the level below."""
        holds = self._moves.system.now[self._until]
        if level == 0:
            return self._moves.exists(state, [-self._put_off, holds])
        unless = [-self._put_off, *avoiding(state)] if inductively else []
        return self._moves.exists(state, [self._switches[level - 1], holds], unless)

    def _generalised(self, core: State, level: int) -> Generator[None, None, State]:
        core &= ~(1 << self._until)
        for obligation in members(core):
            smaller = core & ~(1 << obligation)
            if smaller != core and not self._can_move(smaller, level, inductively=True):
                core = self._moves.core(smaller)
            yield
        return core

    def _level_of(self, state: State) -> int:
        for level in reversed(range(len(self._levels))):
            for blocked in self._levels[level]:
                if blocked & state == blocked:
                    return level
        return -1

    def _record(self, blocked: State, level: int) -> None:
        while len(self._levels) <= level:
            self._levels.append([])
            self._switches.append(self._moves.new_switch())
            if len(self._switches) > 1:
                self._moves.add([-self._switches[-2], self._switches[-1]])
        for lower in self._levels[: level + 1]:
            lower[:] = [other for other in lower if other & blocked != blocked]
        self._levels[level].append(blocked)
        self._changed.update(range(level + 1))
        self._moves.add([-self._switches[level], -self._put_off, *avoiding(blocked)])

    def _raise_levels(self, depth: int) -> Generator[None, None, None]:
        if self._dead_ends_seen < len(self._moves.dead_ends):
            self._dead_ends_seen = len(self._moves.dead_ends)
            self._changed.update(range(len(self._levels)))
        for level in range(min(depth + 1, len(self._levels))):
            for blocked in self._levels[level].copy() if level in self._changed else ():
                if blocked in self._levels[level] and not self._can_move(blocked, level + 1):
                    self._record(self._moves.core(blocked), level + 1)
                yield
            self._changed.discard(level)
            if not self._levels[level]:
                for higher in self._levels[level:]:
                    while higher:
                        self._moves.add_dead_end(higher.pop() | 1 << self._until)
                return


def _unwound(trail: _Trail) -> list[Move]:
    moves = []
    while trail:
        move, trail = trail
        moves.append(move)
    return moves[::-1]
