"""Bounded model checking: ask the SAT solver for a whole lasso, under a bound that keeps growing.

The technique is from Biere, Cimatti, Clarke and Zhu, "Symbolic Model Checking without BDDs" (TACAS
1999). One incremental solver serves all bounds.
"""

from collections.abc import Generator
from itertools import count

from pysat.solvers import Glucose4

from solvers.backends.lasso.encoding import LassoLiterals, TransitionSystem

_MAX_CLAUSES = 3_000_000  # about 300 MB
_CONFLICTS_PER_TURN = 300
# Showing that a bound is just too small can take for ever, while a larger one is easy.
_TURNS_PER_BOUND = 20


def search(system: TransitionSystem) -> Generator[None, None, LassoLiterals | None]:
    """Return a lasso, or None on giving up, which does not show that there is no lasso.

    The generator yields often, so that another search can take turns with it.
    """
    fresh, size = count(1), system.variables
    loop_state = [next(fresh) for _ in system.now]  # the obligations that the loop's start meets
    in_loop = next(fresh)
    fulfilled = dict.fromkeys(system.eventualities.values(), in_loop)  # within the loop, so far
    steps: list[tuple[int, int]] = []  # the offset of each step's variables, and its `in_loop`
    with Glucose4(bootstrap_with=[[-in_loop]]) as solver:
        bound = 1
        while bound * (len(system.clauses) + 2 * len(system.now)) < _MAX_CLAUSES:
            while len(steps) < bound:
                offset = next(fresh) - 1
                fresh = count(offset + size + 1)
                for clause in system.clauses:
                    solver.add_clause([v + offset if v > 0 else v - offset for v in clause])
                now = [v + offset if v > 0 else v - offset for v in system.now]
                if steps:
                    solver.append_formula([-v, n] for v, n in enumerate(now, steps[-1][0] + 1))
                else:
                    solver.add_clause([now[0]])
                before, in_loop = in_loop, next(fresh)
                solver.add_clause([-before, in_loop])
                for wanted, holds in zip(loop_state, now, strict=True):
                    solver.add_clause([before, -in_loop, -wanted, holds])
                for eventuality, earlier in fulfilled.items():
                    so_far = fulfilled[eventuality] = next(fresh)
                    solver.add_clause([-so_far, earlier, in_loop])
                    solver.add_clause([-so_far, earlier, -eventuality - offset])
                steps.append((offset, in_loop))
                yield

            ends_here = next(fresh)
            solver.append_formula([-ends_here, needed] for needed in (in_loop, *fulfilled.values()))
            for variable, wanted in enumerate(loop_state, steps[-1][0] + 1):
                solver.add_clause([-ends_here, -variable, wanted])
            for _ in range(_TURNS_PER_BOUND):
                solver.conf_budget(_CONFLICTS_PER_TURN)
                if found := solver.solve_limited([ends_here]):
                    model = solver.get_model()
                    start = next(i for i, (_, inside) in enumerate(steps) if model[inside - 1] > 0)
                    return [model[o : o + size][system.propositions] for o, _ in steps], start
                yield
                if found is not None:
                    break
            solver.add_clause([-ends_here])
            bound += 1 + bound // 3
    return None
