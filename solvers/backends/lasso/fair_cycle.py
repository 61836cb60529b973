"""The fair-cycle search: always fulfil the oldest pending eventuality, until the path closes.

A cycle is *fair* if no eventuality is pending all the way round it, and a formula is satisfiable
exactly when such a cycle is reachable. Where an eventuality cannot be fulfilled, IC3's invariant
marks a whole family of states as dead ends. The search backtracks out of them and never enters them
again. There are finitely many states, so it either closes a fair cycle or backtracks out of the
initial state.

Bradley, Somenzi, Hassan and Zhang also find fair cycles by reachability queries to IC3, in "An
Incremental Approach to Model Checking Progress Properties" (FMCAD 2011).
"""

from collections.abc import Generator

from solvers.backends.lasso.encoding import LassoLiterals, TransitionSystem
from solvers.backends.lasso.ic3 import EventualitySearch
from solvers.backends.lasso.transitions import Transition, TransitionSolver

_NEARBY = 48  # how many earlier states are tried as the loop's start, besides an equal one


def search(
    system: TransitionSystem, solver: TransitionSolver | None = None
) -> Generator[None, None, LassoLiterals | None]:
    """Return a lasso, or None if the formula is unsatisfiable.

    The generator yields often, so that another search can take turns with it. A caller that gives
    the `solver` can read the dead ends from it afterwards.
    """
    solver = solver or TransitionSolver(system)
    searches = {until: EventualitySearch(solver, until) for until in system.eventualities}
    states, steps = [system.initial], list[Transition]()
    # For each state: the step since which each pending eventuality has been postponed.
    pending_since: list[dict[int, int]] = [{}]
    first_visit = {system.initial: 0}
    while states:
        yield
        state, waiting = states[-1], pending_since[-1]
        onward: list[Transition] | None
        solver.prefer_fulfilling(waiting)
        if waiting:
            onward = yield from searches[min(waiting, key=waiting.__getitem__)].fulfil(state)
        else:
            onward = None if solver.learn_if_stuck(state) else [solver.found()]
        if onward is None:
            while states and any(dead & states[-1] == dead for dead in reversed(solver.dead_ends)):
                if first_visit[states[-1]] == len(states) - 1:
                    del first_visit[states[-1]]
                states.pop()
            del steps[max(len(states) - 1, 0) :], pending_since[len(states) :]
            continue
        for transition in onward:
            waiting = {until: waiting.get(until, len(steps)) for until in transition.pending}
            steps.append(transition)
            pending_since.append(waiting)
            # A loop may start at a state that contains the target, if it leaves nothing pending.
            limit, target = min(waiting.values(), default=len(steps)), transition.target
            nearby = range(limit - 1, max(limit - _NEARBY, 0) - 1, -1)
            start = next((i for i in nearby if states[i] & target == target), None)
            start = first_visit.setdefault(target, len(states)) if start is None else start
            if start < limit:
                return [step.literals for step in steps], start
            states.append(target)
    return None
