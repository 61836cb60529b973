"""The search for the ways to make signals hold at one step, which are the tableau's transitions.

On an unrolled formula it is a SAT solver with conflict-directed backjumping (Prosser, 1993). A
*fact* is a signal or a demand on the next step. `reasons[fact]` is 0 if the fact is not held, and
otherwise has a bit for each decision that it rests on. A conflict names the decisions behind it, so
the search jumps back over all others. Without that, a conflict in one corner of a wide formula is
found again under every choice made elsewhere.
"""

from solvers.compiled.workspace import LATER, POSTPONED, Workspace, is_stuck
from solvers.logic.circuit import AND, NEXT, TRUE, UNTIL
from solvers.support.jit import helper

GIVEN = 1  # the reason of a fact that rests on no decision
_LAST_BIT = 62  # shared by all deeper decisions


@helper
def start_search(work: Workspace) -> None:
    _forget(work, 0)
    work.choice_count = work.demand_count = work.level = work.conflict = 0
    work.first_transition = work.transition_count
    assume(work, TRUE)


@helper
def assume(work: Workspace, signal: int) -> None:
    """Take `signal` as true without expanding it. Call this before any `hold`."""
    hold(work, signal, GIVEN)
    work.expanded = work.held_count


@helper
def hold(work: Workspace, fact: int, reason: int) -> None:
    """Require a fact for the given reason, or record a conflict if its negation is held."""
    if work.reasons[fact ^ 1]:
        work.conflict = work.conflict or reason | work.reasons[fact ^ 1]
    elif not work.reasons[fact]:
        work.reasons[fact] = reason
        work.held[work.held_count] = fact
        work.held_count += 1


@helper
def next_transition(work: Workspace) -> bool:
    """Search for the next way to make all held facts true, and tell whether one was found.

    A way is skipped if its demands include all those of a transition from `first_transition` on.
    The result is also False if the search is stuck.
    """
    while not is_stuck(work):
        _expand(work)
        if not work.conflict:
            _rule_out_subsumed(work)
        if work.conflict:
            if not _backtrack(work):
                return False
            continue
        choice = _open_choice(work)
        if work.conflict or work.expanded < work.held_count:
            continue
        if not choice:
            return True
        work.level += 1
        decision = work.decisions[work.level]
        decision.choice, decision.held = choice, work.held_count
        decision.choices, decision.demands = work.choice_count, work.demand_count
        reason = work.reasons[choice] | 1 << min(work.level, _LAST_BIT)
        hold(work, _options(work, choice)[0], reason)
    return False


@helper
def _options(work: Workspace, choice: int) -> tuple[int, int]:
    """Return the two facts of which a disjunction, an `until` or its negation needs one."""
    gate = work.gates[choice >> 1]
    if gate.kind == AND:
        return gate.left ^ 1, gate.right ^ 1
    return gate.left ^ 1 if choice & 1 else gate.right, POSTPONED + choice


@helper
def _expand(work: Workspace) -> None:
    """Hold every consequence of the held facts that needs no choice."""
    while work.expanded < work.held_count and not work.conflict:
        fact = work.held[work.expanded]
        reason = work.reasons[fact]
        work.expanded += 1
        work.steps += 1
        if fact >= LATER:
            work.demands[work.demand_count] = fact
            work.demand_count += 1
            if fact >= POSTPONED:
                hold(work, fact - POSTPONED + LATER, reason)
                if not fact & 1 and not work.is_lenient:
                    hold(work, work.gates[(fact - POSTPONED) >> 1].left, reason)
            continue
        gate, negated = work.gates[fact >> 1], fact & 1
        if gate.kind == AND and not negated:
            hold(work, gate.left, reason)
            hold(work, gate.right, reason)
        elif gate.kind == NEXT:
            hold(work, LATER + (gate.left ^ negated), reason)
        elif gate.kind == AND or gate.kind == UNTIL:
            work.choices[work.choice_count] = fact
            work.choice_count += 1
            if gate.kind == UNTIL and negated:
                hold(work, gate.right ^ 1, reason)


@helper
def _open_choice(work: Workspace) -> int:
    """Settle the choices that have one option left, and return one that has two, or 0."""
    picked = 0
    work.steps += work.choice_count
    for index in range(work.choice_count):
        choice = work.choices[index]
        first, second = _options(work, choice)
        if work.reasons[first] or work.reasons[second]:
            continue
        if work.reasons[first ^ 1]:
            hold(work, second, work.reasons[choice] | work.reasons[first ^ 1])
        elif work.reasons[second ^ 1]:
            hold(work, first, work.reasons[choice] | work.reasons[second ^ 1])
        else:
            picked = choice
    return picked


@helper
def _rule_out_subsumed(work: Workspace) -> None:
    """Record a conflict if the held demands include all those of an earlier transition."""
    for index in range(work.transition_count - 1, work.first_transition - 1, -1):
        work.steps += 1
        reason, position, end = GIVEN, work.transitions[index].start, work.transitions[index].end
        while position < end and work.reasons[work.demand_pool[position]]:
            reason |= work.reasons[work.demand_pool[position]]
            position += 1
        if position == end:
            work.conflict = reason
            return


@helper
def _backtrack(work: Workspace) -> bool:
    """Take the other option of the last decision behind the conflict, and tell if there was one."""
    while work.level and not work.conflict >> min(work.level, _LAST_BIT) & 1:
        work.level -= 1
    if not work.level:
        return False
    decision = work.decisions[work.level]
    _forget(work, decision.held)
    work.choice_count, work.demand_count = decision.choices, decision.demands
    reason = work.conflict | work.reasons[decision.choice]
    if work.level <= _LAST_BIT:
        reason ^= 1 << work.level
    work.level -= 1
    work.conflict = 0
    first, second = _options(work, decision.choice)
    # Ruling out the first option keeps the branches disjoint, unless that burdens the future.
    if not work.gates[first >> 1].temporal:
        hold(work, first ^ 1, reason)
    hold(work, second, reason)
    return True


@helper
def _forget(work: Workspace, keep: int) -> None:
    for index in range(keep, work.held_count):
        work.reasons[work.held[index]] = 0
    work.held_count = work.expanded = keep
