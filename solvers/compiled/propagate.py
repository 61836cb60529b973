"""The search for ways to make signals hold at one step. On an unrolled formula it is a SAT solver.

`why[fact]` is 0 if the fact is not held, and otherwise has a bit for each decision that it rests
on. A clash names the decisions behind it, so the search jumps back over all others. Without that,
a conflict in one corner of a wide formula is found again under every choice made elsewhere.
"""

from solvers.compiled.workspace import LATER, PUT_OFF, Work, is_stuck
from solvers.logic.circuit import AND, NEXT, TRUE, UNTIL
from solvers.support.jit import helper

GIVEN = 1  # the reason of a fact that rests on no decision
_LAST_BIT = 62  # shared by all deeper decisions


@helper
def start_search(work: Work) -> None:
    _forget(work, 0)
    work.choice_count = work.demand_count = work.level = work.clash = 0
    work.first_move = work.move_count
    assume(work, TRUE)


@helper
def assume(work: Work, signal: int) -> None:
    """Take `signal` as true without making it so. This comes before any `hold`."""
    hold(work, signal, GIVEN)
    work.expanded = work.held_count


@helper
def hold(work: Work, fact: int, why: int) -> None:
    if work.why[fact ^ 1]:
        work.clash = work.clash or why | work.why[fact ^ 1]
    elif not work.why[fact]:
        work.why[fact] = why
        work.held[work.held_count] = fact
        work.held_count += 1


@helper
def next_move(work: Work) -> bool:
    """Search on, until all that is held has been made true; False if it cannot be, or if stuck.

    A way that demands all that one of `moves[first_move:]` does is skipped.
    """
    while not is_stuck(work):
        _expand(work)
        if not work.clash:
            _rule_out_known_moves(work)
        if work.clash:
            if not _backtrack(work):
                return False
            continue
        choice = _open_choice(work)
        if work.clash or work.expanded < work.held_count:
            continue
        if not choice:
            return True
        work.level += 1
        decision = work.decisions[work.level]
        decision.choice, decision.held = choice, work.held_count
        decision.choices, decision.demands = work.choice_count, work.demand_count
        hold(work, _options(work, choice)[0], work.why[choice] | 1 << min(work.level, _LAST_BIT))
    return False


@helper
def _options(work: Work, choice: int) -> tuple[int, int]:
    gate = work.gates[choice >> 1]
    if gate.kind == AND:
        return gate.left ^ 1, gate.right ^ 1
    return gate.left ^ 1 if choice & 1 else gate.right, PUT_OFF + choice


@helper
def _expand(work: Work) -> None:
    """Take on everything that needs no choice."""
    while work.expanded < work.held_count and not work.clash:
        fact = work.held[work.expanded]
        why = work.why[fact]
        work.expanded += 1
        work.steps += 1
        if fact >= LATER:
            work.demands[work.demand_count] = fact
            work.demand_count += 1
            if fact >= PUT_OFF:
                hold(work, fact - PUT_OFF + LATER, why)
                if not fact & 1 and not work.is_lenient:
                    hold(work, work.gates[(fact - PUT_OFF) >> 1].left, why)
            continue
        gate, negated = work.gates[fact >> 1], fact & 1
        if gate.kind == AND and not negated:
            hold(work, gate.left, why)
            hold(work, gate.right, why)
        elif gate.kind == NEXT:
            hold(work, LATER + (gate.left ^ negated), why)
        elif gate.kind == AND or gate.kind == UNTIL:
            work.choices[work.choice_count] = fact
            work.choice_count += 1
            if gate.kind == UNTIL and negated:
                hold(work, gate.right ^ 1, why)


@helper
def _open_choice(work: Work) -> int:
    """Settle the choices that have one option left, and return one that has two, or 0."""
    picked = 0
    work.steps += work.choice_count
    for index in range(work.choice_count):
        choice = work.choices[index]
        first, second = _options(work, choice)
        if work.why[first] or work.why[second]:
            continue
        if work.why[first ^ 1]:
            hold(work, second, work.why[choice] | work.why[first ^ 1])
        elif work.why[second ^ 1]:
            hold(work, first, work.why[choice] | work.why[second ^ 1])
        else:
            picked = choice
    return picked


@helper
def _rule_out_known_moves(work: Work) -> None:
    for index in range(work.move_count - 1, work.first_move - 1, -1):
        work.steps += 1
        why, position, end = GIVEN, work.moves[index].start, work.moves[index].end
        while position < end and work.why[work.pool[position]]:
            why |= work.why[work.pool[position]]
            position += 1
        if position == end:
            work.clash = why
            return


@helper
def _backtrack(work: Work) -> bool:
    """Take the other option of the last decision that had a part in the clash, if one had."""
    while work.level and not work.clash >> min(work.level, _LAST_BIT) & 1:
        work.level -= 1
    if not work.level:
        return False
    decision = work.decisions[work.level]
    _forget(work, decision.held)
    work.choice_count, work.demand_count = decision.choices, decision.demands
    why = work.clash | work.why[decision.choice]
    if work.level <= _LAST_BIT:
        why ^= 1 << work.level
    work.level -= 1
    work.clash = 0
    first, second = _options(work, decision.choice)
    # Ruling out the first option keeps the branches disjoint, unless that burdens the future.
    if not work.gates[first >> 1].temporal:
        hold(work, first ^ 1, why)
    hold(work, second, why)
    return True


@helper
def _forget(work: Work, keep: int) -> None:
    for index in range(keep, work.held_count):
        work.why[work.held[index]] = 0
    work.held_count = work.expanded = keep
