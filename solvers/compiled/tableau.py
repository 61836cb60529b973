"""The compiled twin of `builtin.tableau`. It tells whether there is a model, and builds none."""

from solvers.compiled.propagate import GIVEN, assume, hold, next_move, start_search
from solvers.compiled.workspace import (
    BUCKETS,
    LATER,
    MAX_DEMANDS,
    MAX_MOVES,
    MAX_STATES,
    OVERFLOW,
    PUT_OFF,
    Work,
    is_stuck,
)
from solvers.support.jit import helper

_UNSEEN, _DEAD = -1, -2  # in place of a state's discovery number
_EVERY_PROMISE = -1


@helper
def has_model(work: Work, root: int) -> bool:
    """Whether `root` holds on some sequence that the current trace, evaluated, allows.

    False may also mean stuck.
    """
    for index in range(1, work.state_count + 1):
        work.state_buckets[work.states[index].key & (BUCKETS - 1)] = 0
    work.state_count = work.move_count = 0
    # The first state is the target of a move that demands `root`.
    start_search(work)
    hold(work, LATER + root, GIVEN)
    next_move(work)
    _record_move(work, 0)

    depth = alive = components = 0
    move = work.moves[0]
    while not is_stuck(work):
        target = work.states[move.target]
        if target.number == _UNSEEN:
            new = work.components[components]
            new.first, new.entry_promises, new.never_kept = alive, move.promises, _EVERY_PROMISE
            target.number = alive
            work.path[depth] = work.alive[alive] = move.target
            depth, alive, components = depth + 1, alive + 1, components + 1
            _find_moves(work, move.target)
        elif target.number != _DEAD:
            never_kept = move.promises
            while work.components[components - 1].first > target.number:
                components -= 1
                merged = work.components[components]
                never_kept &= merged.never_kept & merged.entry_promises
            work.components[components - 1].never_kept &= never_kept
            if not work.components[components - 1].never_kept:
                return True

        state = work.states[work.path[depth - 1]]
        while state.move == state.last_move:
            if work.components[components - 1].first == state.number:
                components -= 1
                while alive > work.components[components].first:
                    alive -= 1
                    work.states[work.alive[alive]].number = _DEAD
            depth -= 1
            if not depth:
                return False
            state = work.states[work.path[depth - 1]]
        move = work.moves[state.move]
        state.move += 1
    return False


@helper
def _find_moves(work: Work, index: int) -> None:
    state = work.states[index]
    start_search(work)
    work.steps += work.formula_gates
    for signal in range(2, 2 * work.formula_gates):
        if work.sure[signal] >> state.step & 1:
            assume(work, signal)
    hold(work, work.guide[state.step], GIVEN)
    for position in range(state.start, state.end):
        if work.pool[position] < PUT_OFF:
            hold(work, work.pool[position] - LATER, GIVEN)
    state.move = work.move_count
    while next_move(work):
        _record_move(work, state.step + 1 if state.step + 1 < work.length else work.loop_start)
    state.last_move = work.move_count


@helper
def _record_move(work: Work, next_step: int) -> None:
    """Store the way that the search has just found, and the state that it leads to."""
    start = work.moves[work.move_count - 1].end if work.move_count else 0
    end = start + work.demand_count
    if end > MAX_DEMANDS or work.move_count == MAX_MOVES or work.state_count == MAX_STATES - 1:
        work.steps = OVERFLOW
        return
    move = work.moves[work.move_count]
    work.move_count += 1
    work.steps += work.demand_count
    move.start, move.end, move.promises = start, end, 0
    key, size = next_step, 0
    for index in range(work.demand_count):
        demand = work.demands[index]
        work.pool[start + index] = demand
        if demand < PUT_OFF:
            key += demand * demand * 40503 >> 9  # a sum, since the order must not matter
            size += 1
        elif not demand & 1:
            bit = work.promise_bit[(demand - PUT_OFF) >> 1]
            move.promises |= bit
            if not bit:
                work.steps = OVERFLOW

    bucket = key & (BUCKETS - 1)
    move.target = work.state_buckets[bucket]
    while move.target:
        known = work.states[move.target]
        if known.key == key and known.size == size and known.step == next_step:
            is_same = True
            for position in range(known.start, known.end):
                is_same &= work.pool[position] >= PUT_OFF or work.why[work.pool[position]] != 0
            if is_same:
                return
        move.target = known.chain
    work.state_count += 1
    new = work.states[work.state_count]
    new.step, new.start, new.end, new.size, new.key = next_step, start, end, size, key
    new.number, new.chain = _UNSEEN, work.state_buckets[bucket]
    move.target = work.state_buckets[bucket] = work.state_count
