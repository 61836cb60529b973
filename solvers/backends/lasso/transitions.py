"""SAT queries for single transitions, and the *dead ends*: sets of obligations with no model."""

from collections.abc import Container, Sequence
from itertools import count
from typing import NamedTuple

from pysat.solvers import MinisatGH

from solvers.backends.lasso.encoding import State, TransitionSystem, blocking_clause, obligations_of

_ACTIVATIONS_AT_ONCE = 32
_MANY_EVENTUALITIES = 100  # With more, fulfilling one in each step would take too long.
_TURNS_IN_ORDER = 4  # Each search stirs the order of decisions, which a restart restores.
_SPENT_VARIABLES = 500  # Each one slows every later call, until the solver is built anew.


class Transition(NamedTuple):
    """One step of a trace, and the state that it leads to."""

    target: State
    pending: list[int]  # the eventualities that it postpones
    literals: Sequence[int]  # of the propositions


class TransitionSolver:
    """An incremental SAT solver that prefers false, and so leaves few obligations for later."""

    def __init__(self, system: TransitionSystem) -> None:
        self.system = system
        self.dead_ends: list[State] = []  # No state that contains one of these has a model.
        self._permanent: list[list[int]] = []
        self._activations: list[int] = []  # not yet given out
        # Each of these variables implies an eventuality's goal. They come after all the system's,
        # since the solver starts its decisions from the highest.
        goals = system.goals if len(system.goals) > _MANY_EVENTUALITIES else {}
        self._wishes = {until: v for v, until in enumerate(goals, system.variables + 1)}
        self._turns = count()
        self._permanent += ([-wish, goals[until]] for until, wish in self._wishes.items())
        self._first_spare = system.variables + len(goals) + 1  # From here, one serves one call.
        self._restart()

    def _restart(self) -> None:
        self._last = self._first_spare - 1
        self._spent = 0
        self._solver = MinisatGH(bootstrap_with=self.system.clauses + self._permanent)
        self._solver.set_phases(range(-self._last, 0))

    def prefer_fulfilling(self, pending: Container[int]) -> None:
        """If there are many eventualities, have transitions fulfil all of these that they can."""
        if self._wishes and next(self._turns) % _TURNS_IN_ORDER == 0:
            self._restart()
        self._solver.set_phases(v if until in pending else -v for until, v in self._wishes.items())

    def exists(self, state: State, assumed: Sequence[int] = (), clause: Sequence[int] = ()) -> bool:
        """Tell whether `state` has a transition that satisfies `assumed`, and `clause` if given."""
        now = self.system.now
        assumptions = [*assumed, *[now[obligation] for obligation in obligations_of(state)]]
        if not clause:
            return bool(self._solver.solve(assumptions))
        if self._last - self._first_spare > _SPENT_VARIABLES:
            self._restart()
        if self._spent:
            self._solver.add_clause([-self._spent])
        self._spent = self._last = self._last + 1
        self._solver.add_clause([-self._spent, *clause])
        return bool(self._solver.solve([self._spent, *assumptions]))

    def found(self) -> Transition:
        """Return the transition that the last call of `exists` found."""
        model, system = self._solver.get_model(), self.system
        return Transition(
            sum([1 << literal for literal in model[: len(system.now)] if literal > 0]) >> 1,
            [until for until, pending in system.eventualities.items() if model[pending - 1] > 0],
            model[system.propositions],
        )

    def core(self, state: State) -> State:
        """Return the unsatisfiable core: the part of `state` on which the last `exists` failed."""
        needed, now = set(self._solver.get_core() or ()), self.system.now
        return sum(1 << index for index in obligations_of(state) if now[index] in needed)

    def new_activation_literal(self) -> int:
        """Return a fresh variable that turns permanent clauses on when it is assumed."""
        if not self._activations:
            # They come in blocks below the spent variables, which a restart can then forget.
            self._activations += range(self._first_spare, self._first_spare + _ACTIVATIONS_AT_ONCE)
            self._first_spare += _ACTIVATIONS_AT_ONCE
            self._restart()
        return self._activations.pop()

    def add(self, clause: list[int]) -> None:
        """Add a clause that survives restarts of the solver."""
        self._permanent.append(clause)
        self._solver.add_clause(clause)

    def add_dead_end(self, state: State) -> None:
        """Forbid all transitions into a state that contains `state`."""
        self.dead_ends.append(state)
        self.add(blocking_clause(state))

    def learn_if_stuck(self, state: State) -> bool:
        """Tell whether `state` has no transition. If so, a minimal core becomes a dead end."""
        if self.exists(state):
            return False
        core = self.core(state)
        for obligation in obligations_of(core):
            smaller = core & ~(1 << obligation)
            if smaller != core and not self.exists(smaller):
                core = self.core(smaller)
        self.add_dead_end(core)
        return True
