"""IC3 for one eventuality: fulfil it from a given state, or prove that this is impossible.

IC3 is from Bradley, "SAT-Based Model Checking without Unrolling" (VMCAI 2011). Here it runs
backwards from the goal. The *frame* at level `i` holds *lemmas*: sets of obligations under which
the eventuality cannot be fulfilled within `i + 1` transitions. A lemma is true wherever the search
started, so the frames serve every later call. Once a frame is empty, the lemmas above it are
inductive, and hold for ever.
"""

from collections.abc import Generator
from heapq import heappop, heappush
from itertools import count

from solvers.backends.lasso.encoding import State, blocking_clause, obligations_of
from solvers.backends.lasso.transitions import Transition, TransitionSolver

_Path = tuple[Transition, "_Path"] | None  # a linked list, with the last transition first
_FAILURES_IN_A_ROW = 32  # After these, a lemma is taken to need its other obligations too.


class EventualitySearch:
    """The frames of the eventuality `until`, which are kept from one search to the next."""

    def __init__(self, solver: TransitionSolver, until: int) -> None:
        self._solver, self._until = solver, until
        self._postponed = solver.system.eventualities[until]
        self._frames: list[list[State]] = []  # A lemma is listed only in its highest frame.
        self._activations: list[int] = []  # Each turns on its frame and those above.
        self._changed: set[int] = set()  # the frames whose lemmas may now be pushed further
        self._dead_ends_seen = 0
        # For a lemma that could not leave its frame: the state that it could still move to.
        self._obstacles: dict[State, State] = {}

    def fulfil(self, state: State) -> Generator[None, None, list[Transition] | None]:
        """Return transitions from `state`, of which the last fulfils the eventuality.

        If there are none, learn a dead end that `state` contains, and return None. The queue holds
        IC3's proof obligations: states to be blocked at a level, each with the path that led to it.
        """
        solver, depth = self._solver, 0
        while True:
            known = len(solver.dead_ends)
            order = count(0, -1)  # Among equal levels, the latest goes first.
            queue: list[tuple[int, int, State, _Path]] = [(0, next(order), state, None)]
            while queue:
                yield
                level, rank, source, path = heappop(queue)
                if (level := max(level, self._highest_blocking(source) + 1)) > depth:
                    continue
                if self._can_advance(source, level):
                    transition = solver.found()
                    if self._until not in transition.pending:
                        return _unwound((transition, path))
                    heappush(queue, (level, rank, source, path))
                    heappush(queue, (level - 1, next(order), transition.target, (transition, path)))
                    continue
                core = solver.core(source)
                if not solver.learn_if_stuck(source):
                    self._add_lemma((yield from self._generalized(core, level)), level)
                    heappush(queue, (level + 1, rank, source, path))
            yield from self._propagate(depth)
            if any(dead & state == dead for dead in solver.dead_ends[known:]):
                return None
            depth += 1

    def _can_advance(self, state: State, level: int, inductively: bool = False) -> bool:
        """Tell whether a transition fulfils the eventuality, or escapes the frame below."""
        holds = self._solver.system.now[self._until]
        if level == 0:
            return self._solver.exists(state, [-self._postponed, holds])
        clause = [-self._postponed, *blocking_clause(state)] if inductively else []
        return self._solver.exists(state, [self._activations[level - 1], holds], clause)

    def _generalized(self, core: State, level: int) -> Generator[None, None, State]:
        """Drop obligations from a lemma for as long as it stays inductive relative to its frame."""
        core &= ~(1 << self._until)
        failures = 0
        for obligation in obligations_of(core):
            if (smaller := core & ~(1 << obligation)) == core:
                continue
            if not self._can_advance(smaller, level, inductively=True):
                core, failures = self._solver.core(smaller), 0
            elif (failures := failures + 1) == _FAILURES_IN_A_ROW:
                break
            yield
        return core

    def _highest_blocking(self, state: State) -> int:
        """Return the highest level at which a lemma blocks `state`, or -1 if none does."""
        for level in reversed(range(len(self._frames))):
            for lemma in self._frames[level]:
                if lemma & state == lemma:
                    return level
        return -1

    def _add_lemma(self, lemma: State, level: int) -> None:
        """Add a lemma to a frame, and remove the lemmas that it subsumes."""
        while len(self._frames) <= level:
            self._frames.append([])
            self._activations.append(self._solver.new_activation_literal())
            if len(self._activations) > 1:
                self._solver.add([-self._activations[-2], self._activations[-1]])
        for lower in self._frames[: level + 1]:
            lower[:] = [other for other in lower if other & lemma != lemma]
        self._frames[level].append(lemma)
        self._changed.update(range(level + 1))
        self._solver.add([-self._activations[level], -self._postponed, *blocking_clause(lemma)])

    def _push(self, lemma: State, level: int) -> None:
        """Move a lemma up a frame if it holds there. What stopped it last time may still do so."""
        if lemma in self._obstacles and self._highest_blocking(self._obstacles[lemma]) < level:
            return
        if self._can_advance(lemma, level + 1):
            self._obstacles[lemma] = self._solver.found().target
        else:
            self._add_lemma(self._solver.core(lemma), level + 1)

    def _propagate(self, depth: int) -> Generator[None, None, None]:
        """Push lemmas to higher frames. Those above an empty frame become dead ends."""
        if self._dead_ends_seen < len(self._solver.dead_ends):
            self._dead_ends_seen = len(self._solver.dead_ends)
            self._changed.update(range(len(self._frames)))
            self._obstacles.clear()
        for level in range(min(depth + 1, len(self._frames))):
            for lemma in self._frames[level].copy() if level in self._changed else ():
                if lemma in self._frames[level]:
                    self._push(lemma, level)
                yield
            self._changed.discard(level)
            if not self._frames[level]:
                for higher in self._frames[level:]:
                    while higher:
                        self._solver.add_dead_end(higher.pop() | 1 << self._until)
                return


def _unwound(path: _Path) -> list[Transition]:
    transitions = []
    while path:
        transition, path = path
        transitions.append(transition)
    return transitions[::-1]
