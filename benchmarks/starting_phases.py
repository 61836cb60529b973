"""Whether the looped network speeds up an exact solver, by choosing its starting phases.

    python benchmarks/starting_phases.py

A *phase* is the value that a SAT solver tries first for a variable. PySAT's Glucose 4 solves the
same formulas with its own phases, and with the answer of `prop` after the iterations that
`--engine auto` allows. The first column is what `solve --model prop` does: the solver gets only the
formulas that the network missed, and no phases. The network's time counts, and loading and parsing
do not.
"""

import time
from random import Random

import numpy as np
from harness import print_table
from peers.at_equal_time import clauses_of
from pysat.solvers import Glucose4

from data_gen.compiled.text import decode
from data_gen.formulas.families.build import build_family
from data_gen.settings import DataSettings
from ltlkit.config import shipped
from ltlkit.config.metadata import QUICK_ITERATIONS, Decoding
from ltlkit.runs.proposers import load_proposer
from solvers import builtin
from solvers.logic.formula import Formula, Logic
from solvers.support.budget import Budget
from solvers.syntax import polish

SCALES = {"3-sat": 200, "4-sat": 70, "colouring": 200, "planning": 20, "circuit": 400}
COUNT = 50


def formulas_of(family: str) -> list[Formula]:
    wanted = COUNT * np.bincount([SCALES[family]])
    problems, _, _ = build_family(DataSettings(family=family), wanted, Random(0))
    return [polish.parse_formula(decode(problems[row])) for row in range(len(problems))]


def solving_seconds(formula: Formula, values: dict[str, bool]) -> float:
    clauses, started = clauses_of(formula), time.process_time()
    numbers = {name: number for number, name in enumerate(sorted(formula.names), start=1)}
    with Glucose4(bootstrap_with=clauses) as solver:
        solver.set_phases([numbers[name] * (2 * value - 1) for name, value in values.items()])
        assert solver.solve()
    return time.process_time() - started


if __name__ == "__main__":
    network, rows = load_proposer(shipped.FOLDER / "prop", "cpu"), []
    next(network.proposals([Formula(("a",))], Decoding()))  # Its kernels load now.
    for family, scale in SCALES.items():
        alone = network_first = guided = 0.0
        for formula in formulas_of(family):
            unguided, started = solving_seconds(formula, {}), time.process_time()
            ((text,),) = network.proposals([formula], Decoding(loops=QUICK_ITERATIONS))
            proposing, answer = time.process_time() - started, polish.parse_answer(text, Logic.PROP)
            is_missed = not builtin.check(formula, answer, Budget()).correct
            alone += unguided
            network_first += proposing + is_missed * unguided
            guided += proposing + (is_missed and solving_seconds(formula, dict(answer.literals)))
        rows.append([family, scale, *(f"{alone / each:.2f}x" for each in (network_first, guided))])
    print_table(["family", "scale", "speed with the network first", "and with its phases"], rows)
