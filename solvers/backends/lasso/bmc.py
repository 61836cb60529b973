"""Bounded search: ask the SAT solver for a whole lasso at once, of a length that keeps growing."""

from collections.abc import Generator
from itertools import count

from pysat.solvers import Glucose4

from solvers.backends.lasso.encoding import Lasso, System

_MAX_CLAUSES = 3_000_000  # about 300 MB
_CONFLICTS_PER_TURN = 300
# Showing that a length is just too short can take for ever, while a longer one is easy.
_TURNS_PER_LENGTH = 20


def search(system: System) -> Generator[None, None, Lasso | None]:
    """Yields to let others work. None means that it has given up, not that there is no lasso."""
    fresh, size = count(1), system.variables
    looped_to = [next(fresh) for _ in system.now]  # the obligations that the loop's start meets
    in_loop = next(fresh)
    kept = dict.fromkeys(system.promises.values(), in_loop)  # per promise: kept within the loop
    steps: list[tuple[int, int]] = []  # the offset of each one's variables, and its `in_loop`
    with Glucose4(bootstrap_with=[[-in_loop]]) as solver:
        length = 1
        while length * (len(system.clauses) + 2 * len(system.now)) < _MAX_CLAUSES:
            while len(steps) < length:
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
                for wanted, holds in zip(looped_to, now, strict=True):
                    solver.add_clause([before, -in_loop, -wanted, holds])
                for promise, earlier in kept.items():
                    so_far = kept[promise] = next(fresh)
                    solver.add_clause([-so_far, earlier, in_loop])
                    solver.add_clause([-so_far, earlier, -promise - offset])
                steps.append((offset, in_loop))
                yield

            ends_here = next(fresh)
            solver.append_formula([-ends_here, needed] for needed in (in_loop, *kept.values()))
            for variable, wanted in enumerate(looped_to, steps[-1][0] + 1):
                solver.add_clause([-ends_here, -variable, wanted])
            for _ in range(_TURNS_PER_LENGTH):
                solver.conf_budget(_CONFLICTS_PER_TURN)
                if found := solver.solve_limited([ends_here]):
                    model = solver.get_model()
                    start = next(i for i, (_, inside) in enumerate(steps) if model[inside - 1] > 0)
                    return [model[o : o + size][system.name_slice] for o, _ in steps], start
                yield
                if found is not None:
                    break
            solver.add_clause([-ends_here])
            length += 1 + length // 3
    return None
