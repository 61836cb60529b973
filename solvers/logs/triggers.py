"""Telling whether a log satisfies a requirement only because its trigger never came.

This is *antecedent failure*, the plainest kind of vacuity. The steps at which
the requirement applies are followed down through its guards. If none gets through to
anything that it demands, the log has not tested it.
"""

from itertools import permutations

from solvers.builtin.semantics import Value
from solvers.logic.operators import UNIVERSAL, Op
from solvers.logic.subformulas import ONE_STEP, Subformulas
from solvers.logs.evaluation import Steps, looked_at


def idle_triggers(parts: Subformulas, values: list[Value], steps: Steps, applies: int) -> list[int]:
    """List the triggers that kept a requirement from demanding anything, if they all did."""
    idle: dict[int, None] = {}
    # Each subformula waits with its steps, and with whether it is the response to a trigger.
    pending = [(parts.root, applies, False)]
    while pending:
        part, active, is_response = pending.pop()
        node, operands = parts.rows[part]
        if guard := _guard(parts, part, is_response):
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
            going = steps.everywhere ^ (values[operands[0]].sure if len(operands) == 2 else 0)
            if not (active := looked_at(parts, part, active, going, steps)):
                return []
            pending.append((operands[-1], active, is_response and node in ONE_STEP))
        else:
            return []
    return list(idle)


def _guard(parts: Subformulas, part: int, is_response: bool) -> tuple[int, ...]:
    """Split `a -> b` into its trigger and its response, and so `!a | b`, as FRET writes it."""
    for one, other in permutations(() if is_response else _under(parts, part, Op.OR), 2):
        if (trigger := _under(parts, one, Op.NOT)) and not _under(parts, trigger[0], Op.NEXT):
            return *trigger, other
    return _under(parts, part, Op.IMPLIES)


def _events(parts: Subformulas, part: int) -> tuple[int, ...]:
    """List the triggers of those templates of Declare that are not written as implications."""
    # `F a <-> F b`, and `!(F a & F b)`
    if pair := _under(parts, part, Op.EQUIV) or _under(parts, part, Op.NOT, Op.AND):
        first, second = (_under(parts, operand, Op.EVENTUALLY) for operand in pair)
        return first + second if first and second else ()
    if pair := _under(parts, part, Op.AND):  # `!b & G(X b -> a)`
        event = _under(parts, pair[0], Op.NOT)
        return event if _under(parts, pair[1], Op.ALWAYS, Op.IMPLIES, Op.NEXT) == event else ()
    return _under(parts, part, Op.WEAK_UNTIL, Op.NOT)  # `!b W a`


def _under(parts: Subformulas, part: int, *path: Op) -> tuple[int, ...]:
    """Go down first operands through these operators, and return the operands of the last."""
    operands: tuple[int, ...] = (part,)
    for op in path:
        node, operands = parts.rows[operands[0]]
        if node != op:
            return ()
    return operands
