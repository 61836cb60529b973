"""The compiled version of `solvers.builtin.tableau`, which here only decides if there is a model.

States are built on the fly and searched by Couvreur's algorithm ("On-the-fly Verification of Linear
Temporal Logic", 1999), which merges strongly connected components as cycles close. A transition
that postpones an `until` makes a *promise*. There is a model if, in some component, no promise is
made by every transition.
"""

from solvers.compiled.propagate import GIVEN, assume, hold, next_transition, start_search
from solvers.compiled.workspace import BUCKETS, LATER, OVERFLOW, POSTPONED, Workspace, is_stuck
from solvers.support.jit import helper

_UNSEEN, _DEAD = -1, -2  # in place of a state's discovery number
_EVERY_PROMISE = -1


@helper
def has_model(work: Workspace, root: int) -> bool:
    """Tell whether `root` holds on some sequence that the current trace allows.

    The trace must have been evaluated. The result is also False if the search is stuck.
    """
    for index in range(1, work.state_count + 1):
        work.state_buckets[work.states[index].key & (BUCKETS - 1)] = 0
    work.state_count = work.transition_count = 0
    # The first state is the target of a transition that demands `root`.
    start_search(work)
    hold(work, LATER + root, GIVEN)
    next_transition(work)
    _record_transition(work, 0)

    depth = alive = components = 0
    transition = work.transitions[0]
    while not is_stuck(work):
        target = work.states[transition.target]
        if target.number == _UNSEEN:
            new = work.components[components]
            new.first, new.entry_promises = alive, transition.promises
            new.never_kept = _EVERY_PROMISE
            target.number = alive
            work.path[depth] = work.open_states[alive] = transition.target
            depth, alive, components = depth + 1, alive + 1, components + 1
            _find_transitions(work, transition.target)
        elif target.number != _DEAD:
            never_kept = transition.promises
            while work.components[components - 1].first > target.number:
                components -= 1
                merged = work.components[components]
                never_kept &= merged.never_kept & merged.entry_promises
            work.components[components - 1].never_kept &= never_kept
            if not work.components[components - 1].never_kept:
                return True

        state = work.states[work.path[depth - 1]]
        while state.transition == state.last_transition:
            if work.components[components - 1].first == state.number:
                components -= 1
                while alive > work.components[components].first:
                    alive -= 1
                    work.states[work.open_states[alive]].number = _DEAD
            depth -= 1
            if not depth:
                return False
            state = work.states[work.path[depth - 1]]
        transition = work.transitions[state.transition]
        state.transition += 1
    return False


@helper
def _find_transitions(work: Workspace, index: int) -> None:
    state = work.states[index]
    start_search(work)
    work.steps += work.formula_gates
    for signal in range(2, 2 * work.formula_gates):
        if work.certain[signal] >> state.step & 1:
            assume(work, signal)
    hold(work, work.constraints[state.step], GIVEN)
    for position in range(state.start, state.end):
        if work.demand_pool[position] < POSTPONED:
            hold(work, work.demand_pool[position] - LATER, GIVEN)
    state.transition = work.transition_count
    while next_transition(work):
        next_step = state.step + 1 if state.step + 1 < work.length else work.loop_start
        _record_transition(work, next_step)
    state.last_transition = work.transition_count


@helper
def _record_transition(work: Workspace, next_step: int) -> None:
    """Store the transition that the search has just found, and the state that it leads to."""
    start = work.transitions[work.transition_count - 1].end if work.transition_count else 0
    end = start + work.demand_count
    is_full = work.transition_count == len(work.transitions) or end > len(work.demand_pool)
    if is_full or work.state_count == len(work.states) - 1:
        work.steps = OVERFLOW
        return
    transition = work.transitions[work.transition_count]
    work.transition_count += 1
    work.steps += work.demand_count
    transition.start, transition.end, transition.promises = start, end, 0
    key, size = next_step, 0
    for index in range(work.demand_count):
        demand = work.demands[index]
        work.demand_pool[start + index] = demand
        if demand < POSTPONED:
            key += demand * demand * 40503 >> 9  # a sum, since the order must not matter
            size += 1
        elif not demand & 1:
            bit = work.promise_bit[(demand - POSTPONED) >> 1]
            transition.promises |= bit
            if not bit:
                work.steps = OVERFLOW

    bucket = key & (BUCKETS - 1)
    transition.target = work.state_buckets[bucket]
    while transition.target:
        known = work.states[transition.target]
        if known.key == key and known.size == size and known.step == next_step:
            is_same = True
            for position in range(known.start, known.end):
                demand = work.demand_pool[position]
                is_same &= demand >= POSTPONED or work.reasons[demand] != 0
            if is_same:
                return
        transition.target = known.chain
    work.state_count += 1
    new = work.states[work.state_count]
    new.step, new.start, new.end, new.size, new.key = next_step, start, end, size, key
    new.number, new.chain = _UNSEEN, work.state_buckets[bucket]
    transition.target = work.state_buckets[bucket] = work.state_count
