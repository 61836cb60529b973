"""Single moves of a transition system, and the sets of obligations known to lead nowhere."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pysat.solvers import MinisatGH

from solvers.backends.lasso.encoding import System

State = int  # one bit for each obligation

_SWITCHES_AT_ONCE = 32
_SPENT_VARIABLES = 500  # each one slows every later call, until the solver is built anew


class Move(NamedTuple):
    target: State
    promised: list[int]  # the obligations that it puts off
    literals: Sequence[int]  # of the names


class Moves:
    """One incremental SAT solver. It prefers false, and so moves that leave little for later."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.dead_ends: list[State] = []  # no state that contains one of these has a model
        self._lasting: list[list[int]] = []
        self._switches: list[int] = []  # not yet given out
        self._first_spare = system.variables + 1  # from here on, each variable serves one call
        self._restart()

    def _restart(self) -> None:
        self._last = self._first_spare - 1
        self._spent = 0
        self._solver = MinisatGH(bootstrap_with=self.system.clauses + self._lasting)
        self._solver.set_phases(range(-self._last, 0))

    def exists(self, state: State, assumed: Sequence[int] = (), unless: Sequence[int] = ()) -> bool:
        """Whether `state` has a move that satisfies `assumed`, and the clause `unless` if any."""
        now = self.system.now
        assumptions = [*assumed, *[now[obligation] for obligation in members(state)]]
        if not unless:
            return bool(self._solver.solve(assumptions))
        if self._last - self._first_spare > _SPENT_VARIABLES:
            self._restart()
        if self._spent:
            self._solver.add_clause([-self._spent])
        self._spent = self._last = self._last + 1
        self._solver.add_clause([-self._spent, *unless])
        return bool(self._solver.solve([self._spent, *assumptions]))

    def found(self) -> Move:
        """The move that the last call of `exists` found."""
        model, system = self._solver.get_model(), self.system
        return Move(
            sum([1 << literal for literal in model[: len(system.now)] if literal > 0]) >> 1,
            [until for until, variable in system.promises.items() if model[variable - 1] > 0],
            model[system.name_slice],
        )

    def core(self, state: State) -> State:
        """The part of `state` that the last call of `exists` failed on."""
        needed, now = set(self._solver.get_core() or ()), self.system.now
        return sum(1 << obligation for obligation in members(state) if now[obligation] in needed)

    def new_switch(self) -> int:
        """A variable that turns lasting clauses on when it is assumed."""
        if not self._switches:
            # They come in blocks below the spent variables, which a restart can then forget.
            self._switches = list(range(self._first_spare, self._first_spare + _SWITCHES_AT_ONCE))
            self._first_spare += _SWITCHES_AT_ONCE
            self._restart()
        return self._switches.pop()

    def add(self, clause: list[int]) -> None:
        self._lasting.append(clause)
        self._solver.add_clause(clause)

    def add_dead_end(self, state: State) -> None:
        self.dead_ends.append(state)
        self.add(avoiding(state))

    def learn_if_stuck(self, state: State) -> bool:
        """Whether `state` has no move at all. If so, a least part of it becomes a dead end."""
        if self.exists(state):
            return False
        core = self.core(state)
        for obligation in members(core):
            smaller = core & ~(1 << obligation)
            if smaller != core and not self.exists(smaller):
                core = self.core(smaller)
        self.add_dead_end(core)
        return True


def members(state: State) -> Iterator[int]:
    while state:
        lowest = state & -state
        yield lowest.bit_length() - 1
        state ^= lowest


def avoiding(state: State) -> list[int]:
    """The clause that the next state does not contain `state`."""
    return [-obligation - 1 for obligation in members(state)]
