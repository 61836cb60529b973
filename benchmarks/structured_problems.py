"""The looped models on public benchmarks and on structured problems, beside three baselines.

    python benchmarks/structured_problems.py OUT --randcsp DIR --satlib DIR --black DIR

The folders are checkouts of ArtLabBocconi/RandCSPBench, teeaychem/otter_sat and black-sat/black.
The sets of a missing one are left out. The network gives one answer, which the built-in checker
then judges. On every fourth formula, each baseline gets the seconds that the network took for it.
Finished sets are kept in OUT, so empty it after a change to a model.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import public_sets
from harness import print_table
from peers import at_equal_time

from data_gen.pipeline.generation import generate
from data_gen.settings import DataSettings
from data_gen.splits import ORDERED_RULE
from data_gen.tasks import TASKS
from ltlkit.config import shipped
from ltlkit.config.metadata import Decoding
from ltlkit.models.looped.answering import LoopedProposer
from ltlkit.models.looped.parameters import stored_shapes
from ltlkit.runs.proposers import load_proposer
from solvers import builtin
from solvers.logic.answers import Answer
from solvers.logic.formula import Formula, Logic
from solvers.support.budget import Budget
from solvers.support.files import write_file
from solvers.syntax import polish

SECONDS = 20
PER_CELL = 20
BASELINES_EVERY = 4
GENERATED = {
    "trace-length": (Logic.LTL, 150, {"trace_length": "6..20"}),
    "philosophers": (Logic.LTL, 36, {"family": "philosophers", "scale": "3..20"}),
    "latin-square": (Logic.PROP, 40, {"family": "latin-square", "scale": "5..8"}),
}


class Case(NamedTuple):
    formula: Formula
    logic: Logic
    group: str = ""
    decoding: Decoding = Decoding(seconds=SECONDS)


def random_sat(checkout: Path, length: int) -> Iterator[Case]:
    for variables in public_sets.VARIABLES:
        for clauses, counts in public_sets.random_sat(checkout, length, variables, PER_CELL):
            if counts:
                formula = public_sets.formula_of_clauses(clauses)
                yield Case(formula, Logic.PROP, f"N={variables}", Decoding(loops=2 * variables))


def satlib(checkout: Path, name: str) -> Iterator[Case]:
    return (Case(formula, Logic.PROP) for formula in public_sets.satlib(checkout, name))


def industrial(checkout: Path) -> Iterator[Case]:
    for family in public_sets.INDUSTRIAL:
        yield from (Case(f, Logic.LTL, family) for f in public_sets.industrial(checkout, family))


def generated(name: str, out: Path) -> Iterator[Case]:
    logic, count, flags = GENERATED[name]
    # The shipped models were trained under this split rule.
    settings = DataSettings(10 * count, audit="20", **flags)
    generate(TASKS[logic], settings, out / name, rule=ORDERED_RULE)
    problems = (out / name / "test.txt").read_text().splitlines()[::2]
    return (Case(polish.parse_formula(problem), logic) for problem in problems)


@cache
def networks(logic: Logic) -> tuple[LoopedProposer, LoopedProposer]:
    """Give the shipped network, and one of its size with random weights."""
    trained, rng = load_proposer(shipped.FOLDER / logic, "cpu"), np.random.default_rng(0)
    weights = {
        name: rng.standard_normal(shape, np.float32) / np.float32(max(shape) ** 0.5)
        for name, shape in stored_shapes(trained.settings).items()
    }
    next(trained.proposals([Formula(("a",))], Decoding()))  # Its kernels load now.
    return trained, LoopedProposer(trained.task, trained.settings, trained.metadata, weights)


def answer_of(
    network: LoopedProposer, case: Case, decoding: Decoding
) -> tuple[Answer | None, float]:
    started = time.perf_counter()
    (texts,) = network.proposals([case.formula], decoding)
    seconds = time.perf_counter() - started
    return polish.parse_answer(texts[0], case.logic) if isinstance(texts, list) else None, seconds


def is_correct(case: Case, answer: Answer | None) -> bool:
    return answer is not None and builtin.check(case.formula, answer, Budget()).correct


def outcome(case: Case, with_baselines: bool) -> dict:
    trained, untrained = networks(case.logic)
    answer, seconds = answer_of(trained, case, case.decoding)
    result = {"group": case.group, "seconds": seconds, "network": is_correct(case, answer)}
    if with_baselines:
        guess, _ = answer_of(untrained, case, Decoding(loops=case.decoding.loops, seconds=seconds))
        result["untrained"] = is_correct(case, guess)
        result["probSAT"] = at_equal_time.by_probsat(case.formula, answer, seconds)
        result["exact"] = at_equal_time.by_exact_solver(case.formula, case.logic, seconds)
    return result


def outcomes(path: Path, cases: Callable[[], Iterator[Case]]) -> list[dict]:
    if not path.exists():
        results = [outcome(case, n % BASELINES_EVERY == 0) for n, case in enumerate(cases())]
        write_file(path, json.dumps(results))
    return json.loads(path.read_text())


def row(name: str, results: list[dict]) -> list[object]:
    def percent(key: str, among: list[dict]) -> str:
        return f"{100 * np.mean([result[key] for result in among]):.1f}"

    compared = [result for result in results if "exact" in result]
    seconds = f"{np.mean([result['seconds'] for result in results]):.2f}"
    others = (percent(key, compared) for key in ("network", "untrained", "probSAT", "exact"))
    return [name, f"{len(results):,}", percent("network", results), seconds, *others]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    for flag in ("--randcsp", "--satlib", "--black"):
        parser.add_argument(flag, type=Path)
    parser.add_argument("--sets", nargs="+", help="only these, such as 3-SAT or industrial")
    given, sets, rows = parser.parse_args(), {}, []
    if given.randcsp:
        sets |= {f"{k}-SAT": partial(random_sat, given.randcsp, k) for k in public_sets.RANDOM_SAT}
    if given.satlib:
        sets |= {name: partial(satlib, given.satlib, name) for name in public_sets.SATLIB}
    if given.black:
        sets["industrial"] = partial(industrial, given.black)
    sets |= {name: partial(generated, name, given.out) for name in GENERATED}
    for name in given.sets or sets:
        results = outcomes(given.out / f"{name}.json", sets[name])
        rows.append(row(name, results))
        for group in dict.fromkeys(result["group"] for result in results if result["group"]):
            rows.append(row(f"- {group}", [each for each in results if each["group"] == group]))
    baselines = ["network on that quarter", "untrained", "probSAT", "PySAT or lasso search"]
    print_table(["set", "formulas", "network", "mean seconds", *baselines], rows)
