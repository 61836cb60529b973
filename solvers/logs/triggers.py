"""Telling whether a log satisfies a requirement only because its trigger never came.

This is *antecedent failure*, the plainest kind of vacuity. The steps at which
the requirement applies are followed down through its guards. If none gets through to
anything that it demands, the log has not tested it.
"""

from solvers.builtin.semantics import Value
from solvers.logic.operators import PAST_OPERATORS, Op
from solvers.logs.evaluation import ONE_STEP, Parts, Steps
from solvers.syntax.trees import UNIVERSAL, Window


def idle_triggers(parts: Parts, values: list[Value], steps: Steps, applies: int) -> list[int]:
    """List the triggers that kept a requirement from demanding anything, if they all did."""
    idle: dict[int, None] = {}
    # Each subformula waits with its steps, and with whether it is the response to a trigger.
    pending = [(len(parts) - 1, applies, False)]
    while pending:
        part, active, is_response = pending.pop()
        node, operands, window = parts[part]
        if node == Op.IMPLIES:
            guard: tuple[int, int] | None = (operands[0], operands[1])
        else:
            guard = _negated_guard(parts, operands) if node == Op.OR and not is_response else None
        if guard:
            if fired := active & values[guard[0]].possible:
                pending.append((guard[1], fired, True))
            else:
                idle[guard[0]] = None
        elif active == applies and not is_response and (events := _events(parts, part)):
            if any(values[event].possible for event in events):
                return []
            idle |= dict.fromkeys(events)
        elif node == Op.AND:
            pending += ((operand, active, is_response) for operand in reversed(operands))
        elif node in UNIVERSAL or node in ONE_STEP:
            low, high, *_ = window or Window(0, None)
            is_past = node in PAST_OPERATORS
            going = steps.everywhere ^ (values[operands[0]].sure if len(operands) == 2 else 0)
            going = steps.next(going) if is_past else steps.yesterday(going)
            if not (active := steps.reach(going, active, low, high, not is_past)):
                return []
            pending.append((operands[-1], active, is_response and node in ONE_STEP))
        else:
            return []
    return list(idle)


def _negated_guard(parts: Parts, operands: tuple[int, ...]) -> tuple[int, int] | None:
    """Read `!a | b` as the trigger `a` with its response, as FRET writes them."""
    for one, other in (operands, operands[::-1]):
        if (trigger := _under(parts, one, Op.NOT)) is not None and parts[trigger].node != Op.NEXT:
            return trigger, other
    return None


def _events(parts: Parts, part: int) -> list[int]:
    """List the triggers of those templates of Declare that are not written as implications."""
    node, operands, _ = parts[part]
    first = operands[0] if operands else part
    if node == Op.NOT and parts[first].node == Op.AND:  # `!(F a & F b)`
        node, operands = Op.EQUIV, parts[first].operands
    if node == Op.EQUIV:  # `F a <-> F b`
        found = [_under(parts, operand, Op.EVENTUALLY) for operand in operands]
    elif node == Op.WEAK_UNTIL:  # `!b W a`
        found = [_under(parts, first, Op.NOT)]
    elif node == Op.AND and (step := _under(parts, operands[1], Op.ALWAYS)) is not None:
        event = _under(parts, first, Op.NOT)  # `!b & G(X b -> a)`
        is_chain = parts[step].node == Op.IMPLIES
        found = [event] * (is_chain and _under(parts, parts[step].operands[0], Op.NEXT) == event)
    else:
        found = []
    return [] if None in found else [event for event in found if event is not None]


def _under(parts: Parts, part: int, op: Op) -> int | None:
    return parts[part].operands[0] if parts[part].node == op else None
