"""The compiled version of `solvers.logic.circuit`, whose gates form a stack in the workspace.

The inputs come first, so the proposition that appears i-th has the signal 2 * (i + 1).
"""

from solvers.compiled.rows import ARITIES, NAME, Array
from solvers.compiled.workspace import BUCKETS, MAX_FORMULA_GATES, MAX_TOKENS, OVERFLOW, Workspace
from solvers.logic.circuit import AND, FALSE, INPUT, NEXT, TRUE, UNTIL
from solvers.logic.operators import Op
from solvers.support.jit import helper

_PROMISE_BITS = 63


@helper
def start_circuit(work: Workspace, steps: int) -> None:
    """Forget the last formula, and allow the next one this many steps."""
    remove_gates(work, 1)
    for index in range(work.name_count):
        work.inputs[work.names[index]] = 0
    work.name_count = work.steps = 0
    work.limit, work.alive = steps, TRUE


@helper
def add_names(work: Workspace, tokens: Array, start: int, end: int) -> None:
    """Add an input for each new proposition. Call this before any `add_formula`."""
    for position in range(start, end):
        token = tokens[position]
        if token >= NAME and not work.inputs[token]:
            work.inputs[token] = gate(work, INPUT, work.name_count, 0, 0)
            work.names[work.name_count] = token
            work.name_count += 1


@helper
def add_alive(work: Workspace) -> None:
    """Read the next formulas on finite traces, as `solvers.logic.translation` does.

    One more input, the last, tells the trace's own steps from the loop of one step after them.
    """
    work.alive = gate(work, INPUT, work.name_count, 0, 0)
    work.names[work.name_count] = 0
    work.name_count += 1


@helper
def ends_some_time(work: Workspace) -> int:
    """Return the signal which says that `alive` holds for one or more steps, and then never."""
    is_over = gate(work, UNTIL, TRUE, work.alive, 1) ^ 1
    return both(work, work.alive, gate(work, UNTIL, work.alive, is_over, 1))


@helper
def add_formula(work: Workspace, tokens: Array, start: int, end: int) -> int:
    """Add the formula's gates, and return the signal that is true where it holds."""
    if end - start > MAX_TOKENS:
        work.steps = OVERFLOW
        return FALSE
    stack, top = work.operands, 0
    for position in range(end - 1, start - 1, -1):
        token = tokens[position]
        if token >= NAME:
            top += 1
            stack[top] = work.inputs[token]
        elif ARITIES[token] == 0:
            top += 1
            stack[top] = _operator(work, token, TRUE, TRUE)
        elif token == Op.NOT.value:
            stack[top] ^= 1
        elif ARITIES[token] == 1:
            stack[top] = _operator(work, token, stack[top], TRUE)
        else:
            top -= 1
            stack[top] = _operator(work, token, stack[top + 1], stack[top])
    return int(stack[1])


@helper
def finish_circuit(work: Workspace) -> None:
    """Mark the end of the formula's gates, and give each `until` a bit for its promise.

    Gates that are added from here on belong to an unrolling.
    """
    work.formula_gates = work.gate_count
    if work.gate_count > MAX_FORMULA_GATES:
        work.steps = OVERFLOW
        return
    untils = 0
    for index in range(1, work.gate_count):
        # Past the last bit there is none, and the tableau gives up if it needs one.
        work.promise_bit[index] = 1 << untils if untils < _PROMISE_BITS else 0
        untils += work.gates[index].kind == UNTIL


@helper
def remove_gates(work: Workspace, keep: int) -> None:
    for index in range(work.gate_count - 1, keep - 1, -1):
        last = work.gates[index]
        work.gate_buckets[_bucket(last.left, last.right)] = last.chain
    work.gate_count = keep


@helper
def gate(work: Workspace, kind: int, left: int, right: int, temporal: int) -> int:
    """Return the signal of a gate, and add the gate if the hash table does not have it."""
    bucket = _bucket(left, right)
    index = work.gate_buckets[bucket]
    while index:
        known = work.gates[index]
        if known.left == left and known.right == right and known.kind == kind:
            return int(2 * index)
        index = known.chain
    if work.gate_count == len(work.gates):
        work.steps = OVERFLOW
        return FALSE
    new = work.gates[work.gate_count]
    new.kind, new.left, new.right, new.temporal = kind, left, right, temporal
    new.chain = work.gate_buckets[bucket]
    work.gate_buckets[bucket] = work.gate_count
    work.gate_count += 1
    return int(2 * work.gate_count - 2)


@helper
def both(work: Workspace, left: int, right: int) -> int:
    """Return the signal of the conjunction."""
    if left == FALSE or right == FALSE or left == right ^ 1:
        return FALSE
    if left == TRUE or left == right:
        return right
    if right == TRUE:
        return left
    temporal = work.gates[left >> 1].temporal | work.gates[right >> 1].temporal
    return gate(work, AND, left, right, temporal)


@helper
def _bucket(left: int, right: int) -> int:
    return (left * 97 + right) & (BUCKETS - 1)


@helper
def _until(work: Workspace, left: int, right: int) -> int:
    if right <= FALSE or left == FALSE or left == right:
        return right
    return gate(work, UNTIL, left, both(work, work.alive, right), 1)


@helper
def _operator(work: Workspace, op: int, a: int, b: int) -> int:
    if op == Op.NEXT.value:
        a = both(work, work.alive, a)
        return a if a <= FALSE else gate(work, NEXT, a & ~1, 0, 1) ^ (a & 1)
    if op == Op.AND.value:
        return both(work, a, b)
    if op == Op.UNTIL.value:
        return _until(work, a, b)
    if op == Op.OR.value:
        return both(work, a ^ 1, b ^ 1) ^ 1
    if op == Op.IMPLIES.value:
        return both(work, a, b ^ 1) ^ 1
    if op == Op.EQUIV.value or op == Op.XOR.value:
        b ^= op == Op.XOR.value
        return both(work, both(work, a, b) ^ 1, both(work, a ^ 1, b ^ 1) ^ 1) ^ 1
    if op == Op.EVENTUALLY.value:
        return _until(work, TRUE, a)
    if op == Op.ALWAYS.value:
        return _until(work, TRUE, a ^ 1) ^ 1
    if op == Op.RELEASE.value:
        return _until(work, a ^ 1, b ^ 1) ^ 1
    if op == Op.WEAK_UNTIL.value:
        return _until(work, b ^ 1, both(work, a ^ 1, b ^ 1)) ^ 1
    if op == Op.STRONG_RELEASE.value:
        return _until(work, b, both(work, a, b))
    if op != Op.TRUE.value and op != Op.FALSE.value:
        work.steps = OVERFLOW  # an operator with no translation here is left to the other solvers
    return TRUE if op == Op.TRUE.value else FALSE
