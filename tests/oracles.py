"""Slow, obvious versions of the solvers, and seeded random inputs to compare them on."""

from itertools import product

from solvers.logic.answers import Assignment, Trace
from solvers.logic.formula import Formula, Logic
from solvers.logic.operators import ARITY, PAST_OPERATORS, Op

PROPOSITIONAL = Logic.PROP.operators
FUTURE = tuple(Logic.LTL.operators)


def random_formula(rng, size, operators=FUTURE, names="abc"):
    def nodes(size):
        if size == 1:
            return (rng.choice([*names, *names, Op.TRUE, Op.FALSE]),)
        op = rng.choice([op for op in operators if 0 < ARITY[op] < size])
        if ARITY[op] == 1:
            return (op, *nodes(size - 1))
        left = rng.randint(1, size - 2)
        return (op, *nodes(left), *nodes(size - 1 - left))

    return Formula(nodes(size))


def random_trace(rng, names="abc", is_finite=False):
    def steps(count):
        return tuple(
            random_formula(rng, rng.randint(1, 4), PROPOSITIONAL, names) for _ in range(count)
        )

    if is_finite:
        return Trace(steps(rng.randint(1, 4)), ())
    return Trace(steps(rng.randint(0, 2)), steps(rng.randint(1, 3)))


def random_assignment(rng, names="abc"):
    return Assignment.of({name: rng.random() < 0.5 for name in names if rng.random() < 0.6})


def valuations(names):
    return [dict(zip(names, row, strict=True)) for row in product([True, False], repeat=len(names))]


def holds(formula, word, loop_start=0):
    """Evaluate a formula by the textbook semantics, on a lasso of full valuations.

    The word is finite if its loop starts past its end. Each past operator may need one more pass
    through the loop before its values repeat.
    """
    passes = list(word[loop_start:]) * sum(node in PAST_OPERATORS for node in formula.nodes)
    word, loop_start = [*word, *passes], loop_start + len(passes)
    steps = range(len(word))

    def future(step):
        return [*steps[step:], *steps[loop_start:]]

    def until(left, right, step):
        path = future(step)
        return any(right[j] and all(left[i] for i in path[:k]) for k, j in enumerate(path))

    def strong_release(left, right, step):
        path = future(step)
        return any(left[j] and all(right[i] for i in path[: k + 1]) for k, j in enumerate(path))

    def since(left, right, step):
        return any(right[j] and all(left[j + 1 : step + 1]) for j in range(step + 1))

    meanings = {
        Op.TRUE: lambda i: True,
        Op.FALSE: lambda i: False,
        Op.NOT: lambda a, i: not a[i],
        Op.AND: lambda a, b, i: a[i] and b[i],
        Op.OR: lambda a, b, i: a[i] or b[i],
        Op.IMPLIES: lambda a, b, i: not a[i] or b[i],
        Op.EQUIV: lambda a, b, i: a[i] == b[i],
        Op.XOR: lambda a, b, i: a[i] != b[i],
        Op.NEXT: lambda a, i: any(a[j] for j in future(i)[1:2]),
        Op.EVENTUALLY: lambda a, i: any(a[j] for j in future(i)),
        Op.ALWAYS: lambda a, i: all(a[j] for j in future(i)),
        Op.UNTIL: until,
        Op.WEAK_UNTIL: lambda a, b, i: until(a, b, i) or all(a[j] for j in future(i)),
        Op.STRONG_RELEASE: strong_release,
        Op.RELEASE: lambda a, b, i: strong_release(a, b, i) or all(b[j] for j in future(i)),
        Op.YESTERDAY: lambda a, i: i > 0 and a[i - 1],
        Op.WEAK_YESTERDAY: lambda a, i: i == 0 or a[i - 1],
        Op.ONCE: lambda a, i: any(a[: i + 1]),
        Op.HISTORICALLY: lambda a, i: all(a[: i + 1]),
        Op.SINCE: since,
        Op.TRIGGERED: lambda a, b, i: all(b[j] or any(a[j + 1 : i + 1]) for j in range(i + 1)),
    }
    return formula.fold(
        lambda name: [valuation[name] for valuation in word],
        lambda op, *operands: [meanings[op](*operands, step) for step in steps],
    )[0]


def every_completion_satisfies(formula, assignment):
    given = dict(assignment.literals)
    return all(holds(formula, [row | given]) for row in valuations(formula.names))


def has_model_of_length(formula, length, is_finite=False):
    return any(
        holds(formula, word, loop_start)
        for word in product(valuations(formula.names), repeat=length)
        for loop_start in ([length] if is_finite else range(length))
    )


def literals(step):
    """Return the literals of a step that is a conjunction of them."""
    before = (None, *step.nodes)
    return {n: before[i] != Op.NOT for i, n in enumerate(step.nodes) if isinstance(n, str)}


def step_at(trace, time):
    prefix, loop = trace.prefix, trace.loop
    return prefix[time] if time < len(prefix) else loop[(time - len(prefix)) % len(loop)]


def refutes(counterexample, formula, trace):
    """Tell whether a fully valued lasso is allowed by `trace` and violates `formula`."""
    blank = dict.fromkeys(trace.names, False)
    word = [literals(step) for step in counterexample.steps]
    if trace.is_finite and len(word) != len(trace.steps):
        return False
    horizon = len(word) + len(trace.steps) + len(counterexample.loop) * len(trace.loop)
    allowed = all(
        holds(step_at(trace, time), [blank | literals(step_at(counterexample, time))])
        for time in range(len(word) if trace.is_finite else horizon)
    )
    return allowed and not holds(formula, word, len(counterexample.prefix))
