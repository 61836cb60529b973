"""A plain generator of propositional samples: draw a formula, call PySAT, shrink to a core.

    python benchmarks/peers/pysat_generator.py COUNT OUT

The distribution is that of `ltlkit generate prop`, except that it spares itself the sizes under 8,
which run out. PySAT is called only for a new formula of a size that is still wanted.
"""

import sys
from collections import Counter
from pathlib import Path
from random import Random

from solvers.backends import pysat_backend
from solvers.logic.formula import Formula
from solvers.logic.operators import Op
from solvers.logic.simplify import Built, build
from solvers.syntax import polish

SIZES, LARGEST_TREE = range(8, 36), 56
LEAVES = [*"abcde", Op.FALSE, Op.TRUE]
OPERATORS = [Op.NOT, Op.AND, Op.OR] * 2 + [Op.EQUIV, Op.XOR]
rng = Random(0)


def draw(size: int) -> Built:
    if size == 1:
        return build(rng.choice(LEAVES))
    op = Op.NOT if size == 2 else rng.choice(OPERATORS)
    if op == Op.NOT:
        return build(op, draw(size - 1))
    left = rng.randint(1, size - 2)
    return build(op, draw(left), draw(size - 1 - left))


missing = Counter(SIZES[index % len(SIZES)] for index in range(int(sys.argv[1])))
seen = set()
with Path(sys.argv[2]).open("w") as out:
    while missing:
        formula = Formula(draw(rng.randint(min(missing), LARGEST_TREE))[0])
        if formula.size in missing and formula not in seen:
            seen.add(formula)
            if (answer := pysat_backend.solve(formula)) is not None:
                out.write(f"{polish.format_formula(formula)}\n{polish.format_answer(answer)}\n")
                missing[formula.size] -= 1
                if not missing[formula.size]:
                    del missing[formula.size]
