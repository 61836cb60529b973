"""An exact search for lassos by a SAT solver, which shares no code with ltlkit's own searches."""

from itertools import count

from pysat.solvers import Glucose4

from solvers.logic.operators import Op


def has_lasso(formula, length, longest_loop=None):
    """Tell whether a lasso of so many steps satisfies the formula.

    A shorter lasso can be unrolled to this length, so False means that there is none up to it.
    """
    fresh = count(1)
    true, names = next(fresh), {}
    loops_to = {step: next(fresh) for step in range(length)[-(longest_loop or length) :]}
    clauses = [[true], list(loops_to.values())]
    clauses += [[-x, -y] for x in loops_to.values() for y in loops_to.values() if x < y]

    def both(x, y):
        z = next(fresh)
        clauses.extend([[-z, x], [-z, y], [z, -x, -y]])
        return z

    def either(x, y):
        return -both(-x, -y)

    def differ(x, y):
        return either(both(x, -y), both(-x, y))

    def at_loop_start(values):
        z = next(fresh)
        for step, chosen in loops_to.items():
            clauses.extend([[-chosen, -z, values[step]], [-chosen, z, -values[step]]])
        return z

    def until(left, right):
        later = -true
        for _ in range(2):  # The first pass looks no further than the last step.
            values = [None] * length
            for step in reversed(range(length)):
                later = values[step] = either(right[step], both(left[step], later))
            later = at_loop_start(values)
        return values

    def negated(values):
        return [-value for value in values]

    def release(left, right):
        return negated(until(negated(left), negated(right)))

    meanings = {
        Op.TRUE: lambda: [true] * length,
        Op.FALSE: lambda: [-true] * length,
        Op.NOT: negated,
        Op.AND: lambda a, b: list(map(both, a, b)),
        Op.OR: lambda a, b: list(map(either, a, b)),
        Op.IMPLIES: lambda a, b: list(map(either, negated(a), b)),
        Op.XOR: lambda a, b: list(map(differ, a, b)),
        Op.EQUIV: lambda a, b: negated(map(differ, a, b)),
        Op.NEXT: lambda a: [*a[1:], at_loop_start(a)],
        Op.EVENTUALLY: lambda a: until([true] * length, a),
        Op.ALWAYS: lambda a: release([-true] * length, a),
        Op.UNTIL: until,
        Op.RELEASE: release,
        Op.WEAK_UNTIL: lambda a, b: release(b, list(map(either, a, b))),
        Op.STRONG_RELEASE: lambda a, b: until(b, list(map(both, a, b))),
    }
    for name in formula.names:
        names[name] = [next(fresh) for _ in range(length)]
    root = formula.fold(names.__getitem__, lambda op, *operands: meanings[op](*operands))[0]
    with Glucose4(bootstrap_with=clauses) as solver:
        return solver.solve([root])


def is_shortest(formula, length, loop):
    """Tell whether these are the fewest steps of a model, and then its shortest loop."""
    return (
        has_lasso(formula, length, loop)
        and not (length > 1 and has_lasso(formula, length - 1))
        and not (loop > 1 and has_lasso(formula, length, loop - 1))
    )
