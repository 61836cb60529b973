"""The satisfiable problems of three public benchmarks, from checkouts of their repositories."""

import csv
import lzma
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from satisfiability import public_cases

from solvers.hardness import is_hard
from solvers.logic.formula import Formula, Logic
from solvers.portfolio import Portfolio
from solvers.specs.read import read_formulas
from solvers.support.files import read_lines
from solvers.support.jit import helper, kernel

SATLIB = {
    "uf250": "uniform_random/UF250.1065.100/sat",
    "flat50": "graph_colouring/flat/flat50-115",
    "flat200": "graph_colouring/flat/flat200-479",
}
INDUSTRIAL = ("lift", "amba", "genbuf", "forobots")
# For RandCSPBench, by clause length: the lowest density in tenths, and the instances that its
# generator draws at each density for training and then for testing.
RANDOM_SAT = {3: (30, 1600, 400), 4: (80, 0, 200)}
VARIABLES, DENSITIES = (16, 32, 64, 128, 256), 21
_MULTIPLIER_HIGH, _MULTIPLIER_LOW = np.uint64(0x45A31EFC5A35D971), np.uint64(0x261FD0407A968ADD)
_HALF, _LOW_HALF = np.uint64(32), np.uint64(0xFFFFFFFF)


def formula_of(lines: list[str], name: str) -> Formula:
    file = read_formulas(lines, name)
    (problem,) = file.problems
    return problem.with_meaning(file.logic)


def satlib(checkout: Path, name: str) -> Iterator[Formula]:
    """`checkout` is one of teeaychem/otter_sat."""
    for path in sorted((checkout / "cnf_lib/SATLIB" / SATLIB[name]).glob("*.cnf.xz")):
        yield formula_of(lzma.decompress(path.read_bytes()).decode().splitlines(), path.stem)


def industrial(checkout: Path, family: str) -> Iterator[Formula]:
    """Yield a family's formulas that are known to hold on some trace, but on no constant one."""
    with Portfolio() as portfolio:
        for case in public_cases(checkout, "future"):
            if case.known == "SAT" and family in case.path.relative_to(checkout).parts:
                formula = formula_of(read_lines(case.path), str(case.path))
                if is_hard(formula, Logic.LTL, portfolio):
                    yield formula


def random_sat(checkout: Path, length: int, variables: int, count: int) -> Iterator[tuple]:
    """Draw RandCSPBench's first `count` test instances of each density again.

    Each comes as signed variables (clause, literal), and with whether any solver there solved it.
    """
    path = checkout / f"results_evaluation/analysis-results/{length}SAT-best_per_sample.csv"
    rows = csv.DictReader(path.read_text().splitlines())
    solved = {
        (int(r["M"]), int(r["id"])): r["solved"] == "1" for r in rows if r["N"] == str(variables)
    }
    lowest, skipped, tested = RANDOM_SAT[length]
    state = np.array([0, 2 * (17 + variables) + 1], np.uint64)
    for tenths in range(lowest, lowest + DENSITIES):
        clauses = np.empty((round(variables * tenths / 10), length), np.int64)
        _draw(state, variables, skipped, clauses)
        for number in range(1, count + 1):
            _draw(state, variables, 1, clauses)
            yield clauses.copy(), solved[len(clauses), number]
        _draw(state, variables, tested - count, clauses)


def formula_of_clauses(clauses: np.ndarray) -> Formula:
    lines = [" ".join(map(str, [*clause, 0])) for clause in clauses.tolist()]
    return formula_of([f"p cnf {np.abs(clauses).max()} {len(clauses)}", *lines], "random.cnf")


@kernel
def _draw(state: np.ndarray, variables: int, instances: int, clauses: np.ndarray) -> None:
    """Draw so many instances, and leave the last in `clauses`. `variables` is a power of two."""
    length = clauses.shape[1]
    for _ in range(instances):
        for clause in clauses:
            repeats = True
            while repeats:
                repeats = False
                for at in range(length):
                    clause[at] = 1 + (_next(state) & variables - 1)
                    for earlier in range(at):
                        repeats |= clause[earlier] == clause[at]
            for at in range(length):
                clause[at] *= 2 * (_next(state) & 1) - 1


@helper
def _next(state: np.ndarray) -> int:
    """Advance Lehmer's generator, whose state is the high and the low half of 128 bits."""
    high, low = state[0], state[1]
    a, b, c, d = (
        low >> _HALF,
        low & _LOW_HALF,
        _MULTIPLIER_LOW >> _HALF,
        _MULTIPLIER_LOW & _LOW_HALF,
    )
    middle = a * d + (b * d >> _HALF)
    carry = a * c + (middle >> _HALF) + (b * c + (middle & _LOW_HALF) >> _HALF)
    state[0], state[1] = (
        high * _MULTIPLIER_LOW + low * _MULTIPLIER_HIGH + carry,
        low * _MULTIPLIER_LOW,
    )
    return np.int64(state[0] & _LOW_HALF)
